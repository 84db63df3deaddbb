/*
 * The intel_bts driver. The hardware writes whole records into contiguous memory, so the ends of
 * each chunk of the area are padded. Linux: arch/x86/events/intel/bts.c.
 */
#include "src/kernel/events/event.h"
#include "src/kernel/trace_unit/unit.h"

/* The interrupt comes this long before the limit, since on real hardware it is late. */
#define SAFETY_MARGIN 4080

/* Both count the bytes of a transaction in full mode. */
struct bts {
	size_t threshold, limit;
};

static size_t whole_records(size_t size)
{
	return size - size % BTS_RECORD_SIZE;
}

/* Records lie at multiples of their size, wherever chunks begin. */
static size_t first_record(size_t offset)
{
	return whole_records(offset + BTS_RECORD_SIZE - 1);
}

/* The room in this chunk; or in the next, if that has more and this has little. */
static size_t find_room(struct perfsim_event *event, const struct perfsim_aux_handle *handle)
{
	const size_t chunk = unit_chunk_size(handle);
	const size_t end = round_up(handle->offset + 1, chunk), next = end % handle->length;
	const size_t room = whole_records(min_u64(end - handle->offset, handle->size));
	const size_t skip = end - handle->offset + first_record(next) - next;

	if (room > SAFETY_MARGIN || skip > handle->size)
		return room;

	const size_t next_room =
		whole_records(min_u64(next + chunk - first_record(next), handle->size - skip));

	if (room && next_room <= room)
		return room;
	perfsim_aux_pad(event, skip);
	return next_room;
}

static bool set_limits(struct perfsim_event *event, struct perfsim_aux_handle *handle)
{
	struct bts *bts = handle->data;
	const size_t room = find_room(event, handle);
	const size_t to_wakeup = handle->wakeup - handle->head + SAFETY_MARGIN + BTS_RECORD_SIZE;

	bts->threshold = bts->limit = min_u64(room, whole_records(to_wakeup));
	if (bts->limit > SAFETY_MARGIN)
		bts->threshold -= SAFETY_MARGIN;
	else if (bts->limit > BTS_RECORD_SIZE)
		bts->threshold -= BTS_RECORD_SIZE;
	return bts->limit;
}

static void bts_start(struct perfsim_event *event)
{
	if (perfsim_aux_begin(event))
		return;

	struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);

	if (handle->snapshot || set_limits(event, handle))
		WRITE_ONCE(event->hw.itrace_started, true);
	else
		perfsim_aux_end(event);
}

static void bts_stop(struct perfsim_event *event)
{
	const struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);

	if (handle)
		perfsim_aux_end_at(event, handle->offset, handle->length);
}

static void bts_trace(struct perfsim_event *event, const struct perfsim_op *op, bool kernel UNUSED)
{
	struct perfsim_aux_handle *handle = perfsim_event_aux_handle(event);
	const struct bts *bts = handle->data;
	struct packets record = { 0 };

	bts_encode(op, &record);
	if (!record.size)
		return;
	perfsim_aux_write(event, record.bytes, record.size);
	if (handle->snapshot) {
		if (handle->length - handle->offset < BTS_RECORD_SIZE)
			perfsim_aux_pad(event, handle->length - handle->offset);
	} else if (handle->used >= bts->threshold) {
		if (handle->used >= bts->limit)
			handle->flags |= PERF_AUX_FLAG_TRUNCATED;
		bts_stop(event);
		bts_start(event);
	}
}

static int bts_setup(struct perfsim_event *event UNUSED, struct perfsim_aux_handle *handle)
{
	if (handle->snapshot && handle->length > MAX_CHUNK_SIZE)
		return refuse(ENOMEM, "a BTS snapshot area is one chunk, of at most 4 MiB");
	return unit_allocate(handle, sizeof(struct bts));
}

/* Even with exclude_kernel, real records show the kernel's side of each entry and exit. */
static int bts_init(struct perfsim_event *event)
{
	return unit_check_type(event) ?:
	       (event->attr.exclude_kernel ? access_check(event->kernel, ACCESS_KERNEL) : 0) ?:
	       unit_take_tracer(event, TRACER_BTS);
}

const struct perfsim_pmu bts_pmu = {
	.size = sizeof(bts_pmu),
	.name = "intel_bts",
	.flags = UNIT_FLAGS,
	.event_init = bts_init,
	.event_destroy = unit_leave_tracer,
	.add = unit_add,
	.del = bts_stop,
	.start = bts_start,
	.stop = bts_stop,
	.setup_aux = bts_setup,
	.free_aux = unit_free,
	.trace = bts_trace,
};
