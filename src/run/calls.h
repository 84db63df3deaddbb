/*
 * A system call, from its entry stop to its exit stop, and the ways to change it.
 */
#ifndef RUN_CALLS_H
#define RUN_CALLS_H

#include "src/run/tracee.h"

#define SYSCALL_LENGTH 2 /* bytes, of each instruction that makes one */

/*
 * What one file does at a system call, to keep the supervisor's own books. What a call means on
 * the machine is for src/kernel/sys to say. A table of these ends with a zeroed row.
 */
struct hook {
	int number;
	void (*enter)(struct tracee *tracee); /* before the machine; not once there is an answer */
	void (*leave)(struct tracee *tracee); /* after it */
};

void calls_add_hooks(const struct hook *table);

/* The two stops of a call. After an entry that injected calls, the thread is at the exit. */
void call_enter(struct tracee *tracee, bool native);
void call_leave(struct tracee *tracee);

/* The thread has died, perhaps in the middle of a call. */
void call_abandon(struct tracee *tracee);

/* In place of call_enter(): skip the call, and have the thread make it again. */
void call_postpone(struct tracee *tracee, bool native);

/*
 * Or skip it unseen. The caller must then write the thread's registers; and end the skip, unless
 * the thread goes on by RESUME_TO_SKIP.
 */
void call_skip(struct tracee *tracee);
void call_end_skip(struct tracee *tracee);

/* Whether the host will have the thread make its call again, unless a handler runs first. */
bool call_will_restart(const struct tracee *tracee);

/* For entry hooks: give the result; or let the host make a call that differs. */
void call_answer(struct tracee *tracee, long result);
void call_set_argument(struct tracee *tracee, int index, uint64_t value);

/* Have the thread make a call that does not block, now. At an entry, an answer must follow. */
long call_inject(struct tracee *tracee, int number, const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS]);
#define INJECT(tracee, name, ...) \
	call_inject(tracee, SYS_##name, (const uint64_t[PERFSIM_SYSCALL_ARGUMENTS]){ __VA_ARGS__ })

/* Between these, calls can be injected into a thread that is in none, by the code at @address. */
void call_borrow(struct tracee *tracee, uint64_t address, struct call *saved);
void call_give_back(struct tracee *tracee, const struct call *saved);

/* Open here, as @own, the file that an injected call gave as @fd. Returns @fd, or closes it. */
long call_share_file(struct tracee *tracee, long fd, int flags, int *own);

/* Have the thread open the file of our descriptor @own. Returns its descriptor or -errno. */
long call_inject_open(struct tracee *tracee, int own, int flags);

/*
 * In supervise.c: stop each other thread that is running and is @wanted, if that is not NULL, and
 * account for it. It goes on when the stop of @tracee has been handled.
 */
void supervise_hold(struct tracee *tracee,
		    bool (*wanted)(const struct tracee *other, const struct tracee *tracee));

#endif
