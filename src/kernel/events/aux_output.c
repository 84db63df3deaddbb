/*
 * A driver's transactions on an event's AUX area, and the AUX record that ends each.
 * Linux: perf_aux_output_begin(), perf_aux_output_skip() and perf_aux_output_end().
 */
#include "src/kernel/events/sideband.h"
#include "src/kernel/events/wakeup.h"
#include "src/kernel/ring/aux.h"

ALWAYS_INLINE int check_caller(const struct perfsim_event *event, const char *call)
{
	const struct cpu *cpu = machine_this_cpu(&event->kernel->sim);

	if (likely(cpu && cpu->number == READ_ONCE(event->on_cpu) && cpu->flags & CPU_MASKED))
		return 0;
	return misuse(EINVAL, "wrong-context",
		      "%s() needs the event scheduled in on this CPU, with interrupts masked",
		      call);
}

ALWAYS_INLINE int check_transaction(const struct perfsim_event *event, const char *call)
{
	const int error = check_caller(event, call);

	return error || event->aux ? error : refuse(EINVAL, "%s() needs an open transaction", call);
}

/* Moving aux_tail does not undo this: the reader has to enable the event again. */
static void give_up(struct perfsim_event *event, const struct aux_area *area, uint64_t size)
{
	aux_point(area, "aux.truncated", area->head, size);
	event->must_disable = true;
	event_wake_reader(event, area->ring);
}

int perfsim_aux_begin(struct perfsim_event *event)
{
	const int error = check_caller(event, __func__);

	if (error)
		return error;

	/* Pairs with aux_redirect(), after which the area is set up. */
	struct aux_area *area = load_acquire(event->root->aux_target);

	if (!area)
		return refuse(ENODATA, "the event has no AUX area mapped");
	if (area->is_open)
		return refuse(EBUSY, "AUX transactions do not nest");

	struct perfsim_aux_handle *handle = &area->handle;

	handle->head = area->head;
	handle->wakeup = area->wakeup + handle->watermark;
	handle->size = handle->snapshot ? 0 : aux_free_bytes(area);
	handle->used = handle->flags = 0;
	if (!handle->snapshot && !handle->size) {
		give_up(event, area, 0);
		return refuse(ENOSPC, "the AUX area is full");
	}
	area->is_open = true;
	barrier(); /* an NMI that finds the area in the event samples it */
	event->aux = area;
	aux_point(area, "aux.begin", handle->head, handle->size);
	return 0;
}

struct perfsim_aux_handle *perfsim_event_aux_handle(struct perfsim_event *event)
{
	return event->aux ? &event->aux->handle : NULL;
}

static int check_room(const struct perfsim_aux_handle *handle, size_t size, size_t room)
{
	if (likely(handle->snapshot || size <= room - handle->used))
		return 0;
	return refuse(ENOSPC, "the AUX area has no room for %zu bytes", size);
}

int perfsim_aux_write(struct perfsim_event *event, const void *bytes, size_t size)
{
	int error = check_transaction(event, __func__);

	if (unlikely(error))
		return error;
	if (unlikely(!bytes && size))
		return refuse(EINVAL, "there are no bytes to write");

	struct aux_area *area = event->aux;

	/* PT does use the last free byte, since it can stop only at the end of a page. */
	error = check_room(&area->handle, size, area->handle.size + 1);
	if (unlikely(error))
		return error;
	aux_lay(area, bytes, size);
	area->handle.used += size;
	return 0;
}

static void skip(struct perfsim_event *event, struct aux_area *area, size_t size)
{
	struct perfsim_aux_handle *handle = &area->handle;

	handle->head += size;
	handle->size -= size;
	if (aux_publish_head(area, handle->head))
		event_wake_reader(event, area->ring);
	handle->wakeup = area->wakeup + handle->watermark;
}

int perfsim_aux_pad(struct perfsim_event *event, size_t size)
{
	const int error = check_transaction(event, __func__);

	if (error || !size)
		return error;

	struct aux_area *area = event->aux;
	struct perfsim_aux_handle *handle = &area->handle;

	if (size > handle->length)
		return refuse(ENOSPC, "%zu bytes of padding are more than the AUX area", size);
	if (check_room(handle, size, max_u64(handle->size, handle->used)))
		return -ENOSPC;
	aux_lay(area, NULL, size);
	area->padded += size;
	area->padding_gone = area->written + handle->length;
	aux_point(area, "aux.padded", area->written - size, size);
	if (handle->used)
		handle->used += size;
	else if (!handle->snapshot)
		skip(event, area, size);
	return 0;
}

ALWAYS_INLINE void write_record(struct perfsim_event *event, uint64_t offset, uint64_t size,
				uint64_t flags)
{
	const uint64_t fields[] = { offset, size, flags };

	if (size || flags & ~(PERF_AUX_FLAG_OVERWRITE | PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK))
		sideband_write(event, &(struct sideband_record){ .type = PERF_RECORD_AUX,
								 .fields = fields,
								 .size = sizeof(fields) });
}

/* A record has the start of its bytes in full mode, but the new head in snapshot mode. */
static void end(struct perfsim_event *event, uint64_t head, uint64_t size)
{
	struct aux_area *area = event->aux;
	const struct perfsim_aux_handle *handle = &area->handle;
	const uint64_t flags = handle->flags & ~(uint64_t)PERF_AUX_FLAG_OVERWRITE;

	event->aux = NULL;
	library_enter();
	aux_point(area, "aux.filled", area->written, handle->length);
	if (handle->snapshot)
		write_record(event, head, size, flags | PERF_AUX_FLAG_OVERWRITE);
	else
		write_record(event, handle->head, size, flags);

	const bool is_due = aux_publish_head(area, head);

	aux_point(area, "aux.end", head, size);
	if (flags & PERF_AUX_FLAG_TRUNCATED)
		give_up(event, area, size);
	else if (is_due)
		event_wake_reader(event, area->ring);
	area->is_open = false;
	library_leave();
}

int perfsim_aux_end(struct perfsim_event *event)
{
	const int error = check_transaction(event, __func__);

	if (!error)
		end(event, event->aux->written, event->aux->handle.used);
	return error;
}

int perfsim_aux_end_at(struct perfsim_event *event, uint64_t head, uint64_t size)
{
	const int error = check_transaction(event, __func__);

	if (error)
		return error;
	if (!event->aux->handle.snapshot)
		return perfsim_aux_end(event);
	end(event, head, size);
	return 0;
}
