/*
 * Writing a sample, of any layout and for any event. Linux: perf_output_sample().
 *
 * A sample is its template's leading words, the raw data, and the template's trailing words. The
 * fields that are sized for each sample go before and after the raw data, and are in sample.c.
 */
#ifndef KERNEL_EVENTS_SAMPLE_H
#define KERNEL_EVENTS_SAMPLE_H

#include "src/kernel/events/record.h"
#include "src/kernel/events/settings.h"

/* What must be the same when the sized fields are measured and when they are written. */
struct sample_plan {
	const struct perfsim_frame *user_frame; /* NULL in the idle task */
	uint64_t stack_size, aux_size;
	size_t chain_size;
	uint64_t chain[3 +
		       MOST_CALLCHAIN_ADDRESSES]; /* with its length, and two contexts' markers */
};

struct sample {
	struct perfsim_event *event;
	const struct sample_template *template;
	const struct cpu *cpu;
	uint64_t time;
	const void *raw; /* or NULL */
	size_t raw_size;
	size_t raw_field; /* its room, with its own size and padding; 0 if the layout has none */
	size_t size;
	const struct sample_plan *plan; /* NULL unless it has sized fields */
};

/* Returns the size of the whole sample, given the size @so_far of all but its sized fields. */
size_t sample_measure(struct sample_plan *plan, struct perfsim_event *event,
		      const struct perfsim_frame *frame, size_t so_far);
typedef void sized_fn(struct output *output, struct perfsim_event *event,
		      const struct sample_template *template, const struct sample_plan *plan);
sized_fn sample_put_counts, sample_put_after_raw;

/* put_sample(), out of line, for a sample that goes round the ring's end. */
void sample_put(struct output *output, const struct sample *sample);

ALWAYS_INLINE size_t raw_field_size(size_t raw_size)
{
	return round_up(sizeof(uint32_t) + raw_size, sizeof(uint64_t));
}

/* A field that the layout lacks is written where the header goes, so there is nothing to test. */
ALWAYS_INLINE void put_leading(struct output *output, const struct sample *sample)
{
	const struct sample_template *template = sample->template;
	const struct perfsim_task *task = sample->cpu->current;
	const uint64_t start = output->at;

	if (template->has_constants)
		output_words(output, template->leading, template->leading_size);
	else
		output_skip(output, template->leading_size);
	output_word_at(output, start + template->tid_at, pair_word(task->pid, task->tid));
	output_word_at(output, start + template->time_at, sample->time);
	output_word_at(output, start, template->leading[0] | header_word(0, 0, sample->size));
}

ALWAYS_INLINE void put_raw(struct output *output, const struct sample *sample)
{
	const uint64_t end = output->at + sample->raw_field;

	output_half(output, sample->raw_field - sizeof(uint32_t));
	if (likely(sample->raw))
		output_bytes(output, sample->raw, sample->raw_size);
	else
		output_half(output, 0);
	output->at = end; /* padding is skipped, so it shows what the ring held before */
}

/* The trailing words from the offset @from on. */
ALWAYS_INLINE void put_trailing(struct output *output, const struct sample_template *template,
				size_t from, const struct cpu *cpu)
{
	if (likely(from == template->trailing_size))
		return;
	output_words(output, &template->trailing[from / sizeof(uint64_t)],
		     template->trailing_size - from);
	if (template->cgroup_from_end)
		output_word_at(output, output->at - template->cgroup_from_end,
			       kernel_task_of(cpu->current)->cgroup->id);
}

/* It hands out a copy of @output, so that the compiler can keep the original in registers. */
ALWAYS_INLINE void put_sized(struct output *output, const struct sample *sample, sized_fn *put)
{
	struct output copy = *output;

	put(&copy, sample->event, sample->template, sample->plan);
	output->at = copy.at;
}

