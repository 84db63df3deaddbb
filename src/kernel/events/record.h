/*
 * What every record of an event shares: finding the ring, reporting earlier losses, waking the
 * reader, and saying who wrote it and when.
 * Linux: perf_output_begin(), perf_output_end() and __perf_event_header__init_id().
 */
#ifndef KERNEL_EVENTS_RECORD_H
#define KERNEL_EVENTS_RECORD_H

#include "src/kernel/events/event.h"
#include "src/kernel/events/variant.h"
#include "src/kernel/events/wakeup.h"
#include "src/kernel/ring/output.h"

/* A header's size has 16 bits, and records are whole words. */
#define MAX_RECORD_SIZE 65528

/* Who was running when a record was made, and where and when. */
struct origin {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu;
};

ALWAYS_INLINE uint64_t event_clock(const struct perfsim_event *event, const struct cpu *cpu)
{
	if (likely(cpu->clock.stamps_records))
		return READ_ONCE(cpu->clock.now);
	if (likely(cpu->clock.cycles.factor && !event->attr.use_clockid))
		return cycles_to_ns(&cpu->clock.cycles, cycles_read());
	if (unlikely(cpu->machine->options.read_clock))
		return clock_read_host(cpu->machine, event->clock_id);
	return host_clock(event->clock_id);
}

/* Unless it is @needed, the result may be anything: the host's clock is too slow to read idly. */
ALWAYS_INLINE uint64_t event_clock_if(bool needed, const struct perfsim_event *event,
				      const struct cpu *cpu)
{
	if (likely(cpu->clock.stamps_records) || !needed)
		return READ_ONCE(cpu->clock.now);
	return event_clock(event, cpu);
}

ALWAYS_INLINE struct origin origin_at(const struct cpu *cpu, uint64_t time)
{
	return (struct origin){ cpu->current->pid, cpu->current->tid, time, cpu->number };
}

ALWAYS_INLINE struct origin origin_here(const struct perfsim_event *event, bool with_time)
{
	return origin_at(this_thread.cpu, with_time ? event_clock(event, this_thread.cpu) : 0);
}

/* The sample_id_all fields that end every record but a sample. */
size_t trailer_size(const struct perfsim_event *event);
void output_trailer(struct output *output, const struct perfsim_event *event,
		    const struct origin *origin);

size_t lost_record_size(const struct perfsim_event *event) COLD;

/* Write the LOST record that @output has room for. Returns the position after it. */
uint64_t output_lost_record(struct output output) COLD;

void record_count_loss(struct perfsim_event *event, struct ring *ring) COLD;

ALWAYS_INLINE bool default_publish(bool points, struct ring *ring)
{
	return ring_publish(points, ring);
}

ALWAYS_INLINE void output_end(const struct variant *variant, const struct output *output)
{
	if (VARY(variant, publish, variant->points, output->ring) && ring_wakeup_is_due(output))
		event_wake_reader(output->event->root, output->ring);
}

/* In a read section. An inherited event writes to the ring of the event that was opened. */
ALWAYS_INLINE struct ring *event_ring(const struct perfsim_event *event)
{
	struct ring *ring = load_acquire(event->ring);

	return likely(ring) ? ring : load_acquire(event->root->ring);
}

/*
 * Whether @event's next record comes after a LOST with a trailer. Linux makes that trailer in the
 * record's own perf_sample_data, so both have the stream id of the event that was opened.
 */
ALWAYS_INLINE bool follows_lost_trailer(const struct perfsim_event *event)
{
	const struct ring *ring = event->attr.sample_id_all ? event_ring(event) : NULL;

	return ring && READ_ONCE(ring->lost);
}

/* Reserve @size bytes in @ring, which is @event's. If it is full, count the loss and fail. */
ALWAYS_INLINE bool output_reserve(const struct variant *variant, struct output *output,
				  struct perfsim_event *event, struct ring *ring, size_t size)
{
	output->event = event;
	ring_join(output, ring);
	/* Each direction is compiled apart, so that it is tested just once. */
	if (ring->backward ? likely(ring_reserve(variant->points, output, size, true))
			   : likely(ring_reserve(variant->points, output, size, false)))
		return true;
	record_count_loss(event->root, ring);
	output_end(variant, output);
	return false;
}

/**
 * Reserve @size bytes for one record of @event, in the ring of the event that it was inherited
 * from. Any context, in a read section. The reader sees nothing until output_end().
 *
 * @return false if there is no ring, or if it is full or paused (the loss is counted).
 */
ALWAYS_INLINE bool output_begin(const struct variant *variant, struct output *output,
				struct perfsim_event *event, size_t size)
{
	struct ring *ring = event_ring(event);

	if (unlikely(!ring))
		return false;
	if (unlikely(READ_ONCE(ring->paused))) {
		if (ring->size)
			record_count_loss(event->root, ring);
		return false;
	}

	const bool reports_loss = READ_ONCE(ring->lost);

	if (unlikely(reports_loss))
		size += lost_record_size(event);
	if (!output_reserve(variant, output, event, ring, size))
		return false;
	if (unlikely(reports_loss))
		output->at = output_lost_record(*output);
	return true;
}

#endif
