/*
 * Breakpoint events. Before a thread runs, the host's debug registers are set to those of its
 * simulated CPU. Their traps come here, and the program never sees them.
 */
#include "sim/debug.h"
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"

#include <asm/processor-flags.h>
#include <linux/hw_breakpoint.h>

/* How many hits of a breakpoint that is off a thread may take, before the host's is off too. */
#define IDLE_HITS 64

static bool are_same(struct watch a, struct watch b)
{
	return a.address == b.address && a.length == b.length && a.kinds == b.kinds;
}

/* The host lets us watch only the program's own addresses. */
static struct watch watch_of(unsigned int number)
{
	const struct debug_register *reg = perfsim_private_debug_register(number);

	if (!reg || (int64_t)reg->address < 0)
		return (struct watch){ 0 };
	return (struct watch){ reg->address, reg->length, reg->kinds };
}

static void stop_translation_at(struct tracee *tracee, struct watch watch, bool is_wanted)
{
	if (watch.kinds == HW_BREAKPOINT_X && run_options.counts == COUNTS_EXACT)
		space_set_stop(tracee, watch.address, is_wanted);
}

static void set_watch(struct tracee *tracee, unsigned int number, struct watch watch)
{
	stop_translation_at(tracee, tracee->watches[number], false);
	stop_translation_at(tracee, watch, true);
	tracee->watches[number] = watch;
}

unsigned int breakpoints_kinds(const struct tracee *tracee)
{
	unsigned int kinds = 0;

	for (unsigned int i = 0; i < THREAD_WATCHES; i++)
		kinds |= tracee->watches[i].kinds;
	return kinds;
}

/*
 * When another thread has switched off all its breakpoints, it may switch them on again at once,
 * and must stop this one for that. Left to spin on a busy host, it would take a time slice to stop.
 * So for a while it goes on trapping.
 */
static bool may_linger(const struct tracee *tracee)
{
	return demand.breakpoints && tracee->traps.idle_hits_left;
}

void breakpoints_arm(struct tracee *tracee)
{
	struct watch wanted[THREAD_WATCHES] = { 0 };
	bool is_any_on = false, has_changed = false;

	if (!demand.breakpoints && !breakpoints_kinds(tracee))
		return;
	for (unsigned int i = 0; tracee->task && i < THREAD_WATCHES; i++) {
		wanted[i] = watch_of(i);
		is_any_on |= wanted[i].kinds != 0;
	}
	if (is_any_on)
		tracee->traps.idle_hits_left = IDLE_HITS;
	else if (may_linger(tracee))
		return;
	for (unsigned int i = 0; i < THREAD_WATCHES; i++) {
		if (!are_same(wanted[i], tracee->watches[i])) {
			set_watch(tracee, i, wanted[i]);
			has_changed = true;
		}
	}
	if (has_changed && !thread_set_watches(tracee->tid, tracee->watches))
		run_warn("the host has no debug register for a breakpoint of thread %d, which will "
			 "miss its hits",
			 tracee->tid);
}

void breakpoints_forget(struct tracee *tracee)
{
	for (unsigned int i = 0; i < THREAD_WATCHES; i++)
		set_watch(tracee, i, (struct watch){ 0 });
}

/*
 * A trap that also ends a single step is left for the stepping to take. An interrupt can come
 * between a hit and its trap, which is then still ours, even if the breakpoint has gone.
 */
uint32_t breakpoints_take_trap(struct tracee *tracee, struct stop *stop)
{
	siginfo_t info;

	if (!breakpoints_kinds(tracee) && !tracee->traps.is_next_taken)
		return 0;
	if (stop->kind == STOP_INTERRUPT || stop->kind == STOP_JOB) {
		const uint32_t hit = thread_take_watches_hit(tracee->tid);

		tracee->traps.is_next_taken |= hit != 0;
		return hit;
	}
	if (stop->kind != STOP_SIGNAL || stop->status != SIGTRAP ||
	    !thread_get_signal(tracee->tid, &info))
		return 0;
	if (info.si_code == TRAP_HWBKPT) {
		stop->kind = STOP_INTERRUPT;
		tracee->traps.is_next_taken = false;
	}
	return thread_take_watches_hit(tracee->tid);
}

/* The thread may be on another CPU by now, which has its breakpoints in other registers. */
void breakpoints_hit(struct tracee *tracee, uint32_t hit)
{
	uint32_t set = 0;

	if (!hit || !tracee->task)
		return;
	for (unsigned int i = 0; i < THREAD_WATCHES; i++)
		for (unsigned int j = 0; j < THREAD_WATCHES; j++)
			if ((hit >> i & 1) && are_same(tracee->watches[i], watch_of(j)))
				set |= 1U << j;
	if (!set) {
		tracee->traps.idle_hits_left -= tracee->traps.idle_hits_left > 0;
		return;
	}
	place_move(tracee, &tracee->here);
	tracee->is_placed = false;
	perfsim_private_debug_trap(set);
}

/* The resume flag says that its trap has come already. */
void breakpoints_pass(struct tracee *tracee)
{
	uint32_t hit = 0;

	for (unsigned int i = 0; !(tracee->regs.eflags & X86_EFLAGS_RF) && i < THREAD_WATCHES; i++)
		if (tracee->watches[i].kinds == HW_BREAKPOINT_X &&
		    tracee->watches[i].address == tracee->regs.rip)
			hit |= 1U << i;
	breakpoints_hit(tracee, hit);
}

/* A thread that is running learns of a new breakpoint only if it is stopped. */
static void hold_others(struct tracee *tracee)
{
	tracee->traps.idle_hits_left = 0;
	if (demand.breakpoints)
		supervise_hold(tracee, NULL);
}

/* The machine answers at the entry, before those that were held there go on. */
const struct hook breakpoint_hooks[] = {
	{ SYS_perf_event_open, NULL, hold_others },
	{ SYS_ioctl, hold_others, NULL },
	{ SYS_prctl, hold_others, NULL },
	{ 0 },
};
