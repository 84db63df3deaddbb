/*
 * Who woke a thread, for the scheduler's tracepoints. Linux: the callers of try_to_wake_up().
 *
 * The host does not tell. But it shows who is asleep, and each call can end only some kinds of
 * wait. So a sleeper that is awake after a call that could have woken it was woken by that call.
 * One that nobody could have woken was woken by an interrupt.
 */
#include "src/run/tasks/tasks.h"

#include <linux/futex.h>
#include <stdio.h>
#include <sys/wait.h>

/* A call looks at no more sleepers than this. The rest are seen to when they stop. */
#define MAX_LOOKS 32

enum {
	DATA = 1 << WAKE_DATA,
	ROOM = 1 << WAKE_ROOM,
	FUTEX = 1 << WAKE_FUTEX,
	CHILD = 1 << WAKE_CHILD,
	SIGNAL = 1 << WAKE_SIGNAL, /* which ends any wait */
	ANYTHING = (1 << WAKE_KINDS) - 1,
};

struct habit {
	uint8_t awaits, gives;
	bool is_on_fd;	    /* its first argument; and it does neither on a regular file */
	bool times_out;	    /* if it returns 0 */
	bool seldom_sleeps; /* though it can */
};

/* clang-format off */
#define READS { .awaits = DATA, .gives = ROOM, .is_on_fd = true }
#define WRITES { .awaits = ROOM, .gives = DATA, .is_on_fd = true, .seldom_sleeps = true }
#define TAKES { .awaits = DATA, .gives = ROOM }
#define PUTS { .awaits = ROOM, .gives = DATA, .seldom_sleeps = true }
#define POLLS { .awaits = DATA, .times_out = true }
#define PAUSES { .awaits = SIGNAL, .times_out = true }
#define SIGNALS { .gives = SIGNAL }
#define CLOSES { .gives = DATA | ROOM }
#define FORKS { .awaits = CHILD, .seldom_sleeps = true }

static const struct habit habits[] = {
	[SYS_read] = READS, [SYS_readv] = READS, [SYS_recvfrom] = TAKES, [SYS_recvmsg] = TAKES,
	[SYS_recvmmsg] = TAKES, [SYS_accept] = TAKES, [SYS_accept4] = TAKES, [SYS_msgrcv] = TAKES,
	[SYS_mq_timedreceive] = TAKES,

	[SYS_write] = WRITES, [SYS_writev] = WRITES, [SYS_sendto] = PUTS, [SYS_sendmsg] = PUTS,
	[SYS_sendmmsg] = PUTS, [SYS_connect] = PUTS, [SYS_msgsnd] = PUTS, [SYS_mq_timedsend] = PUTS,

	[SYS_poll] = POLLS, [SYS_ppoll] = POLLS, [SYS_select] = POLLS, [SYS_pselect6] = POLLS,
	[SYS_epoll_wait] = POLLS, [SYS_epoll_pwait] = POLLS, [SYS_epoll_pwait2] = POLLS,

	[SYS_nanosleep] = PAUSES, [SYS_clock_nanosleep] = PAUSES, [SYS_pause] = PAUSES,
	[SYS_rt_sigsuspend] = PAUSES, [SYS_rt_sigtimedwait] = PAUSES,

	[SYS_kill] = SIGNALS, [SYS_tkill] = SIGNALS, [SYS_tgkill] = SIGNALS,
	[SYS_rt_sigqueueinfo] = SIGNALS, [SYS_rt_tgsigqueueinfo] = SIGNALS,
	[SYS_pidfd_send_signal] = SIGNALS,

	[SYS_close] = { .gives = DATA | ROOM, .is_on_fd = true }, [SYS_close_range] = CLOSES,
	[SYS_shutdown] = CLOSES,

	[SYS_wait4] = { .awaits = CHILD }, [SYS_waitid] = { .awaits = CHILD },
	[SYS_vfork] = FORKS, [SYS_clone] = FORKS, [SYS_clone3] = FORKS,
	[SYS_execve] = { .gives = CHILD }, [SYS_execveat] = { .gives = CHILD },
	[SYS_exit_group] = { .gives = ANYTHING },
};
/* clang-format on */

static bool futex_waits(uint64_t operation)
{
	const int command = (int)operation & FUTEX_CMD_MASK;

	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
	       command == FUTEX_WAIT_REQUEUE_PI;
}

/* The machine's view of a call is that of the first, if the host has restarted it. */
static struct habit habit_of(const struct tracee *tracee)
{
	const struct sys_call *call = &tracee->call.sys;

	if (!tracee->call.native || (unsigned int)call->number >= ARRAY_SIZE(habits))
		return (struct habit){ 0 };
	if (call->number == SYS_futex)
		return futex_waits(call->args[1]) ? (struct habit){ .awaits = FUTEX }
						  : (struct habit){ .gives = FUTEX };
	return habits[call->number];
}

