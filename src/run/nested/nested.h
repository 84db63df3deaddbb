/*
 * A thread of the program that traces another, in order to hold it. The host gives a thread one
 * tracer, which is the supervisor. So the supervisor leaves the thread at the stops that the
 * program's tracer would see, and answers that tracer's calls.
 */
#ifndef RUN_NESTED_NESTED_H
#define RUN_NESTED_NESTED_H

#include "src/run/calls.h"

extern const struct hook request_hooks[], wait_hooks[];

/* Due first at each stop. A thread that its tracer has let out of a job stop only seems in one. */
void nested_classify(const struct tracee *tracee, struct stop *stop);

/*
 * Due when @stop has been dealt with, and the thread would go on with @signal. Returns whether it
 * is to stay for its tracer instead. It comes back as a stop, which is usually a STOP_RELEASED.
 */
bool nested_hold(struct tracee *tracee, struct stop stop, int signal);

/* Returns whether @signal, which came between injected calls, is kept until nested_resume(). */
bool nested_keep_signal(const struct tracee *tracee, int signal);

/* Due just before the thread goes on. */
void nested_resume(const struct tracee *tracee);

/* Due at exec and at exit: close the breakpoints that a tracer has set in the thread. */
void nested_clear_breakpoints(struct tracee *tracee);

void nested_fork(const struct tracee *parent, pid_t child);
void nested_exec(struct tracee *tracee, pid_t former);
void nested_end(pid_t tid, int status);

#endif
