/*
 * Telling the machine of a thread's fork, exec, exit, name and user.
 * Linux: the calls into perf from kernel/fork.c, fs/exec.c, kernel/exit.c and kernel/sys.c.
 */
#include "src/run/tasks/tasks.h"
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/machine.h"
#include "src/run/nested/nested.h"
#include "src/run/probes/probes.h"
#include "src/run/seccomp.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define INIT_PID 1

static struct perfsim_task *supervisor;

/* The user who started the program is the machine's administrator. Any other is not. */
static void set_user(struct tracee *tracee, uid_t uid)
{
	const bool is_privileged = !run_options.unprivileged && uid == geteuid();

	tracee->process->uid = uid;
	if (!is_privileged)
		machine_note_unprivileged();
	if (tracee->task)
		run_check(perfsim_task_set_credentials(tracee->task, uid,
						       is_privileged ? PERFSIM_CAP_ALL : 0));
}

static void read_priority(const struct tracee *tracee)
{
	struct tracee_stat stat;

	if (tracee->task && tracee_read_stat(tracee, &stat))
		tracee->task->prio_offset = (int8_t)(stat.priority - NZERO);
}

/*
 * The machine refuses a fork at its entry. If it changes its mind by the time that the host has
 * made the child, as it may when another thread opens an event, the child runs on unseen.
 */
static struct tracee *add_child_of_current(pid_t tid, struct process *process, cpu_set_t affinity)
{
	struct tracee *child = tracee_add(tid, process);

	machine_check_id(tid);
	child->affinity = affinity;
	if (cpus_are_traced())
		child->cpu = cpus_choose(child);
	perfsim_private_fork(PERFSIM_OPTIONS(task_options, .tid = tid, .thread = process != NULL),
			     child->cpu, &child->task);
	stops_release(tid);
	return child;
}

static struct perfsim_task *add_sleeper(pid_t pid, const char *name)
{
	struct perfsim_task *task;

	machine_check_id(pid);
	cpus_enter_idle();
	run_check(
		perfsim_task_fork(PERFSIM_OPTIONS(task_options, .tid = pid, .comm = name), &task));
	return task;
}

void tasks_init(void)
{
	if (getpid() != INIT_PID && !perfsim_private_is_recorded(run_machine, INIT_PID))
		add_sleeper(INIT_PID, "init");
	supervisor = add_sleeper(getpid(), "perfsim");
}

void tasks_adopt(pid_t pid)
{
	cpus_enter_idle();
	run_check(perfsim_task_switch(supervisor));

	struct tracee *child = add_child_of_current(pid, NULL, affinity_at_start());

	run_check(perfsim_task_block(NULL));
	read_priority(child);
	set_user(child, geteuid());
}

void tasks_fork(struct tracee *parent, pid_t tid)
{
	parent->call.has_event = true;
	if (!tid || tracee_find(tid))
		return;

	const bool is_thread = tgkill(parent->process->pid, tid, 0) == 0;
	struct tracee *child =
		add_child_of_current(tid, is_thread ? parent->process : NULL, parent->affinity);

	seccomp_share(child, parent->seccomp);
	child->process->uid = parent->process->uid;
	child->process->heap_end = parent->process->heap_end;
	if (!is_thread)
		stpcpy(child->process->sys.folder, parent->process->sys.folder);
	child->process->is_estimated = parent->process->is_estimated;
	space_fork(parent, child);
	uprobes_fork(parent, child);
	child->call.native = parent->call.native;
	child->call.number = parent->call.number;
}

static void read_name(const struct tracee *tracee, char name[PERFSIM_COMM_SIZE + 1])
{
	tracee_read_file(tracee, "comm", name, PERFSIM_COMM_SIZE + 1);
	if (*name)
		name[strlen(name) - 1] = '\0'; /* the newline */
}

/* The path that exec was given lies on the new program's stack. */
static void read_path(const struct tracee *tracee, char path[PATH_MAX])
{
	Elf64_auxv_t vector[64] = { 0 };
	size_t length = 0;

	tracee_read_file(tracee, "auxv", (char *)vector, sizeof(vector));
	for (size_t i = 0; i < ARRAY_SIZE(vector); i++)
		if (vector[i].a_type == AT_EXECFN)
			length = tracee_read_some(tracee, vector[i].a_un.a_val, path, PATH_MAX - 1);
	path[length] = '\0';
}

/* Exec has killed the other threads. The host never reports a leader that is replaced. */
struct tracee *tasks_exec(struct tracee *leader, pid_t former)
{
	struct tracee *tracee = tracee_find(former) ?: leader;
	const pid_t pid = leader->tid;
	char name[PERFSIM_COMM_SIZE + 1], path[PATH_MAX];

	if (tracee != leader) {
		tasks_reap(leader, 0);
		tracee_renumber(tracee, pid);
	}
	tracee->call.changed = false; /* the registers are the new program's */
	tracee->call.has_event = true;
	tracee->usage.sampled_at = 0;
	tracee->process->is_estimated = false;
	tracee->handler = (struct handler){ 0 };
	nested_clear_breakpoints(tracee);
	breakpoints_forget(tracee);
	uprobes_forget(tracee);
	space_leave(tracee);
	tracee->due_trap.si_signo = 0; /* exec removes its event */
	perfsim_private_unmap_all(&tracee->process->sys);
	descriptors_collect();

