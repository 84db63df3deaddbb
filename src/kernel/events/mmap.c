/*
 * Which ring an event writes to: mapping one, sharing it between events, and unmapping it.
 * Linux: perf_mmap(), perf_event_set_output() and perf_mmap_close().
 */
#include "src/kernel/events/mmap.h"
#include "src/kernel/events/aux.h"
#include "src/kernel/events/failure.h"
#include "src/kernel/events/page.h"
#include "src/kernel/events/time.h"
#include "src/kernel/events/wakeup.h"

#include <sys/mman.h>

static void write_page_here(struct perfsim_event *event, void *unused UNUSED)
{
	event_write_page(event, event_now(event));
}

static int create_ring(struct perfsim_event *event, size_t data_pages, int prot)
{
	const struct perf_event_attr *attr = &event->attr;
	struct locked_pages locked;
	const int error = pages_lock(event->kernel, data_pages + 1, &locked);

	if (error)
		return error;

	struct ring *ring = NULL;

	if (data_pages <= PERFSIM_MAX_RING_PAGES)
		ring = ring_create(&event->kernel->sim, data_pages,
				   attr->watermark ? attr->wakeup_watermark : 0);
	else
		error_explain("a ring has at most %d data pages", PERFSIM_MAX_RING_PAGES);
	if (!ring) {
		pages_unlock(&locked);
		return -ENOMEM;
	}
	ring->locked = locked;
	ring->overwrite = !(prot & PROT_WRITE);
	ring->backward = attr->write_backward;
	event_attach_ring(event, ring);
	context_call(event, write_page_here, NULL);
	return 0;
}

static int map_data(struct perfsim_event *event, size_t pages, int prot, void **address)
{
	const size_t data_pages = pages - 1;

	if (data_pages && !is_power_of_2(data_pages))
		return refuse(EINVAL, "a ring is one page and then 2^n more, not %zu more",
			      data_pages);
	if (event->ring && event->ring->size != data_pages * SIM_PAGE_SIZE)
		return refuse(EINVAL, "the event's ring has %lu data pages, not %zu",
			      event->ring->size / SIM_PAGE_SIZE, data_pages);

	const int error = event->ring ? 0 : create_ring(event, data_pages, prot);

	if (!error)
		*address = event->ring->page;
	return error;
}

static int map(struct perfsim_event *event, size_t length, int prot, int flags, uint64_t offset,
	       void **address)
{
	if (!length || offset % SIM_PAGE_SIZE)
		return refuse(EINVAL, "a mapping is not empty, and starts on a page");
	if (length > SIZE_MAX - SIM_PAGE_SIZE)
		return refuse(ENOMEM, "no address space holds %zu bytes", length);
	if (event->hw.cpu == -1 && event->attr.inherit)
		return refuse(EINVAL, "an inherited event needs a CPU to have a ring");
	if (!(flags & MAP_SHARED))
		return refuse(EINVAL, "a ring is mapped with MAP_SHARED");

	const size_t pages = round_up(length, SIM_PAGE_SIZE) / SIM_PAGE_SIZE;
	const int error = offset ? aux_map(event, pages * SIM_PAGE_SIZE, prot, offset, address)
				 : map_data(event, pages, prot, address);

	if (error)
		return error;
	event->ring->mappings++;
	event->mappings++;
	event->references++;
	return 0;
}

int perfsim_event_mmap(struct perfsim_event *event, size_t length, int prot, int flags,
		       uint64_t offset, void **address)
{
	if (!address)
		return refuse_null("the place for the address");

	int error = event_enter(event);

	if (error)
		return error;
	error = event_should_fail(event, FAILING_MMAP, 0)
			?: map(event, length, prot, flags, offset, address);
	kernel_leave(event->kernel);
	return error;
}

int perfsim_event_map(struct perfsim_event *event, size_t data_pages,
		      struct perf_event_mmap_page **page)
{
	if (!page)
		return refuse_null("the place for the page");

	void *address;
	const int error =
		data_pages >= SIZE_MAX / SIM_PAGE_SIZE
			? refuse(ENOMEM, "no address space holds %zu pages", data_pages)
			: perfsim_event_mmap(event, (data_pages + 1) * SIM_PAGE_SIZE,
					     PROT_READ | PROT_WRITE, MAP_SHARED, 0, &address);

	if (!error)
		*page = address;
	return error;
}

