/*
 * The AUX area of a recording. Linux: record__auxtrace_mmap_read() and
 * record__read_auxtrace_snapshot() in tools/perf/builtin-record.c.
 */
#include "src/cli/tracing.h"

#include <inttypes.h>
#include <stdio.h>

void tracing_configure(const struct tracing *tracing, struct session *session)
{
	for (size_t i = 0; i < session->list.count; i++) {
		struct perf_event_attr *attr = &session->list.events[i].attr;

		attr->inherit = false;
		/* Given times, perf's decoders would wait for timestamps in the trace. */
		attr->sample_type &= ~(PERF_SAMPLE_TIME | PERF_SAMPLE_CPU);
	}
	/* With half, PT would set its stop before the reader had emptied the first half. */
	if (session->unit == PERFSIM_INTEL_PT)
		session->traced->attr.aux_watermark = tracing->pages * PERFSIM_PAGE_SIZE / 4;
}

void tracing_start(struct tracing *tracing, const struct session *session,
		   struct perfsim_data *file)
{
	if (!session->traced)
		return;
	tracing->session = session;
	tracing->file = file;
	tracing->event = session_handle(session, session->traced - session->list.events, 0);
	if (perfsim_event_map_aux(tracing->event, tracing->pages, tracing->snapshots,
				  &tracing->buffer))
		cli_fail("cannot map %zu AUX pages: %s", tracing->pages, perfsim_error());
	cli_check(perfsim_aux_reader_create(perfsim_trace_unit_at(session->unit)->reader,
					    &tracing->reader));
	if (tracing->snapshots)
		cli_check(perfsim_aux_audit_create(&tracing->buffer, &tracing->audit));
	cli_check(perfsim_data_add_trace_unit(file, session->unit, session->traced->attr.type,
					      tracing->snapshots));
}

static void save(struct tracing *tracing, const struct perfsim_aux_chunk *chunk)
{
	cli_check(perfsim_data_write_aux(tracing->file, chunk,
					 perfsim_task_tid(tracing->session->child)));
}

void tracing_drain(struct tracing *tracing)
{
	struct perfsim_aux_chunk chunk;

	if (!tracing->session || tracing->snapshots)
		return;
	cli_check(perfsim_aux_peek(tracing->reader, &tracing->buffer, &chunk));
	save(tracing, &chunk);
	perfsim_aux_consume(&tracing->buffer, &chunk);
	if (perfsim_event_get_state(tracing->event) == PERFSIM_EVENT_OFF) {
		tracing->was_truncated = true;
		cli_check(perfsim_event_enable(tracing->event));
	}
}

void tracing_snapshot(struct tracing *tracing)
{
	struct perfsim_aux_chunk chunk;
	struct perfsim_aux_truth truth;
	struct perfsim_aux_verdict verdict;

	if (!tracing->session || !tracing->snapshots)
		return;
	cli_check(perfsim_event_disable(tracing->event));
	cli_check(perfsim_aux_snapshot(tracing->reader, &tracing->buffer, &chunk));
	save(tracing, &chunk);
	cli_check(perfsim_event_aux_truth(tracing->event, &truth));
	cli_check(perfsim_aux_judge(tracing->audit, &truth, &chunk, &verdict));
	cli_check(perfsim_event_enable(tracing->event));
	fprintf(stderr,
		"[ perfsim record: Snapshot taken as %s, really %s: %" PRIu64 " bytes new, %" PRIu64
		" repeated, %" PRIu64 " missed ]\n",
		chunk.wrapped ? "wrapped" : "unwrapped", verdict.wrapped ? "wrapped" : "unwrapped",
		verdict.fresh, verdict.repeated, verdict.missed);
}

void tracing_finish(struct tracing *tracing)
{
	struct perfsim_aux_truth truth;

	if (!tracing->session)
		return;
	cli_check(perfsim_event_aux_truth(tracing->event, &truth));
	if (!tracing->snapshots && (tracing->was_truncated || truth.dropped))
		cli_warn("%s lost trace to a full AUX area; try more than -m ,%zu",
			 tracing->session->traced->name, tracing->pages);
	perfsim_aux_audit_destroy(tracing->audit);
	perfsim_aux_reader_destroy(tracing->reader);
}
