/*
 * Stopping between any two instructions of this thread, with the x86 trap flag.
 * Linux: user_enable_single_step(), and the single-stepping of kprobes.
 */
#ifndef SIM_SINGLE_STEP_H
#define SIM_SINGLE_STEP_H

#include "sim/compiler.h"

#include <perfsim/cpu.h>

/* Called in a signal handler, before the instruction at @ip. Returns whether to go on stepping. */
typedef bool single_step_fn(uintptr_t ip, void *data);

/**
 * Take over SIGTRAP until single_step_close(). One thread does so at a time, and others wait.
 *
 * @return NULL, or where we are that stepping cannot work, as in "under a debugger".
 */
const char *single_step_open(void);
void single_step_close(void);

/* Call @body(@body_data), with @each before its every instruction. @each may leave by a jump. */
void single_step_through(perfsim_handler_fn *body, void *body_data, single_step_fn *each,
			 void *data);

/* Stop at once, for a thread that may have jumped out of single_step_through(). */
void single_step_cancel(void);

/* Let some code run as if it were one instruction. Give the second what the first returned. */
single_step_fn *single_step_pause(void);
void single_step_resume(single_step_fn *each);

#endif
