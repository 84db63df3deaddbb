/*
 * The supervisor's loop: take a stop, account for what the thread did, act on it, and resume it.
 */
#include "src/run/call_trace.h"
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/job.h"
#include "src/run/machine.h"
#include "src/run/nested/nested.h"
#include "src/run/probes/probes.h"
#include "src/run/seccomp.h"
#include "src/run/sweep.h"
#include "src/run/tasks/tasks.h"

#include <sys/personality.h>

/* How often running threads are interrupted, while an event needs to see their work. */
#define TICK_NS 500000

struct run_options run_options;
struct perfsim_machine *run_machine;

static void interrupt(struct tracee *tracee)
{
	if (!tracee->interrupted)
		thread_interrupt(tracee->tid);
	tracee->interrupted = true;
}

/* Skipping saves one of a trap's two stops, but a real call must then be made again. */
static enum resumption resumption_of(const struct tracee *tracee)
{
	if (tracee->pace == PACE_STEP)
		return RESUME_ONE_STEP;
	return tracee->pace == PACE_TRANSLATED && tracee->translation.expects_trap ? RESUME_TO_SKIP
										   : RESUME_TO_CALL;
}

static void resume(struct tracee *tracee, int signal)
{
	tracee_set_user_mode(tracee, !tracee->call.active);
	if (tracee->in_user_mode) {
		sites_update(tracee);
		signals_send_due_trap(tracee);
		tracee->pace = exact_choose_pace(tracee, signal);
	}

	const enum resumption how = resumption_of(tracee);

	if (how != RESUME_TO_SKIP)
		call_end_skip(tracee);
	if (tracee->lost)
		return;
	/* The host sets up the handler's frame, and then stops the thread for this. */
	if (tracee->pace == PACE_TO_HANDLER)
		interrupt(tracee);
	tracee->skips = how != RESUME_TO_CALL;
	tracee->owes_exit = false;
	nested_resume(tracee);
	thread_resume(tracee->tid, how, signal);
}

static void at_exit(struct tracee *tracee)
{
	if (tracee->call.native)
		counts_at_exit(tracee);
	call_leave(tracee);
	tracee->must_enter = tracee->call.repeat;
}

static void at_syscall(struct tracee *tracee)
{
	bool native;

	if (tracee->call.active) {
		at_exit(tracee);
		return;
	}
	if (!thread_is_entering(tracee->tid, &native)) {
		tracee->must_enter = false;
		return;
	}
	/* An interrupt that came too late is still pending, and would fail the call with EINTR. */
	if (tracee->skips || tracee->interrupted) {
		tracee->interrupted = false;
		call_postpone(tracee, native);
		return;
	}
	counts_at_entry(tracee);
	call_enter(tracee, native);
	if (tracee->call.injected && !tracee->lost)
		at_exit(tracee);
}

/* Of the signals that the supervisor sends, these are ptrace's, and no event's. */
static bool is_for_tracer(const siginfo_t *info)
{
	return info->si_signo == SIGCHLD ||
	       (info->si_signo == SIGTRAP && info->si_code == TRAP_HWBKPT);
}

/* Returns the signal to deliver. */
static int at_signal(struct tracee *tracee)
{
	siginfo_t info;

	tracee->interrupted = false; /* if it is still pending, it comes before any call */
	if (!thread_get_signal(tracee->tid, &info) || exact_take_signal(tracee, &info))
		return 0;

	call_trace_signal(tracee, info.si_signo);

	const bool is_from_event = signals_unwrap(&info);

	if (is_from_event && !is_for_tracer(&info))
		counts_at_event_signal(tracee);
	if (is_from_event || rings_take_fault(tracee, &info) ||
	    translator_correct_fault(tracee, &info))
		thread_set_signal(tracee->tid, &info);
	return info.si_signo;
}

