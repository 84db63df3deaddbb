/*
 * Holding the kernel's counts and records against the ledger of a trial.
 */
#include "src/cli/trials/stage.h"

#include <inttypes.h>

#define KEEPS_AWAY (CLOSED | DISABLED | AWAY)

/* What the common_flags of a record say of its context. */
enum {
	FLAG_HARDIRQ = 0x08,
	FLAG_SOFTIRQ = 0x10,
	FLAG_NMI = 0x40,
};

/* The hindrances that applied throughout a hit, and those that may have at some moment of it. */
struct hindrances {
	unsigned int sure, possible;
};

static struct hindrances hindrances_of(const struct stage *stage, int number, struct span hit)
{
	const struct watcher_plan *plan = stage->watchers[number].plan;
	unsigned int settled = CLOSED | (plan->disabled ? DISABLED : 0) |
			       (plan->on_guest ? AWAY : 0) | (plan->filtered ? FILTERING : 0);
	unsigned int unsure = 0;

	for (const struct change *change = stage->changes;
	     change < stage->changes + stage->change_count; change++) {
		if (change->watcher != number || change->span.begun > hit.ended)
			continue;
		if (change->span.ended < hit.begun)
			settled = (settled | change->set) & ~change->cleared;
		else
			unsure |= change->unsure;
	}
	return (struct hindrances){ settled & ~unsure, settled | unsure };
}

/* A number that the ledger knows only within limits. */
struct range {
	uint64_t least, most;
};

struct expectation {
	struct range reached, refused, counted, written;
};

static void expect_one(struct range *range, struct hindrances hindrances, unsigned int which)
{
	range->least += !(hindrances.possible & which);
	range->most += !(hindrances.sure & which);
}

static void expect_hit(const struct stage *stage, int number, uint32_t serial,
		       struct expectation *expected)
{
	const struct watcher_plan *plan = stage->watchers[number].plan;
	const struct hit *hit = &stage->hits[serial];
	const struct hindrances hindrances = hindrances_of(stage, number, hit->span);
	const unsigned int uncounted = KEEPS_AWAY | (mark_is_rejected(serial) ? FILTERING : 0);

	if (hit->source != plan->source || (plan->kind != PROBE && hit->cpu != plan->cpu))
		return;
	expect_one(&expected->reached, hindrances, KEEPS_AWAY);
	if (hit->is_nested) {
		expect_one(&expected->refused, hindrances, KEEPS_AWAY);
		return;
	}
	expect_one(&expected->counted, hindrances, uncounted);
	expect_one(&expected->written, hindrances, uncounted | PAUSED);
}

static void check_range(int number, const char *what, uint64_t found, struct range range)
{
	if (range.least == range.most && found != range.least)
		perfsim_fail("watcher %d has %" PRIu64 " %s, and should have %" PRIu64, number,
			     found, what, range.least);
	if (found < range.least || found > range.most)
		perfsim_fail("watcher %d has %" PRIu64 " %s, and should have from %" PRIu64
			     " to %" PRIu64,
			     number, found, what, range.least, range.most);
}

static void check_equal(int number, const char *what, uint64_t found, uint64_t wanted)
{
	check_range(number, what, found, (struct range){ wanted, wanted });
}

static bool has_context(const struct perfsim_trace_header *header, enum perfsim_context context)
{
	if (header->common_flags & FLAG_NMI)
		return context == PERFSIM_NMI;
	if (header->common_flags & FLAG_HARDIRQ)
		return context == PERFSIM_HARDIRQ;
	return context == (header->common_flags & FLAG_SOFTIRQ ? PERFSIM_SOFTIRQ : PERFSIM_TASK);
}

/* Returns the serial of the hit that the raw data of @sample is wholly from. */
static uint32_t check_raw(const struct stage *stage, enum watcher_kind kind,
			  const struct perfsim_sample *sample)
{
	struct trace_trial_mark_record record = { 0 };
	struct perfsim_trace_header header;

	memcpy(&record, sample->raw, min_u64(sizeof(record), sample->raw_size));
	memcpy(&header, &record, sizeof(header));

	const char *text = mark_text(record.serial);
	const struct hit *hit = &stage->hits[record.serial % MAX_HITS];
	const size_t length = strlen(text) + 1;

	/* Only perf's record shows that the hit has disabled preemption. ftrace's does not. */
	if (record.serial >= stage->hit_count || record.seal != mark_seal(record.serial) ||
	    record.text != (length << 16 | sizeof(record)) ||
	    sample->raw_size < sizeof(record) + length ||
	    memcmp((const char *)sample->raw + sizeof(record), text, length) != 0 ||
	    hit->source == PAGE_FAULT || header.common_type != stage->ids[hit->source] ||
	    !has_context(&header, hit->context) || (kind != TRACER && !header.common_preempt_count))
		perfsim_fail("the record of hit %u is not what was fired: it is torn, or has bytes "
			     "of another",
			     record.serial);
	return record.serial;
}

