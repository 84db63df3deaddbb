/*
 * Counting and sampling in software, for tracepoints and software events alike.
 * Linux: perf_swevent_event(), __perf_sw_event() and get_recursion_context().
 */
#ifndef KERNEL_EVENTS_SOFTWARE_H
#define KERNEL_EVENTS_SOFTWARE_H

#include "sim/local.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/gate.h"
#include "src/kernel/events/variant.h"

extern const struct perfsim_pmu software_pmu;

/* Make an event that is being scheduled in ready for its first hit. */
void software_begin(struct perfsim_event *event);

/* A driver's add and del: on and off this CPU's list for @source. The newest comes first. */
void software_list_add(struct perfsim_event *event, struct source source);
void software_list_del(struct perfsim_event *event);
void software_stop(struct perfsim_event *event);
void software_start(struct perfsim_event *event);

/* Take @count from the event's period, and overflow once for each period that ends. */
void software_overflow(struct perfsim_event *event, uint64_t count,
		       struct perfsim_overflow *overflow);

/* Raise one software event from the scheduler, with interrupts masked. */
void software_raise_in_kernel(struct kernel_cpu *cpu, uint32_t id);

ALWAYS_INLINE struct source software_source(struct kernel_cpu *cpu, uint32_t id)
{
	return (struct source){ PERF_TYPE_SOFTWARE, id, &cpu->events.software[id], NULL };
}

/* Each source has a list for each CPU, which holds just the events that are scheduled in there. */
ALWAYS_INLINE struct perfsim_event *default_first_event(const struct variant *variant UNUSED,
							struct kernel_cpu *cpu UNUSED,
							struct source source)
{
	return READ_ONCE(*source.list);
}

ALWAYS_INLINE struct perfsim_event *default_next_event(const struct variant *variant UNUSED,
						       struct kernel_cpu *cpu UNUSED,
						       struct source source UNUSED,
						       const struct perfsim_event *event)
{
	return READ_ONCE(event->next_listed);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @event is declared here */
#define for_each_event(event, variant, cpu, source)                                          \
	for (struct perfsim_event *event = VARY(variant, first_event, variant, cpu, source); \
	     event; event = VARY(variant, next_event, variant, cpu, source, event))
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * A hit from inside a hit of the same context would reuse its buffer, and might never end.
 * Only this context touches its guard, so an interrupt between the test and the set is harmless.
 */
ALWAYS_INLINE bool recursion_get(const struct variant *variant, struct kernel_cpu *cpu)
{
	bool *guard = &cpu->in_hit[cpu->sim.context];

	if (unlikely(*guard)) {
		hit_point(variant, "recursion.refused", guard, cpu->sim.context, 0);
		return false;
	}
	*guard = true;
	barrier();
	hit_point(variant, "recursion.acquired", guard, cpu->sim.context, 0);
	return true;
}

ALWAYS_INLINE void recursion_put(const struct variant *variant, struct kernel_cpu *cpu)
{
	bool *guard = &cpu->in_hit[cpu->sim.context];

	barrier();
	*guard = false;
	hit_point(variant, "recursion.released", guard, cpu->sim.context, 0);
}

/* Returns whether the event samples too. */
ALWAYS_INLINE bool software_count(const struct variant *variant, struct perfsim_event *event,
				  uint64_t count)
{
	local_add(&event->count, count);
	local_add(&event->tally->counted, 1);
	hit_point(variant, "event.counted", event, event->id, READ_ONCE(event->count));
	return event->is_sampling;
}

/* Interrupts are masked so that no call from another CPU can remove the event half way. */
ALWAYS_INLINE void software_sample(struct kernel_cpu *cpu, struct perfsim_event *event,
				   uint64_t count, struct perfsim_overflow *overflow)
{
	const uint8_t flags = irq_save(&cpu->sim);

	if (unlikely(READ_ONCE(event->state) != PERFSIM_EVENT_ACTIVE))
		local_add(&event->tally->unsampled, 1);
	else if (count == 1 && READ_ONCE(event->samples_every_hit))
		event->handler(event, overflow, event->handler_data);
	else
		software_overflow(event, count, overflow);
	irq_restore(&cpu->sim, flags);
}

ALWAYS_INLINE void software_count_refusal(const struct variant *variant, struct kernel_cpu *cpu,
					  uint32_t id)
{
	for_each_event(event, variant, cpu, software_source(cpu, id))
		local_add(&event->tally->recursion, 1);
}

/* Give up on a software event that the guard refused. It ends the hit, so it undoes its start. */
ALWAYS_INLINE void default_drop_software(const struct variant *variant, struct kernel_cpu *cpu,
					 uint32_t id)
{
	software_count_refusal(variant, cpu, id);
	hit_read_unlock(variant);
	preempt_enable(&cpu->sim);
}

ALWAYS_INLINE void software_hit(const struct variant *variant, struct kernel_cpu *cpu, uint32_t id,
				uint64_t count, struct perfsim_overflow *overflow)
{
	preempt_disable(&cpu->sim);
	hit_read_lock(variant);
	if (unlikely(!recursion_get(variant, cpu))) {
		VARY(variant, drop_software, variant, cpu, id);
		return;
	}

	struct shared_ids ids = { .hit = overflow };

	cpu->events.shared_ids[cpu->sim.context] = &ids;
	for_each_event(event, variant, cpu, software_source(cpu, id)) {
		hit_point(variant, "event.visited", event, event->id, 0);
		if (gate_drops_hit(variant, cpu))
			local_add(&event->tally->gated, 1);
		else if (event->hw.stopped)
			local_add(&event->tally->stopped, 1);
		else if (event_excludes(event, overflow->frame))
			local_add(&event->tally->filtered, 1);
		else if (software_count(variant, event, count))
			software_sample(cpu, event, count, overflow);
	}
	cpu->events.shared_ids[cpu->sim.context] = NULL;
	recursion_put(variant, cpu);
	hit_read_unlock(variant);
	preempt_enable(&cpu->sim);
}

#endif
