/*
 * Today's algorithms with nothing added: the path that is benchmarked, and the way into any path.
 */
#include "src/kernel/steps.h"

static const struct steps path_steps;

#include "src/kernel/define_path.h"

#define WHO_AND_WHEN (PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define PERF_RECORDS (WHO_AND_WHEN | PERF_SAMPLE_IP | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* The common layouts get a writer of their own, in which every test of a field is folded away. */
#define FAST_LAYOUTS(X)                           \
	X(raw, PERF_SAMPLE_RAW)                   \
	X(who_and_when, WHO_AND_WHEN)             \
	X(one_event_of_perf_record, PERF_RECORDS) \
	X(several_events_of_perf_record, PERF_RECORDS | PERF_SAMPLE_IDENTIFIER)

#define DEFINE_WRITER(name, type)                                                            \
	static void write_##name(struct perfsim_event *event,                                \
				 const struct perfsim_overflow *overflow, void *data UNUSED) \
	{                                                                                    \
		sample_write(&path_steps, type, event, overflow);                            \
	}
FAST_LAYOUTS(DEFINE_WRITER)

static perfsim_overflow_fn *fast_writer(uint64_t sample_type)
{
#define CHOOSE_WRITER(name, type) \
	case type:                \
		return write_##name;
	switch (sample_type) {
		FAST_LAYOUTS(CHOOSE_WRITER)
	default:
		return NULL;
	}
}

const struct path plain_path = { PATH_FUNCTIONS, .fast_writer = fast_writer };

void perfsim_tracepoint_hit(const struct perfsim_tracepoint *tracepoint, const void *args,
			    size_t size)
{
	const struct cpu *cpu = this_thread.cpu;

	if (unlikely(!cpu))
		cpu_missing("firing a tracepoint");
	else if (likely(kernel_of(cpu->machine)->path == &plain_path))
		path_hit(tracepoint, args, size);
	else
		kernel_of(cpu->machine)->path->hit(tracepoint, args, size);
}
