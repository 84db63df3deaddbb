/*
 * Making the machine that the options ask for.
 */
#ifndef RUN_MACHINE_H
#define RUN_MACHINE_H

#include "src/run/calls.h"

extern const struct hook machine_hooks[];

/* Give run_machine what a supervisor needs, and leave no task on it. */
void machine_boot(void);

/* End the run if the recording has a task with the id that the host gave to a real thread. */
void machine_check_id(pid_t tid);

bool machine_is_trace_unit(uint32_t type);

/* A process of the program is giving up its privileges. */
void machine_note_unprivileged(void);

#endif
