/*
 * Writing a sample. Linux: perf_prepare_sample() and perf_output_sample().
 *
 * The fields of one word and the raw data are written here. Given a constant @type, the compiler
 * makes of it a writer for that layout alone. The other fields are in sample.c.
 */
#ifndef KERNEL_EVENTS_SAMPLE_H
#define KERNEL_EVENTS_SAMPLE_H

#include "src/kernel/events/record.h"

#define LEADING_WORDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD)
#define BEFORE_RAW (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)
#define AFTER_RAW (~(uint64_t)(LEADING_WORDS | BEFORE_RAW | PERF_SAMPLE_RAW))

/* What must be the same when the record is measured and when it is written. */
struct sample_plan {
	const struct perfsim_frame *user_frame; /* NULL in the idle task */
	uint64_t stack_size, aux_size;
};

/* Returns the size of the whole sample, given the size @so_far of the fields that are here. */
size_t sample_measure_rest(struct sample_plan *plan, struct perfsim_event *event,
			   const struct perfsim_overflow *overflow, size_t so_far);
void sample_put_before_raw(struct output *output, const struct sample_plan *plan,
			   struct perfsim_event *event, const struct perfsim_overflow *overflow);
void sample_put_after_raw(struct output *output, const struct sample_plan *plan,
			  const struct perfsim_event *event,
			  const struct perfsim_overflow *overflow);

ALWAYS_INLINE size_t raw_field_size(const struct perfsim_overflow *overflow)
{
	return round_up(sizeof(uint32_t) + overflow->raw_size, sizeof(uint64_t));
}

ALWAYS_INLINE void put_raw(struct output *output, const struct perfsim_overflow *overflow)
{
	const size_t size = raw_field_size(overflow);
	const uint64_t end = output->at + size;

	output_half(output, size - sizeof(uint32_t));
	if (likely(overflow->raw))
		output_bytes(output, overflow->raw, overflow->raw_size);
	else
		output_half(output, 0);
	output->at = end; /* padding is skipped, so it shows what the ring held before */
}

ALWAYS_INLINE void put_leading_words(struct output *output, uint64_t type,
				     const struct perfsim_event *event,
				     const struct perfsim_overflow *overflow,
				     const struct origin *origin)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		output_word(output, output->event->id);
	if (type & PERF_SAMPLE_IP)
		output_word(output, overflow->frame->ip);
	if (type & PERF_SAMPLE_TID)
		output_pair(output, origin->pid, origin->tid);
	if (type & PERF_SAMPLE_TIME)
		output_word(output, origin->time);
	if (type & PERF_SAMPLE_ADDR)
		output_word(output, overflow->access ? overflow->access->addr : 0);
	if (type & PERF_SAMPLE_ID)
		output_word(output, output->event->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		output_word(output, event->id);
	if (type & PERF_SAMPLE_CPU)
		output_pair(output, origin->cpu, 0);
	if (type & PERF_SAMPLE_PERIOD)
		output_word(output, overflow->period);
}

ALWAYS_INLINE uint16_t sample_misc(const struct perfsim_event *event,
				   const struct perfsim_overflow *overflow)
{
	return (overflow->frame->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
	       event->hw.misc;
}

ALWAYS_INLINE void put_sample(struct output *output, uint64_t type, size_t size,
			      struct perfsim_event *event, const struct perfsim_overflow *overflow,
			      const struct origin *origin, const struct sample_plan *plan)
{
	output_header(output, PERF_RECORD_SAMPLE, sample_misc(event, overflow), size);
	put_leading_words(output, type, event, overflow, origin);
	if (type & BEFORE_RAW)
		sample_put_before_raw(output, plan, event, overflow);
	if (type & PERF_SAMPLE_RAW)
		put_raw(output, overflow);
	if (type & AFTER_RAW)
		sample_put_after_raw(output, plan, event, overflow);
}

/* Samples are counted for each ring, against the wakeup_events of whichever event writes. */
ALWAYS_INLINE void count_toward_wakeup(struct ring *ring, uint32_t wakeup_samples)
{
	if (unlikely(wakeup_samples) && local_add_return(&ring->samples, 1) >= wakeup_samples) {
		local_add(&ring->samples, -(uint64_t)wakeup_samples);
		local_add(&ring->wakeup, 1);
	}
}

/* Fill the @size bytes that @output has reserved, and publish them. */
ALWAYS_INLINE void sample_finish(const struct variant *variant, struct output *output,
				 uint64_t type, size_t size, struct perfsim_event *event,
				 const struct perfsim_overflow *overflow,
				 const struct origin *origin, const struct sample_plan *plan)
{
	/* The same code twice: the compiler makes of the first a writer with fixed offsets. */
	/* NOLINTNEXTLINE(bugprone-branch-clone) */
	if (!(type & (BEFORE_RAW | AFTER_RAW)) && output_straighten(output, size))
		put_sample(output, type, size, event, overflow, origin, plan);
	else
		put_sample(output, type, size, event, overflow, origin, plan);
	hit_point(variant, "sample.written", output->ring, event->id, size);

	count_toward_wakeup(output->ring, event->wakeup_samples);
	output_end(variant, output);
}

/* The header and the leading words. */
ALWAYS_INLINE size_t leading_size(uint64_t type)
{
	return sizeof(uint64_t) * (1 + __builtin_popcountll(type & LEADING_WORDS));
}

/* Any context, in a read section. Returns 0, -ENOSPC or -E2BIG. */
ALWAYS_INLINE int sample_write(const struct variant *variant, uint64_t type,
			       struct perfsim_event *event, const struct perfsim_overflow *overflow)
{
	/* An NMI after this stamps a later time, and yet may reserve an earlier place. */
	const struct origin origin = origin_here(event, type & PERF_SAMPLE_TIME);
	size_t size = leading_size(type);
	struct sample_plan plan;
	struct output output;

	hit_point(variant, "sample.timestamped", event, event->id, origin.time);
	if (type & PERF_SAMPLE_RAW)
		size += raw_field_size(overflow);
	if (type & (BEFORE_RAW | AFTER_RAW))
		size = sample_measure_rest(&plan, event, overflow, size);
	if (unlikely(size > MAX_RECORD_SIZE)) {
		local_add(&event->tally->too_large, 1);
		return -E2BIG;
	}
	if (!output_begin(variant, &output, event, size))
		return -ENOSPC;

	sample_finish(variant, &output, type, size, event, overflow, &origin, &plan);
	return 0;
}

#endif