/* Learn where the thread is, and count its instructions. Returns false if it has been killed. */
static bool settle(struct tracee *tracee, struct stop *stop)
{
	tracee_set_user_mode(tracee, false);
	if (!thread_get_registers(tracee->tid, &tracee->regs)) {
		exact_abandon(tracee);
		return false;
	}
	cpus_enter(tracee);
	uprobes_settle(tracee, stop);
	exact_settle(tracee, stop);
	return !tracee->lost;
}

/* At any other pace it is about to stop by itself, after one instruction at most. */
static bool may_run_long(const struct tracee *tracee)
{
	return tracee->pace == PACE_FREE || tracee->pace == PACE_TRANSLATED;
}

static void hold(struct tracee *tracee)
{
	struct stop stop = stops_wait_for(tracee->tid);

	if (stop.kind == STOP_ENDED || stop.kind == STOP_EXEC) {
		tracee_set_user_mode(tracee, false);
		exact_abandon(tracee);
	} else if (!settle(tracee, &stop)) {
		return;
	} else if (stop.kind == STOP_INTERRUPT) {
		counts_at_interrupt(tracee);
	}
	stops_put_back(stop);
}

void supervise_hold(struct tracee *tracee,
		    bool (*wanted)(const struct tracee *other, const struct tracee *tracee))
{
	struct tracee *other, *next;

	turns_end_all_waits();
	LIST_FOREACH(other, &running_tracees, running_node)
		if (other != tracee && may_run_long(other) && (!wanted || wanted(other, tracee)))
			interrupt(other);
	for (other = LIST_FIRST(&running_tracees); other; other = next) {
		next = LIST_NEXT(other, running_node);
		if (other != tracee && may_run_long(other) && (!wanted || wanted(other, tracee)))
			hold(other);
	}
	cpus_enter(tracee);
}

static void at_stop(struct tracee *tracee, struct stop stop)
{
	int deliver = 0;

	if (stop.kind == STOP_EXEC) {
		const pid_t former = thread_other_id(tracee->tid);

		tracee = tasks_exec(tracee, former);
		nested_exec(tracee, former);
		tracee->must_enter = !tracee->call.active; /* the first exec has only an exit */
	}
	nested_classify(tracee, &stop);
	if (!settle(tracee, &stop))
		return;

	if (stop.kind == STOP_CALL) {
		at_syscall(tracee);
	} else if (stop.kind == STOP_INTERRUPT || stop.kind == STOP_JOB) {
		tracee->interrupted = false;
		counts_at_interrupt(tracee);
	} else if (stop.kind == STOP_SIGNAL) {
		deliver = at_signal(tracee);
	} else if (stop.kind == STOP_FORK) {
		const pid_t child = thread_other_id(tracee->tid);

		tasks_fork(tracee, child);
		nested_fork(tracee, child);
	} else if (stop.kind == STOP_RELEASED) {
		deliver = stop.status;
	}
	if (tracee->lost)
		return;

	const bool is_held = nested_hold(tracee, stop, deliver);

	if (is_held || stop.kind == STOP_JOB) {
		call_trace_signal(tracee, SIGSTOP);
		cpus_stop(tracee, is_held ? TASK_TRACED : TASK_STOPPED);
	} else {
		resume(tracee, deliver);
	}
	if (!is_held && stop.kind == STOP_JOB)
		thread_resume(tracee->tid, RESUME_WITH_JOB, 0);
	job_note_stop(tracee->tid, stop.kind == STOP_JOB);
}

static bool may_be_forking(const struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	return call->active &&
	       (!call->native || call->number == SYS_clone || call->number == SYS_clone3 ||
		call->number == SYS_fork || call->number == SYS_vfork);
}

/* A child waits for its parent to report it, which a parent that is killed never does. */
static void adopt_strays(void)
{
	static pid_t last_parent; /* which is likely to be the next one too */

	if (!stops_first_held())
		return;

	const struct tracee *tracee = tracee_find(last_parent);

	if (tracee && may_be_forking(tracee))
		return;
	LIST_FOREACH(tracee, &tracees, node) {
		if (may_be_forking(tracee)) {
			last_parent = tracee->tid;
			return;
		}
	}
	for (pid_t tid; (tid = stops_first_held());)
		tasks_adopt(tid);
}

