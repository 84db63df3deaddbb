/*
 * A probe's fetched arguments: checking them, their layout, and making a record from them.
 * Linux: kernel/trace/trace_probe.c and trace_probe_tmpl.h.
 */
#ifndef KERNEL_TRACE_FETCH_H
#define KERNEL_TRACE_FETCH_H

#include "sim/machine.h"

#include <perfsim/kprobe.h>
#include <perfsim/tracepoint.h>

#define MAX_REGISTERS 33

/* Which registers a call uses, by their numbers in <asm/perf_regs.h>. */
struct convention {
	uint8_t arguments[PERFSIM_CALL_ARGUMENTS];
	uint8_t result, ip, register_count;
	uint8_t breakpoint_size; /* how far past the function's start a kprobe finds the ip */
};

const struct convention *fetch_convention(const struct perfsim_machine *machine);

struct fetch_type {
	const char *name;	/* in a definition */
	const char *field_type; /* in the format file */
	const char *conversion; /* in its print fmt */
	uint8_t size;
	bool is_signed, is_string, is_user;
};

struct fetch {
	struct perfsim_fetch given; /* without its strings */
	const struct fetch_type *type;
	uint32_t offset; /* in the record */
};

/**
 * Check the fetches in @options, lay them out in @fetches, and define a tracepoint for them.
 *
 * @return 0, -EINVAL, -E2BIG or -ENOMEM.
 */
int fetch_define(const struct perfsim_machine *machine,
		 const struct perfsim_kprobe_options *options, struct fetch *fetches,
		 struct perfsim_tracepoint **tracepoint);

/* What a probe can see when it fires. */
struct fetch_state {
	const struct perfsim_task *task;
	const uint64_t *arguments; /* as they were at entry */
	const uint64_t *regs;
};

/**
 * Store @count fetches in @record, whose fields end at @fixed_size. Any context.
 *
 * @return the record's size. One that is too large is cut to PERFSIM_MAX_RECORD_SIZE + 1, so that
 *         events drop it, and a probe can read all that it is given.
 */
size_t fetch_store(const struct fetch *fetches, size_t count, const struct fetch_state *state,
		   char *record, size_t fixed_size);

#endif
