/*
 * Opening an event: the checks, in Linux's order so that the errno is Linux's.
 * Linux: perf_event_open() and perf_event_create_kernel_counter().
 */
#include "sim/linux.h"
#include "src/kernel/events/aux.h"
#include "src/kernel/events/failure.h"
#include "src/kernel/events/group.h"
#include "src/kernel/events/mmap.h"
#include "src/kernel/events/read.h"
#include "src/kernel/events/settings.h"
#include "src/kernel/events/trade.h"

#include <string.h>

#define KNOWN_FLAGS \
	(PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC)

/* The arguments of the system call. */
struct opening {
	union event_attr attr;
	pid_t pid;
	int cpu;
	struct perfsim_event *group;
	unsigned long flags;
};

static int check_aux(const struct perfsim_event *event)
{
	const uint32_t action = attr_aux_action(&event->whole_attr);

	if (event->attr.aux_output)
		return refuse(EOPNOTSUPP, "no PMU here writes its samples to an AUX area");
	if ((action & AUX_PAUSE) && (action & AUX_RESUME))
		return refuse(EINVAL, "aux_pause and aux_resume contradict each other");
	if (action & AUX_START_PAUSED)
		return refuse(EOPNOTSUPP, "no PMU here can pause its AUX output");
	return 0;
}

static int check_aux_leader(const struct perfsim_event *event)
{
	if (attr_aux_action(&event->whole_attr))
		return refuse(EINVAL, "the event needs a group leader whose AUX output can pause");
	if (event->attr.aux_sample_size &&
	    (event->leader == event || !event->leader->pmu->ops.flush_aux))
		return refuse(EINVAL,
			      "the event needs a group leader whose AUX area can be sampled");
	return 0;
}

static int join_cgroup(struct perfsim_event *event, int id)
{
	event->cgroup = cgroup_find(event->kernel, id);
	if (!event->cgroup)
		return -EBADF;
	if (event->leader->cgroup != event->cgroup)
		return refuse(EINVAL, "a group's members must watch the same cgroup");
	return 0;
}

static int check_clock(const struct perfsim_event *event)
{
	switch (event->clock_id) {
	case CLOCK_MONOTONIC:
	case CLOCK_MONOTONIC_RAW:
		return 0;
	case CLOCK_REALTIME:
	case CLOCK_BOOTTIME:
	case CLOCK_TAI:
		if (event->pmu->ops.flags & PERFSIM_PMU_NO_NMI)
			return 0;
		return refuse(EINVAL, "clock %d cannot be read in an NMI", event->clock_id);
	default:
		return refuse(EINVAL, "clock %d cannot stamp samples", event->clock_id);
	}
}

/* What the event asks of the PMU that took it. @cgroup is its id, or NULL. */
static int check_with_pmu(struct perfsim_event *event, const int *cgroup)
{
	const unsigned int flags = event->pmu->ops.flags;
	const int max_stack = kernel_setting(event->kernel, PERFSIM_MAX_STACK);

	if ((flags & PERFSIM_PMU_CPU_ONLY) && (event->hw.task || cgroup))
		return refuse(EINVAL, "this PMU counts for a whole CPU only");

	const int error = check_aux(event) ?: (cgroup ? join_cgroup(event, *cgroup) : 0) ?: aux_check_pmu_free(event);

	if (error)
		return error;
	if ((event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) &&
	    event->attr.sample_max_stack > max_stack)
		return refuse(EOVERFLOW, "sample_max_stack is above perf_event_max_stack, %d",
			      max_stack);
	if (event->is_sampling && (flags & PERFSIM_PMU_NO_SAMPLING))
		return refuse(EOPNOTSUPP, "this PMU counts, but cannot sample");
	return check_clock(event);
}

