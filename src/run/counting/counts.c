/*
 * The time between two stops, in each mode of --counts: what a system call costs, and the work
 * that is made up when instructions are not being counted. On Linux the hardware does this.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/tasks/tasks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
	FIXED_USER_NS = 10000,
	FIXED_KERNEL_NS = 1000,
	/* How much CPU time an interrupt's place stands for, if no other interrupt comes. */
	SAMPLE_LIFE_NS = 2000000,
	/* So long in user mode means that a busy host made us miss it: an old place will do. */
	MISSED_TICK_NS = 600000,
	MAX_HANDLER_STACK = 1 << 20,
};

/*
 * With exact counts and no counter on, clocks and times still need something to go by. But between
 * the uses of a counter, the host's time would decide when it is multiplexed.
 */
bool counts_use_cpu_time(const struct tracee *tracee)
{
	if (!run_is_exact())
		return run_options.counts == COUNTS_CPU_TIME;
	if (tracee->process->is_estimated)
		return true;

	const bool has_clocks = demand.clocks || perfsim_private_traces_runtime();

	return (has_clocks || (demand.events && !demand.counters)) && !exact_is_needed(tracee);
}

static bool notices_sleep(void)
{
	return run_options.counts == COUNTS_CPU_TIME || (run_is_exact() && demand.sleeps) ||
	       cpus_are_traced();
}

/*
 * Returns how many of the last @slices began after the host had preempted the thread. To ask costs
 * time, so it is done only while a trace would show each of those as a sleep.
 */
static uint64_t take_preemptions(struct tracee *tracee, uint64_t slices)
{
	struct usage *usage = &tracee->usage;
	const struct usage before = *usage;

	usage->knows_preemptions = cpus_are_traced();
	if (usage->knows_preemptions && (slices != 1 || !before.knows_preemptions))
		usage->preemptions = tracee_status(tracee, "nonvoluntary_ctxt_switches", 10);
	return before.knows_preemptions ? min_u64(usage->preemptions - before.preemptions, slices)
					: 0;
}

/* Returns the CPU time since the last call. @slices gets how often the host has started it. */
static uint64_t take_cpu_time(struct tracee *tracee, uint64_t *slices)
{
	struct usage *usage = &tracee->usage;
	const struct usage before = *usage;
	char text[96] = "";

	*slices = 0;
	usage->knows_time = notices_sleep() || counts_use_cpu_time(tracee);
	if (!usage->knows_time)
		return 0;
	if (usage->fd < 0)
		usage->fd = tracee_open(tracee, O_RDONLY, "schedstat");
	if (pread(usage->fd, text, sizeof(text) - 1, 0) > 0)
		sscanf(text, "%" SCNu64 " %*u %" SCNu64, &usage->ns, &usage->slices);
	if (before.knows_time)
		*slices = usage->slices - before.slices;
	*slices -= take_preemptions(tracee, *slices);
	return before.knows_time ? usage->ns - min_u64(before.ns, usage->ns) : 0;
}

void counts_skip_time(struct tracee *tracee)
{
	uint64_t slices;

	take_cpu_time(tracee, &slices);
}

/*
 * What is made up for one call can be more than an event's period. Then a handler's own calls would
 * raise its signal again, for ever. So they cost nothing, nor does making again the call that the
 * signal cut short.
 */
void counts_at_event_signal(struct tracee *tracee)
{
	tracee->handler = (struct handler){ .is_due = true,
					    .stack = tracee->regs.rsp,
					    .cut_call = call_will_restart(tracee) };
}

/* This is the first stop after the signal. If that was ignored, the stack is where it was. */
static void find_handler(struct tracee *tracee)
{
	struct handler *handler = &tracee->handler;

	handler->is_due = false;
	handler->stack = tracee->regs.rsp == handler->stack ? 0 : tracee->regs.rsp + sizeof(void *);
}

