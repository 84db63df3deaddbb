/*
 * Firing a user's own tracepoint, and working out apart from the hit path what should have arrived.
 */
#include "bench/question.h"
#include "bench/event.h"

#include <math.h>

#define MASKING_BATCHES 9
#define MASKING_HITS 200

static struct perfsim_filter *compile(const struct stage_plan *plan)
{
	struct perfsim_filter *filter = NULL;

	if (plan->filter)
		cli_check(perfsim_filter_compile(
			plan->tracepoint->format, plan->filter,
			PERFSIM_OPTIONS(filter_options, .cpus = plan->machine.cpus), &filter,
			NULL));
	return filter;
}

static char *record_at(const struct records *records, uint64_t index)
{
	return records->bytes + (index & (records->count - 1)) * records->stride;
}

static void fire_copies(const struct question *question, uint64_t first, uint64_t count)
{
	const struct perfsim_tracepoint *tracepoint = question->plan.tracepoint;
	const struct records records = question->records;

	for (uint64_t i = first; i < first + count; i++)
		perfsim_tracepoint_fire(tracepoint, record_at(&records, i), records.size);
}

static size_t size_at(const struct records *records, uint64_t index)
{
	return records->sizes ? records->sizes[index & (records->count - 1)] : records->size;
}

static void fire_recorded(const struct question *question, uint64_t first, uint64_t count)
{
	const struct perfsim_tracepoint *tracepoint = question->plan.tracepoint;
	const struct records records = question->records;

	for (uint64_t i = first; i < first + count; i++)
		perfsim_tracepoint_fire(tracepoint, record_at(&records, i), size_at(&records, i));
}

void question_prepare_for(struct question *question, const struct perfsim_format *format,
			  struct records records)
{
	cli_check(perfsim_tracepoint_define(format, &question->plan.tracepoint));
	question->records = records;
	question->fire = records.sizes ? fire_recorded : fire_copies;
	perfsim_filter_free(compile(&question->plan));
}

void question_prepare(struct question *question)
{
	const char *path = question->format_path;
	struct perfsim_format *parsed = NULL;

	if (path) {
		size_t length;
		char *text = file_read(path, PERFSIM_MAX_FORMAT_SIZE, &length);

		bench_require(perfsim_format_parse("bench", text, length, &parsed) == 0, "%s: %s",
			      path, perfsim_error());
		free(text);
	}

	const struct perfsim_format *format = parsed ?: tracepoint_bench_event.format;

	question_prepare_for(question, format, records_make(format));
	perfsim_format_free(parsed);
}

struct passed {
	uint64_t count;
	uint64_t varying; /* as stage_check_cpu() takes it */
};

/* Add those of the first @count records that pass @filter when they are fired on this thread's CPU.
 */
static void add_passes(struct passed *passed, const struct records *records,
		       const struct perfsim_filter *filter, uint64_t count)
{
	const struct perfsim_task *task = perfsim_current_task();
	const struct perfsim_filter_env env = { perfsim_current_cpu(), perfsim_task_comm(task),
						NULL };

	if (!filter && !records->sizes) {
		passed->count += count;
		return;
	}
	for (uint64_t i = 0; i < count; i++) {
		char *record = record_at(records, i);
		const size_t size = size_at(records, i);

		((struct perfsim_trace_header *)record)->common_pid = perfsim_task_tid(task);
		if (filter && !cli_check(perfsim_filter_match(filter, record, size, &env)))
			continue;
		passed->count++;
		passed->varying +=
			records->sizes ? round_up(size + sizeof(uint32_t), sizeof(uint64_t)) : 0;
	}
}

struct asking {
	const struct question *question;
	struct stage *stage;
	struct perfsim_filter *filter;
	struct passed passed[PERFSIM_MAX_CPUS];
};

static void *start(const void *argument)
{
	struct asking *asking = cli_allocated(calloc(1, sizeof(*asking)));

	asking->question = argument;
	asking->stage = stage_create(&asking->question->plan);
	asking->filter = compile(&asking->question->plan);
	return asking;
}

static void fire(void *state, uint64_t count)
{
	const struct question *question = ((const struct asking *)state)->question;

	question->fire(question, 0, count);
}

static uint64_t run(void *state, uint64_t count)
{
	struct asking *asking = state;
	const uint64_t ns = stage_run_threads(asking->stage, fire, asking, count);

	for (int cpu = asking->question->plan.machine.cpus; cpu--;) {
		cli_check(perfsim_cpu_enter(asking->stage->machine, cpu));
		add_passes(&asking->passed[cpu], &asking->question->records, asking->filter, count);
	}
	return ns;
}

static void release(struct asking *asking)
{
	stage_destroy(asking->stage);
	perfsim_filter_free(asking->filter);
	free(asking);
}

static void finish(void *state, uint64_t count)
{
	struct asking *asking = state;

	for (int cpu = 0; cpu < asking->question->plan.machine.cpus; cpu++)
		stage_check_cpu(asking->stage, cpu, count, asking->passed[cpu].count,
				asking->passed[cpu].varying);
	release(asking);
}

struct subject question_subject(const struct question *question)
{
	return (struct subject){
		.argument = question, .start = start, .run_timed = run, .finish = finish
	};
}

/* A section's time includes one read of the clock, which is taken off again. */
static double time_a_section(struct asking *asking, double *sections_per_hit)
{
	struct perfsim_masking before, after;
	uint64_t reading = 0;

	cli_check(perfsim_machine_masking(asking->stage->machine, 0, &before));
	fire(asking, MASKING_HITS);
	cli_check(perfsim_machine_masking(asking->stage->machine, 0, &after));
	for (int i = 0; i < MASKING_HITS; i++) {
		const uint64_t first = perfsim_now();

		reading += perfsim_now() - first;
	}
	*sections_per_hit = (double)(after.sections - before.sections) / MASKING_HITS;
	return fmax((double)(after.total_ns - before.total_ns) - (double)reading, 0) / MASKING_HITS;
}

void question_report(struct report *report, const char *name, const struct question *question,
		     struct spread ns)
{
	struct question timed = *question;
	double masked[MASKING_BATCHES], sections;

	/* Timing the sections slows the hits, so it has a run of its own. */
	if (timed.plan.machine.clock == PERFSIM_CLOCK_VIRTUAL)
		timed.plan.sample_type &= ~(uint64_t)PERF_SAMPLE_TIME;
	timed.plan.machine.clock = PERFSIM_CLOCK_HOST;
	timed.plan.machine.time_masking = true;

	struct asking *asking = start(&timed);
	const size_t count = timed.records.count;
	struct passed passed = { 0 };

	for (int i = 0; i < MASKING_BATCHES; i++)
		masked[i] = time_a_section(asking, &sections);
	add_passes(&passed, &timed.records, asking->filter, count);
	report_row(report, name, ns);
	report_text(report, "design", perfsim_design_name(timed.plan.machine.design));
	report_number(report, "events", 0, timed.plan.events);
	report_number(report, "unrelated", 0, timed.plan.unrelated);
	report_number(report, "threads", 0, timed.plan.machine.cpus);
	report_number(report, "median_ns", 2, ns.median);
	report_number(report, "low_ns", 2, ns.low);
	report_number(report, "high_ns", 2, ns.high);
	report_number(report, "passed_percent", 1, 100.0 * (double)passed.count / (double)count);
	report_number(report, "masked_per_hit", 0, sections);
	report_number(report, "masked_ns", 0, spread_of(masked, MASKING_BATCHES).median);
	release(asking);
}
