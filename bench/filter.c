/*
 * The cases that time filters: the engine alone on data that no branch predictor can learn, and a
 * whole hit that is rejected. Every filter is compiled from its string at run time.
 */
#include "bench/event.h"

#include <event-parse.h>
#include <stdio.h>

#define EVENT_ID 1

PERFSIM_TRACEPOINT(bench, mixed, NULL, PERFSIM_INT(int, a), PERFSIM_INT(int, b),
		   PERFSIM_INT(int, c), PERFSIM_STRING(name));

/* Its record ends with its string, as in a hit. */
struct mixed_record {
	struct trace_bench_mixed_record fields;
	char name[16];
	uint32_t size;
};

/* One filter in both engines. It accepts about half of the records. */
struct matcher {
	const char *text;
	struct trace_bench_event_record *records;
	struct mixed_record *mixed; /* in place of those, if the peer is C */
	struct perfsim_filter *ours;
	struct tep_handle *tep;
	struct tep_event_filter *peers;
	uint32_t *passed_before; /* how many records pass before each, and then in all */
	uint64_t done, passed;	 /* by either engine, so far */
};

ALWAYS_INLINE bool ours_passes(const struct matcher *matcher, uint64_t index)
{
	return perfsim_filter_match(matcher->ours, &matcher->records[index % BENCH_RECORDS],
				    sizeof(*matcher->records), NULL) == 1;
}

ALWAYS_INLINE bool peers_passes(const struct matcher *matcher, uint64_t index)
{
	struct tep_record record = { .data = &matcher->records[index % BENCH_RECORDS],
				     .size = sizeof(*matcher->records) };

	return tep_filter_match(matcher->peers, &record) == TEP_ERRNO__FILTER_MATCH;
}

static void compile_both(struct matcher *matcher)
{
	const struct perfsim_format *format = tracepoint_bench_event.format;
	char text[2048];
	const long length = cli_check(perfsim_format_print(format, EVENT_ID, text, sizeof(text)));

	cli_check(perfsim_filter_compile(format, matcher->text, NULL, &matcher->ours, NULL));
	matcher->tep = cli_allocated(tep_alloc());
	bench_require(!tep_parse_event(matcher->tep, text, length, format->system),
		      "libtraceevent refuses the format");
	matcher->peers = cli_allocated(tep_filter_alloc(matcher->tep));
	snprintf(text, sizeof(text), "%s/%s:%s", format->system, format->name, matcher->text);
	bench_require(!tep_filter_add_filter_str(matcher->peers, text), "libtraceevent refuses %s",
		      text);
}

typedef bool passes_fn(const struct matcher *matcher, uint64_t index);

static void compare_engines(struct matcher *matcher, passes_fn *ours, passes_fn *peers)
{
	uint32_t *passed = cli_allocated(calloc(BENCH_RECORDS + 1, sizeof(*passed)));

	matcher->passed_before = passed;
	for (size_t i = 0; i < BENCH_RECORDS; i++) {
		bench_require(ours(matcher, i) == peers(matcher, i),
			      "the engines disagree about record %zu", i);
		passed[i + 1] = passed[i] + ours(matcher, i);
	}
	bench_require(labs(passed[BENCH_RECORDS] * 100L / BENCH_RECORDS - 50) <= 5,
		      "%s does not accept about half", matcher->text);
}

static void prepare(struct matcher *matcher)
{
	compile_both(matcher);
	matcher->records = cli_allocated(calloc(BENCH_RECORDS, sizeof(*matcher->records)));
	for (size_t i = 0; i < BENCH_RECORDS; i++) {
		matcher->records[i] = bench_records()[i];
		memcpy(&matcher->records[i],
		       &(struct perfsim_trace_header){ .common_type = EVENT_ID },
		       sizeof(struct perfsim_trace_header));
	}
	compare_engines(matcher, ours_passes, peers_passes);
}

static void *match_start(const void *argument)
{
	struct matcher *matcher = (struct matcher *)argument;

	if (!matcher->ours)
		prepare(matcher);
	return matcher;
}

/*
 * Each run goes on from the last, so that the slower engine does not keep to a few records that
 * could be learnt. The barrier makes the verdict a real branch, as it is in a hit.
 */
ALWAYS_INLINE void match_run(struct matcher *matcher, uint64_t count, passes_fn *passes)
{
	const uint64_t end = matcher->done + count;
	uint64_t passed = 0;

	for (uint64_t i = matcher->done; i < end; i++) {
		if (passes(matcher, i)) {
			__asm__ volatile("");
			passed++;
		}
	}
	matcher->done = end;
	matcher->passed += passed;
}

static void run_ours(void *matcher, uint64_t count)
{
	match_run(matcher, count, ours_passes);
}

static void run_peers(void *matcher, uint64_t count)
{
	match_run(matcher, count, peers_passes);
}

static void match_finish(void *state, uint64_t count UNUSED)
{
	const struct matcher *matcher = state;
	const uint32_t *before = matcher->passed_before;

	bench_require(matcher->passed == matcher->done / BENCH_RECORDS * before[BENCH_RECORDS] +
						 before[matcher->done % BENCH_RECORDS],
		      "%s passed the wrong number of records", matcher->text);
}

