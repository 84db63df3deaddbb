/*
 * Writing to an instance's buffer: a tracepoint's hit, or a line from trace_marker.
 */
#ifndef KERNEL_TRACE_TRACEFS_RECORD_H
#define KERNEL_TRACE_TRACEFS_RECORD_H

#include "src/kernel/trace/tracefs/instance.h"

/* No tracepoint has this id. */
#define MARKER_ID 0

/* The function that a marker's record names. It has the site that would go with that id. */
#define MARKER_FUNCTION "tracing_mark_write"
#define MARKER_IP FIRST_SITE

struct marker_record {
	struct perfsim_trace_header header;
	uint64_t ip;
	char text[];
};

extern const struct perfsim_format marker_format;
extern const struct instance_file trace_marker_file;

/* The probe for an event that @kernel enables. Its data is the struct instance_event. */
perfsim_probe_fn *record_probe_for(const struct kernel *kernel);

#endif
