/*
 * Making a system call in this process, by way of the machine.
 */
#ifndef INTERCEPT_CALL_H
#define INTERCEPT_CALL_H

#include "src/intercept/libc.h"
#include "src/kernel/sys/front.h"

#define ARGS(...) ((const uint64_t[PERFSIM_SYSCALL_ARGUMENTS]){ __VA_ARGS__ })

enum cancellation {
	PLAIN,
	CANCELLABLE, /* the function of libc is a cancellation point */
};

/*
 * Returns false if the call is for the host alone. Otherwise @result and errno are as libc would
 * have left them.
 */
bool call_try(enum cancellation cancellation, int number,
	      const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS], long *result);

/* If @call is a wait in a search, have the search do the waiting, and leave the host none to do. */
void wait_in_search(struct sys_call *call);

/* A search has jumped out of whatever call this thread was in. */
void call_forget(void);

/* This process, as sys/ knows it. */
extern struct sys_process this_process;

/* Whether this thread is in the middle of the call @number; or of any, if that is -1. */
bool call_is_in(int number);

#endif
