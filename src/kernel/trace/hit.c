/*
 * A hit, from the tracepoint to each event that watches it on this CPU. Start reading here: each
 * function calls those below it. A hit takes no lock, allocates nothing, and makes no system call.
 * Linux: __DO_TRACE(), the generated perf_trace_NAME(), perf_trace_buf_alloc() and perf_tp_event().
 *
 * Other files include this one to compile it for another variant (events/variant.h). On a first
 * reading, take VARY(variant, name, ...) to call default_name(...), and hit_point() to do nothing.
 */
#include "src/kernel/trace/hit.h"
#include "src/kernel/events/software.h"
#include "src/kernel/filter/filter.h"
#include "src/kernel/trace/perf.h"
#include "src/kernel/trace/tracepoint.h"

ALWAYS_INLINE void run_hit(const struct variant *variant, struct kernel_cpu *cpu, struct hit hit);
ALWAYS_INLINE bool call_only_probe(const struct hit *hit);
static NOINLINE void call_probes(const struct variant *variant, struct hit hit);
ALWAYS_INLINE void perf_probe(const struct variant *variant, struct hit *hit);
ALWAYS_INLINE void hit_events(const struct variant *variant, struct hit *hit);
ALWAYS_INLINE uint64_t *cause_of_drop(const struct variant *variant, const struct hit *hit,
				      struct perfsim_hits *tally);
ALWAYS_INLINE void build_record(const struct variant *variant, const struct hit *hit);
ALWAYS_INLINE bool event_wants(const struct variant *variant, const struct hit *hit,
			       struct perfsim_event *event);
ALWAYS_INLINE void take_sample(const struct variant *variant, const struct hit *hit,
			       struct perfsim_event *event);

#ifndef HIT_WITHOUT_ENTRY
/* 1. The call site has found the tracepoint enabled, and calls this. */
void perfsim_tracepoint_hit(const struct perfsim_tracepoint *tracepoint, const void *args,
			    size_t size)
{
	static const struct variant plain = { .unfenced = true };
	struct cpu *cpu = this_thread.cpu;

	if (unlikely(!cpu))
		tracepoint_hit_without_cpu(tracepoint, args, size);
	else if (likely(kernel_cpu_of(cpu)->has_plain_path))
		run_hit(&plain, kernel_cpu_of(cpu), hit_of(tracepoint, args, size));
	else
		kernel_of(cpu->machine)->path->hit(tracepoint, args, size);
}
#endif

/* 2. Disable preemption, enter an RCU read section, and call the tracepoint's probes. */
ALWAYS_INLINE void run_hit(const struct variant *variant, struct kernel_cpu *cpu, struct hit hit)
{
	cpu_use_begin(&cpu->sim);
	hit_point(variant, "hit.begin", hit.tracepoint, hit.size, 0);
	preempt_disable(&cpu->sim);
	hit_read_lock(variant);

	/* There is no call if the tracepoint is enabled only for some other machine. */
	hit.cpu = cpu;
	hit.slot = READ_ONCE(hit.tracepoint->slot);
	hit.call = find_call(&hit);

	/* Linux too skips its loop over the probes when there is just one. */
	if (likely(!variant->points && hit.call &&
		   hit.size > load_acquire(hit.call->perf_alone_above)))
		perf_probe(variant, &hit);
	else if (hit.call && (variant->points || !call_only_probe(&hit)))
		call_probes(variant, hit);

	hit_read_unlock(variant);
	preempt_enable(&cpu->sim);
	hit_point(variant, "hit.end", hit.tracepoint, 0, 0);
	cpu_use_end(&cpu->sim);
}

/* The same for one that is not perf's, such as ftrace's. Returns false if the loop is needed. */
ALWAYS_INLINE bool call_only_probe(const struct hit *hit)
{
	const struct probe *probe = load_acquire(hit->call->probes);

	if (!probe || !probe->function || READ_ONCE(probe->next) ||
	    hit->size < hit->call->fixed_size)
		return false;
	probe->function(hit->tracepoint, hit->args, hit->size, probe->data);
	return true;
}

static NOINLINE void call_probes(const struct variant *variant, struct hit hit)
{
	if (unlikely(hit.size < hit.call->fixed_size)) {
		error_report_misuse("short-record", "a record of %s has %zu bytes, and needs %u",
				    hit.tracepoint->format->name, hit.size, hit.call->fixed_size);
		return;
	}
	for (const struct probe *probe = load_acquire(hit.call->probes); probe;
	     probe = load_acquire(probe->next)) {
		hit_point(variant, "hit.probe", probe, hit.call->id, !probe->function);
		if (likely(!probe->function))
			perf_probe(variant, &hit);
		else
			probe->function(hit.tracepoint, hit.args, hit.size, probe->data);
	}
}

