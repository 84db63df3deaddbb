/*
 * walk: a hit tests every event of the CPU's context, and then of the task's.
 * Linux: perf_swevent_ctx_event() and perf_swevent_match(), in 2009.
 */
#include "src/kernel/history/designs/define.h"
#include "src/kernel/history/designs/masked.h"

/* The first event after @node in @context that is @source's, and is scheduled in. */
ALWAYS_INLINE struct perfsim_event *match_after(const struct variant *variant,
						const struct event_context *context,
						const struct cds_list_head *node,
						struct source source)
{
	while ((node = READ_ONCE(node->next)) != &context->events) {
		struct perfsim_event *event =
			container_of(node, struct perfsim_event, context_node);

		if (READ_ONCE(event->listed_at) && event_is_of(event, source))
			return event;
		hit_point(variant, "hit.skipped", event, event->id, 0);
	}
	return NULL;
}

ALWAYS_INLINE struct perfsim_event *walk_from(const struct variant *variant, struct kernel_cpu *cpu,
					      const struct event_context *context,
					      const struct cds_list_head *node,
					      struct source source)
{
	const struct event_context *task_context = READ_ONCE(cpu->events.task_context);
	struct perfsim_event *event = match_after(variant, context, node, source);

	if (event || context->task || !task_context)
		return event;
	return match_after(variant, task_context, &task_context->events, source);
}

static inline struct perfsim_event *walk_first(const struct variant *variant,
					       struct kernel_cpu *cpu, struct source source)
{
	return walk_from(variant, cpu, &cpu->events.context, &cpu->events.context.events, source);
}

static inline struct perfsim_event *walk_next(const struct variant *variant, struct kernel_cpu *cpu,
					      struct source source,
					      const struct perfsim_event *event)
{
	return walk_from(variant, cpu, event->context, &event->context_node, source);
}

/* An IRQ could take an event off the list under the walk, so software events mask too. */
DEFINE_DESIGN(walk_design, NULL, NULL, MASKED_HIT, .masks_software = true,
	      .first_event = walk_first, .next_event = walk_next);
