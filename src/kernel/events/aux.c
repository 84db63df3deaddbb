/*
 * Events with an AUX area: mapping it, exclusive PMUs, ITRACE_START, and trace in samples.
 * Linux: the AUX half of perf_mmap(), perf_pmu_output_stop() and perf_aux_sample_output().
 */
#include "src/kernel/events/aux.h"

#include "src/kernel/events/sideband.h"

#include <inttypes.h>
#include <sys/mman.h>

static void stop_here(struct perfsim_event *event, void *unused UNUSED)
{
	if (event->aux)
		PMU_CALL(event, stop);
	aux_stop(event);
}

static void stop_writer(struct perfsim_event *event)
{
	if (event->is_attached)
		context_call(event, stop_here, NULL);
}

void aux_redirect(struct perfsim_event *event, const struct ring *ring)
{
	struct aux_area *area = ring ? ring->aux : NULL;

	/* The area holds one driver's state, which no other could make sense of. */
	if (area && area->driver != &event->pmu->ops)
		area = NULL;
	if (event->aux_target && event->aux_target != area) {
		/* No transaction begins after this, and the calls end those that have. */
		WRITE_ONCE(event->aux_target, NULL);
		event_with_children(event, stop_writer);
	}
	store_release(event->aux_target, area);
}

static void set_area(struct ring *ring, struct aux_area *area)
{
	struct perfsim_event *event;

	ring->aux = area;
	cds_list_for_each_entry(event, &ring->events, ring_node)
		aux_redirect(event, ring);
}

static int create_area(struct perfsim_event *event, size_t length, int prot,
		       struct aux_area **created)
{
	const struct perfsim_pmu *driver = &event->pmu->ops;

	if (!driver->setup_aux)
		return refuse(EOPNOTSUPP, "the event's PMU has no AUX area");
	if (length / SIM_PAGE_SIZE > PERFSIM_MAX_RING_PAGES)
		return refuse(ENOMEM, "an AUX area has at most %d pages", PERFSIM_MAX_RING_PAGES);

	struct aux_area *area =
		aux_create(event->ring, length, !(prot & PROT_WRITE), event->attr.aux_watermark);

	if (!area)
		return -ENOMEM;

	const int error = driver->setup_aux(event, &area->handle);

	if (error) {
		aux_free(area);
		return error;
	}
	area->driver = driver;
	*created = area;
	point(&event->kernel->sim, "aux.mapped", area, event->id, length);
	return 0;
}

static int check_mapping(const struct ring *ring, size_t length, uint64_t offset)
{
	if (!ring)
		return refuse(EINVAL, "an AUX area belongs to a ring: map that first");
	if (offset != READ_ONCE(ring->page->aux_offset) ||
	    length != READ_ONCE(ring->page->aux_size))
		return refuse(EINVAL,
			      "an AUX mapping must match the page's aux_offset and aux_size");
	if (offset < SIM_PAGE_SIZE + ring->size)
		return refuse(EINVAL, "offset %" PRIu64 " is inside the ring", offset);
	if (ring->aux && (offset != ring->aux->file_offset || length != ring->aux->handle.length))
		return refuse(EINVAL,
			      "the AUX area is mapped already, with another offset or size");
	if (!is_power_of_2(length))
		return refuse(EINVAL, "an AUX area is 2^n pages, not %lu", length / SIM_PAGE_SIZE);
	return 0;
}

int aux_map(struct perfsim_event *event, size_t length, int prot, uint64_t offset, void **address)
{
	struct ring *ring = event->ring;
	int error = check_mapping(ring, length, offset);

	if (!error && !ring->aux) {
		struct locked_pages locked;
		struct aux_area *area;

		error = pages_lock(event->kernel, length / SIM_PAGE_SIZE, &locked);
		if (error)
			return error;
		error = create_area(event, length, prot, &area);
		if (error) {
			pages_unlock(&locked);
			return error;
		}
		area->locked = locked;
		area->file_offset = offset;
		set_area(ring, area);
	}
	if (error)
		return error;
	ring->aux->mappings++;
	event->aux_mappings++;
	*address = ring->aux->bytes;
	return 0;
}

