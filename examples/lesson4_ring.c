/* Land an NMI inside a write to the ring, as a reader looks on. See docs/lessons/4-ring.md. */
#include "lesson.h"

/* So that a sample takes 1,000 bytes, and a ring of one page holds four. */
PERFSIM_TRACEPOINT(ring, note, NULL, PERFSIM_INT(int, context), PERFSIM_ARRAY(char, filler, 968));

static struct perfsim_event *event;
static struct perf_event_mmap_page *page;

static void fire(void)
{
	must(perfsim_delay(100));
	trace_ring_note(perfsim_current_context(), "");
}

static void on_nmi(void *unused)
{
	(void)unused;
	fire();
	note("A reader on another CPU would now see the head at %llu.", page->data_head);
}

static void read_all(struct perfsim_reader *reader)
{
	struct perfsim_sample sample;

	while (must(perfsim_reader_next_sample(reader, &sample)))
		note("The reader finds the %s's record, stamped at %llu ns.",
		     context_name(((const struct trace_ring_note_record *)sample.raw)->context),
		     sample.time - PERFSIM_BOOT_TIME);
	perfsim_pass_point("reader.tail", event, page->data_tail, 0);
}

static void overfill(struct perfsim_reader *reader)
{
	for (int i = 0; i < 6; i++)
		fire();
	read_all(reader);
	fire();
	read_all(reader);
	note("A LOST record came before that one, and says %" PRIu64 ".", reader->lost);
}

static void run(void)
{
	const char *fault = trying("eager")	   ? "nested-publish"
			    : trying("no-recheck") ? "no-head-recheck"
						   : NULL;
	const char *where = trying("early")	   ? "ring.reserving"
			    : trying("no-recheck") ? "ring.publishing"
						   : "ring.reserved";
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(machine_options, .fault = fault));
	const int id = must(perfsim_tracepoint_register(machine, &tracepoint_ring_note));
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW);
	struct perfsim_reader reader;

	must(perfsim_event_open(machine, attr, -1, 0, NULL, 0, &event));
	must(perfsim_event_map(event, 1, &page));
	must(perfsim_reader_init(&reader, page, attr, 0));

	if (trying("full")) {
		overfill(&reader);
	} else {
		must(perfsim_inject_at(machine, where, 1, PERFSIM_NMI, on_nmi, NULL));
		fire();
		read_all(&reader);
	}
	shut_down(machine);
}

LESSON(4, .title = "The ring under an NMI", .run = run,
       .framing =
	       "Samples reach a tool through a ring in shared memory. A writer reserves space, "
	       "fills it, and then publishes the head, which tells the reader how far it may read. "
	       "An NMI cannot be masked, so a second writer can start anywhere inside the first.",
       .question = "an NMI writes a whole record just after the task has reserved its own space. "
		   "When the NMI returns, where is the head that the reader sees?",
       .focus = "irq ring.reserving ring.reserved sample.written ring.nested ring.published "
		"ring.lost ring.wakeup reader",
       .variations = {
	       { "eager", "in a broken kernel, the nested writer publishes too." },
	       { "early", "the NMI comes just before the task claims its space." },
	       { "no-recheck",
		 "the NMI comes as the task publishes, and a broken kernel does not look again." },
	       { "full", "no NMI comes, but the task writes six records before any is read." } });
