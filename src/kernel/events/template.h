/*
 * The words of a sample that are known before it is written. A tracepoint's event makes them once,
 * when it is scheduled in, and any other sample makes its own.
 */
#ifndef KERNEL_EVENTS_TEMPLATE_H
#define KERNEL_EVENTS_TEMPLATE_H

#include <perfsim/event.h>

/* The fields that are more than a word, except raw data. Each sample measures them for itself. */
#define SIZED_AFTER_RAW                                                              \
	(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | \
	 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_AUX)
#define SIZED_FIELDS (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | SIZED_AFTER_RAW)

/* An event keeps a template if it samples every hit, to its ring, from a site that never changes.
 */
enum template_use {
	TEMPLATE_IS_UNUSED,
	TEMPLATE_IS_PART, /* the layout has sized fields too */
	TEMPLATE_IS_WHOLE,
};

/* Sizes and offsets are in bytes. */
struct sample_template {
	uint8_t leading_size, trailing_size;
	uint8_t size;		 /* of both */
	uint8_t tid_at, time_at; /* in the leading words; 0 if it has no such field */
	uint8_t regs_at;	 /* the interrupt's registers come between two trailing words */
	uint8_t cgroup_from_end; /* of the trailing words; 0 if it has no such field */
	bool has_constants;	 /* some leading word is not the header, the tid or the time */
	bool has_sized;
	size_t raw_mask;      /* all ones if it has raw data, or 0 */
	uint64_t leading[10]; /* the header, of size 0, and the fields from IDENTIFIER to PERIOD */
	uint64_t trailing[7]; /* those from WEIGHT to CODE_PAGE_SIZE */
	const struct perfsim_frame *frame;
};

/* What the samples of one hit of a software event have in common. */
struct shared_ids {
	const struct perfsim_overflow *hit;
	uint64_t known; /* as bits of sample_type */
	uint64_t id, stream_id;
};

/* On the event's CPU. The frame of @overflow must last as long as @template is used. */
void sample_prepare(struct sample_template *template, const struct perfsim_event *event,
		    const struct perfsim_overflow *overflow);

/* Make a template for @overflow, and write its sample. Returns 0, -ENOSPC or -E2BIG. */
int sample_overflow(struct perfsim_event *event, const struct perfsim_overflow *overflow);

#endif