void aux_unmap(struct perfsim_event *event)
{
	struct aux_area *area = event->ring->aux;

	event->aux_mappings--;
	if (--area->mappings)
		return;
	set_area(event->ring, NULL);
	if (area->driver->free_aux)
		area->driver->free_aux(&area->handle);
	pages_unlock(&area->locked);
	aux_free(area);
}

int perfsim_event_aux_truth(struct perfsim_event *event, struct perfsim_aux_truth *truth)
{
	if (!truth)
		return refuse_null("the place for the account");

	int error = event_enter(event);

	if (error)
		return error;

	const struct aux_area *area = event->ring ? event->ring->aux : NULL;

	if (area)
		*truth = (struct perfsim_aux_truth){ .written = area->written,
						     .padded = area->padded,
						     .dropped = area->handle.dropped,
						     .padding = area->padding };
	else
		error = refuse(ENODATA, "the event has no AUX area mapped");
	kernel_leave(event->kernel);
	return error;
}

static bool excludes(const struct perfsim_event *event, const struct perfsim_event *other)
{
	return event->pmu == other->pmu && event->pmu->ops.flags & PERFSIM_PMU_EXCLUSIVE;
}

int aux_check_pmu_free(const struct perfsim_event *event)
{
	const struct perfsim_event *other;

	if (event->pmu->ops.flags & PERFSIM_PMU_EXCLUSIVE)
		cds_list_for_each_entry(other, &event->kernel->events, node)
			if (excludes(event, other) && !event->hw.task != !other->hw.task)
				return refuse(EBUSY, "%s serves either tasks or CPUs, not both",
					      event->pmu->ops.name);
	return 0;
}

int aux_check_context_free(const struct perfsim_event *event)
{
	const struct perfsim_event *other;

	if (event->pmu->ops.flags & PERFSIM_PMU_EXCLUSIVE)
		cds_list_for_each_entry(other, &event->context->events, context_node)
			if (excludes(event, other) && (event->hw.cpu == other->hw.cpu ||
						       event->hw.cpu < 0 || other->hw.cpu < 0))
				return refuse(EBUSY, "%s has an event for that task or CPU already",
					      event->pmu->ops.name);
	return 0;
}

void aux_log_start(struct perfsim_event *event)
{
	const struct perfsim_task *task = this_thread.cpu->current;
	const uint32_t fields[] = { task->pid, task->tid };

	if (!READ_ONCE(event->root->hw.itrace_started))
		sideband_write(event->root,
			       &(struct sideband_record){ .type = PERF_RECORD_ITRACE_START,
							  .fields = fields,
							  .size = sizeof(fields) });
}

/* With interrupts masked, so that the area lasts. */
static struct aux_area *sampled_area(const struct perfsim_event *event)
{
	struct aux_area *area = event->leader == event ? NULL : event->leader->aux;

	return area && area->handle.snapshot ? area : NULL;
}

size_t aux_sample_size(const struct perfsim_event *event, size_t room)
{
	const uint8_t flags = irq_save(this_thread.cpu);
	const struct aux_area *area = sampled_area(event);
	const size_t size = min_u64(event->attr.aux_sample_size, area ? area->handle.length : 0);

	irq_restore(this_thread.cpu, flags);
	return min_u64(size, room) / sizeof(uint64_t) * sizeof(uint64_t);
}

/* A sample has the newest bytes, even if that takes it back into zeros that were never written. */
void aux_sample_put(struct output *output, const struct perfsim_event *event, size_t size)
{
	const uint8_t flags = irq_save(this_thread.cpu);
	struct aux_area *area = sampled_area(event);
	const uint64_t end = output->at + size;

	if (area && size <= area->handle.length) {
		if (!area->in_driver) {
			area->in_driver = true;
			area->driver->flush_aux(event->leader);
			area->in_driver = false;
		}

		const size_t newer = min_u64(size, area->handle.offset), older = size - newer;

		output_bytes(output, area->bytes + area->handle.length - older, older);
		output_bytes(output, area->bytes + area->handle.offset - newer, newer);
	}
	output->at = end;
	irq_restore(this_thread.cpu, flags);
}
