/*
 * What fork, exec and exit do to a task's events.
 * Linux: inherit_event(), perf_event_enable_on_exec() and perf_event_exit_event().
 */
#include "src/kernel/events/inherit.h"
#include "sim/linux.h"
#include "src/kernel/events/gate.h"
#include "src/kernel/events/group.h"
#include "src/kernel/events/sideband.h"
#include "src/kernel/events/time.h"
#include "src/kernel/events/trade.h"
#include "src/kernel/events/wakeup.h"

#include <limits.h>

/* Every generation hangs directly from the event that was opened, and adds up there. */
static int inherit_event(struct perfsim_event *from, struct kernel_task *child,
			 struct perfsim_event *leader, struct perfsim_event **inherited)
{
	struct perfsim_event *root = from->root, *event;
	const int error = event_create(root->kernel,
				       &(struct event_request){ .attr = &root->whole_attr,
								.task = &child->sim,
								.cpu = root->hw.cpu,
								.leader = leader,
								.root = root,
								.handler = root->handler,
								.handler_data = root->handler_data,
								.in_kernel = root->in_kernel },
				       &event);

	if (error)
		return error;
	event->state = READ_ONCE(from->state) >= PERFSIM_EVENT_INACTIVE ? PERFSIM_EVENT_INACTIVE
									: PERFSIM_EVENT_OFF;
	event->group_pmu = from->group_pmu;
	event->filter = root->filter;
	event->gates_after_exec = from->gates_after_exec;
	if (!root->samples_every_hit)
		event_leave_fast_path(event);
	/* @from is on this CPU, so its period holds still; the root's may not. */
	if (event_uses_frequency(event)) {
		event->hw.sample_period = event->hw.last_period = from->hw.sample_period;
		event->hw.period_left = (int64_t)from->hw.sample_period;
	}
	list_append(&event->child_node, &root->children);
	event_install(event);
	*inherited = event;
	return 0;
}

static int inherit_group(struct perfsim_event *from, struct kernel_task *child)
{
	struct perfsim_event *leader = NULL, *event;

	for_each_member(member, from) {
		const int error = inherit_event(member, child, leader, &event);

		if (error)
			return error;
		leader = leader ?: event;
		leader->group_generation = from->group_generation;
	}
	return 0;
}

static bool is_inherited(const struct perfsim_event *leader, bool is_thread)
{
	return leader->attr.inherit && (is_thread || !leader->attr.inherit_thread);
}

/*
 * Linux copies the groups for any CPU, and then those of each CPU. Within those it goes by the
 * address of the PMU's driver, which is our table backward, and then by each group's turn.
 */
static int place_in_tree(const struct perfsim_event *leader)
{
	return (leader->hw.cpu + 1) * PERFSIM_MAX_PMUS + __builtin_clz(leader->group_pmu->bit);
}

static int inherit_groups(const struct cds_list_head *groups, struct kernel_task *child,
			  bool is_thread, bool *inherits_all)
{
	struct perfsim_event *leader;

	for (int place = 0, next = INT_MAX; place != INT_MAX; place = next, next = INT_MAX) {
		cds_list_for_each_entry(leader, groups, group_node) {
			const int its_place = place_in_tree(leader);
			int error = 0;

			if (!is_inherited(leader, is_thread))
				*inherits_all = false;
			else if (its_place == place)
				error = inherit_group(leader, child);
			else if (its_place > place && its_place < next)
				next = its_place;
			if (error)
				return error;
		}
	}
	return 0;
}

void events_disinherit(struct kernel_task *child)
{
	struct perfsim_event *event, *next;

	cds_list_for_each_entry_safe(event, next, &child->context->events, context_node) {
		event_remove(event, PERFSIM_EVENT_DEAD, LEAVE_GROUP);
		event_discard(event);
	}
}

int events_inherit(struct kernel_task *parent, struct kernel_task *child)
{
	const bool is_thread = child->sim.pid == parent->sim.pid;
	struct event_context *context = parent->context;
	bool inherits_all = !list_is_empty(&context->events);
	int error = inherit_groups(&context->pinned, child, is_thread, &inherits_all);

	/* If this fails, Linux forgets to let the groups rotate until a later fork succeeds. */
	if (!error) {
		WRITE_ONCE(context->holds_order, true);
		error = inherit_groups(&context->flexible, child, is_thread, &inherits_all);
		WRITE_ONCE(context->holds_order, error != 0);
	}
	if (error)
		events_disinherit(child);
	else if (inherits_all)
		context_mark_copy(kernel_of(child->sim.machine), child->context, context);
	return error;
}

static void add_to_root(const struct perfsim_event *child)
{
	struct perfsim_event *root = child->root;

	WRITE_ONCE(root->child_count, root->child_count + child->count);
	WRITE_ONCE(root->child_enabled, root->child_enabled + child->time_enabled);
	WRITE_ONCE(root->child_running, root->child_running + child->time_running);
}

/* An event that has a handle stays readable. An inherited one hands in its counts and goes. */
static void exit_event(struct perfsim_event *event, enum removal removal)
{
	struct perfsim_event *root = event->root;

	event_remove(event, PERFSIM_EVENT_EXITED, root == event ? removal : LEAVE_GROUP);
	if (root != event) {
		/* At exit, Linux 6.12 has forgotten the task by now, and writes no record. */
		if (event->attr.inherit_stat &&
		    (removal == LEAVE_GROUP || event->kernel->sim.version->reads_at_exit))
			sideband_read(event);
		add_to_root(event);
		event_discard(event);
	}
	event_wake_hung_up(root);
}

/* Returns whether it enabled any. */
static bool enable_on_exec(struct kernel_cpu *cpu, const struct event_context *context)
{
	const uint8_t flags = irq_save(&cpu->sim);
	struct perfsim_event *event;
	bool any = false;

	cpu_events_stamp(cpu);
	cds_list_for_each_entry(event, &context->events, context_node) {
		if (!event->attr.enable_on_exec)
			continue;
		event->attr.enable_on_exec = 0; /* it acts once */
		if (event->state < PERFSIM_EVENT_INACTIVE) {
			event_set_state(event, PERFSIM_EVENT_INACTIVE);
			any = true;
		}
	}
	if (any)
		task_context_reschedule(cpu);
	irq_restore(&cpu->sim, flags);
	return any;
}

void events_exec(struct kernel_cpu *cpu, struct kernel_task *task)
{
	struct perfsim_event *event, *next;

	gate_at_exec(cpu);
	if (enable_on_exec(cpu, task->context))
		context_set_apart(task);
	cds_list_for_each_entry_safe(event, next, &task->context->events, context_node) {
		if (event->attr.remove_on_exec) {
			context_set_apart(task);
			list_remove(&event->owner_node);
			exit_event(event, LEAVE_GROUP);
		}
	}
}

void events_exit(struct kernel_cpu *cpu, struct kernel_task *task)
{
	const struct cds_list_head *events = &context_set_apart(task)->events;
	const uint8_t flags = irq_save(&cpu->sim);

	sideband_exit(cpu, task->context);
	task_context_out(cpu);
	irq_restore(&cpu->sim, flags);

	while (!list_is_empty(events))
		exit_event(cds_list_entry(events->prev, struct perfsim_event, context_node),
			   KEEP_GROUP);
	sideband_exit(cpu, &cpu->events.context);
}
