/*
 * An attack: search a scenario's schedules, and if one fails, repeat it to tell what happened.
 */
#include "src/cli/lab/answer.h"
#include "src/cli/lab/run.h"

#include <errno.h>
#include <string.h>

enum {
	DEFAULT_EFFORT = 300000,
	SHORT_RUN = 1000,	   /* steps */
	EFFORT_OF_A_MACHINE = 100, /* making one takes as long as so many steps */
};

const struct attack *current_attack;

static uint64_t spent;
static bool is_unfinished[LAB_CPUS];

/* The run's failure in our own words. Without one, the search found it. */
static struct failure {
	const char *kind;
	int rule, line;
	char message[sizeof(verdict->message)];
} failure;

void attack_spend(uint64_t steps)
{
	spent += steps;
}

bool attack_has_others(int cpu)
{
	for (int other = 0; other < LAB_CPUS; other++)
		if (other != cpu && (is_unfinished[other] || call_on(other)))
			return true;
	return false;
}

PRINTF(4, 0)
static void __attribute__((noreturn))
fail(const char *kind, int rule, const char *start, const char *format, va_list arguments)
{
	const int length = snprintf(failure.message, sizeof(failure.message), "%s", start);

	vsnprintf(failure.message + length, sizeof(failure.message) - length, format, arguments);
	failure.kind = rule ? "rule" : kind;
	failure.rule = rule;
	failure.line = lab_line();
	running_call = NULL;
	story_mark(failure.message);
	perfsim_fail("%s", failure.message);
	__builtin_trap();
}

void lab_fail(int rule, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fail("rule", rule, "", format, arguments);
}

void fail_at_line(const char *kind, int rule, const char *format, ...)
{
	char start[32] = "Your code ";
	va_list arguments;

	if (lab_line())
		snprintf(start, sizeof(start), "Line %d ", lab_line());
	va_start(arguments, format);
	fail(kind, rule, start, format, arguments);
}

static void set_up(void *data)
{
	failure.kind = NULL;
	answer_reset();
	memory_reset();
	calls_reset();
	kernel_reset();
	memset(is_unfinished, 0, sizeof(is_unfinished));
	if (current_attack->scenario.setup)
		current_attack->scenario.setup(data);
	for (int cpu = 0; cpu < LAB_CPUS; cpu++)
		is_unfinished[cpu] = current_attack->scenario.bodies[cpu];
}

static void run_body(void *data)
{
	const int cpu = perfsim_current_cpu();

	current_attack->scenario.bodies[cpu](data);
	is_unfinished[cpu] = false;
}

static void observe(const struct perfsim_point *point, void *data UNUSED)
{
	spent++;
	story_observe(point);
}

static bool has_effort_left(uint64_t runs UNUSED, void *data UNUSED)
{
	process_is_alive();
	spent += EFFORT_OF_A_MACHINE;
	return spent < (current_attack->effort ?: DEFAULT_EFFORT);
}

static int explore(struct perfsim_search search, struct perfsim_report *report)
{
	struct perfsim_scenario scenario = current_attack->scenario;

	scenario.size = sizeof(scenario);
	scenario.name = "lab";
	scenario.setup = set_up;
	for (int cpu = 0; cpu < LAB_CPUS; cpu++)
		if (scenario.bodies[cpu])
			scenario.bodies[cpu] = run_body;
	search.size = sizeof(search);
	search.replay = search.replay ?: "";
	search.observer = observe;
	search.progress = has_effort_left;

	const int result = perfsim_explore(&scenario, &search, report);

	running_call = NULL;
	return result;
}

/* The search knows who waits for what, and we know where each of them is. */
static void word_failure_of_search(const struct perfsim_report *report)
{
	const bool is_endless = strcmp(report->kind, "livelock") == 0;
	FILE *out = cli_allocated(fmemopen(failure.message, sizeof(failure.message), "w"));

	failure.kind = is_endless ? "hang" : report->kind;
	failure.rule = failure.line = 0;
	fprintf(out, "The run cannot go on: %s.", report->message);
	for (int cpu = 0; cpu < LAB_CPUS; cpu++) {
		if (!call_on(cpu))
			continue;
		fprintf(out, " CPU %d is %s.", cpu, call_place(call_on(cpu)).text);
		failure.line = failure.line ?: call_on(cpu)->line;
	}
	fclose(out);
}

static void __attribute__((noreturn)) give_failure(const struct perfsim_report *found)
{
	struct perfsim_report repeated;

	if (!failure.kind)
		word_failure_of_search(found);
	verdict_give(failure.kind, "%s", failure.message);
	verdict->rule = failure.rule;
	verdict->line = failure.line;

	process_is_alive();
	story_begin();
	if (explore((struct perfsim_search){ .replay = found->token, .runs = 1 }, &repeated) == 1) {
		snprintf(repeated.kind, sizeof(repeated.kind), "%s", verdict->kind);
		snprintf(repeated.message, sizeof(repeated.message), "%.*s",
			 (int)sizeof(repeated.message) - 1, verdict->message);
		story_end(&repeated);
	}
	process_end();
}

/* A search takes room for its longest run beforehand, and most attacks need little. */
static int explore_short_first(struct perfsim_search search, struct perfsim_report *report)
{
	const uint64_t spent_before = spent;

	search.max_steps = SHORT_RUN;

	const int result = explore(search, report);

	if (result != 1 || strcmp(report->kind, "livelock") != 0)
		return result;
	spent = spent_before;
	search.max_steps = 0;
	return explore(search, report);
}

/* Returns whether effort is left. */
static bool survive(struct perfsim_search search)
{
	struct perfsim_report report;
	const int result = explore_short_first(search, &report);

	verdict->runs += report.runs;
	if (result == 0)
		return report.complete || spent < (current_attack->effort ?: DEFAULT_EFFORT);
	if (result == 1)
		give_failure(&report);
	if (result == -ESTALE)
		verdict_give("unrepeatable",
			     "Your code took different steps in two runs of one schedule. Does it "
			     "use a variable that it has not set, a clock or random numbers?");
	verdict_give("error", "The search failed: %s.", perfsim_error());
	process_end();
}

void attack_run(const struct attack *attack)
{
	bool has_tried_all = true;

	current_attack = attack;
	snprintf(verdict->story, sizeof(verdict->story), "%s", attack->story);
	verdict->attacks++;
	spent = 0;
	for (int most = 0; most <= attack->preemptions && has_tried_all; most++)
		has_tried_all = survive((struct perfsim_search){ .method = PERFSIM_EXHAUSTIVE,
								 .preemptions = most ?: -1 });
	if (has_tried_all)
		return;
	verdict->sampled_attacks++;
	spent = 0;
	survive((struct perfsim_search){ .method = PERFSIM_PCT,
					 .preemptions = attack->preemptions ?: -1,
					 .runs = UINT32_MAX });
}
