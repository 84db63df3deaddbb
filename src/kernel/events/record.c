/*
 * The parts of records that are off the hot path: trailers and losses.
 * Linux: perf_event__output_id_sample(), and the LOST record of __perf_output_begin().
 */
#include "src/kernel/events/record.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static uint64_t trailer_fields(const struct perfsim_event *event)
{
	return event->attr.sample_id_all ? event->attr.sample_type & TRAILER_FIELDS : 0;
}

size_t trailer_size(const struct perfsim_event *event)
{
	return sizeof(uint64_t) * __builtin_popcountll(trailer_fields(event));
}

void output_trailer(struct output *output, const struct perfsim_event *event,
		    const struct origin *origin)
{
	const uint64_t fields = trailer_fields(event);

	if (fields & PERF_SAMPLE_TID)
		output_pair(output, origin->pid, origin->tid);
	if (fields & PERF_SAMPLE_TIME)
		output_word(output, origin->time);
	if (fields & PERF_SAMPLE_ID)
		output_word(output, event->root->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		output_word(output, event->id);
	if (fields & PERF_SAMPLE_CPU)
		output_pair(output, origin->cpu, 0);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		output_word(output, event->root->id);
}

size_t lost_record_size(const struct perfsim_event *event)
{
	return 3 * sizeof(uint64_t) + trailer_size(event);
}

uint64_t output_lost_record(struct output output)
{
	const struct perfsim_event *event = output.event->root;
	const struct origin origin = origin_here(event, true);

	output_header(&output, PERF_RECORD_LOST, 0, lost_record_size(event));
	output_word(&output, event->id);
	/* An NMI since we looked may have reported them all, and then this record says 0. */
	output_word(&output, local_xchg(&output.ring->lost, 0));
	output_trailer(&output, event, &origin);
	return output.at;
}

void record_count_loss(struct perfsim_event *event, struct ring *ring)
{
	local_add(&ring->lost, 1);
	local_add(&event->lost, 1);
	local_add(&event_tally(event, this_thread.cpu->number)->lost, 1);
	point(ring->machine, "ring.lost", ring, event->id, READ_ONCE(ring->lost));
}