static void match_end(const void *argument)
{
	struct matcher *matcher = (struct matcher *)argument;

	if (!matcher->ours)
		return;
	perfsim_filter_free(matcher->ours);
	if (matcher->peers)
		tep_filter_free(matcher->peers);
	tep_free(matcher->tep);
	free(matcher->mixed);
	free(matcher->records);
	free(matcher->passed_before);
	*matcher = (struct matcher){ .text = matcher->text };
}

#define MATCHING(who, matcher, starter, function)                                            \
	{                                                                                    \
		.name = (who), .argument = (matcher), .start = (starter), .run = (function), \
		.finish = match_finish, .end = match_end                                     \
	}

#define MATCH_CASE(terms, ratio, filter)                                                 \
	static struct matcher matcher_##terms = { .text = (filter) };                    \
	BENCH_CASE(match_##terms, "match-" #terms, .target = (ratio),                    \
		   .ours = MATCHING("perfsim", &matcher_##terms, match_start, run_ours), \
		   .peer = MATCHING("libtraceevent", &matcher_##terms, match_start, run_peers))

MATCH_CASE(1, 6, "a < 500");
MATCH_CASE(4, 10, "(a < 500 && b >= 500) || (c < 500 && a >= 500)");
MATCH_CASE(16, 20,
	   "(a < 300 && b < 300) || (b > 700 && c < 300) || (c > 700 && a > 700) || "
	   "(a < 200 && c > 600) || (b < 300 && c < 300) || (a > 800 && b < 400) || "
	   "(b > 850 && a > 500) || (c > 900 && b > 400)");

/* A filter of no special shape, and the same test in C. */
static struct matcher mixed = {
	.text = "(a < 700 || !(b >= 500)) && (name ~ \"*work*\" || (c < 450 && name != \"postgres-1\"))"
};

ALWAYS_INLINE bool passes_in_c(const struct matcher *matcher, uint64_t index)
{
	const struct trace_bench_mixed_record *record =
		&matcher->mixed[index % BENCH_RECORDS].fields;
	const char *name = (const char *)record + (record->name & UINT16_MAX);

	return (record->a < 700 || !(record->b >= 500)) &&
	       (strstr(name, "work") || (record->c < 450 && strcmp(name, "postgres-1") != 0));
}

ALWAYS_INLINE bool passes_mixed(const struct matcher *matcher, uint64_t index)
{
	const struct mixed_record *record = &matcher->mixed[index % BENCH_RECORDS];

	return perfsim_filter_match(matcher->ours, record, record->size, NULL) == 1;
}

static void *mixed_start(const void *argument UNUSED)
{
	if (mixed.ours)
		return &mixed;
	cli_check(perfsim_filter_compile(tracepoint_bench_mixed.format, mixed.text, NULL,
					 &mixed.ours, NULL));
	mixed.mixed = cli_allocated(calloc(BENCH_RECORDS, sizeof(*mixed.mixed)));
	for (size_t i = 0; i < BENCH_RECORDS; i++) {
		const struct trace_bench_event_record *values = &bench_records()[i];
		const uint32_t start = offsetof(struct mixed_record, name);
		const uint32_t length = strlen(values->name) + 1;

		mixed.mixed[i] = (struct mixed_record){
			.fields = { .a = values->a,
				    .b = values->b,
				    .c = values->c,
				    .name = length << 16 | start },
			.size = start + length,
		};
		memcpy(mixed.mixed[i].name, values->name, length);
	}
	compare_engines(&mixed, passes_mixed, passes_in_c);
	return &mixed;
}

static void run_mixed(void *matcher, uint64_t count)
{
	match_run(matcher, count, passes_mixed);
}

static void run_in_c(void *matcher, uint64_t count)
{
	match_run(matcher, count, passes_in_c);
}

BENCH_CASE(match_mixed, "match-mixed", .target = 0.4,
	   .ours = MATCHING("perfsim", &mixed, mixed_start, run_mixed),
	   .peer = MATCHING("c", &mixed, mixed_start, run_in_c));

/* No value reaches 1,000 and no name has a colon, so a short circuit would evaluate every term. */
static const struct trace_bench_event_record accepted = { .a = 1001, .name = "kworker/0:1" };

#define REJECT_CASE(tag, ratio, our_filter, peer_filter)                                  \
	BENCH_CASE(reject_##tag, "reject-" #tag, .target = (ratio),                       \
		   .ours = PERFSIM_FIRING(.filter = (our_filter), .accepted = &accepted), \
		   .peer = LTTNG_FIRING(.filter = (peer_filter), .accepted = &accepted))

#define TERMS_1 "a == 1001"
#define TERMS_4 "b == 1004 || c == 1003 || a == 1007 || " TERMS_1
#define TERMS_16                                                                         \
	"a == 1160 || b == 1150 || c == 1140 || a == 1130 || b == 1120 || c == 1110 || " \
	"a == 1100 || b == 1090 || c == 1080 || c == 1070 || b == 1060 || c == 1050 || " TERMS_4

REJECT_CASE(1, 1.3, TERMS_1, TERMS_1);
REJECT_CASE(4, 2, TERMS_4, TERMS_4);
REJECT_CASE(16, 3.5, TERMS_16, TERMS_16);
REJECT_CASE(glob, 2.3, "name ~ \"*work*:*\"", "name == \"*work*:*\"");
