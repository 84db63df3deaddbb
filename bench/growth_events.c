/*
 * How time grows with events: of each kind, in one group, on one ring, and inherited.
 */
#include "bench/event.h"
#include "bench/growth.h"

#define RING_PAGES 64

static struct perfsim_event *events[GROWTH_MANY];

/* What is opened many times, and how. */
struct crowd {
	struct perf_event_attr attr;
	bool on_cpu, in_group, on_one_ring;
	uint64_t period_step; /* added to the period of each in turn */
	int64_t least;	      /* that each must count */
};

static struct perf_event_attr bench_event(struct perfsim_machine *machine)
{
	return *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT,
			     .config = cli_check(perfsim_tracepoint_find(machine, "bench:event")));
}

/* Half are opened disabled, and enabled afterwards. */
static void open_all(struct perfsim_machine *machine, const struct crowd *crowd, int count)
{
	struct perf_event_mmap_page *page;

	for (int i = 0; i < count; i++) {
		struct perf_event_attr attr = crowd->attr;

		attr.disabled = i % 2;
		attr.sample_period += shuffled(i, count) * crowd->period_step;
		cli_check(perfsim_event_open(
			machine, &attr, crowd->on_cpu ? -1 : 0, crowd->on_cpu ? 0 : -1,
			crowd->in_group && i ? events[0] : NULL, 0, &events[i]));
		if (crowd->on_one_ring)
			cli_check(i ? perfsim_event_set_output(events[i], events[0])
				    : perfsim_event_map(events[0], RING_PAGES, &page));
	}
	for (int i = 0; i < count; i++)
		cli_check(perfsim_event_enable(events[shuffled(i, count)]));
}

static void live_in(struct perfsim_machine *machine, const struct crowd *crowd, int count)
{
	struct perfsim_task *self = perfsim_current_task();

	open_all(machine, crowd, count);
	cli_check(perfsim_task_switch(NULL));
	cli_check(perfsim_task_switch(self));
	trace_bench_event(0, 0, 0, "bench");
	cli_check(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0));
	cli_check(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 1000)));
	for (int i = 0; i < count; i++) {
		uint64_t value;

		cli_check(perfsim_event_read(events[i], &value, sizeof(value)));
		bench_require((int64_t)value >= crowd->least, "event %d did not count", i);
	}
	/* The first goes last, as it may be the leader or own the ring. */
	for (int i = count; i--;) {
		cli_check(perfsim_event_disable(events[shuffled(i, count)]));
		cli_check(perfsim_event_close(events[shuffled(i, count)]));
	}
}

static void on_one_task(struct perfsim_machine *machine, int count)
{
	live_in(machine, &(struct crowd){ bench_event(machine), .least = 1 }, count);
}

static void on_one_cpu(struct perfsim_machine *machine, int count)
{
	live_in(machine, &(struct crowd){ bench_event(machine), .on_cpu = true, .least = 1 },
		count);
}

static void in_one_group(struct perfsim_machine *machine, int count)
{
	live_in(machine, &(struct crowd){ bench_event(machine), .in_group = true, .least = 1 },
		count);
}

static void on_one_ring(struct perfsim_machine *machine, int count)
{
	struct crowd crowd = { bench_event(machine), .on_one_ring = true, .least = 1 };

	crowd.attr.sample_period = crowd.attr.wakeup_events = 1;
	crowd.attr.sample_type = PERF_SAMPLE_ID;
	live_in(machine, &crowd, count);
}

static void software(struct perfsim_machine *machine, int count)
{
	live_in(machine,
		&(struct crowd){ *PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_PAGE_FAULTS),
				 .least = 1 },
		count);
}

static void clocks(struct perfsim_machine *machine, int count)
{
	live_in(machine,
		&(struct crowd){ *PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_CPU_CLOCK,
					       .sample_period = 1000000),
				 .period_step = 1, .least = 1 },
		count);
}

/* All but four wait for a counter. */
static void counters(struct perfsim_machine *machine, int count)
{
	live_in(machine,
		&(struct crowd){ .attr = *PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS) },
		count);
}

static void fire_in_children(int count)
{
	static struct perfsim_task *children[GROWTH_MANY];
	struct perfsim_task *self = perfsim_current_task();

	for (int i = 0; i < count; i++)
		cli_check(perfsim_task_fork(NULL, &children[i]));
	for (int i = 0; i < count; i++) {
		cli_check(perfsim_task_switch(children[shuffled(i, count)]));
		trace_bench_event(0, 0, 0, "bench");
		if (i % 2)
			cli_check(perfsim_task_exit());
	}
	cli_check(perfsim_task_switch(self));
}

/* Many events that two children inherit, and then one event that many children do. */
static void inherited(struct perfsim_machine *machine, int count)
{
	struct crowd crowd = { .attr = bench_event(machine) };

	crowd.attr.inherit = true;
	open_all(machine, &crowd, count);
	fire_in_children(2);
	for (int i = 1; i < count; i++)
		cli_check(perfsim_event_close(events[i]));
	fire_in_children(count);
	bench_require(perfsim_event_count(events[0]) == 2 + count, "a child did not count");
}

GROWTH_CASE(on_one_task, "events-task");
GROWTH_CASE(on_one_cpu, "events-cpu");
GROWTH_CASE(software, "events-software");
GROWTH_CASE(clocks, "events-clock");
GROWTH_CASE(counters, "events-counter");
GROWTH_CASE(on_one_ring, "events-ring");
GROWTH_CASE(inherited, "events-inherited");
GROWTH_CASE(in_one_group, "group-members");