static int map_aux(struct perfsim_event *event, size_t pages, bool snapshot,
		   struct perfsim_aux_buffer *buffer)
{
	if (!event->ring)
		return refuse(EINVAL, "an AUX area belongs to a ring: map that first");
	if (pages >= SIZE_MAX / SIM_PAGE_SIZE)
		return refuse(ENOMEM, "no address space holds %zu pages", pages);

	struct perf_event_mmap_page *page = event->ring->page;
	const uint64_t old_offset = page->aux_offset, old_size = page->aux_size;
	void *bytes;

	page->aux_offset = SIM_PAGE_SIZE + event->ring->size;
	page->aux_size = pages * SIM_PAGE_SIZE;

	const int error = map(event, page->aux_size, PROT_READ | (snapshot ? 0 : PROT_WRITE),
			      MAP_SHARED, page->aux_offset, &bytes);

	if (error) {
		page->aux_offset = old_offset;
		page->aux_size = old_size;
		return error;
	}
	*buffer = (struct perfsim_aux_buffer){ .page = page, .bytes = bytes };
	return 0;
}

int perfsim_event_map_aux(struct perfsim_event *event, size_t pages, bool snapshot,
			  struct perfsim_aux_buffer *buffer)
{
	if (!buffer)
		return refuse_null("the place for the buffer");

	int error = event_enter(event);

	if (error)
		return error;
	error = event_should_fail(event, FAILING_MMAP, 0)
			?: map_aux(event, pages, snapshot, buffer);
	kernel_leave(event->kernel);
	return error;
}

static void redirect(struct perfsim_event *event, struct ring *ring)
{
	aux_redirect(event, NULL); /* first, so that its last AUX record goes to the old ring */
	event_attach_ring(event, ring);
	aux_redirect(event, ring);
}

static void unmap(struct perfsim_event *event, bool is_aux)
{
	struct ring *ring = event->ring;

	if (is_aux)
		aux_unmap(event);
	if (!--event->mappings)
		redirect(event, NULL);
	if (!--ring->mappings) {
		/* Nobody can read it any more, so the events redirected into it lose it too. */
		while (!list_is_empty(&ring->events))
			event_attach_ring(
				cds_list_entry(ring->events.next, struct perfsim_event, ring_node),
				NULL);
		pages_unlock(&ring->locked);
		ring_retire(ring);
		event->kernel->ring_is_dying = true;
	}
	event_put(event);
}

void event_unmap(struct perfsim_event *event)
{
	unmap(event, event->aux_mappings);
}

int perfsim_event_munmap(struct perfsim_event *event, void *address)
{
	if (!event)
		return refuse_no_event();

	struct kernel *kernel = event->kernel;
	int error = kernel_enter(kernel);

	if (error)
		return error;
	if (event->mappings > event->aux_mappings && address == event->ring->page)
		unmap(event, false);
	else if (event->aux_mappings && address == event->ring->aux->bytes)
		unmap(event, true);
	else
		error = refuse(EINVAL, "that address was not mapped through this event");
	kernel_leave(kernel);
	return error;
}

/* A ring has one writing CPU at a time, one clock and one direction. */
static int check_output(const struct perfsim_event *event, const struct perfsim_event *output)
{
	if (output == event)
		return refuse(EINVAL, "an event cannot be redirected to itself");
	if (output->hw.cpu != event->hw.cpu ||
	    (output->hw.cpu == -1 && output->hw.task != event->hw.task))
		return refuse(EINVAL,
			      "events that share a ring need the same CPU, or the same task");
	if (!event_same_clock(event, output) ||
	    output->attr.write_backward != event->attr.write_backward)
		return refuse(EINVAL, "events that share a ring need the same clock and direction");
	if (event->pmu->ops.setup_aux && output->pmu->ops.setup_aux && event->pmu != output->pmu)
		return refuse(EINVAL, "events that share an AUX area need the same PMU");
	return output->ring ? 0 : refuse(EINVAL, "the output event has no ring: map it first");
}

int event_set_output(struct perfsim_event *event, struct perfsim_event *output)
{
	const int error = output ? check_output(event, output) : 0;

	if (error)
		return error;
	if (event->mappings)
		return refuse(EINVAL, "an event that is mapped cannot be redirected");
	redirect(event, output ? output->ring : NULL);
	return 0;
}
