/* Three events take turns on two counters. See docs/lessons/6-counters.md. */
#include "lesson.h"

#define TICK_NS 1000000

static const struct {
	const char *name;
	uint64_t config;
} kinds[] = {
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS },
	{ "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "cache-misses", PERF_COUNT_HW_CACHE_MISSES },
};

struct reading {
	uint64_t count, enabled, running;
};

static struct reading read_event(struct perfsim_event *event)
{
	struct reading read;

	must(perfsim_event_read(event, &read, sizeof(read)));
	perfsim_pass_point("reader.times", event, read.enabled, read.running);
	return read;
}

/* What perf stat does: scale the count by the share of the time for which it had a counter. */
static void report(struct perfsim_event *event, const char *name, uint64_t truth)
{
	const struct reading read = read_event(event);
	const uint64_t estimate = read.running ? read.count * read.enabled / read.running : 0;

	note("%s: counted %" PRIu64 " in %" PRIu64 " of %" PRIu64 " ms, so about %" PRIu64
	     ". The truth is %" PRIu64 ".",
	     name, read.count, read.running / TICK_NS, read.enabled / TICK_NS, estimate, truth);
	if (estimate != truth)
		mistake("The estimate is wrong: the work changed while this event had no counter.");
}

static void run(void)
{
	struct perfsim_machine *machine =
		boot(PERFSIM_OPTIONS(machine_options, .counters = 2, .hz = 1000));
	struct perfsim_event *events[3];
	struct perfsim_task *task;
	uint64_t truth[3] = { 0 };

	must(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .comm = "work"), &task));
	for (int i = 0; i < 3; i++)
		must(perfsim_event_open(
			machine,
			PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE, .config = kinds[i].config,
				     .pinned = trying("pinned") && i == 0,
				     .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
						    PERF_FORMAT_TOTAL_TIME_RUNNING),
			perfsim_task_tid(task), -1, trying("group") && i == 1 ? events[0] : NULL, 0,
			&events[i]));

	must(perfsim_task_switch(task));
	for (int tick = 0; tick < 3; tick++) {
		const uint64_t misses = !trying("burst") ? 100 : tick == 0 ? 300 : 0;

		note("The task runs for 1 ms, with %" PRIu64 " cache misses.", misses);
		must(perfsim_run(PERFSIM_OPTIONS(work, .ns = TICK_NS, .instructions = 6000,
						 .branches = 1000, .cache_misses = misses)));
		truth[0] += 6000;
		truth[1] += 1000;
		truth[2] += misses;
		for (int i = 0; i < 3; i++)
			read_event(
				events[i]); /* so that the page shows the two times as they grow */
	}
	for (int i = 0; i < 3; i++)
		report(events[i], kinds[i].name, truth[i]);
	shut_down(machine);
}

LESSON(6, .title = "Counters and multiplexing", .run = run,
       .framing =
	       "A CPU has only a few hardware counters. When more events want one, they take "
	       "turns: at each tick the first in the queue goes to the back. The kernel reports how "
	       "long each was enabled and how long it ran, and the tool scales up the count.",
       .question =
	       "three events share two counters for 3 ms, with a tick each millisecond. There "
	       "are 100 cache misses in each. How many does the kernel count, and how many does the tool report?",
       .focus = "task.switch counter.assigned counter.released group cpu.tick",
       .variations = { { "burst", "all 300 cache misses come in the first millisecond." },
		       { "pinned", "the instructions event is pinned." },
		       { "group", "instructions and branches are a group." } });
