/*
 * The threads that the program starts, each of which is a task on the machine.
 */
#ifndef INTERCEPT_THREADS_H
#define INTERCEPT_THREADS_H

#include "src/kernel/sys/front.h"

/* For struct frontend. */
struct perfsim_task *threads_pin_task(void);
void threads_unpin_task(void);

/* The id on the machine that the real @id stands for, as the pid of an open. */
pid_t threads_simulated_id(pid_t id);

void threads_after_fork(void);

#endif
