/*
 * What a hit carries, and the small parts that the steps in hit.c are made of.
 */
#ifndef KERNEL_TRACE_HIT_H
#define KERNEL_TRACE_HIT_H

#include "src/kernel/events/path.h"
#include "src/kernel/events/sample.h"
#include "src/kernel/trace/registry.h"

/* One hit of a tracepoint. Linux: the arguments of perf_tp_event(). */
struct hit {
	/* From whoever fires. */
	const struct perfsim_tracepoint *tracepoint;
	const void *args; /* for its fill function */
	size_t size;	  /* of its record */
	uint64_t count;	  /* what it adds to each event, and the period of its samples */
	const struct perfsim_frame
		*frame; /* what its samples show; NULL for the tracepoint's own */
	/* NULL, or a task that is not running and whose events count it too, as at its wakeup. */
	struct perfsim_task *target;

	/* Found on the way. */
	struct kernel_cpu *cpu;
	const struct trace_call *call;
	size_t slot;   /* the tracepoint's */
	uint8_t flags; /* the CPU's, at the call site */
	void *record;
};

extern const struct path plain_path, path_with_points;

ALWAYS_INLINE struct hit hit_of(const struct perfsim_tracepoint *tracepoint, const void *args,
				size_t size)
{
	return (struct hit){ .tracepoint = tracepoint, .args = args, .size = size, .count = 1 };
}

/* Fire from inside the kernel, on this thread's CPU, with a count or a frame of the caller's. */
static inline void tracepoint_fire(const struct hit *hit)
{
	kernel_of(this_thread.cpu->machine)->path->fire(hit);
}

/* Each CPU has a copy of the pointers for the first tracepoints, which saves a hit three loads. */
ALWAYS_INLINE const struct trace_call *find_call(const struct hit *hit)
{
	if (likely(hit->slot < NEAR_SLOTS))
		return load_acquire(hit->cpu->near_calls[hit->slot]);
	return registry_lookup(kernel_of(hit->cpu->sim.machine)->registry, hit->tracepoint);
}

ALWAYS_INLINE struct source tracepoint_source(struct kernel_cpu *cpu, const struct trace_call *call,
					      size_t slot)
{
	return (struct source){ PERF_TYPE_TRACEPOINT, call->id,
				likely(slot < NEAR_SLOTS) ? cpu->near_lists[slot]
							  : &call->lists[cpu->sim.number],
				call };
}

/* Each context builds its record in a buffer of its own, so none need mask the others. */
ALWAYS_INLINE void *default_buffer(const struct variant *variant UNUSED, struct kernel_cpu *cpu)
{
	return cpu->buffers + (size_t)cpu->sim.context * TRACE_BUFFER_SIZE;
}

/* Returns the CPU's flags at the call site. */
ALWAYS_INLINE uint8_t default_mask(const struct variant *variant UNUSED, struct kernel_cpu *cpu)
{
	return cpu->sim.flags;
}

ALWAYS_INLINE void default_unmask(const struct variant *variant UNUSED,
				  struct kernel_cpu *cpu UNUSED, uint8_t flags UNUSED)
{
}

/* The state at the call site, with the hit's own preempt_disable() in the count. */
ALWAYS_INLINE void write_header(struct perfsim_trace_header *header, const struct cpu *cpu,
				uint16_t id, uint8_t flags)
{
	const struct perfsim_task *task = cpu->current;
	uint32_t depths = cpu->preempt_depth;

	if (unlikely(depths > 15 || task->migrate_depth))
		depths = min_u64(depths, 15) | min_u64(task->migrate_depth, 15) << 4;
	header->common_type = id;
	header->common_flags = flags | cpu->resched;
	header->common_preempt_count = depths;
	header->common_pid = task->tid;
}

/* With its own four-byte size, a sample's raw data fills whole words. */
ALWAYS_INLINE size_t padded_size(size_t size)
{
	return round_up(size + sizeof(uint32_t), sizeof(uint64_t)) - sizeof(uint32_t);
}

/* Write the hit's sample, if the event's template is right for it. Returns whether it was. */
ALWAYS_INLINE bool sample_from_template(const struct variant *variant, const struct hit *hit,
					struct perfsim_event *event)
{
	const enum template_use use = READ_ONCE(event->template_use);
	void *record = hit->record;
	size_t size = padded_size(hit->size);

	/* A template has a period of 1, and the tracepoint's own frame. */
	if (unlikely(event->state != PERFSIM_EVENT_ACTIVE) || hit->count != 1 || hit->frame)
		return false;
	/* Events that only count must not pay for arithmetic that is hoisted out of their loop. */
	opaque(record);
	opaque(size);
	assume(record);
	if (likely(use == TEMPLATE_IS_WHOLE) &&
	    likely(sample_try_write(variant, &hit->cpu->sim, event, record, size)))
		return true;
	if (use == TEMPLATE_IS_UNUSED)
		return false;
	event->kernel->path->write_sample(event, &event->template, record, size);
	return true;
}

#endif
