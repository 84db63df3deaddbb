/*
 * Firing the tracepoints of a thread's system calls. The thread's task is the current one.
 */
#ifndef RUN_CALL_TRACE_H
#define RUN_CALL_TRACE_H

#include "src/run/tracee.h"

/* Returns whether Linux would see a call begin here. */
bool call_trace_enter(struct tracee *tracee);

/* Due once the thread's registers are those that it returns with. */
void call_trace_exit(struct tracee *tracee);

/* The thread is about to take the signal @number, or has been stopped, as SIGSTOP says. */
void call_trace_signal(struct tracee *tracee, int number);

/* The thread has died. Its task need not be the current one. */
void call_trace_end(struct tracee *tracee);

#endif
