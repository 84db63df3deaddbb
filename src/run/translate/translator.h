/*
 * Counting a thread's instructions at close to its own speed. The thread runs a copy of its code
 * that counts as it goes. At every stop it leaves the copy, so the rest of the supervisor, the
 * host and the program see only its own registers.
 *
 *   translator.c   a thread's way into the cache and out
 *   space.c        address spaces, and the calls that change their code
 *   blocks.c       translating a block; copy.c, each instruction; links.c, the ways between
 *   emit.c         writing into the cache; cache.c, its memory; rows.c, the way back from it
 *   source.c       reading the program's code; instruction.c and forms.c, classifying it
 */
#ifndef RUN_TRANSLATE_TRANSLATOR_H
#define RUN_TRANSLATE_TRANSLATOR_H

#include "src/run/calls.h"
#include "src/run/translate/instruction.h"

/* The most instructions between two stops. */
#define MAX_BUDGET ((1U << 24) - 1)

/* Told of @count instructions that have retired in a row, after which the thread went to @next. */
typedef void retired_fn(struct tracee *tracee, const struct perfsim_op *ops, size_t count,
			uint64_t next);

/* ---- translator.c. The thread is stopped, and its registers are tracee->regs. ---- */

/*
 * Have a cache with room, that @logs the instructions or not. It may stop other threads.
 * Returns NULL, or why the thread cannot be translated.
 */
const char *translator_prepare(struct tracee *tracee, bool logs);

/*
 * Make the thread, when it is resumed, run from the cache and stop within @budget instructions.
 * Returns false if its next instruction is one that is not translated.
 */
bool translator_enter(struct tracee *tracee, uint32_t budget);

/*
 * Give the thread its own registers back, and return what it has retired. A @stop that is only a
 * trap of the cache becomes STOP_INTERRUPT. For a thread that has ended, @stop is NULL.
 */
struct tally translator_leave(struct tracee *tracee, struct stop *stop, retired_fn *retired);

/*
 * The thread has left because a breakpoint saw it touch data. Returns true if no instruction of the
 * program's has retired with that. The next one then runs in place, to show what it does touch.
 */
bool translator_take_back_access(struct tracee *tracee);

/* Decode the thread's next instruction. */
void translator_fetch(struct tracee *tracee, struct instruction *instruction);

/* The address of a system call instruction, for call_borrow(); or 0. */
uint64_t translator_find_system_call(struct tracee *tracee);

/* The register that instructions encode as @number. */
unsigned long long *translator_register(struct user_regs_struct *regs, int number);

/* A fault gives the address of the instruction, which must be the program's. Returns if changed. */
bool translator_correct_fault(const struct tracee *tracee, siginfo_t *info);

/* ---- space.c ---- */

extern const struct hook space_hooks[];

/* @parent's call has made @child; and @tracee has left its address space, by exec or by ending. */
void space_fork(struct tracee *parent, struct tracee *child);
void space_leave(struct tracee *tracee);

/* Whether it has loaded PAPI, which chooses its raw events by cpuid. */
bool space_has_papi(const struct tracee *tracee);

/* The supervisor has written to the program's code in this range. Other threads may be running. */
void space_code_changed(struct tracee *tracee, uint64_t start, uint64_t end);

/*
 * While it is wanted, the instruction at @address is never translated: a counted thread stops
 * before it, and runs it in place, where a debug register can see it. Wishes add up, and last until
 * exec. A child of fork() starts with none.
 */
void space_set_stop(struct tracee *tracee, uint64_t address, bool is_wanted);

#endif
