/*
 * A hit: from the tracepoint to each event that watches it on this CPU.
 * Linux: __DO_TRACE(), the generated perf_trace_NAME(), perf_trace_buf_alloc() and perf_tp_event().
 *
 * It takes no lock, allocates nothing, and makes no system call.
 */
#ifndef KERNEL_TRACE_HIT_H
#define KERNEL_TRACE_HIT_H

#include "src/kernel/events/software.h"
#include "src/kernel/events/variant.h"
#include "src/kernel/filter/filter.h"
#include "src/kernel/trace/registry.h"

extern const struct path plain_path, path_with_points;

/* The sampler of any event. hit.c has faster ones for hits from a fixed site. */
sampler_fn tracepoint_sample;

ALWAYS_INLINE struct perfsim_overflow overflow_of_hit(const struct perfsim_frame *frame,
						      const void *record, uint32_t size)
{
	return (struct perfsim_overflow){
		.frame = frame, .period = 1, .raw = record, .raw_size = size
	};
}

ALWAYS_INLINE struct source tracepoint_source(struct kernel_cpu *cpu, const struct trace_call *call,
					      uint32_t slot)
{
	return (struct source){ PERF_TYPE_TRACEPOINT, call->id,
				likely(slot < NEAR_SLOTS) ? cpu->near[slot].list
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

ALWAYS_INLINE void build_record(const struct variant *variant, const struct kernel_cpu *cpu,
				const struct trace_call *call, void *record,
				const struct perfsim_tracepoint *tracepoint, const void *args,
				size_t size, uint8_t flags)
{
	/* Only the padding is cleared: holes between fields keep the last record's bytes. */
	hit_point(variant, "record.begun", record, call->id, size);
	memset((char *)record + padded_size(size) - sizeof(uint64_t), 0, sizeof(uint64_t));
	write_header(record, &cpu->sim, call->id, flags);
	hit_point(variant, "record.header", record, call->id, size);
	tracepoint->fill(record, args, size);
	hit_point(variant, "record.filled", record, call->id, size);
}

ALWAYS_INLINE bool event_wants(const struct variant *variant, const struct kernel_cpu *cpu,
			       struct perfsim_event *event, const void *record, size_t size)
{
	hit_point(variant, "event.visited", event, event->id, 0);
	if (unlikely(event->hw.stopped)) {
		local_add(&event->tally->stopped, 1);
		return false;
	}

	const struct perfsim_filter *filter = load_acquire(event->filter);

	if (likely(!event->excludes_site) &&
	    (likely(!filter) || filter_match(filter, record, size, &cpu->filter_env)))
		return true;
	local_add(&event->tally->filtered, 1);
	hit_point(variant, "event.filtered", event, event->id, 0);
	return false;
}

ALWAYS_INLINE uint64_t *cause_of_drop(const struct variant *variant, const struct kernel_cpu *cpu,
				      struct perfsim_hits *tally, size_t size)
{
	if (gate_drops_hit(variant, cpu))
		return &tally->gated;
	return size > PERFSIM_MAX_RECORD_SIZE ? &tally->too_large : &tally->recursion;
}

ALWAYS_INLINE void deliver(const struct variant *variant, const struct kernel_cpu *cpu,
			   struct perfsim_event *event, const void *record, size_t size)
{
	if (event_wants(variant, cpu, event, record, size) && software_count(variant, event, 1))
		event->sampler(event, record, size);
}

ALWAYS_INLINE void hit_events(const struct variant *variant, struct kernel_cpu *cpu,
			      const struct trace_call *call,
			      const struct perfsim_tracepoint *tracepoint, const void *args,
			      size_t size, uint8_t flags)
{
	hit_point(variant, "hit.list", call->lists, call->id, 0);

	const struct source source = tracepoint_source(cpu, call, tracepoint->slot);
	struct perfsim_event *event = VARY(variant, first_event, variant, cpu, source);

	if (!event && !variant->always_builds)
		return;

	void *record = VARY(variant, buffer, variant, cpu);

	if (unlikely(gate_drops_hit(variant, cpu) || size > PERFSIM_MAX_RECORD_SIZE ||
		     !recursion_get(variant, cpu))) {
		for (; event; event = VARY(variant, next_event, variant, cpu, source, event))
			local_add(cause_of_drop(variant, cpu, event->tally, size), 1);
		return;
	}

	build_record(variant, cpu, call, record, tracepoint, args, size, flags);
	/* The first is apart, so that a hit with one event does not pay for setting up a loop. */
	if (event) {
		deliver(variant, cpu, event, record, padded_size(size));
		while (unlikely(event = VARY(variant, next_event, variant, cpu, source, event)))
			deliver(variant, cpu, event, record, padded_size(size));
	}
	recursion_put(variant, cpu);
}

/* It is on the tracepoint only while the lists and buffers exist. */
ALWAYS_INLINE void perf_probe(const struct variant *variant, struct kernel_cpu *cpu,
			      const struct trace_call *call,
			      const struct perfsim_tracepoint *tracepoint, const void *args,
			      size_t size)
{
	const uint8_t flags = VARY(variant, mask, variant, cpu);

	hit_events(variant, cpu, call, tracepoint, args, size, flags);
	VARY(variant, unmask, variant, cpu, flags);
}

/* Out of line, so that it takes no register from the usual hit. */
static NOINLINE UNUSED void call_probes(const struct variant *variant, struct kernel_cpu *cpu,
					const struct trace_call *call,
					const struct perfsim_tracepoint *tracepoint,
					const void *args, size_t size)
{
	if (unlikely(size < call->fixed_size)) {
		error_report_misuse("short-record", "a record of %s has %zu bytes, and needs %u",
				    tracepoint->format->name, size, call->fixed_size);
		return;
	}
	for (const struct probe *probe = load_acquire(call->probes); probe;
	     probe = load_acquire(probe->next)) {
		hit_point(variant, "hit.probe", probe, call->id, !probe->function);
		if (likely(!probe->function))
			perf_probe(variant, cpu, call, tracepoint, args, size);
		else
			probe->function(tracepoint, args, size, probe->data);
	}
}

ALWAYS_INLINE const struct trace_call *find_call(struct kernel_cpu *cpu,
						 const struct perfsim_tracepoint *tracepoint)
{
	const uint32_t slot = READ_ONCE(tracepoint->slot);

	if (likely(slot < NEAR_SLOTS))
		return load_acquire(cpu->near[slot].call);
	return registry_lookup(kernel_of(cpu->sim.machine)->registry, tracepoint);
}

ALWAYS_INLINE void hit(const struct variant *variant, struct kernel_cpu *cpu,
		       const struct perfsim_tracepoint *tracepoint, const void *args, size_t size)
{
	cpu_use_begin(&cpu->sim);
	hit_point(variant, "hit.begin", tracepoint, size, 0);
	preempt_disable(&cpu->sim);
	hit_read_lock(variant);

	/* It may be enabled for the sake of some other machine. */
	const struct trace_call *call = find_call(cpu, tracepoint);

	/* Linux too skips its loop over the probes when there is just one. */
	if (likely(!variant->points && call && load_acquire(call->perf_is_alone) &&
		   size >= call->fixed_size))
		perf_probe(variant, cpu, call, tracepoint, args, size);
	else if (call)
		call_probes(variant, cpu, call, tracepoint, args, size);

	hit_read_unlock(variant);
	preempt_enable(&cpu->sim);
	hit_point(variant, "hit.end", tracepoint, 0, 0);
	cpu_use_end(&cpu->sim);
}

#endif
