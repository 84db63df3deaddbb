/*
 * Failing each call of a test in turn, to see what it leaves open.
 *
 * A first run fails nothing, and counts the calls. What that run leaves open is the test's habit,
 * and only what a later run leaves beyond it is a leak.
 */
#include "sim/options.h"
#include "sim/text.h"
#include "src/kernel/sys/errors.h"

#include <inttypes.h>
#include <perfsim/errors.h>
#include <stdio.h>
#include <string.h>

struct sweep {
	struct error_rule wanted;
	sys_trial_fn *run;
	void *data;
	struct sys_census usual;
	struct perfsim_report *report;
};

static void print_injection(char to[PERFSIM_MAX_ERROR_RULE_SIZE], const struct error_rule *wanted,
			    uint32_t set, int error, uint64_t nth)
{
	struct text text = text_start(to, PERFSIM_MAX_ERROR_RULE_SIZE);

	for (unsigned int member = 0; member < SYS_INJECTABLE; member++)
		if (set & 1U << member)
			text_printf(&text, "%s%s", text.length ? "," : "", injection_name(member));
	if (strerrorname_np(error))
		text_printf(&text, ":error=%s", strerrorname_np(error));
	else
		text_printf(&text, ":error=%d", error);
	text_printf(&text, ":when=%" PRIu64 "%s%s", nth, *wanted->path ? ":path=" : "",
		    wanted->path);
}

/* Returns 0, 1 if the run failed, or an errno. */
static int try_one(const struct sweep *sweep, const char *call, const char *injection)
{
	struct perfsim_report *report = sweep->report;
	struct sys_census left = { 0 };
	const int error = sweep->run(injection, &left, sweep->data);
	const int descriptors = left.descriptors - sweep->usual.descriptors;
	const int mappings = left.mappings - sweep->usual.mappings;

	report->runs++;
	if (error || (!left.signal && descriptors <= 0 && mappings <= 0))
		return error;

	struct text message = text_start(report->message, sizeof(report->message));

	text_printf(&message, "after %s failed, ", *left.failure ? left.failure : call);
	if (left.hung_for)
		text_printf(&message, "the program had not ended in %u seconds", left.hung_for);
	else if (left.signal)
		text_printf(&message, "the program died of SIG%s",
			    sigabbrev_np(left.signal) ?: "RT");
	else
		text_printf(&message, "%d more descriptor%s and %d more mapping%s stayed open",
			    descriptors > 0 ? descriptors : 0, descriptors == 1 ? "" : "s",
			    mappings > 0 ? mappings : 0, mappings == 1 ? "" : "s");
	stpcpy(report->kind, left.hung_for ? "hang" : left.signal ? "crash" : "leak");
	snprintf(report->token, sizeof(report->token), "%.*s", PERFSIM_TOKEN_SIZE - 1, injection);
	snprintf(report->text, sizeof(report->text), "%s: %s\nTo see it again, inject %s\n",
		 report->kind, report->message, injection);
	return 1;
}

static int try_each(const struct sweep *sweep)
{
	char injection[PERFSIM_MAX_ERROR_RULE_SIZE];
	uint64_t total = 0;
	int result = 0;

	for (unsigned int member = 0; member < SYS_INJECTABLE; member++)
		total += sweep->usual.calls[member];
	if (!total || sweep->usual.signal)
		return refuse(ENODATA, "with no error injected, the test %s",
			      sweep->usual.signal ? "crashed"
						  : "made no call that could be failed");
	if (total > PERFSIM_MAX_SWEPT_CALLS)
		return refuse(E2BIG,
			      "the test makes %" PRIu64 " calls, and a sweep takes at most %d",
			      total, PERFSIM_MAX_SWEPT_CALLS);
	for (unsigned int member = 0; member < SYS_INJECTABLE; member++) {
		for (uint64_t nth = 1; !result && nth <= sweep->usual.calls[member]; nth++) {
			print_injection(injection, &sweep->wanted, 1U << member,
					sweep->wanted.error ?: injection_usual_error(member), nth);
			result = try_one(sweep, injection_name(member), injection);
		}
	}
	return result;
}

int perfsim_private_sweep_errors(const char *errors, sys_trial_fn *run, void *data,
				 struct perfsim_report *report)
{
	struct sweep sweep = { .run = run, .data = data, .report = report };
	char counting[PERFSIM_MAX_ERROR_RULE_SIZE];
	int result = error_rule_parse(errors ?: "all", &sweep.wanted);

	*report = (struct perfsim_report){ .method = PERFSIM_ERRORS };
	if (!result && sweep.wanted.has_when)
		result = refuse(EINVAL, "a sweep chooses for itself when to fail");
	if (!result) {
		print_injection(counting, &sweep.wanted, sweep.wanted.set, EIO, WHEN_NEVER);
		result = run(counting, &sweep.usual, data) ?: try_each(&sweep);
	}
	report->complete = !result;
	if (result < 0)
		snprintf(report->text, sizeof(report->text), "%s\n", perfsim_error());
	else if (!result)
		snprintf(report->text, sizeof(report->text),
			 "Each of %" PRIu64
			 " calls was failed in turn, and nothing was left open.\n",
			 report->runs);
	return result;
}

static void call_if_given(perfsim_handler_fn *function, void *data)
{
	if (function)
		function(data);
}

/* What the set-up opens is there in every run, and is never failed. */
static int run_on_new_machine(const char *injection, struct sys_census *census, void *data)
{
	const struct perfsim_sweep_options *options = data;
	struct perfsim_machine *machine;
	int error = perfsim_machine_create(options->machine, &machine);

	if (error)
		return error;
	call_if_given(options->setup, options->data);
	error = perfsim_inject_errors(machine, injection);
	if (!error) {
		options->body(options->data);
		error = perfsim_private_census(machine, census)
				?: perfsim_inject_errors(machine, NULL);
		call_if_given(options->check, options->data);
	}

	const int last = perfsim_machine_destroy(machine);

	call_if_given(options->teardown, options->data);
	return error ?: last;
}

static int read_options(struct perfsim_sweep_options *options, const void *given)
{
	const int error = options_copy(options, sizeof(*options), given);

	if (error)
		return error;
	if (!options->body)
		return refuse(EINVAL, "a sweep needs a body");
	if (options->handler || options->after_handler || options->context || options->points ||
	    options->first || options->stride || options->fork || options->replay)
		return refuse(EINVAL, "a sweep of errors takes only a name, a machine, its four "
				      "functions and their data");
	return this_thread.cpu ? refuse(EBUSY, "a sweep needs a thread that is on no CPU") : 0;
}

int perfsim_sweep_errors(const struct perfsim_sweep_options *options, const char *errors,
			 struct perfsim_report *report)
{
	struct perfsim_sweep_options copy;

	if (!report)
		return refuse_null("the place for the report");

	const int error = read_options(&copy, options);

	if (!error)
		return perfsim_private_sweep_errors(errors, run_on_new_machine, &copy, report);
	*report = (struct perfsim_report){ .method = PERFSIM_ERRORS };
	snprintf(report->text, sizeof(report->text), "%s\n", perfsim_error());
	return error;
}
