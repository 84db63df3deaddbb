/*
 * Turning what a thread did into work for the machine.
 */
#ifndef RUN_COUNTING_COUNTING_H
#define RUN_COUNTING_COUNTING_H

#include "src/run/tracee.h"

/* ---- counts.c: each accounts for what the current task did since its last stop ---- */

void counts_at_entry(struct tracee *tracee);
void counts_at_exit(struct tracee *tracee);
void counts_at_interrupt(struct tracee *tracee);

/* @before is what the registers were before the step. */
void counts_at_step(struct tracee *tracee, const struct user_regs_struct *before);

/* ---- steps.c ---- */

/* Whether the current task, about to be resumed with @signal, takes a single step. */
bool steps_begin(struct tracee *tracee, int signal);

/* It is due at each stop. */
void steps_end(struct tracee *tracee);

/* Returns whether the signal is the stepping's own, or is held back by it. */
bool steps_take_signal(struct tracee *tracee, const siginfo_t *info,
		       const struct user_regs_struct *before);

/* ---- place.c ---- */

/* Fill in @place from @regs, with as much of the stack as the open events ask for. */
void place_read(struct place *place, const struct tracee *tracee,
		const struct user_regs_struct *regs);

/* Whether the instruction at @address is a jump, a call or a return. */
bool place_is_branch(const struct tracee *tracee, uint64_t address);

#endif
