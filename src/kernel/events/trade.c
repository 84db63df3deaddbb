/*
 * Trading contexts. Linux: context_equiv(), unclone_ctx() and perf_event_context_sched_out().
 *
 * It shows. After a trade the event that was opened watches the child, and ends if the child does,
 * while the parent goes on with the inherited one. What is left of a period changes hands too.
 */
#include "src/kernel/events/trade.h"
#include "src/kernel/events/page.h"
#include "src/kernel/events/time.h"

void context_mark_copy(struct kernel *kernel, struct event_context *copy,
		       struct event_context *original)
{
	if (!original->lineage)
		WRITE_ONCE(original->lineage, kernel->last_event_id);
	copy->lineage = original->lineage;
	copy->is_copy = true;
}

struct event_context *context_set_apart(struct kernel_task *task)
{
	for (;;) {
		struct event_context *context = load_acquire(task->context);

		if (!READ_ONCE(context->lineage))
			return context;

		/* Another CPU may have traded it away before we have the lock. */
		const uint8_t flags = spin_lock_irqsave(&context->lock);

		if (context->task == &task->sim) {
			WRITE_ONCE(context->lineage, 0);
			context->is_copy = false;
		}
		spin_unlock_irqrestore(&context->lock, flags);
	}
}

/* A sample of an inherited count is one thread's own, and a trap or a gate is for its task. */
static bool is_bound_to_task(const struct event_context *context)
{
	const struct perfsim_event *event;

	cds_list_for_each_entry(event, &context->events, context_node)
		if ((event->attr.sample_type & PERF_SAMPLE_READ) || READ_ONCE(event->must_trap) ||
		    READ_ONCE(event->gates_after_exec))
			return true;
	return context->task->gated;
}

static void swap(uint64_t *a, uint64_t *b)
{
	const uint64_t was = *a;

	*a = *b;
	*b = was;
}

/*
 * With inherit_stat the counts go back to their tasks. Linux pairs events by their places in the
 * two lists, though a child's may be in another order.
 */
static void trade_counts_back(struct kernel_cpu *cpu, const struct event_context *running,
			      const struct event_context *waiting)
{
	const struct cds_list_head *node = waiting->events.prev;
	struct perfsim_event *event;

	cds_list_for_each_entry_reverse(event, &running->events, context_node) {
		if (node == &waiting->events)
			return;

		struct perfsim_event *other =
			cds_list_entry(node, struct perfsim_event, context_node);

		node = node->prev;
		if (!event->attr.inherit_stat)
			continue;
		if (event->state == PERFSIM_EVENT_ACTIVE)
			PMU_CALL(event, read);
		event_update_time(event);

		const uint64_t count = event->count;

		event_set_count(event, other->count);
		event_set_count(other, count);
		swap(&event->time_enabled, &other->time_enabled);
		swap(&event->time_running, &other->time_running);
		event_write_page(event, cpu->events.now);
		event_write_page(other, cpu->events.now);
	}
}

static bool are_alike(const struct event_context *a, const struct event_context *b)
{
	const uint64_t lineage = READ_ONCE(a->lineage);

	return lineage && lineage == READ_ONCE(b->lineage);
}

bool context_trade(struct kernel_cpu *cpu, struct kernel_task *next)
{
	struct kernel_task *current = kernel_task_of(cpu->sim.current);
	struct event_context *running = cpu->events.task_context, *waiting = next->context;

	if (!running || task_is_idle(&next->sim) || !are_alike(running, waiting))
		return false;

	const uint8_t flags = spin_lock_irqsave(&running->lock);
	const uint8_t inner_flags = spin_lock_irqsave(&waiting->lock);
	const bool trades = are_alike(running, waiting) && !is_bound_to_task(running) &&
			    !is_bound_to_task(waiting);

	if (trades) {
		WRITE_ONCE(running->task, &next->sim);
		WRITE_ONCE(waiting->task, &current->sim);
		store_release(next->context, running);
		store_release(current->context, waiting);
		cpu_events_stamp(cpu);
		trade_counts_back(cpu, running, waiting);
	}
	spin_unlock_irqrestore(&waiting->lock, inner_flags);
	spin_unlock_irqrestore(&running->lock, flags);
	return trades;
}