static bool is_regular_file(const struct tracee *tracee, int fd)
{
	char path[PROC_PATH_SIZE];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tracee->tid, fd);
	return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* The habit of the call that @tracee is in, on the descriptor that it has. */
static struct habit habit_now(const struct tracee *tracee)
{
	const struct habit habit = habit_of(tracee);

	return habit.is_on_fd && is_regular_file(tracee, (int)tracee->call.sys.args[0])
		       ? (struct habit){ 0 }
		       : habit;
}

bool wakeups_expect_sleep(const struct tracee *tracee)
{
	const struct habit habit = habit_now(tracee);

	return habit.awaits && !habit.seldom_sleeps && !tracee->call.answered &&
	       !tracee->call.slept;
}

static unsigned int awaited_by(const struct tracee *sleeper)
{
	return SIGNAL | (sleeper->call.active ? habit_of(sleeper).awaits : 0);
}

static uint64_t next_moment(void)
{
	static uint64_t moment;

	return ++moment;
}

static void note_gifts(struct waking *waking, uint64_t until)
{
	for (int kind = 0; kind < WAKE_KINDS; kind++)
		if (waking->gives & 1U << kind)
			waking->gave_until[kind] = until;
}

void wakeups_at_entry(struct tracee *tracee)
{
	if (!cpus_are_traced())
		return;

	struct waking *waking = &tracee->waking;

	waking->unwoken_at = next_moment();
	waking->gives = habit_now(tracee).gives;
	note_gifts(waking, UINT64_MAX);
	if (waking->gives || tracee->call.number == SYS_exit) {
		cpus_notice_sleepers(tracee->task);
		cpus_enter(tracee);
	}
}

/* The current task has given @gifts. Wake those whom the host has woken. */
static void wake_sleepers(unsigned int gifts)
{
	struct tracee *sleeper;
	int looks = 0;

	LIST_FOREACH(sleeper, &tracees, node) {
		if (!sleeper->is_asleep || !sleeper->call.active || !(awaited_by(sleeper) & gifts))
			continue;
		if (looks++ == MAX_LOOKS)
			return;
		if (cpus_state_on_host(sleeper) == TASK_RUNNABLE)
			cpus_wake(sleeper);
		else
			sleeper->waking.unwoken_at = next_moment();
	}
}

void wakeups_at_exit(struct tracee *tracee)
{
	struct waking *waking = &tracee->waking;

	if (!waking->gives)
		return;
	note_gifts(waking, next_moment());
	if (cpus_are_traced() && !sys_is_error(tracee->call.result))
		wake_sleepers(waking->gives);
	waking->gives = 0;
}

void wakeups_at_exec(void)
{
	if (cpus_are_traced())
		wake_sleepers(CHILD);
}

/* It waits on the thread's id. The task ends before the host has woken it. */
static bool joins(const struct tracee *sleeper, const struct tracee *ended)
{
	return sleeper->process == ended->process && (awaited_by(sleeper) & FUTEX) &&
	       (pid_t)sleeper->call.sys.args[2] == ended->tid;
}

/* The host has woken it, but shows it as asleep for as long as it is reaping the child. */
static bool reaps(const struct tracee *sleeper, const struct tracee *ended)
{
	const struct tracee *parent = tracee_find(ended->nested.parent);
	const struct sys_call *call = &sleeper->call.sys;
	const pid_t pid = ended->process->pid;

	if (ended->process->threads > 1 || !parent || parent->process != sleeper->process ||
	    !(awaited_by(sleeper) & CHILD))
		return false;
	if (call->number == SYS_waitid)
		return (idtype_t)call->args[0] == P_ALL ||
		       ((idtype_t)call->args[0] == P_PID && (pid_t)call->args[1] == pid);
	return call->number == SYS_wait4 &&
	       ((pid_t)call->args[0] == -1 || (pid_t)call->args[0] == pid);
}

void wakeups_at_end(const struct tracee *tracee)
{
	struct tracee *sleeper;

	if (!cpus_are_traced())
		return;
	wake_sleepers(ANYTHING);
	LIST_FOREACH(sleeper, &tracees, node)
		if (sleeper->is_asleep && (joins(sleeper, tracee) || reaps(sleeper, tracee)))
			cpus_wake(sleeper);
}

static bool has_timed_out(const struct tracee *sleeper)
{
	const long result = (long)sleeper->regs.rax;

	return sleeper->call.active && (result == -ETIMEDOUT || result == -EAGAIN ||
					(!result && habit_of(sleeper).times_out));
}

uint64_t wakeups_claim(const struct tracee *waker, const struct tracee *sleeper)
{
	const unsigned int awaited = has_timed_out(sleeper) ? 0 : awaited_by(sleeper);
	uint64_t latest = 0;

	for (int kind = 0; kind < WAKE_KINDS; kind++)
		if (awaited & 1U << kind)
			latest = max_u64(latest, waker->waking.gave_until[kind]);
	return latest > sleeper->waking.unwoken_at ? latest : 0;
}
