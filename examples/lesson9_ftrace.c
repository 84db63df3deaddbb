/* Send the same hits to perf's ring and to ftrace's. See docs/lessons/9-ftrace.md. */
#include "lesson_tracefs.h"

/* So that a record takes about 2,000 bytes, and a page of either ring holds two. */
PERFSIM_TRACEPOINT(disk, read, "\"block=%d\", REC->block", PERFSIM_INT(int, block),
		   PERFSIM_ARRAY(char, filler, 1960));

static int blocks;

static void fire(int times)
{
	while (times--) {
		must(perfsim_delay(1000));
		trace_disk_read(++blocks, "");
	}
}

static void on_nmi(void *unused)
{
	(void)unused;
	fire(1);
}

static void read_perfs_ring(struct perfsim_event *event, struct perf_event_mmap_page *page,
			    const struct perf_event_attr *attr)
{
	static struct perfsim_reader reader;
	struct perfsim_sample sample;
	char found[64] = "";

	must(perfsim_reader_init(&reader, page, attr, 0));
	while (must(perfsim_reader_next_sample(&reader, &sample)))
		snprintf(strchr(found, '\0'), sizeof(found) - strlen(found), " block=%d",
			 ((const struct trace_disk_read_record *)sample.raw)->block);
	note("perf's ring:%s", found);
	perfsim_pass_point("reader.tail", event, page->data_tail, 0);
}

static void fire_hits(struct perfsim_machine *machine)
{
	if (trying("reader")) {
		fire(1);
		grep("", "trace_pipe");
		fire(6);
	} else if (trying("idle")) {
		fire(1);
		grep("bytes", "per_cpu/cpu0/stats");
		must(perfsim_delay(200000000));
		fire(1);
		grep("bytes", "per_cpu/cpu0/stats");
	} else if (trying("early")) {
		fire(1);
		must(perfsim_inject_at(machine, "ftrace.reserving", 1, PERFSIM_NMI, on_nmi, NULL));
		fire(1);
	} else {
		fire(5);
	}
}

static void run(void)
{
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(machine_options, .cpus = 1));
	const int id = must(perfsim_tracepoint_register(machine, &tracepoint_disk_read));
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW, .watermark = 1,
			     .wakeup_watermark = 8192);
	struct perf_event_mmap_page *page;
	struct perfsim_event *event;

	blocks = 0;
	must(perfsim_event_open(machine, attr, -1, 0, NULL, 0, &event));
	must(perfsim_event_map(event, 2, &page));
	must(echo("7", "buffer_size_kb"));
	if (trying("drop"))
		must(echo("0", "options/overwrite"));
	must(echo("1", "events/disk/read/enable"));

	fire_hits(machine);
	read_perfs_ring(event, page, attr);
	grep("", "trace_pipe");
	if (trying("drop")) {
		mistake("The trace looks whole, but block 5 is missing from it.");
		grep("dropped", "per_cpu/cpu0/stats");
	}
	shut_down(machine);
}

LESSON(9, .title = "tracefs, and ftrace's ring", .run = run,
       .framing =
	       "Linux has a second tracer beside perf, called ftrace. You control it through the "
	       "files of tracefs: write 1 to one, and each hit also goes to ftrace's ring, which "
	       "you read from the file trace_pipe. That ring is made of separate pages. A writer "
	       "reserves space by moving the tail, fills it, and then commits, which tells the "
	       "reader how far it may read. Ring 1 below is perf's.",
       .question = "both rings have two pages, and a page holds two records. Five hits come before "
		   "anything is read. Which of them does each ring have?",
       .focus =
	       "irq ring.reserved ring.lost reader ftrace.reserved ftrace.moved ftrace.overwritten "
	       "ftrace.dropped ftrace.timed ftrace.nested ftrace.committed ftrace.swapped",
       .variations = {
	       { "drop", "ftrace is told not to overwrite." },
	       { "reader", "ftrace's reader takes the first record, and then six more come." },
	       { "idle", "there are two hits, a fifth of a second apart." },
	       { "early",
		 "an NMI comes just before the task claims its space in ftrace's ring." } });