/* Even an open that fails after this has set the task's context apart. */
static int find_context(struct perfsim_event *event)
{
	const struct kernel *kernel = event->kernel;
	struct perfsim_task *task = event->hw.task;

	if (!task)
		return (event->in_kernel ? 0 : access_check(kernel, ACCESS_WHOLE_CPU))
			       ?: machine_check_cpu(&kernel->sim, event->hw.cpu);

	const int error = event->in_kernel ? 0 : access_check_task(kernel, task);

	if (!error)
		event->context = context_set_apart(kernel_task_of(task));
	return error;
}

static int check_group(const struct perfsim_event *event)
{
	const struct perfsim_event *leader = event->leader;

	if (leader == event)
		return 0;
	if (leader->leader != leader)
		return refuse(EINVAL, "the group must be named by its leader");
	if (!event_same_clock(leader, event))
		return refuse(EINVAL, "a group's members must use the same clock");
	if (leader->hw.cpu != event->hw.cpu || leader->context != event->context)
		return refuse(EINVAL, "a group's members must have the same task and CPU");
	if (!leader->is_attached)
		return refuse(ENODEV, "the group's CPU has been offline");
	if (event->attr.exclusive || event->attr.pinned)
		return refuse(EINVAL, "only a group's leader can be pinned or exclusive");
	if (!event_is_software(event) && leader->group_pmu != event->pmu &&
	    !(leader->group_pmu->ops.flags & PERFSIM_PMU_SOFTWARE))
		return refuse(EINVAL, "a group can have counters of only one PMU");
	return 0;
}

static void note_read_format(struct perfsim_event *leader, const struct perfsim_event *member)
{
	const size_t fixed = read_size(member->attr.read_format, 0);
	const size_t each = read_size(member->attr.read_format, 1) - fixed;

	if (each)
		leader->readable_members =
			min_u64(leader->readable_members, (MAX_READ_SIZE - fixed) / each);
}

/* The whole group is looked at only when it outgrows what its leader has noted. */
static int check_group_size(const struct perfsim_event *event)
{
	struct perfsim_event *leader = event->leader;
	const uint32_t members = 1 + leader->sibling_count + (leader != event);

	if (members > PERFSIM_MAX_GROUP_MEMBERS)
		return refuse(E2BIG, "a group has at most %d members", PERFSIM_MAX_GROUP_MEMBERS);
	if (members > leader->readable_members) {
		leader->readable_members = UINT32_MAX;
		for_each_member(member, leader)
			note_read_format(leader, member);
	}
	note_read_format(leader, event);
	if (members > leader->readable_members)
		return refuse(E2BIG, "reading the group would take over %d bytes", MAX_READ_SIZE);
	return 0;
}

static int open_event(struct kernel *kernel, const struct event_request *request, const int *cgroup,
		      struct perfsim_event *output, struct perfsim_event **opened)
{
	if (!opened)
		return refuse_null("the place for the event");

	struct perfsim_event *event;
	int error = event_create(kernel, request, &event);

	if (error)
		return error;
	error = check_with_pmu(event, cgroup) ?: find_context(event) ?: check_group(event) ?:
		(output ? event_set_output(event, output) : 0) ?: check_group_size(event) ?:
		check_aux_leader(event) ?: aux_check_context_free(event);
	if (error) {
		event_discard(event);
		return error;
	}
	list_append(&event->node, &kernel->events);
	event_account(event, 1);
	if (!request->in_kernel && kernel_caller(kernel))
		list_append(&event->owner_node, &kernel_caller(kernel)->owned);
	event_install(event);
	point(&kernel->sim, "event.opened", event, event->id, event->attr.config);
	*opened = event;
	return 0;
}

static int find_task(const struct kernel *kernel, pid_t pid, struct perfsim_task **task)
{
	struct kernel_task *caller = kernel_caller(kernel);

	if (pid) {
		*task = task_find(&kernel->sim, pid);
		return *task ? 0 : refuse(ESRCH, "there is no task %d", pid);
	}
	if (!caller || task_is_idle(&caller->sim))
		return refuse(ESRCH,
			      "pid 0 means the current task, and this thread runs none here");
	*task = &caller->sim;
	return 0;
}

