/*
 * Counting and sampling in software, for tracepoints and software events alike.
 * Linux: perf_swevent_event(), __perf_sw_event() and get_recursion_context().
 */
#ifndef KERNEL_EVENTS_SOFTWARE_H
#define KERNEL_EVENTS_SOFTWARE_H

#include "sim/local.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/gate.h"
#include "src/kernel/steps.h"

/* A driver's add and del: on and off this CPU's list for @source. The newest comes first. */
void software_list_add(struct perfsim_event *event, struct source source);
void software_list_del(struct perfsim_event *event);
void software_stop(struct perfsim_event *event);
void software_start(struct perfsim_event *event);

/* Take @count from the event's period, and overflow once for each period that ends. */
void software_overflow(struct perfsim_event *event, uint64_t count,
		       struct perfsim_overflow *overflow);

ALWAYS_INLINE struct source software_source(uint32_t id)
{
	return (struct source){ PERF_TYPE_SOFTWARE, id, NULL, 0 };
}

ALWAYS_INLINE struct source tracepoint_source(const struct trace_call *call, uint32_t slot)
{
	return (struct source){ PERF_TYPE_TRACEPOINT, call->id, call, slot };
}

/* Each source has a list for each CPU, which holds just the events that are scheduled in there. */
ALWAYS_INLINE struct perfsim_event **percpu_list(struct kernel_cpu *cpu, struct source source)
{
	if (source.type == PERF_TYPE_SOFTWARE)
		return &cpu->events.software[source.config];
	return likely(source.slot < NEAR_SLOTS) ? cpu->near[source.slot].list
						: &source.call->lists[cpu->sim.number];
}

ALWAYS_INLINE struct perfsim_event *step_first_event(const struct steps *steps UNUSED,
						     struct kernel_cpu *cpu, struct source source)
{
	return READ_ONCE(*percpu_list(cpu, source));
}

ALWAYS_INLINE struct perfsim_event *step_next_event(const struct steps *steps UNUSED,
						    struct kernel_cpu *cpu UNUSED,
						    struct source source UNUSED,
						    const struct perfsim_event *event)
{
	return READ_ONCE(event->next_listed);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @event is declared here */
#define for_each_event(event, steps, cpu, source)                                               \
	for (struct perfsim_event *event = STEP(steps, first_event, steps, cpu, source); event; \
	     event = STEP(steps, next_event, steps, cpu, source, event))
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * A hit from inside a hit of the same context would reuse its buffer, and might never end.
 * Only this context touches its guard, so an interrupt between the test and the set is harmless.
 */
ALWAYS_INLINE bool recursion_get(const struct steps *steps, struct kernel_cpu *cpu)
{
	bool *guard = &cpu->in_hit[cpu->sim.context];

	if (unlikely(*guard)) {
		step_point(steps, "recursion.refused", guard, cpu->sim.context, 0);
		return false;
	}
	*guard = true;
	barrier();
	step_point(steps, "recursion.acquired", guard, cpu->sim.context, 0);
	return true;
}

ALWAYS_INLINE void recursion_put(const struct steps *steps, struct kernel_cpu *cpu)
{
	bool *guard = &cpu->in_hit[cpu->sim.context];

	barrier();
	*guard = false;
	step_point(steps, "recursion.released", guard, cpu->sim.context, 0);
}

/* Returns whether the event samples too. */
ALWAYS_INLINE bool software_count(const struct steps *steps, struct perfsim_event *event,
				  uint64_t count)
{
	local_add(&event->count, count);
	local_add(&event->tally->counted, 1);
	step_point(steps, "event.counted", event, event->id, READ_ONCE(event->count));
	return event->is_sampling;
}

/* Interrupts are masked so that no call from another CPU can remove the event half way. */
ALWAYS_INLINE void software_sample(struct kernel_cpu *cpu, struct perfsim_event *event,
				   uint64_t count, struct perfsim_overflow *overflow)
{
	const uint8_t flags = irq_save(&cpu->sim);

	if (unlikely(READ_ONCE(event->state) != PERFSIM_EVENT_ACTIVE))
		local_add(&event->tally->unsampled, 1);
	else if (likely(READ_ONCE(event->samples_every_hit)))
		event->handler(event, overflow, event->handler_data);
	else
		software_overflow(event, count, overflow);
	irq_restore(&cpu->sim, flags);
}

ALWAYS_INLINE void software_count_refusal(const struct steps *steps, struct kernel_cpu *cpu,
					  uint32_t id)
{
	for_each_event(event, steps, cpu, software_source(id))
		local_add(&event->tally->recursion, 1);
}

/* Give up on a software event that the guard refused. It ends the hit, so it undoes its start. */
ALWAYS_INLINE void step_drop_software(const struct steps *steps, struct kernel_cpu *cpu,
				      uint32_t id)
{
	software_count_refusal(steps, cpu, id);
	step_read_unlock(steps);
	preempt_enable(&cpu->sim);
}

ALWAYS_INLINE void software_hit(const struct steps *steps, struct kernel_cpu *cpu, uint32_t id,
				uint64_t count, struct perfsim_overflow *overflow)
{
	preempt_disable(&cpu->sim);
	step_read_lock(steps);
	if (unlikely(!recursion_get(steps, cpu))) {
		STEP(steps, drop_software, steps, cpu, id);
		return;
	}
	for_each_event(event, steps, cpu, software_source(id)) {
		step_point(steps, "event.visited", event, event->id, 0);
		if (gate_drops_hit(steps, cpu))
			local_add(&event->tally->gated, 1);
		else if (event->hw.stopped)
			local_add(&event->tally->stopped, 1);
		else if (event_excludes(event, overflow->frame))
			local_add(&event->tally->filtered, 1);
		else if (software_count(steps, event, count))
			software_sample(cpu, event, count, overflow);
	}
	recursion_put(steps, cpu);
	step_read_unlock(steps);
	preempt_enable(&cpu->sim);
}

#endif
