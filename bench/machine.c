/*
 * The cases that time the whole life of a machine: a small one, and how the cost grows.
 */
#include "bench/event.h"

#include <sys/wait.h>
#include <unistd.h>

#define MOST_EVENTS 10000

void bench_fork_exit_wait(void *state UNUSED, uint64_t count)
{
	while (count--) {
		const pid_t child = fork();
		int status;

		if (child == 0)
			_exit(0);
		bench_require(child > 0 && waitpid(child, &status, 0) == child && status == 0,
			      "cannot fork and wait");
	}
}

static struct perfsim_machine *boot(int cpus, struct perf_event_attr *attr)
{
	struct perfsim_machine *machine;

	cli_check(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = cpus), &machine));
	*attr = *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .sample_period = 1,
			      .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_TID);
	attr->config = cli_check(perfsim_tracepoint_register(machine, &tracepoint_bench_event));
	return machine;
}

/* As perf record -a does: on each CPU an event and a ring, and here one sample. */
static void sample_each_cpu(int cpus)
{
	static struct perf_event_mmap_page *pages[PERFSIM_MAX_CPUS];
	static struct perfsim_reader reader;
	struct perf_event_attr attr;
	struct perfsim_machine *machine = boot(cpus, &attr);
	struct perfsim_event *event;
	struct perfsim_sample sample;

	for (int cpu = 0; cpu < cpus; cpu++) {
		cli_check(perfsim_event_open(machine, &attr, -1, cpu, NULL, 0, &event));
		cli_check(perfsim_event_map(event, 8, &pages[cpu]));
	}
	for (int cpu = 0; cpu < cpus; cpu++) {
		cli_check(perfsim_cpu_enter(machine, cpu));
		trace_bench_event(cpu, 0, 0, "bench");
	}
	for (int cpu = 0; cpu < cpus; cpu++) {
		cli_check(perfsim_reader_init(&reader, pages[cpu], &attr, 0));
		bench_require(perfsim_reader_next_sample(&reader, &sample) == 1 &&
				      ((const struct trace_bench_event_record *)sample.raw)->a ==
					      cpu,
			      "the sample of CPU %d did not arrive", cpu);
	}
	cli_check(perfsim_machine_destroy(machine));
}

/* Each task gets an event and fires once. The events are then read and closed one by one. */
static void count_each_task(int tasks)
{
	static struct perfsim_task *children[MOST_EVENTS];
	static struct perfsim_event *events[MOST_EVENTS];
	struct perf_event_attr attr;
	struct perfsim_machine *machine = boot(1, &attr);

	attr.sample_period = 0;
	for (int i = 0; i < tasks; i++) {
		cli_check(perfsim_task_fork(NULL, &children[i]));
		cli_check(perfsim_event_open(machine, &attr, perfsim_task_tid(children[i]), -1,
					     NULL, 0, &events[i]));
	}
	for (int i = 0; i < tasks; i++) {
		cli_check(perfsim_task_switch(children[i]));
		trace_bench_event(i, 0, 0, "bench");
	}
	for (int i = 0; i < tasks; i++) {
		bench_require(perfsim_event_count(events[i]) == 1, "task %d did not count 1", i);
		cli_check(perfsim_event_close(events[i]));
	}
	cli_check(perfsim_machine_destroy(machine));
}

struct life {
	void (*live)(int size);
	int size;
};

static void live(void *state, uint64_t count)
{
	const struct life *life = state;

	while (count--)
		life->live(life->size);
}

#define LIFE(function, size)                          \
	.run = live, .argument = &(const struct life) \
	{                                             \
		function, size                        \
	}
#define FOR_EACH_OF(size, what, function)                                 \
	{                                                                 \
		.name = #size what, LIFE(function, size), .items = (size) \
	}

BENCH_CASE(setup, "setup", .target = 1, .ours = { LIFE(sample_each_cpu, 4) },
	   .peer = FORK_EXIT_WAIT);

BENCH_CASE(scale_cpus, "scale-cpus", .target = 0.7,
	   .ours = FOR_EACH_OF(1000, "-cpus", sample_each_cpu),
	   .peer = FOR_EACH_OF(100, "-cpus", sample_each_cpu));

BENCH_CASE(scale_events, "scale-events", .target = 0.7,
	   .ours = FOR_EACH_OF(10000, "-events", count_each_task),
	   .peer = FOR_EACH_OF(1000, "-events", count_each_task));
