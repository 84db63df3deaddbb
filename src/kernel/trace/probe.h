/*
 * Adding and removing a tracepoint's probes. These need the registry's lock.
 */
#ifndef KERNEL_TRACE_PROBE_H
#define KERNEL_TRACE_PROBE_H

#include "src/kernel/trace/registry.h"

/* Once @probe is off, hits may be running it until a grace period has passed. */
void probe_attach(struct trace_call *call, struct probe *probe);
void probe_detach(struct trace_call *call, const struct probe *probe);

/* Detach and free those that perfsim_probe_add() made, when no hit can be running. */
void probes_free(struct trace_call *call);

#endif
