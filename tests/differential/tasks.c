/*
 * The tasks of a sequence. They share one CPU and take turns, so that Linux and perfsim switch
 * between them at the same steps: one task hands over, and the next waits until it is asleep.
 *
 * Under a tracer both run for a moment, so perfsim may switch to and fro a few more times. Doing
 * that once can show, and doing it again cannot. So each hand-over does it once on purpose.
 */
#include "world.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)
#define STACK_SIZE 65536

static void pin(pid_t tid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(tid, sizeof(set), &set))
		fail("cannot choose a CPU");
}

/* Moving a futex's waiters to the same futex counts them, and wakes none. */
static bool is_asleep(struct task *task)
{
	return syscall(SYS_futex, &task->turn, FUTEX_CMP_REQUEUE, 0, 1, &task->turn, 0) == 1;
}

static void await_previous(void)
{
	struct task *previous = &world->tasks[world->previous];
	const pid_t pid = world->tasks[previous->leader].tid;

	if (previous->is_alive)
		while (!is_asleep(previous))
			sched_yield();
	else if (previous->tid == pid)
		waitpid(pid, NULL, 0);
	else
		while (!syscall(SYS_tgkill, pid, previous->tid, 0))
			sched_yield();
}

static void await_turn(struct task *self)
{
	while (!__atomic_load_n(&self->turn, __ATOMIC_ACQUIRE))
		syscall(SYS_futex, &self->turn, FUTEX_WAIT, 0, NULL);
	await_previous();
}

/* Returns the caller, which must touch the world no more. */
static struct task *give_turn(int next)
{
	struct task *self = &world->tasks[world->current];

	self->turn = 0;
	world->previous = world->current;
	world->current = next;
	world->hand_overs++;
	__atomic_store_n(&world->tasks[next].turn, 1, __ATOMIC_RELEASE);
	return self;
}

static struct task *wake(int next)
{
	struct task *task = &world->tasks[next];

	if (task->cpu != world->cpu)
		pin(task->tid, task->cpu = world->cpu);

	struct task *self = give_turn(next);

	syscall(SYS_futex, &task->turn, FUTEX_WAKE, 1);
	return self;
}

/* The turn comes straight back. */
static void visit(int next)
{
	world->is_visit = true;
	await_turn(wake(next));
}

static void return_visits(void)
{
	while (world->is_visit) {
		world->is_visit = false;
		await_turn(wake(world->previous));
	}
}

void task_switch(int next)
{
	if (next == world->current || !world->tasks[next].is_alive)
		return;
	visit(next);
	await_turn(wake(next));
	return_visits();
}

void task_sleep(void)
{
	visit(BYSTANDER);
}

void task_migrate(int cpu)
{
	if (cpu == world->cpu)
		return;
	world->hand_overs++;
	world->cpu = world->tasks[world->current].cpu = cpu;
	pin(0, cpu);
}

static int run_child(void *unused __attribute__((unused)))
{
	await_previous();
	return_visits();
	steps_run();
	return 0;
}

/* The threads are clone()'s own: libc's would make calls that depend on its version. */
static void start(int child, bool is_thread, int (*function)(void *))
{
	static _Alignas(16) char stacks[MAX_TASKS + 1][STACK_SIZE];
	struct task *task = &world->tasks[child];

	*task = (struct task){ .is_alive = true,
			       .parent = world->current,
			       .leader = is_thread ? world->tasks[world->current].leader : child,
			       .cpu = world->cpu };
	memcpy(task->process.fds, this_process()->fds, sizeof(task->process.fds));

	world->is_visit = true;

	struct task *self = give_turn(child);
	const pid_t tid = clone(function, stacks[child] + STACK_SIZE,
				is_thread ? THREAD_FLAGS : SIGCHLD, NULL);

	if (tid < 0)
		fail("cannot make a task");
	task->tid = tid;
	await_turn(self);
}

void task_fork(int child, bool is_thread)
{
	if (world->tasks[child].tid)
		return;
	note_call(0);
	start(child, is_thread, run_child);
	await_turn(wake(child));
	return_visits();
}

static int youngest_child(void)
{
	for (int task = MAX_TASKS - 1; task > 0; task--)
		if (world->tasks[task].is_alive && world->tasks[task].parent == world->current)
			return task;
	return NONE;
}

void task_exit(void)
{
	struct task *self = &world->tasks[world->current];
	const bool is_leader = self->leader == world->current;

	if (!world->current || youngest_child() != NONE)
		return;
	note_call(0);
	steps_look_around();
	visit(self->parent);
	self->is_alive = false;
	wake(self->parent);
	syscall(is_leader ? SYS_exit_group : SYS_exit, 0);
}

void tasks_unwind(void)
{
	while (youngest_child() != NONE)
		task_switch(youngest_child());
	if (world->current)
		steps_perform(&(struct step){ .action = EXIT });
}

void task_exec(void)
{
	struct process *process = this_process();
	char path[32];

	for (int task = 0; task < MAX_TASKS; task++)
		if (world->tasks[task].is_alive && task != world->current &&
		    world->tasks[task].leader == world->tasks[world->current].leader)
			return;
	if (!world->current)
		return;
	note_call(0);
	steps_look_around();
	memset(process->rings, 0, sizeof(process->rings));
	for (int event = 0; event < MAX_EVENTS; event++)
		if (world->sequence.events[event].flags & PERF_FLAG_FD_CLOEXEC)
			process->fds[event] = NONE;
	world->hand_overs++;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", PROGRAM_FD);
	execl(path, "differential", "resume", NULL);
	fail("cannot exec");
}

static void hold(uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = type,
					.config = config,
					.disabled = 1,
					.sample_type = PERF_SAMPLE_CALLCHAIN };

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		fail("cannot open an event");
	/* For the rest of the boot, a CPU schedules its PMUs by when it first used each. */
	for (int cpu = 0; cpu < the_family()->cpus; cpu++)
		close((int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0));
}

/* For the first and last event of a kind, Linux patches its code and waits for a grace period. */
static int stand_by(void *unused __attribute__((unused)))
{
	await_previous();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 0; i < TRACEPOINT_COUNT; i++)
		hold(PERF_TYPE_TRACEPOINT, world->tracepoint_ids[i]);
	for (int config = 0; config <= PERF_COUNT_SW_BPF_OUTPUT; config++)
		hold(PERF_TYPE_SOFTWARE, config);
	return_visits();
	return 0;
}

void tasks_start(void)
{
	world->tasks[0] = (struct task){ .tid = getpid(), .is_alive = true };
	pin(0, 0);
	start(BYSTANDER, false, stand_by);
}

void tasks_stop(void)
{
	for (int task = BYSTANDER; task >= 0; task--)
		if (world->tasks[task].is_alive && world->tasks[task].leader == task &&
		    world->tasks[task].tid && world->tasks[task].tid != getpid())
			kill(world->tasks[task].tid, SIGKILL);
}
