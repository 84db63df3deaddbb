/*
 * Turning what a thread did into work for the machine. Where a function takes a thread, that is
 * stopped, and its task is the current one.
 */
#ifndef RUN_COUNTING_COUNTING_H
#define RUN_COUNTING_COUNTING_H

#include "src/run/translate/translator.h"

/* ---- counts.c: each accounts for the time since the thread's last stop ---- */

void counts_at_entry(struct tracee *tracee);
void counts_at_exit(struct tracee *tracee);
void counts_at_interrupt(struct tracee *tracee);

/* Whether the thread's counts come from its CPU time now. */
bool counts_use_cpu_time(const struct tracee *tracee);

/* The CPU time that it has used so far is accounted for. */
void counts_skip_time(struct tracee *tracee);

/* It is about to be given the signal of an event. */
void counts_at_event_signal(struct tracee *tracee);

/* ---- exact.c ---- */

extern const struct hook exact_hooks[];

/* Whether anything is watching the thread's instructions. */
bool exact_is_needed(const struct tracee *tracee);

/* Whether its cpuid is an Intel's, for which it is translated all the time. */
bool exact_shows_intel(const struct tracee *tracee);

/* Decide how the thread goes on in user mode, with @signal, and make it ready for that. */
enum pace exact_choose_pace(struct tracee *tracee, int signal);

/* Count what it did at that pace. A @stop that is only for counting becomes STOP_INTERRUPT. */
void exact_settle(struct tracee *tracee, struct stop *stop);

/* The same for a thread that has been killed, and need not be the current one. */
void exact_abandon(struct tracee *tracee);

/* Returns whether the signal is of our own making, and is not to be delivered now. */
bool exact_take_signal(struct tracee *tracee, const siginfo_t *info);

/* ---- codes.c ---- */

/* Those after the first two are known only while blocks are logged. */
enum branch_kind {
	BRANCH_ANY,
	BRANCH_CONDITIONAL,
	BRANCH_CONDITIONAL_TAKEN,
	BRANCH_NOT_TAKEN,
	BRANCH_TAKEN,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_KINDS,
};

#define BRANCH_CODES 7
#define CODE_ITLB_LOADS 0x2085

/* Give each raw event of branches its count, from those @of each kind. */
void codes_describe(struct perfsim_raw_count raw[BRANCH_CODES], const uint64_t of[BRANCH_KINDS]);

/* Whether a raw event's @config asks where branches went. */
bool codes_need_log(uint64_t config);

/* Say so, once for each code, if nothing that a program does will move a new @event. */
void codes_check(const struct perfsim_event *event);

/* ---- work.c ---- */

extern const struct perfsim_frame in_kernel;

/* Work for @ns of a program whose instructions are not known; and for those that are. */
void work_estimate(struct tracee *tracee, uint64_t ns, const struct perfsim_frame *frame);
void work_retire(struct tracee *tracee, const struct tally *tally);

/* Whether @tally can retire with no overflow and no timer; and how many of any instructions can. */
bool work_is_quiet(const struct tracee *tracee, const struct tally *tally);
uint32_t work_quiet_instructions(const struct tracee *tracee);

/* ---- steps.c ---- */

void steps_begin(struct tracee *tracee, const struct instruction *instruction);

/* Returns whether the instruction has retired. */
bool steps_end(struct tracee *tracee, struct stop *stop);

/* ---- traps.c ---- */

/* Around a run of the thread that may end in a trap of ours. */
void traps_open(struct tracee *tracee);
void traps_close(struct tracee *tracee, const struct stop *stop);

/* Returns whether the signal is a trap that has been dealt with, or is being held back. */
bool traps_take_signal(struct tracee *tracee, const siginfo_t *info);

/* Send on a signal that was held back. It is due when the thread goes on with its own mask. */
void traps_release(struct tracee *tracee);

/* ---- breakpoints.c ---- */

extern const struct hook breakpoint_hooks[];

/* Have the host watch what the thread's CPU does; and note that exec or exit has ended that. */
void breakpoints_arm(struct tracee *tracee);
void breakpoints_forget(struct tracee *tracee);

/* The HW_BREAKPOINT_ bits of all that the host is watching for the thread. */
unsigned int breakpoints_kinds(const struct tracee *tracee);

/* The first returns which of the host's registers made the thread stop, for the second. */
uint32_t breakpoints_take_trap(struct tracee *tracee, struct stop *stop);
void breakpoints_hit(struct tracee *tracee, uint32_t hit);

/* The thread's next instruction will not run in place, where the host would see it. */
void breakpoints_pass(struct tracee *tracee);

/* ---- turns.c ---- */

/* Returns whether @stop must wait for a CPU. It is put back when its turn comes. */
bool turns_defer(const struct tracee *tracee, struct stop stop);
bool turns_are_awaited(void);

/* It is due after each stop, and at each tick. */
void turns_pass(bool is_tick);
void turns_end_all_waits(void);

/* ---- emulate.c ---- */

/* Execute cpuid or rdpmc as the machine would. Returns false if the host must do it. */
bool emulate(struct tracee *tracee, const struct instruction *instruction);

/* ---- branches.c ---- */

/* Whether an event needs to know of each branch. */
bool branches_are_wanted(void);
retired_fn branches_retire;

/* How many of each kind have retired that work_retire() has not yet counted; or NULL. */
uint64_t *branches_uncounted(const struct tracee *tracee);

/* Give @place the thread's latest branches. */
void branches_read(struct place *place, const struct tracee *tracee);

/* ---- faults.c ---- */

/* Report the page faults since the last call of either; or leave them out. */
void faults_take(struct tracee *tracee, bool is_in_call);
void faults_skip(struct tracee *tracee);

/* ---- place.c ---- */

/* Fill in @place from the thread's registers and stack, and tell the machine that it is there. */
void place_move(struct tracee *tracee, struct place *place);

#endif
