/* Close an event on one CPU while another is inside a hit. See docs/lessons/3-rcu.md. */
#include "lesson.h"

PERFSIM_TRACEPOINT(timer, expire, NULL, PERFSIM_INT(int, number));

static struct perfsim_event *event;
static bool hit_has_begun, close_has_returned;

static bool is_set(const void *flag)
{
	return *(const bool *)flag;
}

static bool close_is_well_on(const void *unused)
{
	(void)unused;
	return close_has_returned || !perfsim_tracepoint_enabled(&tracepoint_timer_expire);
}

/* CPU 1 is slow at the worst moment, as it would be after a cache miss or a long NMI. */
static void stall(void *unused)
{
	note("The hit has found the probe, and stalls before it reads the list.");
	hit_has_begun = true;
	must(perfsim_wait_until(close_is_well_on, unused, "the close"));
}

static void set_up(void *unused)
{
	struct perfsim_machine *machine = perfsim_current_machine();
	const int id = must(perfsim_tracepoint_register(machine, &tracepoint_timer_expire));
	struct perf_event_attr *attr = PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id);
	struct perfsim_event *second;

	note("A tool on CPU 0 opens an event that watches CPU 1.");
	must(perfsim_event_open(machine, attr, -1, 1, NULL, 0, &event));
	if (trying("not-last"))
		must(perfsim_event_open(machine, attr, -1, 1, NULL, 0, &second));
	if (!trying("late-hit"))
		must(perfsim_inject_at(machine, "hit.probe", 1, PERFSIM_TASK, stall, unused));
}

static void on_cpu_0(void *unused)
{
	(void)unused;
	if (!trying("late-hit"))
		must(perfsim_wait_until(is_set, &hit_has_begun, "the hit"));
	must(perfsim_event_close(event));
	note("close() returns.");
	close_has_returned = true;
}

static void on_cpu_1(void *unused)
{
	(void)unused;
	if (trying("late-hit"))
		must(perfsim_wait_until(is_set, &close_has_returned, "the close"));
	trace_timer_expire(1);
	note("The task is past the tracepoint, unharmed.");
}

/* One run with no preemption: each CPU goes on until it has to wait. */
static void run(void)
{
	const char *fault = trying("no-grace") ? "no-grace-period" : NULL;
	struct perfsim_report report;

	must(perfsim_explore(
		PERFSIM_OPTIONS(scenario, .setup = set_up, .bodies = { on_cpu_0, on_cpu_1 },
				.machine = PERFSIM_OPTIONS(machine_options, .fault = fault)),
		PERFSIM_OPTIONS(search, .method = PERFSIM_EXHAUSTIVE, .preemptions = -1, .runs = 1,
				.replay = "", .observer = perfsim_timeline_observe,
				.data = lesson_timeline),
		&report));
	if (*report.kind)
		note("The run ends there, with a %s.", report.kind);
}

LESSON(3, .title = "RCU, and closing an event", .run = run,
       .framing =
	       "A hit takes no lock, so nothing stops another CPU from freeing the lists that it "
	       "is reading. RCU is the bargain that makes this safe: a reader marks its read "
	       "section, and a writer first unlinks, then waits out a grace period, and only then frees.",
       .question =
	       "CPU 1 stalls inside a hit while CPU 0 closes the tracepoint's last event. Which "
	       "CPU waits for the other, and does the hit still count?",
       .focus = "call.send hit.begin hit.list hit.end rcu event.opened event.closing event.counted "
		"list.removing probe.removed lists.freeing buffers.freeing",
       .variations = { { "no-grace", "a broken kernel frees the lists without a grace period." },
		       { "late-hit", "CPU 1 reaches the tracepoint only after the close." },
		       { "not-last", "a second event on the tracepoint stays open." } });