static int check_group_handle(const struct kernel *kernel, const struct perfsim_event *group)
{
	if (group && (group->kernel != kernel || group->is_closed))
		return refuse(EBADF, "the group's event is closed, or belongs to another machine");
	if (group && READ_ONCE(group->state) <= PERFSIM_EVENT_EXITED &&
	    !kernel->sim.version->joins_dead_groups)
		return refuse(ENODEV, "the group's task has exited");
	return 0;
}

static int open_for_user(struct kernel *kernel, const struct opening *opening,
			 struct perfsim_event **event)
{
	const bool for_cgroup = opening->flags & PERF_FLAG_PID_CGROUP;
	struct event_request request = {
		.attr = &opening->attr,
		.cpu = opening->cpu,
		.leader = opening->flags & PERF_FLAG_FD_NO_GROUP ? NULL : opening->group,
	};
	int error = attr_check_allowed(kernel, &opening->attr.attr);

	if (!error && for_cgroup && (opening->pid == -1 || opening->cpu == -1))
		error = refuse(EINVAL, "a cgroup event needs a cgroup and a CPU");
	error = error ?: check_group_handle(kernel, opening->group);
	if (!error && opening->pid != -1 && !for_cgroup)
		error = find_task(kernel, opening->pid, &request.task);
	if (error)
		return error;
	if (request.task && request.leader &&
	    request.leader->attr.inherit != opening->attr.attr.inherit)
		return refuse(EINVAL, "a group's members must all be inherited, or none");
	return open_event(kernel, &request, for_cgroup ? &opening->pid : NULL,
			  opening->flags & PERF_FLAG_FD_OUTPUT ? opening->group : NULL, event);
}

int perfsim_event_open(struct perfsim_machine *machine, struct perf_event_attr *attr, pid_t pid,
		       int cpu, struct perfsim_event *group, unsigned long flags,
		       struct perfsim_event **event)
{
	struct kernel *kernel = kernel_of(machine);
	struct opening opening = { .pid = pid, .cpu = cpu, .group = group, .flags = flags };
	int error = flags & ~KNOWN_FLAGS ? refuse(EINVAL, "unknown flags %#lx", flags)
					 : kernel_enter(kernel);

	if (error)
		return error;
	error = should_fail(kernel, (struct attempt){ .call = FAILING_EVENT_OPEN });
	if (error == -E2BIG)
		attr_tell_size(kernel, attr);
	error = error ?: attr_copy_from_user(kernel, &opening.attr, attr)
			?: open_for_user(kernel, &opening, event);
	kernel_leave(kernel);
	return error;
}

static int open_for_kernel(struct kernel *kernel, const struct event_request *request,
			   struct perfsim_event **event)
{
	const struct perf_event_attr *attr = &request->attr->attr;
	const struct perfsim_task *task = request->task;

	if (attr->aux_output || attr_aux_action(request->attr))
		return refuse(EINVAL,
			      "an in-kernel counter has no group to share an AUX area with");
	if (task && (task->machine != &kernel->sim || task->exited || task_is_idle(task)))
		return refuse(ESRCH, "task %d is not a live task of this machine", task->tid);
	return attr_check_period(kernel, attr, attr->sample_period)
		       ?: open_event(kernel, request, NULL, NULL, event);
}

int perfsim_counter_create(struct perfsim_machine *machine, const struct perf_event_attr *attr,
			   struct perfsim_task *task, int cpu, perfsim_overflow_fn *handler,
			   void *data, struct perfsim_event **event)
{
	struct kernel *kernel = kernel_of(machine);
	union event_attr copy;
	const struct event_request request = { .attr = &copy,
					       .task = task,
					       .cpu = cpu,
					       .handler = handler,
					       .handler_data = data,
					       .in_kernel = true };
	int error = kernel_enter(kernel);

	if (error)
		return error;
	error = attr_copy(kernel, &copy, attr) ?: open_for_kernel(kernel, &request, event);
	kernel_leave(kernel);
	return error;
}
