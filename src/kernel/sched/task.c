/*
 * The life of a task, and what fork, exec and exit mean for its events.
 * Linux: perf_event_init_task(), perf_event_exec(), perf_event_exit_task() and their callers.
 */
#include "src/kernel/sched/task.h"
#include "sim/alloc.h"
#include "sim/options.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/gate.h"
#include "src/kernel/events/group.h"
#include "src/kernel/events/inherit.h"
#include "src/kernel/events/sideband.h"
#include "src/kernel/sched/thread.h"
#include "src/kernel/sched/trace.h"
#include "src/kernel/trace/tracefs/pids.h"

#include <string.h>
#include <sys/prctl.h>

typedef int task_call_fn(struct kernel_cpu *cpu, struct kernel_task *task, const void *argument);

void kernel_task_init(struct kernel_task *task, const struct kernel_task *parent)
{
	struct kernel *kernel = kernel_of(task->sim.machine);

	task->context = &task->first_context;
	context_init(task->context, &task->sim);
	CDS_INIT_LIST_HEAD(&task->owned);
	credentials_init(task, parent);
	task->cgroup = parent ? parent->cgroup : &kernel->cgroups.root;
	task->sim.gated = parent && parent->sim.gated;
}

struct errand {
	task_call_fn *function;
	const void *argument;
	int result;
};

static void run_errand(void *data)
{
	struct errand *errand = data;

	errand->result = errand->function(this_cpu(), kernel_task_of(this_thread.cpu->current),
					  errand->argument);
}

/* The same as below, for the task of a real thread, which need be on no CPU. */
static int as_task(struct perfsim_task *task, task_call_fn *function, const void *argument)
{
	struct errand errand = { function, argument, 0 };
	int result = kernel_enter(kernel_of(task->machine));

	if (result)
		return result;
	result = thread_visit(task, run_errand, &errand) ?: errand.result;
	kernel_leave(kernel_of(task->machine));
	return result;
}

/* Make the public @call as the current task, under the events lock. */
static int as_current(const char *call, bool idle_may, task_call_fn *function, const void *argument)
{
	struct cpu *cpu = this_thread.cpu;
	struct perfsim_task *own = !cpu && frontend ? frontend->pin_task() : NULL;
	int result;

	if (own) {
		result = as_task(own, function, argument);
		frontend->unpin_task();
		return result;
	}
	result = cpu ? kernel_enter(kernel_of(cpu->machine)) : cpu_missing(call);
	if (result)
		return result;
	if (!idle_may && task_is_idle(cpu->current))
		result = refuse(ESRCH, "%s needs a task, and CPU %d is idle", call, cpu->number);
	else
		result = function(kernel_cpu_of(cpu), kernel_task_of(cpu->current), argument);
	kernel_leave(kernel_of(cpu->machine));
	return result;
}

struct fork_request {
	struct perfsim_task_options options;
	struct perfsim_task **child; /* set even if inheriting fails, for the caller to free */
	bool is_trial;
	int cpu; /* that it is to start on, or -1 for its parent's */
};

static int fork_task(struct kernel_cpu *cpu, struct kernel_task *parent, const void *argument)
{
	const struct fork_request *request = argument;
	struct perfsim_task *child;
	int error = task_create(&parent->sim, &request->options, &child);

	if (error)
		return error;
	*request->child = child;
	child->last_time = cpu->sim.clock.now;
	if (request->cpu >= 0)
		child->queue = (int16_t)request->cpu;
	kernel_task_init(kernel_task_of(child), parent);

	uint64_t *last_id = &kernel_of(child->machine)->last_event_id, id_before = *last_id;

	error = events_inherit(parent, kernel_task_of(child));
	if (request->is_trial) {
		events_disinherit(kernel_task_of(child));
		*last_id = id_before;
	}
	if (error || request->is_trial)
		return error;
	task_publish(child);
	point(child->machine, "task.fork", child, parent->sim.tid, child->tid);
	sideband_fork(cpu, child);
	pids_follow_fork(&parent->sim, child);
	if (sched_is_traced(cpu))
		sched_trace_fork(cpu, child);
	return 0;
}

int task_fork(const char *call, const struct perfsim_task_options *options, int cpu,
	      struct perfsim_task **child)
{
	if (!child)
		return refuse_null("the place for the child");

	struct perfsim_task *created = NULL;
	struct fork_request request = { .child = &created, .cpu = cpu };
	const int error = options_copy(&request.options, sizeof(request.options), options)
				  ?: as_current(call, true, fork_task, &request);

	if (error)
		sim_free(created);
	else
		*child = created;
	return error;
}

int perfsim_task_fork(const struct perfsim_task_options *options, struct perfsim_task **child)
{
	return task_fork(__func__, options, -1, child);
}

int task_check_fork(bool thread)
{
	struct perfsim_task *created = NULL;
	const int error =
		as_current(__func__, true, fork_task,
			   &(struct fork_request){ { .thread = thread }, &created, true, -1 });

	sim_free(created);
	return error;
}

static int end_task(struct kernel_cpu *cpu, struct kernel_task *task, const void *unused UNUSED)
{
	struct perfsim_event *event, *next;

	point(task->sim.machine, "task.exit", &task->sim, task->sim.tid, 0);
	cds_list_for_each_entry_safe(event, next, &task->owned, owner_node)
		list_remove(&event->owner_node);
	events_exit(cpu, task);
	if (sched_is_traced(cpu))
		sched_trace_exit(cpu);
	pids_follow_exit(&task->sim);
	task_retire(&task->sim);
	return 0;
}

