/*
 * Sweeps: a scenario with one body and one interrupt, run once for each place that it can land.
 * No real machine lets you choose that, so Linux has no counterpart.
 *
 * There is one interrupt a run: with one at every instruction, a retry loop would never end.
 */
#include "sim/cancel.h"
#include "sim/explore/search.h"
#include "sim/options.h"
#include "sim/single_step.h"
#include "sim/symbol.h"

#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define AFTER_THE_BODY UINT64_MAX

enum {
	PAGE_OFFSET = 0xfff, /* the part of an address that is the same in every process */
	WATCHED_STEPS = 64,
	RUNS_AT_THE_ENDS = 2, /* a sweep of points also interrupts before and after the body */
};

struct sweep {
	struct run run;
	struct perfsim_sweep_options options;
	struct text how;
	uint64_t target; /* how many instructions run before the interrupt */
	uint64_t passed;
	uintptr_t landed; /* or 0 */
	uintptr_t looked; /* the instruction after which the watcher is looking, or 0 */
	uintptr_t last_ip;
	bool forking; /* at the target, and then at every later one, while the children pass */
	bool is_child, child_failed;
};

/*
 * Returns in both processes, and is true in the parent once the child has passed. The bare system
 * call runs no fork handler, which could need a lock that the body holds, and sends no SIGCHLD.
 */
static bool passes_in_child(struct sweep *sweep)
{
	const pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	int status = 0;

	sweep->is_child = !child;
	if (child <= 0)
		return false; /* with no child, this process takes the interrupt */
	while (waitpid(child, &status, __WALL) < 0 && errno == EINTR)
		continue;
	if (WIFSIGNALED(status))
		run_fail(&sweep->run, "crash", "the run was killed by SIG%s",
			 sigabbrev_np(WTERMSIG(status)) ?: "RT");
	sweep->child_failed = status;
	return !status;
}

/*
 * A watcher stands for a reader on another CPU, which can see what lasts for one instruction. So
 * the stepping goes on for a while after an interrupt that lands in a read section, as any in a
 * write to a ring does. If a stale value is stored later than that, a later landing shows it.
 */
static bool steps_on(const struct sweep *sweep)
{
	return sweep->run.watcher && checker_in_read_section() &&
	       sweep->passed <= sweep->target + WATCHED_STEPS;
}

static void show_watcher(struct sweep *sweep, uintptr_t ip)
{
	sweep->looked = sweep->last_ip;
	check_watched(&sweep->run, sweep->last_ip != 0);
	sweep->looked = 0;
	sweep->last_ip = ip;
}

static bool at_instruction(uintptr_t ip, void *data)
{
	struct sweep *sweep = data;

	if (READ_ONCE(sweep->run.is_checking))
		return true;
	if (sweep->run.watcher)
		show_watcher(sweep, ip);
	if (sweep->landed) {
		sweep->passed++;
		return steps_on(sweep);
	}
	if (sweep->target != AFTER_THE_BODY)
		sweep->run.trail = hash_mix(sweep->run.trail, ip & PAGE_OFFSET);
	if (sweep->passed++ != sweep->target)
		return sweep->passed <= PERFSIM_MAX_SWEEP_STEPS;
	if (sweep->forking && passes_in_child(sweep)) {
		sweep->run.report->runs++;
		sweep->target += sweep->options.stride;
		return true;
	}
	/* If a child failed, this process now does the same, and has the report. */
	sweep->landed = ip;
	run_stop_if_failed(&sweep->run);
	run_raise(&sweep->run, 0);
	return steps_on(sweep);
}

static void stepped_body(void *data)
{
	struct sweep *sweep = container_of(this_actor->run, struct sweep, run);

	single_step_through(sweep->options.body, data, at_instruction, sweep);
}

static int run_to(struct sweep *sweep, uint64_t target)
{
	sweep->target = target;
	sweep->passed = sweep->landed = sweep->looked = sweep->last_ip = 0;

	const int result = run_once(&sweep->run, NULL);

	if (sweep->is_child)
		_exit(result != 0);
	single_step_cancel();
	return result;
}

/* Run once at full speed, so that lazy binding and other first-time work are not swept. */
static int warm_up(struct sweep *sweep)
{
	const int result = run_once(&sweep->run, NULL);

	sweep->run.report->runs = 1;
	sweep->run.scenario.bodies[0] = stepped_body;
	return result;
}

static void describe_landing(struct sweep *sweep)
{
	if (sweep->landed) {
		text_printf(&sweep->how, ", with the interrupt at step %" PRIu64 ", in ",
			    sweep->target);
		symbol_print(&sweep->how, sweep->landed);
	} else {
		text_printf(&sweep->how, ", with the interrupt after the body");
	}
	if (sweep->looked) {
		text_printf(&sweep->how, ", and broken by ");
		symbol_print(&sweep->how, sweep->looked);
	}
}

