/*
 * Choosing what an instance records: set_event, and the enable and filter files of events/.
 */
#ifndef KERNEL_TRACE_TRACEFS_ENABLE_H
#define KERNEL_TRACE_TRACEFS_ENABLE_H

#include "src/kernel/trace/tracefs/instance.h"

/* The argument of an enable or filter file's row. Its node has the id of one of its tracepoints. */
enum scope {
	SCOPE_ALL,
	SCOPE_SYSTEM,
	SCOPE_EVENT,
};

extern const struct instance_file set_event_file, enable_file, filter_file;

/* Take the probe of @event off, if it is on. The caller waits for hits that are in it. */
void event_detach(struct instance_event *event);

/* Disable each event of @instance, and wait until no hit is writing to its buffer. */
void events_disable_all(struct instance *instance);

#endif