/* 3. Perf's probe, which leaves interrupts as they are. It is on only while its lists exist. */
ALWAYS_INLINE void perf_probe(const struct variant *variant, struct hit *hit)
{
	hit->flags = VARY(variant, mask, variant, hit->cpu);
	hit_events(variant, hit);
	VARY(variant, unmask, variant, hit->cpu, hit->flags);
}

/* 4. Find this CPU's events, take the recursion guard, build the record, and offer it to each. */
ALWAYS_INLINE void hit_events(const struct variant *variant, struct hit *hit)
{
	struct kernel_cpu *cpu = hit->cpu;

	hit_point(variant, "hit.list", hit->call->lists, hit->call->id, 0);

	const struct source source = tracepoint_source(cpu, hit->call, hit->slot);
	struct perfsim_event *event = VARY(variant, first_event, variant, cpu, source);

	if (!event && !variant->always_builds && !hit->target)
		return;
	hit->record = VARY(variant, buffer, variant, cpu);
	if (unlikely(gate_drops_hit(variant, cpu) || hit->size > PERFSIM_MAX_RECORD_SIZE ||
		     !recursion_get(variant, cpu))) {
		for (; event; event = VARY(variant, next_event, variant, cpu, source, event))
			local_add(cause_of_drop(variant, hit, event->tally), 1);
		return;
	}

	/* Linux runs BPF programs between the record and the events, and they can end the hit. */
	build_record(variant, hit);
	while (event) {
		if (event_wants(variant, hit, event) && software_count(variant, event, hit->count))
			take_sample(variant, hit, event);
		event = VARY(variant, next_event, variant, cpu, source, event);
		if (likely(!event)) /* so that a hit with one event does not pay to set up a loop */
			break;
	}
	if (unlikely(hit->target))
		tracepoint_count_for(hit->target, hit->call, hit->record, padded_size(hit->size),
				     hit->count);
	recursion_put(variant, cpu);
}

ALWAYS_INLINE uint64_t *cause_of_drop(const struct variant *variant, const struct hit *hit,
				      struct perfsim_hits *tally)
{
	if (gate_drops_hit(variant, hit->cpu))
		return &tally->gated;
	return hit->size > PERFSIM_MAX_RECORD_SIZE ? &tally->too_large : &tally->recursion;
}

/* 5. Build the record in this context's buffer: the common header, then the tracepoint's fields. */
ALWAYS_INLINE void build_record(const struct variant *variant, const struct hit *hit)
{
	char *record = hit->record;

	/* Only the padding is cleared: holes between fields keep the last record's bytes. */
	hit_point(variant, "record.begun", record, hit->call->id, hit->size);
	memset(record + padded_size(hit->size) - sizeof(uint64_t), 0, sizeof(uint64_t));
	write_header(hit->record, &hit->cpu->sim, hit->call->id, hit->flags);
	hit_point(variant, "record.header", record, hit->call->id, hit->size);
	hit->tracepoint->fill(record, hit->args, hit->size);
	hit_point(variant, "record.filled", record, hit->call->id, hit->size);
}

/* 6. An event counts the hit unless it is stopped, excludes the kernel, or filters it out. */
ALWAYS_INLINE bool event_wants(const struct variant *variant, const struct hit *hit,
			       struct perfsim_event *event)
{
	hit_point(variant, "event.visited", event, event->id, 0);
	if (unlikely(event->hw.stopped)) {
		local_add(&event->tally->stopped, 1);
		return false;
	}

	const struct perfsim_filter *filter = load_acquire(event->filter);

	if (likely(!event->excludes_site) &&
	    (likely(!filter) ||
	     filter_match(filter, hit->record, padded_size(hit->size), &hit->cpu->filter_env)))
		return true;
	local_add(&event->tally->filtered, 1);
	hit_point(variant, "event.filtered", event, event->id, 0);
	return false;
}

/*
 * 7. Write a sample to the event's ring (events/sample.h). An event that has a period, a limit, a
 * signal or a handler takes an overflow first. Interrupts are masked so that no call from another
 * CPU can remove the event half way.
 */
ALWAYS_INLINE void take_sample(const struct variant *variant, const struct hit *hit,
			       struct perfsim_event *event)
{
	struct cpu *cpu = &hit->cpu->sim;
	const uint8_t flags = irq_save(cpu);

	if (unlikely(!sample_from_template(variant, hit, event)))
		tracepoint_overflow(event, hit->record, padded_size(hit->size), hit->count,
				    hit->frame);
	irq_restore(cpu, flags);
}