static int sweep_each_instruction(struct sweep *sweep)
{
	struct perfsim_report *report = sweep->run.report;
	const uint64_t stride = sweep->options.stride;
	int result = run_to(sweep, AFTER_THE_BODY);

	if (!result && sweep->passed > PERFSIM_MAX_SWEEP_STEPS)
		return refuse(E2BIG,
			      "the body has more than %d instructions: sweep a part of it, "
			      "or its points",
			      PERFSIM_MAX_SWEEP_STEPS);
	sweep->forking = sweep->options.fork;
	for (uint64_t target = sweep->options.first; !result; target = sweep->target + stride) {
		result = run_to(sweep, target);
		if (!sweep->landed)
			break;
		report->runs++;
		if (!result && sweep->child_failed)
			return refuse(ESTALE,
				      "step %" PRIu64
				      " failed in a child process, and not in this one",
				      sweep->target);
	}
	if (!result && report->runs == 1)
		return refuse(ENODATA,
			      "the sweep injected nothing: the body has %" PRIu64 " instructions",
			      sweep->passed);
	report->complete = !result && stride == 1 && !sweep->options.first;
	return result;
}

static int sweep_instructions(struct sweep *sweep, const struct token *replayed)
{
	const bool replaying = replayed->kind == TOKEN_INSTRUCTION;
	int result = warm_up(sweep);

	text_printf(&sweep->how, "%s", replaying ? "a replay" : "a sweep of instructions");
	if (!result && !replaying)
		result = sweep_each_instruction(sweep);
	else if (!result)
		result = run_to(sweep, replayed->count ? replayed->numbers[0] : AFTER_THE_BODY);
	if (result > 0)
		describe_landing(sweep);
	if (replaying)
		return token_check_replay(&sweep->run, replayed, result);
	if (result > 0)
		token_write(&sweep->run, &(struct token){ .kind = TOKEN_INSTRUCTION,
							  .count = sweep->landed != 0,
							  .numbers = { sweep->target } });
	return result;
}

/* With one body, the schedules that have one preemption are those with the interrupt at a point. */
static int sweep_points(struct sweep *sweep, const struct token *replayed, const char *obstacle)
{
	struct run *run = &sweep->run;

	run->options.points = true;
	run->report->method = PERFSIM_POINTS;
	if (replayed->kind == TOKEN_CHOICES) {
		text_printf(&sweep->how, "a replay");
		run->report->runs = 1;
		return token_check_replay(run, replayed, exhaustive_replay(run, replayed));
	}
	text_printf(&sweep->how, "a sweep of named points");
	if (obstacle)
		text_printf(&sweep->how, ", since instructions cannot be stepped %s", obstacle);

	const int result = exhaustive_search(run);

	if (!result && run->report->runs <= RUNS_AT_THE_ENDS)
		return refuse(ENODATA,
			      "the body passes no named point, so nothing was injected in %s",
			      sweep->how.buffer);
	return result;
}

static int sweep_somehow(struct sweep *sweep)
{
	struct token token;
	int result = token_read(&sweep->run, &token);

	if (result)
		return result;
	if (token.kind == TOKEN_PCT)
		return refuse(ENOENT, "that token belongs to a search, not to a sweep");
	if (token.kind == TOKEN_CHOICES || (sweep->options.points && token.kind == TOKEN_NONE))
		return sweep_points(sweep, &token, NULL);

	const char *obstacle = single_step_open();

	if (obstacle && token.kind == TOKEN_INSTRUCTION)
		return refuse(EOPNOTSUPP,
			      "instructions cannot be stepped %s: replay a sweep of named points",
			      obstacle);
	if (obstacle)
		return sweep_points(sweep, &token, obstacle);
	sweep->run.report->method = PERFSIM_INSTRUCTIONS;
	result = sweep_instructions(sweep, &token);
	single_step_close();
	return result;
}

static int open_sweep(struct sweep *sweep, const struct machine_builder *builder,
		      struct perfsim_report *report)
{
	const struct perfsim_sweep_options *options = &sweep->options;
	const struct perfsim_scenario scenario = {
		.size = sizeof(scenario),
		.name = options->name,
		.machine = options->machine,
		.setup = options->setup,
		.bodies = { options->body },
		.interrupts = { { options->handler, options->context ?: PERFSIM_NMI, 0 } },
		.after_handler = options->after_handler,
		.check = options->check,
		.teardown = options->teardown,
		.data = options->data,
	};
	const struct perfsim_search search = { .preemptions = 1, .replay = options->replay };

	if (!options->body || !options->handler)
		return refuse(EINVAL, "a sweep needs a body and a handler");
	if (options->points && (options->first || options->stride > 1 || options->fork))
		return refuse(EINVAL, "first, stride and fork are for instructions, not points");
	sweep->options.stride = options->stride ?: 1;
	return run_open(&sweep->run, builder, &scenario, &search, report);
}

int sweep_with(const struct machine_builder *builder, const struct perfsim_sweep_options *given,
	       struct perfsim_report *report)
{
	char how[512];
	struct sweep sweep = { .how = text_start(how, sizeof(how)) };
	int result = options_copy(&sweep.options, sizeof(sweep.options), given);

	CANCEL_HELD();
	*report = (struct perfsim_report){ 0 };
	result = result ?: open_sweep(&sweep, builder, report);
	if (!result) {
		result = sweep_somehow(&sweep);
		run_close(&sweep.run);
	}
	return story_conclude(report, result, how);
}
