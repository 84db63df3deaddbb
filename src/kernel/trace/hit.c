/*
 * Today's algorithms with nothing added: the path that is benchmarked, and the way into any path.
 * Linux: __DO_TRACE() and perf_tp_event(), by way of trace/hit.h.
 */
#include "src/kernel/trace/hit.h"
#include "src/kernel/events/variant.h"
#include "src/kernel/trace/registry.h"

static const struct variant path_variant;

#include "src/kernel/trace/define_path.h"

#define WHO_AND_WHEN (PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define PERF_RECORDS (WHO_AND_WHEN | PERF_SAMPLE_IP | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* The common layouts get a sampler of their own, in which every test of a field is folded away. */
#define FAST_LAYOUTS(X)                           \
	X(raw, PERF_SAMPLE_RAW)                   \
	X(who_and_when, WHO_AND_WHEN)             \
	X(one_event_of_perf_record, PERF_RECORDS) \
	X(several_events_of_perf_record, PERF_RECORDS | PERF_SAMPLE_IDENTIFIER)

/* Whether the hit only has to be written, to a forward ring that has no loss to report. */
ALWAYS_INLINE bool is_routine(const struct perfsim_event *event, const struct ring *ring)
{
	return likely(event->state == PERFSIM_EVENT_ACTIVE) && likely(event->samples_every_hit) &&
	       likely(ring) && likely(!ring->backward) && likely(!READ_ONCE(ring->paused)) &&
	       likely(!ring->lost);
}

/* tracepoint_sample(), for an event that was not inherited, and writes the layout @type to its
 * ring. */
ALWAYS_INLINE void sample_hit(uint64_t type, struct perfsim_event *event, const void *record,
			      uint32_t raw_size)
{
	struct kernel_cpu *cpu = this_cpu();
	const uint8_t flags = irq_save(&cpu->sim);
	struct ring *ring = load_acquire(event->ring);

	if (unlikely(!is_routine(event, ring))) {
		cpu_set_flags(&cpu->sim, flags);
		tracepoint_sample(event, record, raw_size);
		return;
	}

	const uint64_t time = type & PERF_SAMPLE_TIME ? event_clock(event, &cpu->sim) : 0;
	const size_t size = leading_size(type) + sizeof(uint32_t) + raw_size;
	struct output output;

	if (likely(output_reserve(&path_variant, &output, event, ring, size, false))) {
		const struct origin origin = origin_at(&cpu->sim, time);
		const struct trace_call *call = event->hw.data;
		const struct perfsim_frame site = { .ip = call->site.ip, .kernel = true };
		const struct perfsim_overflow overflow = overflow_of_hit(&site, record, raw_size);

		sample_finish(&path_variant, &output, type, size, event, &overflow, &origin, NULL);
	}
	irq_restore(&cpu->sim, flags);
}

#define DEFINE_SAMPLER(name, type)                                                            \
	__attribute__((nonnull)) static void sample_##name(struct perfsim_event *event,       \
							   const void *record, uint32_t size) \
	{                                                                                     \
		sample_hit(type, event, record, size);                                        \
	}
FAST_LAYOUTS(DEFINE_SAMPLER)

static sampler_fn *fast_sampler(uint64_t sample_type)
{
#define CHOOSE_SAMPLER(name, type) \
	case type:                 \
		return sample_##name;
	switch (sample_type) {
		FAST_LAYOUTS(CHOOSE_SAMPLER)
	default:
		return NULL;
	}
}

const struct path plain_path = { PATH_FUNCTIONS, .fast_sampler = fast_sampler };

static const struct variant unfenced = { .unfenced = true };

void perfsim_tracepoint_hit(const struct perfsim_tracepoint *tracepoint, const void *args,
			    size_t size)
{
	struct cpu *cpu = this_thread.cpu;

	if (unlikely(!cpu))
		(void)cpu_missing("firing a tracepoint");
	else if (likely(kernel_cpu_of(cpu)->has_plain_path))
		hit(&unfenced, kernel_cpu_of(cpu), tracepoint, args, size);
	else
		kernel_of(cpu->machine)->path->hit(tracepoint, args, size);
}
