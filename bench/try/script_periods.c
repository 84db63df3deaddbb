/*
 * Hits that count more than 1, which only the scheduler's tracepoints make. A side may be too old
 * to have those, so nothing is printed unless a sample is wrong.
 */
#include "bench/try/script.h"

#include <inttypes.h>

#define RUNTIME_NS 5000

static void sample_a_runtime(uint64_t sample_type)
{
	struct perf_event_attr *attr = PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT,
						    .sample_period = 1, .sample_type = sample_type);
	struct perf_event_mmap_page *page;
	struct perfsim_machine *machine;
	struct perfsim_reader reader;
	struct perfsim_sample sample;
	struct perfsim_event *event;
	uint64_t sum = 0;

	cli_check(perfsim_machine_create(NULL, &machine));
	cli_check(perfsim_kernel_tracepoints_register(machine));
	attr->config = cli_check(perfsim_tracepoint_find(machine, "sched:sched_stat_runtime"));
	cli_check(perfsim_event_open(machine, attr, 0, -1, NULL, 0, &event));
	cli_check(perfsim_event_map(event, 1, &page));
	cli_check(perfsim_reader_init(&reader, page, attr, 0));
	cli_check(perfsim_delay(RUNTIME_NS));
	cli_check(perfsim_task_block(NULL));
	while (perfsim_reader_next_sample(&reader, &sample) > 0)
		sum += sample.period;
	if (sum != RUNTIME_NS)
		printf(" a task ran for %d ns, but the periods of sched_stat_runtime add up to %" PRIu64
		       "\n",
		       RUNTIME_NS, sum);
	cli_check(perfsim_machine_destroy(machine));
}

void script_check_periods(void)
{
	/* older.h makes it weak. The pointer is volatile for the builds in which it is not. */
	int (*const volatile has_them)(struct perfsim_machine *) =
		perfsim_kernel_tracepoints_register;

	if (!has_them)
		return;
	sample_a_runtime(PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW);
	sample_a_runtime(PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW | PERF_SAMPLE_READ);
}
