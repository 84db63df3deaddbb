/* Interrupt a hit three deep, each time half way through. See docs/lessons/2-contexts.md. */
#include "lesson.h"

PERFSIM_TRACEPOINT(nest, hello, NULL, PERFSIM_INT(int, context));

static void fire(void *unused)
{
	const bool must_unmask = trying("masked") && !must(perfsim_irq_disable());

	(void)unused;
	trace_nest_hello(perfsim_current_context());
	if (must_unmask)
		must(perfsim_irq_enable());
}

static void run(void)
{
	const bool two_buffers = trying("two-buffers") || trying("masked");
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(
		machine_options, .fault = two_buffers ? "two-buffers-unmasked" : NULL));
	const int id = must(perfsim_tracepoint_register(machine, &tracepoint_nest_hello));
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW);
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
	struct perfsim_reader reader;
	struct perfsim_sample sample;

	must(perfsim_event_open(machine, attr, -1, 0, NULL, 0, &event));
	must(perfsim_event_map(event, 1, &page));
	must(perfsim_reader_init(&reader, page, attr, 0));

	/* The first record to be filled is interrupted by a softirq, the second by an IRQ... */
	if (trying("recursion"))
		must(perfsim_inject_at(machine, "record.filled", 1, PERFSIM_TASK, fire, NULL));
	else
		for (int nth = PERFSIM_SOFTIRQ; nth <= PERFSIM_NMI; nth++)
			must(perfsim_inject_at(machine, "record.filled", nth, nth, fire, NULL));

	fire(NULL);

	char seen[64] = "";
	struct perfsim_hits hits;

	for (int length = 0; must(perfsim_reader_next_sample(&reader, &sample));)
		length += snprintf(
			seen + length, sizeof(seen) - length, "%s%s", length ? ", " : "",
			context_name(
				((const struct trace_nest_hello_record *)sample.raw)->context));
	must(perfsim_event_hits(event, -1, &hits));
	note("The records in the ring say: %s. Hits dropped: %" PRIu64 ".", seen, hits.recursion);
	shut_down(machine);
}

LESSON(2, .title = "Four contexts, four buffers", .run = run,
       .framing =
	       "A CPU runs a task, which a softirq can interrupt, which a hardirq can interrupt, "
	       "which an NMI can interrupt. Any of them may hit a tracepoint, and none can wait "
	       "for a lock held by the one beneath it. So each has its own buffer, and a guard on it.",
       .question = "each context fills in a record with its own name, and is interrupted before it "
		   "can copy that to the ring. How many records survive, and in what order?",
       .focus = "hit.begin irq recursion record.filled sample.written",
       .variations = {
	       { "two-buffers", "a broken kernel has one buffer for NMIs, and one for all else." },
	       { "masked", "there are two buffers, but every hit masks interrupts." },
	       { "recursion", "the task hits the tracepoint again from inside its own hit." } });
