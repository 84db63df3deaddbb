/* Take snapshots of a branch trace, and compare them with the truth. See docs/lessons/7-aux.md. */
#include "lesson.h"

#define BYTES_PER_BRANCH 24

static struct perfsim_event *event;
static struct perfsim_aux_buffer buffer;
static struct perfsim_aux_reader *reader;
static struct perfsim_aux_audit *audit;

static void tell_verdict(const struct perfsim_aux_chunk *chunk,
			 const struct perfsim_aux_verdict *verdict)
{
	char why[96] = "";

	if (verdict->overwritten)
		snprintf(why, sizeof(why),
			 " (%" PRIu64 " overwritten, %" PRIu64 " left in the area)",
			 verdict->overwritten, verdict->missed);
	note("The tool's guess, \"%s\", is %s. Bytes: %" PRIu64 " new, %" PRIu64
	     " repeated, %" PRIu64 " not trace, %" PRIu64 " missed%s.",
	     chunk->wrapped ? "wrapped" : "not wrapped",
	     chunk->wrapped == verdict->wrapped ? "right" : "wrong", verdict->fresh,
	     verdict->repeated, verdict->unwritten + verdict->padding,
	     verdict->overwritten + verdict->missed, why);
	if (chunk->wrapped != verdict->wrapped)
		mistake("The area has %s, so the snapshot %s.",
			verdict->wrapped ? "wrapped" : "not wrapped",
			verdict->wrapped ? "leaves trace behind" : "starts with zeros");
}

static void trace_and_snapshot(int branches)
{
	const struct perfsim_op loop = {
		.ip = 0x401000, .target = 0x401000, .length = 2, .kind = PERFSIM_OP_JUMP
	};
	struct perfsim_aux_chunk chunk;
	struct perfsim_aux_truth truth;
	struct perfsim_aux_verdict verdict;

	note("The program takes %d branches, which make %d bytes of trace.", branches,
	     branches * BYTES_PER_BRANCH);
	must(perfsim_event_enable(event));
	for (int i = 0; i < branches; i++)
		must(perfsim_execute(&loop, 1));
	must(perfsim_event_disable(event));

	must(perfsim_aux_snapshot(reader, &buffer, &chunk));
	perfsim_pass_point("reader.snapshot", event, chunk.offset, chunk.size);

	/* No tool can do this on real hardware. */
	must(perfsim_event_aux_truth(event, &truth));
	must(perfsim_aux_judge(audit, &truth, &chunk, &verdict));
	tell_verdict(&chunk, &verdict);
}

static void run(void)
{
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(machine_options, .cpus = 1));
	const int type = must(perfsim_trace_unit_add(machine, PERFSIM_INTEL_BTS));
	const enum perfsim_wrap_rule rule =
		trying("no-guess") ? PERFSIM_WRAP_NONE : PERFSIM_WRAP_SEARCH;
	struct perf_event_mmap_page *page;

	must(perfsim_event_open(machine, PERFSIM_ATTR(.type = type, .disabled = 1), 0, -1, NULL, 0,
				&event));
	must(perfsim_event_map(event, 1, &page));
	must(perfsim_event_map_aux(event, 4, true, &buffer));
	must(perfsim_aux_reader_create(
		PERFSIM_OPTIONS(aux_reader_options, .rule = rule, .record_size = BYTES_PER_BRANCH),
		&reader));
	must(perfsim_aux_audit_create(&buffer, &audit));

	trace_and_snapshot(trying("nearly-full") ? 550 : 200);
	if (!trying("nearly-full"))
		trace_and_snapshot(800);
	if (trying("again"))
		trace_and_snapshot(10);

	perfsim_aux_audit_destroy(audit);
	perfsim_aux_reader_destroy(reader);
	shut_down(machine);
}

LESSON(7, .title = "AUX snapshots", .run = run,
       .framing = "A trace unit logs every branch to an AUX area, round and round, like a flight "
		  "recorder. The head is only an offset, so it does not say whether the area has "
		  "wrapped. The tool guesses: it has, if any of the last 4096 bytes is not zero.",
       .question = "the area has 16384 bytes. The unit writes 4800, and later 19200 more, with a "
		   "snapshot after each. How many bytes does each snapshot take?",
       .focus = "aux.begin aux.padded aux.wrapped aux.filled aux.end reader",
       .variations = { { "no-guess", "the tool trusts the head, and never looks for a wrap." },
		       { "nearly-full", "the unit writes 13200 bytes in all, and so never wraps." },
		       { "again", "a third snapshot follows, after only 10 more branches." } });
