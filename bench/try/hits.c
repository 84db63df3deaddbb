/*
 * The hits that a try measures, and measuring them on this process's library.
 */
#include "bench/event.h"
#include "bench/try/try.h"
#include "sim/single_step.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#define PERF_RECORDS                                                                \
	(BENCH_SAMPLE | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_PERIOD)

#define STEPPED_RECORDS 16
#define STEPS_TO_SPEND 200000 /* a long hit gets fewer records */
#define STEPPINGS 3
#define HANG_SECONDS 60

static const struct {
	const char *name;
	struct stage_plan plan;
} standard[] = {
	{ "count", { .events = 1 } },
	{ "count-8-events", { .events = 8 } },
	{ "filter",
	  { .events = 1, .filter = "(a < 500 && b >= 500) || (c < 500 && name ~ \"*work*\")" } },
	{ "sample", { .events = 1, .sample_type = BENCH_SAMPLE } },
	{ "sample-8-events", { .events = 8, .sample_type = PERF_RECORDS } },
	{ "sample-widest",
	  { .events = 1, .sample_type = PERF_SAMPLE_RAW | WORD_FIELDS, .backward = true } },
	{ "sample-callchain",
	  { .events = 1, .sample_type = BENCH_SAMPLE | PERF_SAMPLE_CALLCHAIN } },
	{ "ftrace", { .traced = true } }, /* last, since a side may lack it */
};

static void fire_from_call_site(const struct question *question, uint64_t first, uint64_t count)
{
	const struct trace_bench_event_record *records = (const void *)question->records.bytes;

	for (uint64_t i = first; i < first + count; i++) {
		const struct trace_bench_event_record *record = &records[i % BENCH_RECORDS];

		trace_bench_event(record->a, record->b, record->c, record->name);
	}
}

void hits_prepare(struct hits *hits, const struct question *asked)
{
	if (asked) {
		*hits = (struct hits){ 1, { "question" }, { *asked } };
		question_prepare(hits->questions);
		return;
	}
	for (hits->count = 0; hits->count < ARRAY_SIZE(standard); hits->count++) {
		struct question *question = &hits->questions[hits->count];
		const size_t size = sizeof(*bench_records());

		hits->names[hits->count] = standard[hits->count].name;
		question->plan = standard[hits->count].plan;
		question->plan.tracepoint = &tracepoint_bench_event;
		question->plan.machine.cpus = 1;
		question->records = (struct records){ (char *)bench_records(), size, size,
						      BENCH_RECORDS, NULL };
		question->fire = fire_from_call_site;
	}
}

struct stepping {
	const struct question *question;
	uint64_t record, count, steps;
};

static void fire_stepped(void *data)
{
	const struct stepping *stepping = data;

	stepping->question->fire(stepping->question, stepping->record, stepping->count);
}

static bool count_step(uintptr_t ip UNUSED, void *data)
{
	((struct stepping *)data)->steps++;
	return true;
}

/* The least of a few tries: a read of the host's clock starts again if a tick comes meanwhile. */
static uint64_t steps_to_fire(const struct question *question, uint64_t record, uint64_t count)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < STEPPINGS; i++) {
		struct stepping stepping = { question, record, count, 0 };

		single_step_through(fire_stepped, &stepping, count_step, &stepping);
		least = min_u64(least, stepping.steps);
	}
	return least;
}

/* The mean over the first records, less what it takes to fire none. */
static double count_instructions(const struct question *question, uint64_t records)
{
	if (single_step_open())
		return NAN;

	struct stage *stage = stage_create(&question->plan);
	uint64_t steps = 0;

	question->fire(question, 0, STEPPED_RECORDS); /* binds what is bound lazily */
	for (uint64_t i = 0; i < records; i++)
		steps += steps_to_fire(question, i, 1) - steps_to_fire(question, i, 0);
	stage_destroy(stage);
	single_step_close();
	return (double)steps / (double)records;
}

/* It depends only on the question, so that both sides step through the same records. */
static uint64_t records_to_step(const struct stage_plan *plan)
{
	const uint64_t steps_for_each =
		200UL * STEPPINGS * (plan->events + plan->traced + plan->unrelated / 16);

	return max_u64(min_u64(STEPS_TO_SPEND / steps_for_each, STEPPED_RECORDS), 1);
}

static double answer(const struct question *question, const char *verb, uint64_t count)
{
	const struct subject subject = question_subject(question);

	if (strcmp(verb, "size") == 0 && question->plan.traced && !traced_is_possible())
		return 0;
	if (strcmp(verb, "size") == 0)
		return (double)runs_in_a_round(&subject);
	if (strcmp(verb, "time") == 0)
		return (double)one_round(&subject, count) / (double)count;
	return count_instructions(question, records_to_step(&question->plan));
}

void hits_serve(const struct hits *hits)
{
	for (char line[64]; fgets(line, sizeof(line), stdin); alarm(0)) {
		char *rest = line;
		const char *verb = strsep(&rest, " ");
		const size_t hit = rest ? strtoul(rest, &rest, 10) : hits->count;

		bench_require(hit < hits->count, "there is no such hit");
		alarm(HANG_SECONDS);
		printf("%.4f\n", answer(&hits->questions[hit], verb, strtoull(rest, NULL, 10)));
		bench_require(!perfsim_misuse_count(), "a hit misused the library");
		fflush(stdout);
	}
}