/* A handler ends with rt_sigreturn(), or by a jump to another part of the stack. */
static bool is_spared(struct tracee *tracee)
{
	struct handler *handler = &tracee->handler;
	const bool is_inside = handler->stack - tracee->regs.rsp < MAX_HANDLER_STACK;
	const bool was_cut = handler->cut_call;

	if (!is_inside)
		*handler = (struct handler){ 0 };
	else if (tracee->regs.orig_rax == SYS_rt_sigreturn && tracee->regs.rsp == handler->stack)
		handler->stack = 0;
	return is_inside || was_cut;
}

/*
 * Charging the time to the call that ends it would put a whole profile in libc. The last interrupt
 * found the thread at a random place, which is a fair guess at where the time went.
 */
static void estimate_before_call(struct tracee *tracee, uint64_t ns)
{
	const struct usage *usage = &tracee->usage;
	const bool is_usable =
		usage->sampled_at &&
		(ns > MISSED_TICK_NS || usage->ns - usage->sampled_at < SAMPLE_LIFE_NS);

	work_estimate(tracee, ns, is_usable ? &tracee->sampled.frame : NULL);
}

void counts_at_entry(struct tracee *tracee)
{
	struct usage *usage = &tracee->usage;
	uint64_t slices;
	const uint64_t ns = take_cpu_time(tracee, &slices);

	place_move(tracee, &tracee->here);
	usage->is_free = usage->is_repeat || is_spared(tracee);
	if (run_is_exact() && !counts_use_cpu_time(tracee)) {
		work_retire(tracee, &(struct tally){ { [INSTRUCTIONS] = !usage->is_repeat } });
	} else if (!usage->is_free) {
		if (run_options.counts == COUNTS_FIXED)
			work_estimate(tracee, FIXED_USER_NS, NULL);
		else
			estimate_before_call(tracee, ns);
	}
	usage->is_repeat = true; /* until the thread is let run something else */
	faults_take(tracee, false);
}

static void charge_call(struct tracee *tracee, uint64_t ns)
{
	if (counts_use_cpu_time(tracee))
		work_estimate(tracee, ns, &in_kernel);
	else if (run_options.counts == COUNTS_FIXED)
		work_estimate(tracee, FIXED_KERNEL_NS, &in_kernel);
	else
		run_check(perfsim_run(
			PERFSIM_OPTIONS(work, .ns = FIXED_KERNEL_NS, .frame = &in_kernel)));
}

/* The host starts a thread once after each stop. If it did so again, the call has slept. */
void counts_at_exit(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	uint64_t slices;
	const uint64_t ns = take_cpu_time(tracee, &slices);

	if (call->number == SYS_execve || call->number == SYS_execveat)
		place_move(tracee, &tracee->here);
	if (!tracee->usage.is_free)
		charge_call(tracee, ns);
	if (slices > 1U + call->has_event && !call->answered && !call->injected && notices_sleep())
		cpus_sleep(tracee);
	faults_take(tracee, true);
}

/* A child's first stop is its return from the call that made it, which ptrace does not show. */
static void start(struct tracee *tracee)
{
	place_move(tracee, &tracee->here);
	tracee->usage.knows_faults = tracee->usage.knows_time = true;
	if (tracee->call.native)
		perfsim_syscall_exit(tracee->call.number, 0);
}

void counts_at_interrupt(struct tracee *tracee)
{
	uint64_t slices;

	if (!tracee->here.frame.size)
		start(tracee);
	if (tracee->handler.is_due) {
		find_handler(tracee);
		counts_skip_time(tracee);
	} else if (counts_use_cpu_time(tracee)) {
		/* A thread that is on its way out of a call was not found at random. */
		const bool is_random = (long)tracee->regs.orig_rax < 0;

		place_move(tracee, is_random ? &tracee->sampled : &tracee->here);
		work_estimate(tracee, take_cpu_time(tracee, &slices), NULL);
		if (is_random)
			tracee->usage.sampled_at = tracee->usage.ns;
	}
	faults_take(tracee, false);
}
