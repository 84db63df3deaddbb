/* The same hit under five designs of the hot path. See docs/lessons/8-designs.md. */
#include "lesson.h"

PERFSIM_TRACEPOINT(hot, path, NULL, PERFSIM_INT(int, number));

struct tally {
	bool is_shown; /* on the timeline */
	int in_vain, built;
	bool in_hit, irq_waited;
};

static void observe(const struct perfsim_point *point, void *data)
{
	struct tally *tally = data;

	tally->in_vain += strcmp(point->name, "hit.skipped") == 0;
	tally->built += strcmp(point->name, "record.filled") == 0;
	if (strcmp(point->name, "recursion.acquired") == 0)
		tally->in_hit = true;
	if (strcmp(point->name, "recursion.released") == 0)
		tally->in_hit = false;
	if (tally->is_shown)
		perfsim_timeline_observe(point, lesson_timeline);
}

static void on_irq(void *data)
{
	struct tally *tally = data;

	tally->irq_waited = !tally->in_hit;
}

static void open_event(struct perfsim_machine *machine, uint32_t type, uint64_t config, int cpu)
{
	struct perfsim_event *event;

	must(perfsim_event_open(machine, PERFSIM_ATTR(.type = type, .config = config), -1, cpu,
				NULL, 0, &event));
}

static void try_design(const char *name, bool is_shown)
{
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(
		machine_options, .cpus = 2, .design = must(perfsim_design_find(name))));
	struct tally tally = { .is_shown = is_shown };

	must(perfsim_observe(machine, observe, &tally));

	const int id = must(perfsim_tracepoint_register(machine, &tracepoint_hot_path));

	for (int i = 0; i < (trying("crowd") ? 30 : 3); i++)
		open_event(machine, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS + i % 3, 0);
	open_event(machine, PERF_TYPE_TRACEPOINT, id, trying("other-cpu") ? 1 : 0);

	must(perfsim_inject_at(machine, "record.filled", 1, PERFSIM_HARDIRQ, on_irq, &tally));
	trace_hot_path(1);

	const bool irq_came = !perfsim_inject_cancel(machine);

	note("'%s' examines %d events in vain, and builds %s record.%s", name, tally.in_vain,
	     tally.built ? "a" : "no",
	     !irq_came		? ""
	     : tally.irq_waited ? " The IRQ has to wait."
				: " The IRQ runs at once.");
	shut_down(machine);
}

static void run(void)
{
	note("2009: one hit under the design 'walk'. An IRQ arrives as its record is filled.");
	try_design("walk", true);
	try_design("hash", false);
	try_design("single", false);
	try_design("unmasked", false);
	note("Today: the same hit, and the same IRQ, under the design 'percpu'.");
	try_design("percpu", true);
}

LESSON(8, .title = "How the hot path got fast", .run = run,
       .framing =
	       "In 2009 a hit masked interrupts and examined every event on its CPU. Four changes "
	       "later it goes straight to a list of just its own events, with interrupts allowed. "
	       "Here is the same hit under the first design and the last, and a score for all five.",
       .question =
	       "a CPU has four events, and one is on this tracepoint. How many does each design "
	       "examine in vain, and which designs make an IRQ wait?",
       .focus = "hit.begin hit.masked hit.skipped hit.unmasking hit.end record.filled "
		"event.counted irq",
       .variations = { { "crowd", "there are 30 other events on the CPU, not 3." },
		       { "other-cpu", "the tracepoint's only event watches another CPU." } });
