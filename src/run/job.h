/*
 * The program as a job: starting it, passing signals on, and stopping and ending as it does.
 */
#ifndef RUN_JOB_H
#define RUN_JOB_H

#include "src/run/supervisor.h"

#include <time.h>

/* Start @argv, traced, and prepare to pass signals on to it. Returns its pid. */
pid_t job_start(char **argv);

/* Wait for a signal, for up to @timeout or for ever if that is NULL, and pass it on. */
void job_wait(const struct timespec *timeout);

/* Whether @pid is the program's first process; and whether that has ended. */
bool job_is_first(pid_t pid);
bool job_has_ended(void);

/* What happened to the thread @tid: it was stopped, or let go on; or it ended. */
void job_note_stop(pid_t tid, bool stopped);
void job_note_end(pid_t tid, int status);

/* Returns the program's exit status, or dies of the signal that it died of. */
int job_finish(void);

#endif
