/*
 * OProfile's back end. It knows the kernel only through the public API's in-kernel counters.
 * Linux: drivers/oprofile/oprofile_perf.c, from 2.6.37 until OProfile was removed in 5.12.
 */
#ifndef KERNEL_OPROFILE_BACKEND_H
#define KERNEL_OPROFILE_BACKEND_H

#include "src/kernel/oprofile/buffer.h"

#include <perfsim/event.h>

#define OPROFILE_MAX_COUNTERS PERFSIM_MAX_GENERAL_COUNTERS

/* The files of one numbered folder. The last three are accepted, and have no effect. */
struct counter_files {
	uint64_t enabled, event, count;
	uint64_t unit_mask, kernel, user;
};

struct oprofile_files {
	struct counter_files counters[OPROFILE_MAX_COUNTERS];
	uint64_t backtrace_depth, cpu_buffer_size;
};

/* What the architecture supplies. */
struct oprofile_arch {
	int counters;
	/* Copy up to @depth return addresses of @frame. Returns how many. NMI context. */
	uint32_t (*backtrace)(const struct perfsim_frame *frame, uint64_t *callers, uint32_t depth);
};

struct backend_cpu {
	struct perfsim_event *events[OPROFILE_MAX_COUNTERS];
	struct sample_buffer buffer;
};

/* It lasts from one set-up to the next. The caller keeps its calls apart. */
struct backend {
	struct perfsim_machine *machine;
	struct oprofile_arch arch;
	uint32_t depth;
	struct perf_event_attr attrs[OPROFILE_MAX_COUNTERS]; /* of size 0 unless enabled */
	int cpu_count;
	struct backend_cpu cpus[];
};

/* Returns 0, -EINVAL or -ENOMEM. */
int backend_setup(struct perfsim_machine *machine, const struct oprofile_arch *arch,
		  const struct oprofile_files *files, struct backend **created);

/* It must have no counters, or a machine that has closed them. NULL is allowed. */
void backend_free(struct backend *backend);

/* Create the counters that are missing. On failure some may be left, for backend_stop(). */
int backend_start(struct backend *backend);

void backend_stop_cpu(struct backend *backend, int cpu);
void backend_stop(struct backend *backend);

/* Every counter's overflow handler. @data is the back end. */
perfsim_overflow_fn backend_overflow;

#endif