static void handle(struct stop stop)
{
	struct tracee *tracee = tracee_find(stop.tid);

	if (!tracee) {
		if (stop.kind != STOP_RELEASED) /* or it has been killed since */
			stops_hold(stop);
	} else if (turns_defer(tracee, stop)) {
		return;
	} else if (stop.kind != STOP_ENDED) {
		at_stop(tracee, stop);
	} else {
		job_note_end(stop.tid, stop.status);
		nested_end(stop.tid, stop.status);
		tasks_reap(tracee, stop.status);
	}
	adopt_strays();
	turns_pass(false);
}

static bool needs_ticks(void)
{
	return (demand.work || perfsim_private_traces_runtime()) &&
	       run_options.counts != COUNTS_FIXED;
}

/* Otherwise a thread's switch out would be written, and stamped, only when it woke. */
static bool watches_sleepers(void)
{
	return (demand.switches || cpus_are_traced()) && run_options.counts != COUNTS_FIXED &&
	       cpus_may_have_sleepers();
}

/* A thread whose instructions are counted stops by itself, wherever an interrupt is due. */
static bool needs_tick(const struct tracee *tracee)
{
	return tracee->pace == PACE_FREE;
}

static void interrupt_running_threads(void)
{
	struct tracee *tracee;

	LIST_FOREACH(tracee, &running_tracees, running_node)
		if (needs_tick(tracee))
			interrupt(tracee);
}

static bool any_thread_needs_tick(void)
{
	const struct tracee *tracee;

	LIST_FOREACH(tracee, &running_tracees, running_node)
		if (needs_tick(tracee))
			return true;
	return false;
}

static void tick(void)
{
	if (needs_ticks())
		interrupt_running_threads();
	if (watches_sleepers())
		cpus_notice_sleepers(NULL);
	turns_pass(true);
}

/* Sleep until there is a signal, or something else to do. */
static void rest(uint64_t now, uint64_t next_tick)
{
	const bool ticks = (needs_ticks() && any_thread_needs_tick()) || watches_sleepers() ||
			   turns_are_awaited();
	const uint64_t until = min_u64(ticks ? next_tick : UINT64_MAX, stops_deadline());
	const struct timespec length = timespec_of(until - min_u64(now, until));

	job_wait(until == UINT64_MAX ? NULL : &length);
}

static void run_until_all_have_ended(void)
{
	uint64_t next_tick = 0;
	struct stop stop;

	for (int found; (found = stops_next(&stop)) >= 0;) {
		if (found)
			handle(stop);
		if (run_options.ends_with_first && job_has_ended())
			break;

		const uint64_t now = host_time(CLOCK_MONOTONIC);

		if (now >= next_tick) {
			next_tick = now + TICK_NS;
			tick();
			job_wait(&(struct timespec){ 0 });
		} else if (!found) {
			rest(now, next_tick);
		}
	}
}

int supervise(char **argv)
{
	static const struct hook *const tables[] = {
		affinity_hooks, descriptor_hooks, front_hooks, signal_hooks,	 map_hooks,
		task_hooks,	machine_hooks,	  sweep_hooks, breakpoint_hooks, seccomp_hooks,
		request_hooks,	wait_hooks,	  site_hooks
	};

	/*
	 * Counts repeat only if addresses do, since where the stack and libraries lie decides which
	 * way some loops go. A sandbox may refuse to fix them.
	 */
	if (run_is_exact()) {
		personality(personality(-1U) | ADDR_NO_RANDOMIZE);
		calls_add_hooks(exact_hooks);
		calls_add_hooks(space_hooks);
	}

	const pid_t pid = job_start(argv);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		calls_add_hooks(tables[i]);
	machine_boot();
	cpus_init();
	tasks_init();
	tasks_adopt(pid);
	run_until_all_have_ended();
	return job_finish();
}