	cpus_enter(tracee);
	if (!tracee->task)
		return tracee;
	wakeups_at_exec();
	/* What ran before must not decide when the new program's counters are multiplexed. */
	if (run_options.counts != COUNTS_CPU_TIME &&
	    (demand.counters || !perfsim_private_traces_schedule())) {
		cpus_wait_for_tick(tracee);
		tracee->usage.instructions = 0;
	}
	read_name(tracee, name);
	run_check(perfsim_private_begin_exec(name));
	maps_report_program(tracee);
	if (perfsim_private_traces_exec()) {
		read_path(tracee, path);
		perfsim_private_end_exec(path, former);
	}
	return tracee;
}

static void end_task(struct tracee *tracee, int status)
{
	if (!tracee->task)
		return;
	cpus_enter(tracee);
	perfsim_private_enter_exit(status, in_kernel.ip);
	cpus_exit(tracee);
}

void tasks_reap(struct tracee *tracee, int status)
{
	const bool is_last = tracee->process->threads == 1;

	exact_abandon(tracee);
	nested_clear_breakpoints(tracee);
	breakpoints_forget(tracee);
	uprobes_forget(tracee);
	space_leave(tracee);
	call_abandon(tracee);
	end_task(tracee, status);
	if (is_last)
		perfsim_private_unmap_all(&tracee->process->sys);
	seccomp_share(tracee, NULL);
	tracee_remove(tracee);
	if (is_last)
		descriptors_collect();
}

/* Not when it is reaped: a thread that joins it would go on before that, and a leader may wait. */
static void enter_exit(struct tracee *tracee)
{
	end_task(tracee, W_EXITCODE((uint8_t)tracee->call.args[0], 0));
}

static void enter_clone(struct tracee *tracee)
{
	if (tracee->call.args[0] & CLONE_UNTRACED)
		call_set_argument(tracee, 0, tracee->call.args[0] & ~(uint64_t)CLONE_UNTRACED);
}

/* ENOSYS sends a caller back to clone(), whose flags are not in the program's memory. */
static void enter_clone3(struct tracee *tracee)
{
	uint64_t flags;

	if (!tracee_read(tracee, tracee->call.args[0], &flags, sizeof(flags)) &&
	    (flags & CLONE_UNTRACED))
		call_answer(tracee, -ENOSYS);
}

static void report_name(const struct tracee *tracee)
{
	char name[PERFSIM_COMM_SIZE + 1];

	read_name(tracee, name);
	perfsim_task_set_thread_comm(tracee->task, name);
}

static void leave_prctl(struct tracee *tracee)
{
	if ((int)tracee->call.args[0] == PR_SET_NAME && tracee->call.result == 0)
		report_name(tracee);
}

/* pthread_setname_np() names another thread by writing to its file in /proc. */
static void leave_write(struct tracee *tracee)
{
	char path[PROC_PATH_SIZE];
	pid_t pid, tid;

	if (tracee->call.result <= 0 || tracee->call.result > PERFSIM_COMM_SIZE)
		return;
	tracee_name_of_fd(tracee, (int)tracee->call.args[0], path);
	if (strcmp(strrchr(path, '/') ?: "", "/comm") != 0)
		return;

	const int fields = sscanf(path, "/proc/%d/task/%d/", &pid, &tid);
	struct tracee *named = fields > 0 ? tracee_find(fields == 2 ? tid : pid) : NULL;

	if (named && named->task)
		report_name(named);
}

static void leave_setuid(struct tracee *tracee)
{
	char status[1024];
	uid_t uid;

	tracee_read_file(tracee, "status", status, sizeof(status));

	const char *line = strstr(status, "\nUid:");

	if (line && sscanf(line, " Uid: %*u %u", &uid) == 1)
		set_user(tracee, uid);
}

/* setpriority() can name a group or a user too, and then we look at everybody. */
static void leave_set_priority(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	const bool has_kind = call->number == SYS_setpriority;
	const pid_t tid = (pid_t)call->args[has_kind];
	const struct tracee *target = tid ? tracee_find(tid) : tracee;

	if (has_kind && (int)call->args[0] != PRIO_PROCESS) {
		LIST_FOREACH(target, &tracees, node)
			read_priority(target);
	} else if (target) {
		read_priority(target);
	}
}

const struct hook task_hooks[] = {
	{ SYS_exit, enter_exit, NULL },
	{ SYS_clone, enter_clone, NULL },
	{ SYS_clone3, enter_clone3, NULL },
	{ SYS_prctl, NULL, leave_prctl },
	{ SYS_write, NULL, leave_write },
	{ SYS_setuid, NULL, leave_setuid },
	{ SYS_setreuid, NULL, leave_setuid },
	{ SYS_setresuid, NULL, leave_setuid },
	{ SYS_setpriority, NULL, leave_set_priority },
	{ SYS_sched_setparam, NULL, leave_set_priority },
	{ SYS_sched_setscheduler, NULL, leave_set_priority },
	{ SYS_sched_setattr, NULL, leave_set_priority },
	{ 0 },
};
