/* Follow one hit, from the tracepoint to the reader. See docs/lessons/1-hit.md. */
#include "lesson.h"

PERFSIM_TRACEPOINT(disk, write, NULL, PERFSIM_INT(uint32_t, bytes));

static void run(void)
{
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(machine_options, .cpus = 2));
	const int id = must(perfsim_tracepoint_register(machine, &tracepoint_disk_write));
	struct perf_event_attr *attr = PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id,
						    .sample_period = trying("counting") ? 0 : 1,
						    .sample_type = PERF_SAMPLE_RAW);
	struct perfsim_event *event, *second;
	struct perf_event_mmap_page *page;
	struct perfsim_reader reader;
	struct perfsim_sample sample;

	note("A write of 512 bytes, while nobody is watching.");
	trace_disk_write(512);

	note("That took no step at all. Now a tool opens an event, and maps a ring for its samples.");
	must(perfsim_event_open(machine, attr, -1, trying("other-cpu") ? 1 : 0, NULL, 0, &event));
	must(perfsim_event_map(event, 1, &page));
	must(perfsim_reader_init(&reader, page, attr, 0));
	if (trying("two-events")) {
		must(perfsim_event_open(machine, attr, -1, 0, NULL, 0, &second));
		must(perfsim_event_set_output(second, event));
	}

	note("A write of 4096 bytes, on CPU 0.");
	trace_disk_write(4096);

	note("Event 1 has counted %" PRId64 ".", must(perfsim_event_count(event)));
	while (must(perfsim_reader_next_sample(&reader, &sample))) {
		const struct trace_disk_write_record *record = sample.raw;

		note("The reader finds a sample with bytes=%u.", record->bytes);
		perfsim_pass_point("reader.tail", event, page->data_tail, 0);
	}
	shut_down(machine);
}

LESSON(1, .title = "The life of a hit", .run = run,
       .framing =
	       "A tracepoint is a line in the kernel that says \"this just happened\". An event is "
	       "one watcher's request to count or sample it. Each time the line runs is a hit: it "
	       "finds the events on this CPU's list, builds one record, and gives it to each.",
       .question = "the program writes twice, once before it opens an event and once after. How "
		   "many steps does the first write take, and what does the event count?",
       .focus = "hit recursion.acquired recursion.released record.begun record.filled "
		"event.opened event.counted list.added probe.added ring.reserved sample.written "
		"ring.published reader",
       .variations = { { "other-cpu", "the event watches CPU 1, but the write is on CPU 0." },
		       { "counting", "the event has no sample period." },
		       { "two-events", "two events watch the tracepoint, and share a ring." } });
