/*
 * Writing to an AUX area: transactions, the head, the watermark and the AUX record.
 * Linux: perf_aux_output_begin(), perf_aux_output_skip() and perf_aux_output_end().
 */
#include "src/kernel/ring/aux.h"

#include "sim/alloc.h"
#include "src/kernel/events/sideband.h"

#include <string.h>

static void release_memory(void *block)
{
	const struct aux_area *area = block;

	ring_memory_free(area->ring->machine, area->bytes, area->handle.length);
}

struct aux_area *aux_create(struct ring *ring, size_t length, bool snapshot, size_t watermark)
{
	struct aux_area *area = sim_alloc(sizeof(*area) + length / 8);

	if (!area)
		return NULL;
	area->bytes = ring_memory_alloc(ring->machine, length);
	if (!area->bytes) {
		sim_free(area);
		return NULL;
	}
	area->ring = ring;
	area->handle.length = length;
	area->handle.snapshot = snapshot;
	area->handle.watermark = snapshot ? 0 : watermark ?: length / 2;
	sim_if_abandoned(area, release_memory);
	return area;
}

void aux_free(struct aux_area *area)
{
	release_memory(area);
	sim_free(area);
}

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

/* A driver may call from outside the library, and a point may be passed only inside. */
ALWAYS_INLINE void aux_point(const struct aux_area *area, const char *name, uint64_t a, uint64_t b)
{
	struct perfsim_machine *machine = area->ring->machine;

	if (unlikely(machine->options.points)) {
		library_enter();
		point_pass(machine, name, area, a, b);
		library_leave();
	}
}

/* Moving aux_tail does not undo this: the reader has to enable the event again. */
static void give_up(struct perfsim_event *event, const struct aux_area *area, uint64_t size)
{
	aux_point(area, "aux.truncated", area->head, size);
	event->must_disable = true;
	event_wake_reader(event, area->ring);
}

static size_t free_bytes(const struct aux_area *area)
{
	/* Pairs with perfsim_aux_consume(): the reader has finished with what we overwrite. */
	const uint64_t unread = area->head - load_acquire(area->ring->page->aux_tail);

	return unread < area->handle.length ? area->handle.length - unread - 1 : 0;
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
	handle->size = handle->snapshot ? 0 : free_bytes(area);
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

static void mark_padding(struct aux_area *area, size_t start, size_t end, bool is_padding)
{
	for (size_t at = start; at < end;) {
		const size_t whole = at % 8 ? 0 : (end - at) / 8;

		memset(&area->padding[at / 8], is_padding ? 0xff : 0, whole);
		if (!whole)
			area->padding[at / 8] =
				(area->padding[at / 8] & ~(1U << at % 8)) | is_padding << at % 8;
		at += whole ? 8 * whole : 1;
	}
}

/* Lay @size bytes at the write pointer: those at @from, or padding if that is NULL. */
ALWAYS_INLINE void lay(struct aux_area *area, const uint8_t *from, size_t size)
{
	struct perfsim_aux_handle *handle = &area->handle;

	for (size_t done = 0, piece; done < size; done += piece) {
		const size_t offset = handle->offset;

		piece = min_u64(size - done, handle->length - offset);
		if (from)
			memcpy(area->bytes + offset, from + done, piece);
		else
			memset(area->bytes + offset, 0, piece);
		if (!from || area->written < area->padding_gone)
			mark_padding(area, offset, offset + piece, !from);
		area->written += piece;
		handle->offset = (offset + piece) & (handle->length - 1);
		if (!handle->offset)
			aux_point(area, "aux.wrapped", area->written, handle->length);
	}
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
	lay(area, bytes, size);
	area->handle.used += size;
	return 0;
}

/* Returns whether the reader is due a wakeup. */
static bool publish_head(struct aux_area *area, uint64_t head)
{
	const size_t watermark = area->handle.watermark;

	area->head = head;
	/* Pairs with the reader's acquire: it sees every byte before this head. */
	store_release(area->ring->page->aux_head, head);
	if (!watermark || head - area->wakeup < watermark)
		return false;
	area->wakeup = head - head % watermark;
	return true;
}

static void skip(struct perfsim_event *event, struct aux_area *area, size_t size)
{
	struct perfsim_aux_handle *handle = &area->handle;

	handle->head += size;
	handle->size -= size;
	if (publish_head(area, handle->head))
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
	lay(area, NULL, size);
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

	const bool is_due = publish_head(area, head);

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
