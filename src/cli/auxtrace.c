/*
 * The AUX area of a recording. Linux: record__auxtrace_mmap_read() and
 * record__read_auxtrace_snapshot() in tools/perf/builtin-record.c.
 */
#include "src/cli/auxtrace.h"

#include <inttypes.h>
#include <stdio.h>

void auxtrace_configure(const struct auxtrace *auxtrace, struct session *session)
{
	for (size_t i = 0; i < session->list.count; i++) {
		struct perf_event_attr *attr = &session->list.events[i].attr;

		attr->inherit = false;
		/* Given times, perf's decoders would wait for timestamps in the trace. */
		attr->sample_type &= ~(PERF_SAMPLE_TIME | PERF_SAMPLE_CPU);
	}
	/* With half, PT would set its stop before the reader had emptied the first half. */
	if (session->unit == PERFSIM_INTEL_PT)
		session->traced->attr.aux_watermark = auxtrace->pages * PERFSIM_PAGE_SIZE / 4;
}

void auxtrace_start(struct auxtrace *auxtrace, const struct session *session,
		    struct perfsim_data *file)
{
	if (!session->traced)
		return;
	auxtrace->session = session;
	auxtrace->file = file;
	auxtrace->event = session_handle(session, session->traced - session->list.events, 0);
	if (perfsim_event_map_aux(auxtrace->event, auxtrace->pages, auxtrace->snapshots,
				  &auxtrace->buffer))
		cli_fail("cannot map %zu AUX pages: %s", auxtrace->pages, perfsim_error());
	cli_check(perfsim_aux_reader_create(perfsim_trace_unit_at(session->unit)->reader,
					    &auxtrace->reader));
	if (auxtrace->snapshots)
		cli_check(perfsim_aux_audit_create(&auxtrace->buffer, &auxtrace->audit));
	cli_check(perfsim_data_add_trace_unit(file, session->unit, session->traced->attr.type,
					      auxtrace->snapshots));
}

static void save(struct auxtrace *auxtrace, const struct perfsim_aux_chunk *chunk)
{
	cli_check(perfsim_data_write_aux(auxtrace->file, chunk,
					 perfsim_task_tid(auxtrace->session->child)));
}

void auxtrace_drain(struct auxtrace *auxtrace)
{
	struct perfsim_aux_chunk chunk;

	if (!auxtrace->session || auxtrace->snapshots)
		return;
	cli_check(perfsim_aux_peek(auxtrace->reader, &auxtrace->buffer, &chunk));
	save(auxtrace, &chunk);
	perfsim_aux_consume(&auxtrace->buffer, &chunk);
	if (perfsim_event_get_state(auxtrace->event) == PERFSIM_EVENT_OFF) {
		auxtrace->was_truncated = true;
		cli_check(perfsim_event_enable(auxtrace->event));
	}
}

void auxtrace_snapshot(struct auxtrace *auxtrace)
{
	struct perfsim_aux_chunk chunk;
	struct perfsim_aux_truth truth;
	struct perfsim_aux_verdict verdict;

	if (!auxtrace->session || !auxtrace->snapshots)
		return;
	cli_check(perfsim_event_disable(auxtrace->event));
	cli_check(perfsim_aux_snapshot(auxtrace->reader, &auxtrace->buffer, &chunk));
	save(auxtrace, &chunk);
	cli_check(perfsim_event_aux_truth(auxtrace->event, &truth));
	cli_check(perfsim_aux_judge(auxtrace->audit, &truth, &chunk, &verdict));
	cli_check(perfsim_event_enable(auxtrace->event));
	fprintf(stderr,
		"[ perfsim record: Snapshot taken as %s, really %s: %" PRIu64 " bytes new, %" PRIu64
		" repeated, %" PRIu64 " missed ]\n",
		chunk.wrapped ? "wrapped" : "unwrapped", verdict.wrapped ? "wrapped" : "unwrapped",
		verdict.fresh, verdict.repeated, verdict.missed);
}

void auxtrace_finish(struct auxtrace *auxtrace)
{
	struct perfsim_aux_truth truth;

	if (!auxtrace->session)
		return;
	cli_check(perfsim_event_aux_truth(auxtrace->event, &truth));
	if (!auxtrace->snapshots && (auxtrace->was_truncated || truth.dropped))
		cli_warn("%s lost trace to a full AUX area; try more than -m ,%zu",
			 auxtrace->session->traced->name, auxtrace->pages);
	perfsim_aux_audit_destroy(auxtrace->audit);
	perfsim_aux_reader_destroy(auxtrace->reader);
}