static int writer_of(const struct stage *stage, const struct watcher_state *owner,
		     const struct perfsim_sample *sample)
{
	if (!(stage->trial->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		return (int)(owner - stage->watchers);
	for (int i = 0; i < TRIAL_WATCHERS; i++)
		if (stage->watchers[i].id == sample->id && stage->watchers[i].event)
			return i;
	perfsim_fail("a sample has the id %" PRIu64 ", which no event has", sample->id);
	return 0;
}

uint32_t audit_sample(struct stage *stage, struct watcher_state *owner,
		      const struct perfsim_sample *sample)
{
	const int number = writer_of(stage, owner, sample);
	struct watcher_state *writer = &stage->watchers[number];
	const uint32_t serial = writer->plan->source == PAGE_FAULT
					? sample->addr % MAX_HITS
					: check_raw(stage, writer->plan->kind, sample);
	const struct hit *hit = &stage->hits[serial];
	struct expectation expected = { 0 };

	expect_hit(stage, number, serial, &expected);
	if (writer->sampled[serial])
		perfsim_fail("watcher %d has two samples of hit %u", number, serial);
	if (!expected.written.most || writer->is_silent)
		perfsim_fail("watcher %d has a sample of hit %u, which it should have %s", number,
			     serial, writer->is_silent ? "written before it was off" : "left out");
	if (stage->trial->sample_type & PERF_SAMPLE_CPU)
		check_equal(number, "as a sample's CPU", sample->cpu, hit->cpu);
	if (!stage->trial->backward && serial < writer->latest[hit->context])
		perfsim_fail("the sample of hit %u comes after a later one of its context", serial);
	writer->latest[hit->context] = serial;
	writer->sampled[serial] = true;
	writer->samples++;
	return serial;
}

void audit_ring(struct stage *stage, struct watcher_state *owner)
{
	struct perfsim_sample sample;
	int more;

	if (owner->plan->kind == TRACER) {
		tracer_read(stage, owner);
		return;
	}
	while ((more = perfsim_reader_next_sample(owner->reader, &sample)) > 0)
		audit_sample(stage, owner, &sample);
	if (more)
		perfsim_fail("the reader cannot go on: %s", perfsim_error());
}

/* Whether a ring of this trial can refuse a record. */
static bool may_lose(const struct stage *stage)
{
	for (uint32_t i = 0; i < stage->change_count; i++)
		if (stage->changes[i].set & PAUSED)
			return true;
	return stage->trial->ring >= RING_NEARLY_FULL;
}

static void audit_losses(const struct stage *stage, int number, const struct perfsim_hits *hits)
{
	const struct watcher_state *watcher = &stage->watchers[number];
	const struct span now = { stage->clock + 1, stage->clock + 1 };

	if (!may_lose(stage)) {
		check_equal(number, "lost samples", hits->lost, 0);
	} else if (stage->is_settled && watcher->page &&
		   !(hindrances_of(stage, number, now).possible & PAUSED)) {
		check_equal(number, "losses in LOST records", watcher->reader->lost, hits->lost);
	}
}

static void audit_wakeups(const struct stage *stage, const struct watcher_state *watcher)
{
	const uint32_t every = trial_wakeup_events(stage->trial);

	if (every && watcher->samples % every == 0 && watcher->woken_at != watcher->page->data_head)
		perfsim_fail("the reader was last woken with data_head at %" PRId64
			     ", and now it is %" PRId64,
			     (int64_t)watcher->woken_at, (int64_t)watcher->page->data_head);
}

static void audit_samples(const struct stage *stage, int number, const struct perfsim_hits *hits)
{
	const struct watcher_state *watcher = &stage->watchers[number];
	const uint64_t due = (hits->counted - hits->unsampled) / (watcher->plan->period ?: 1);

	/* Between its open and its mapping, an event has no ring to write to. */
	check_range(number, "samples, with those lost", watcher->samples + hits->lost,
		    (struct range){ watcher->plan->later ? 0 : due, due });
	audit_losses(stage, number, hits);
	if (watcher->page && !watcher->plan->later && !may_lose(stage))
		audit_wakeups(stage, watcher);
}

static void audit_tracer(int number, const struct watcher_state *watcher, struct range written)
{
	const uint64_t overrun = tracer_figure("\noverrun:");

	check_range(number, "events, with those lost",
		    watcher->samples + overrun + tracer_figure("\ndropped events:"), written);
	check_equal(number, "events that its pages report as lost", watcher->reported_lost,
		    overrun);
	check_equal(number, "read events in its stats", tracer_figure("\nread events:"),
		    watcher->samples);
}

void audit_watcher(const struct stage *stage, int number)
{
	const struct watcher_state *watcher = &stage->watchers[number];
	const enum watcher_kind kind = watcher->plan->kind;
	const bool has_ring =
		kind == SHARER ? stage->watchers->is_open : kind == SAMPLER && watcher->is_open;
	struct expectation expected = { 0 };
	struct perfsim_hits hits;

	for (uint32_t serial = 0; serial < stage->hit_count; serial++)
		expect_hit(stage, number, serial, &expected);
	if (kind == PROBE) {
		check_range(number, "calls", watcher->calls, expected.reached);
		return;
	}
	if (kind == TRACER) {
		audit_tracer(number, watcher, expected.written);
		return;
	}
	if (has_ring && !may_lose(stage) && !watcher->plan->period)
		check_range(number, "samples", watcher->samples, expected.written);
	if (!watcher->is_open)
		return;
	PERFSIM_EXPECT_OK(perfsim_event_hits(watcher->event, -1, &hits));
	check_range(number, "hits in its account",
		    hits.counted + hits.filtered + hits.recursion + hits.stopped, expected.reached);
	check_range(number, "hits that the guard refused", hits.recursion, expected.refused);
	check_range(number, "counted hits", hits.counted, expected.counted);
	check_equal(number, "as its count", perfsim_event_count(watcher->event), hits.counted);
	if (has_ring)
		audit_samples(stage, number, &hits);
}
