/*
 * A probe on a function. Linux: struct trace_kprobe, with its struct kretprobe.
 */
#ifndef KERNEL_TRACE_KPROBE_H
#define KERNEL_TRACE_KPROBE_H

#include "src/kernel/trace/fetch.h"
#include "src/kernel/trace/registry.h"

struct kprobe {
	struct index_node by_function, by_id;
	uint64_t function;
	uint64_t serial; /* never 0 and never used again, so a call can outlast the probe */
	struct perfsim_tracepoint *tracepoint;
	int id;
	bool on_return;
	uint32_t maxactive, active;
	struct perfsim_kprobe_counts counts;
	uint32_t fixed_size;
	size_t fetch_count;
	struct fetch fetches[];
};

/* New probes go to the front, so a walk meets no more of them than there were at its start. */
#define for_each_kprobe(each, registry, function) \
	index_for_each_with(each, &(registry)->kprobes, function, struct kprobe, by_function)

/* For registry_free(), once it has removed their tracepoints. */
void kprobes_free(struct registry *registry);

#endif
