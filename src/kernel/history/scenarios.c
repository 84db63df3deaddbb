/*
 * What the CPUs do while the gallery's faults are searched for. Each is an ordinary use of the
 * public API, and says nothing of where to switch or to interrupt.
 */
#include "sim/compiler.h"
#include "src/kernel/history/gallery.h"

#include <errno.h>
#include <perfsim/perfsim.h>

PERFSIM_TRACEPOINT(gallery, mark, NULL, PERFSIM_INT(uint32_t, context));

static struct perfsim_event *open_on(struct stage *stage, int cpu)
{
	struct perfsim_event *event = NULL;

	PERFSIM_EXPECT_OK(perfsim_event_open(perfsim_current_machine(), &stage->attr, -1, cpu, NULL,
					     0, &event));
	return event;
}

static void open_first(struct stage *stage, int cpu)
{
	const int id =
		perfsim_tracepoint_register(perfsim_current_machine(), &tracepoint_gallery_mark);

	PERFSIM_EXPECT_OK(id);
	*stage = (struct stage){ .attr = *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id,
						       .sample_period = 1,
						       .sample_type = PERF_SAMPLE_RAW) };
	stage->event = open_on(stage, cpu);
}

static void watch_cpu_0(void *data)
{
	struct stage *stage = data;

	open_first(stage, 0);
	PERFSIM_EXPECT_OK(perfsim_event_map(stage->event, 1, &stage->page));
}

static void watch_cpu_1(void *stage)
{
	open_first(stage, 1);
}

static void fire(void *stage UNUSED)
{
	trace_gallery_mark(perfsim_current_context());
}

static void close_first(void *stage)
{
	PERFSIM_EXPECT_OK(perfsim_event_close(((struct stage *)stage)->event));
}

const struct perfsim_scenario close_against_hit = {
	.size = sizeof(struct perfsim_scenario),
	.name = "close against a hit",
	.setup = watch_cpu_1,
	.bodies = { close_first, fire },
};

static void open_second(void *data)
{
	struct stage *stage = data;

	stage->second = open_on(stage, 1);
}

static void check_second_counts(void *data)
{
	const struct stage *stage = data;

	PERFSIM_EXPECT_OK(perfsim_cpu_enter(perfsim_current_machine(), 1));
	fire(data);
	PERFSIM_EXPECT(perfsim_event_count(stage->second) == 1);
	PERFSIM_EXPECT_OK(perfsim_event_close(stage->second));
}

const struct perfsim_scenario close_against_open = {
	.size = sizeof(struct perfsim_scenario),
	.name = "close against an open",
	.setup = watch_cpu_1,
	.bodies = { close_first, open_second },
	.check = check_second_counts,
};

static void take_page_fault(void *stage UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0));
}

/* As a profiler's handler does when it walks a user stack that is not in memory. */
static void fault_again(struct perfsim_event *event UNUSED,
			const struct perfsim_overflow *overflow UNUSED, void *stage)
{
	take_page_fault(stage);
}

static void profile_page_faults(void *data)
{
	struct stage *stage = data;

	PERFSIM_EXPECT_OK(perfsim_counter_create(perfsim_current_machine(),
						 PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE,
							      .config = PERF_COUNT_SW_PAGE_FAULTS,
							      .sample_period = 1),
						 NULL, 0, fault_again, stage, &stage->event));
}

const struct perfsim_scenario fault_inside_fault = {
	.size = sizeof(struct perfsim_scenario),
	.name = "a page fault inside a page fault",
	.setup = profile_page_faults,
	.bodies = { take_page_fault },
	.interrupts = { { take_page_fault, PERFSIM_HARDIRQ, 0 } },
};

static void set_filter(void *data)
{
	struct stage *stage = data;
	const int error = perfsim_event_set_filter(stage->event, "context == 0");

	PERFSIM_EXPECT(!error || error == -EEXIST);
	stage->successes += !error;
}

static void check_one_filter(void *stage)
{
	PERFSIM_EXPECT(((struct stage *)stage)->successes == 1);
}

const struct perfsim_scenario filter_against_filter = {
	.size = sizeof(struct perfsim_scenario),
	.name = "a filter against a filter",
	.setup = watch_cpu_1,
	.bodies = { set_filter, set_filter },
	.check = check_one_filter,
};

/* Count the records that a reader can see, by the context that each says it came from. */
static void look_at_ring(const struct stage *stage, int seen[PERFSIM_NMI + 1])
{
	const char *data = (const char *)stage->page + stage->page->data_offset;
	const uint64_t head = load_acquire(stage->page->data_head);
	struct perfsim_sample sample;

	for (uint64_t at = 0; at < head; at += sample.header.size) {
		if (perfsim_record_decode(&stage->attr, (const void *)(data + at), &sample) ||
		    !sample.raw) {
			perfsim_fail(
				"the ring's head is %d, but the record at %d is not written yet",
				(int)head, (int)at);
			return;
		}
		seen[((const struct trace_gallery_mark_record *)sample.raw)->context &
		     PERFSIM_NMI]++;
	}
}

static void check_records_are_whole(void *stage)
{
	look_at_ring(stage, (int[PERFSIM_NMI + 1]){ 0 });
}

static void check_one_record_each(void *stage)
{
	int seen[PERFSIM_NMI + 1] = { 0 };

	look_at_ring(stage, seen);
	if (seen[PERFSIM_TASK] != 1 || seen[PERFSIM_HARDIRQ] != 1 || seen[PERFSIM_NMI] != 1)
		perfsim_fail("the task, the IRQ and the NMI fired once each, but the reader sees "
			     "%d, %d and %d of their records",
			     seen[PERFSIM_TASK], seen[PERFSIM_HARDIRQ], seen[PERFSIM_NMI]);
}

const struct perfsim_scenario hit_under_interrupts = {
	.size = sizeof(struct perfsim_scenario),
	.name = "a hit under interrupts",
	.setup = watch_cpu_0,
	.bodies = { fire },
	.interrupts = { { fire, PERFSIM_HARDIRQ, 0 }, { fire, PERFSIM_NMI, 0 } },
	.after_handler = check_records_are_whole,
	.check = check_one_record_each,
};
