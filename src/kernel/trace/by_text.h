/*
 * Defining and firing a tracepoint by a line of text, for a program that has no C API.
 */
#ifndef KERNEL_TRACE_BY_TEXT_H
#define KERNEL_TRACE_BY_TEXT_H

#include <perfsim/tracepoint.h>

/* Each takes its @line apart in place, and returns 0 or an errno. */

/* "net:rx u32 len; char name[16]; string dev", as Linux's synthetic_events has it. */
int tracepoint_from_text(char *line, struct perfsim_tracepoint **tracepoint);

/* "net:rx len=1500 dev=\"eth 0\"". A field that is not given is 0, or empty. */
int tracepoint_fire_by_text(struct perfsim_machine *machine, char *line);

#endif