ALWAYS_INLINE void put_sample(struct output *output, const struct sample *sample)
{
	const uint64_t sized = sample->plan ? sample->event->attr.sample_type : 0;

	put_leading(output, sample);
	if (unlikely(sized & PERF_SAMPLE_READ))
		put_sized(output, sample, sample_put_counts);
	if (sized & PERF_SAMPLE_CALLCHAIN)
		output_bytes(output, sample->plan->chain, sample->plan->chain_size);
	if (likely(sample->raw_field))
		put_raw(output, sample);
	if (sized & SIZED_AFTER_RAW)
		put_sized(output, sample, sample_put_after_raw);
	else
		put_trailing(output, sample->template, 0, sample->cpu);
}

/* Samples are counted for each ring, against the wakeup_events of whichever event writes. */
ALWAYS_INLINE void count_toward_wakeup(struct ring *ring, uint32_t wakeup_samples)
{
	if (unlikely(wakeup_samples) && local_add_return(&ring->samples, 1) >= wakeup_samples) {
		local_add(&ring->samples, -(uint64_t)wakeup_samples);
		local_add(&ring->wakeup, 1);
	}
}

ALWAYS_INLINE void sample_end(const struct variant *variant, const struct output *output,
			      const struct sample *sample)
{
	hit_point(variant, "sample.written", output->ring, sample->event->id, sample->size);
	count_toward_wakeup(output->ring, sample->event->wakeup_samples);
	output_end(variant, output);
}

/* Fill the room that @output has reserved, and publish it. */
ALWAYS_INLINE void sample_finish(const struct variant *variant, struct output *output,
				 const struct sample *sample)
{
	if (output_straighten(output, sample->size)) {
		put_sample(output, sample);
		sample_end(variant, output, sample);
	} else {
		struct output output_copy = *output;
		struct sample sample_copy = *sample;

		sample_put(&output_copy, &sample_copy);
		sample_end(variant, &output_copy, &sample_copy);
	}
}

/* All but the sized fields. An NMI from here on stamps a later time, but may reserve earlier. */
ALWAYS_INLINE struct sample sample_start(const struct variant *variant, const struct cpu *cpu,
					 struct perfsim_event *event,
					 const struct sample_template *template, const void *raw,
					 size_t raw_size, size_t raw_field)
{
	const uint64_t time = event_clock_if(template->time_at, event, cpu);

	hit_point(variant, "sample.timestamped", event, event->id, template->time_at ? time : 0);
	raw_field &= template->raw_mask;
	return (struct sample){ .event = event,
				.template = template,
				.cpu = cpu,
				.time = time,
				.raw = raw,
				.raw_size = raw_size,
				.raw_field = raw_field,
				.size = template->size + raw_field };
}

/* Write one sample on this thread's @cpu, in a read section. Returns 0, -ENOSPC or -E2BIG. */
ALWAYS_INLINE int sample_write(const struct variant *variant, const struct cpu *cpu,
			       struct perfsim_event *event, const struct sample_template *template,
			       const void *raw, size_t raw_size)
{
	struct sample sample = sample_start(variant, cpu, event, template, raw, raw_size,
					    raw_field_size(raw_size));
	struct sample_plan plan;
	struct output output;

	if (template->has_sized) {
		sample.size = sample_measure(&plan, event, template->frame, sample.size);
		sample.plan = &plan;
	}
	if (unlikely(sample.size > MAX_RECORD_SIZE)) {
		local_add(&event->tally->too_large, 1);
		return -E2BIG;
	}
	if (!output_begin(variant, &output, event, sample.size))
		return -ENOSPC;
	sample_finish(variant, &output, &sample);
	return 0;
}

/*
 * The same for a hit's padded @record, if the event's own template is whole. It does nothing and
 * returns false if the ring is missing or paused, or has a loss to report.
 */
ALWAYS_INLINE bool sample_try_write(const struct variant *variant, const struct cpu *cpu,
				    struct perfsim_event *event, const void *record, size_t size)
{
	struct ring *ring = event_ring(event);
	struct output output;

	if (unlikely(!ring || (READ_ONCE(ring->paused) | READ_ONCE(ring->lost))))
		return false;

	const struct sample sample = sample_start(variant, cpu, event, &event->template, record,
						  size, sizeof(uint32_t) + size);

	if (likely(output_reserve(variant, &output, event, ring, sample.size)))
		sample_finish(variant, &output, &sample);
	return true;
}

#endif
