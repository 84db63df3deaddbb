/*
 * A probe on a function. Linux: struct trace_kprobe, with its struct kretprobe.
 */
#ifndef KERNEL_TRACE_KPROBE_H
#define KERNEL_TRACE_KPROBE_H

#include "src/kernel/trace/fetch.h"
#include "src/kernel/trace/registry.h"

struct kprobe {
	struct kprobe *next; /* RCU; in its bucket, newest first */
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

static inline struct kprobe **kprobe_bucket(struct registry *registry, uint64_t function)
{
	return &registry->kprobes[function * 0x9e3779b97f4a7c15ULL >> (64 - KPROBE_HASH_BITS)];
}

/* For registry_free(), once it has removed their tracepoints. */
void kprobes_free(struct registry *registry);

#endif
