/*
 * An event's signals, as real ones.
 */
#ifndef INTERCEPT_SIGNALS_H
#define INTERCEPT_SIGNALS_H

#include "src/kernel/sys/front.h"

/* For struct sys_front. */
bool signals_can_reach(struct f_owner_ex owner);
bool signals_queue(struct f_owner_ex owner, const siginfo_t *info);

/* For struct frontend: send those that this thread has queued, unless it is inside a call. */
void signals_resume(void);

/* A call has ended: do what signals_resume() had to put off. Both keep errno. */
void signals_catch_up(void);

#endif