static int exit_task(struct kernel_cpu *cpu, struct kernel_task *task, const void *unused)
{
	return end_task(cpu, task, unused) ?: perfsim_task_block(NULL);
}

int task_end(void)
{
	return as_current(__func__, false, end_task, NULL);
}

int perfsim_task_exit(void)
{
	return as_current(__func__, false, exit_task, NULL);
}

int task_exit_thread(struct perfsim_task *task)
{
	return as_task(task, exit_task, NULL);
}

static void rename_task(struct kernel_cpu *cpu, struct perfsim_task *task, const char *comm,
			uint16_t misc)
{
	task_rename(task, comm);
	sideband_comm(cpu, task, misc);
}

static int begin_exec(struct kernel_cpu *cpu, struct kernel_task *task, const void *comm)
{
	task_become_leader(&task->sim);
	events_exec(cpu, task);
	rename_task(cpu, &task->sim, comm, PERF_RECORD_MISC_COMM_EXEC);
	return 0;
}

int task_begin_exec(const char *comm)
{
	return as_current(__func__, false, begin_exec, comm);
}

static int exec_task(struct kernel_cpu *cpu, struct kernel_task *task, const void *path)
{
	if (!path)
		return refuse(EINVAL, "exec needs a path");

	const char *slash = strrchr(path, '/');
	const pid_t old_tid = task->sim.tid;

	begin_exec(cpu, task, slash ? slash + 1 : path);
	if (sched_is_traced(cpu))
		sched_trace_exec(cpu, path, old_tid);
	return 0;
}

int perfsim_task_exec(const char *path)
{
	return as_current(__func__, false, exec_task, path);
}

struct naming {
	struct perfsim_task *thread;
	const char *comm;
};

static int set_comm(struct kernel_cpu *cpu, struct kernel_task *task, const void *given)
{
	const struct naming *naming = given;
	struct perfsim_task *thread = naming->thread;

	if (!naming->comm)
		return refuse(EINVAL, "a task needs a name");
	if (!thread || thread->machine != task->sim.machine || thread->pid != task->sim.pid)
		return refuse(EINVAL, "a task can rename only the threads of its own process");
	if (thread->exited)
		return refuse(ESRCH, "task %d has exited", thread->tid);
	rename_task(cpu, thread, naming->comm, 0);
	return 0;
}

int perfsim_task_set_comm(const char *comm)
{
	return as_current(__func__, false, set_comm,
			  &(struct naming){ perfsim_current_task(), comm });
}

int perfsim_task_set_thread_comm(struct perfsim_task *thread, const char *comm)
{
	return as_current(__func__, false, set_comm, &(struct naming){ thread, comm });
}

static int map(struct kernel_cpu *cpu, struct kernel_task *task UNUSED, const void *given)
{
	struct perfsim_mapping mapping;
	const int error = options_copy(&mapping, sizeof(mapping), given);

	if (error)
		return error;
	if (!mapping.length || mapping.start + mapping.length < mapping.start)
		return refuse(EINVAL, "a mapping must not be empty, or pass the last address");
	if (mapping.path && strnlen(mapping.path, MAX_PATH_SIZE) == MAX_PATH_SIZE)
		return refuse(EINVAL, "a mapping's path is shorter than %d bytes", MAX_PATH_SIZE);
	if (mapping.build_id_size > sizeof(mapping.build_id))
		return refuse(EINVAL, "a build id is at most %zu bytes", sizeof(mapping.build_id));
	sideband_mmap(cpu, &mapping);
	return 0;
}

int perfsim_task_mmap(const struct perfsim_mapping *mapping)
{
	return as_current(__func__, false, map, mapping);
}

/* Linux's prctl acts on the events that the task opened, not on those that watch it. */
static void control_owned(struct kernel_task *task, bool enable)
{
	struct perfsim_event *event;

	cds_list_for_each_entry(event, &task->owned, owner_node)
		event_with_children(event, enable ? event_enable : event_disable);
}

static int control(struct kernel_cpu *cpu, struct kernel_task *task, const void *given)
{
	const int option = *(const int *)given;
	const bool enable = option == PR_TASK_PERF_EVENTS_ENABLE;

	if (!enable && option != PR_TASK_PERF_EVENTS_DISABLE)
		return refuse(EINVAL, "prctl option %d is not simulated", option);
	if (cpu->sim.machine->options.task_gating)
		gate_set(cpu, !enable);
	else
		control_owned(task, enable);
	return 0;
}

int perfsim_task_prctl(int option)
{
	return as_current(__func__, false, control, &option);
}

static int join_cgroup(struct kernel_cpu *cpu, struct kernel_task *task, const void *id)
{
	const struct cgroup *cgroup = cgroup_find(kernel_of(cpu->sim.machine), *(const int *)id);

	if (!cgroup)
		return -ENOENT;

	const uint8_t flags = irq_save(&cpu->sim);

	task->cgroup = cgroup;
	cgroup_switch(cpu);
	irq_restore(&cpu->sim, flags);
	return 0;
}

int perfsim_task_set_cgroup(int cgroup)
{
	return as_current(__func__, false, join_cgroup, &cgroup);
}
