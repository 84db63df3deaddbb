/*
 * perfsim explore: search for each fault of the gallery, or tell the story of one; and put
 * today's kernel through its trials.
 */
#include "src/cli/fault_story.h"
#include "src/cli/trials/trials.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	RUNS_BETWEEN_UPDATES = 500,
};

static bool show_progress(uint64_t runs, void *name)
{
	if (runs % RUNS_BETWEEN_UPDATES == 0)
		fprintf(stderr, "\r%s: %" PRIu64 " runs\033[K", (const char *)name, runs);
	return true;
}

/* Returns whether a run failed. */
static bool search_for(const struct perfsim_fault *fault, bool mended, struct perfsim_search search,
		       struct perfsim_report *report)
{
	search.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	search.data = (void *)fault->name;
	search.replay = "";
	fflush(stdout);

	const int result = perfsim_fault_explore(fault->name, mended, &search, report);

	if (search.progress)
		fputs("\r\033[K", stderr);
	return cli_check(result);
}

/* Returns whether @trial passes. Unless it does and @is_quiet, it gets a row like a fault's. */
static bool passes(const struct trial *trial, bool is_quiet)
{
	struct perfsim_report report;

	fflush(stdout);

	const bool failed = cli_check(trial_run(trial, NULL, &report));

	if (failed || !is_quiet)
		printf("%-22s %-6s %6" PRIu64 "  %-26s %s\n", trial->name,
		       failed ? "found" : "none", report.runs, *report.token ? report.token : "-",
		       failed ? "FAILED" : "clean");
	if (failed)
		cli_warn("today's kernel, with %s: %s", trial->about, report.text);
	return !failed;
}

static const struct trial *trial_named(const char *name)
{
	const struct trial *trial;

	for (size_t i = 0; (trial = trial_at(i)) && strcmp(trial->name, name) != 0; i++)
		continue;
	return trial;
}

static int run_trials(const char *name)
{
	const struct trial *trial = name ? trial_named(name) : NULL;
	bool all_well = true;

	if (name && !trial)
		cli_usage_error("there is no trial '%s'; 'perfsim explore --trials' lists them",
				name);
	if (trial)
		return passes(trial, false) ? EXIT_SUCCESS : EXIT_FAILURE;
	for (size_t i = 0; (trial = trial_at(i)); i++)
		all_well &= passes(trial, false);
	return all_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_gallery(const struct perfsim_search *search)
{
	const struct perfsim_fault *fault;
	struct perfsim_report report, without;
	bool all_well = true;

	for (size_t i = 0; (fault = perfsim_fault_at(i)); i++) {
		const bool found = search_for(fault, false, *search, &report);
		const bool mended_failed = search_for(fault, true, *search, &without);

		printf("%-22s %-6s %6" PRIu64 "  %-26s %s\n", fault->name,
		       found ? "found" : "missed", report.runs, found ? report.token : "-",
		       mended_failed ? "FAILED" : "clean");
		if (mended_failed)
			cli_warn("the scenario of %s fails without the fault too: %s", fault->name,
				 without.text);
		all_well &= found && !mended_failed;
	}
	/* A search switches only at named points, and a race can lie between two of them. */
	for (size_t i = 0; trial_at(i); i++)
		all_well &= !trial_at(i)->is_quick || passes(trial_at(i), true);
	return all_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int tell_story(const struct perfsim_fault *fault, const struct perfsim_search *search,
		      const char *html)
{
	struct perfsim_report report;

	fault_print_opening(fault);

	const bool found = search_for(fault, false, *search, &report);

	printf("%-10s %s in %" PRIu64 " run%s\n", "Search:", found ? "found" : "missed",
	       report.runs, report.runs == 1 ? "" : "s");
	if (!found)
		return EXIT_FAILURE;
	fault_print_run(fault, report.token, html);

	const bool mended_failed = search_for(fault, true, *search, &report);

	printf("%-10s %s: %s", "Mended:", mended_failed ? "FAILED" : "clean", report.text);
	return mended_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct perfsim_fault *fault_named(const char *name)
{
	const struct perfsim_fault *fault;

	for (size_t i = 0; (fault = perfsim_fault_at(i)); i++)
		if (strcmp(fault->name, name) == 0)
			return fault;
	cli_usage_error("there is no fault '%s'; 'perfsim explore' lists them", name);
}

/* A token that diverges still has its fault, and the steps up to there are worth showing. */
static bool owns_token(const struct perfsim_fault *fault, bool mended, const char *token,
		       struct perfsim_report *report)
{
	const int result = perfsim_fault_explore(fault->name, mended,
						 PERFSIM_OPTIONS(search, .replay = token), report);

	if (result != -ENOENT && result != -ESTALE)
		cli_check(result);
	return result != -ENOENT;
}

/* A token from a trial, or from the kernel without the fault, gets only a report. */
static const struct perfsim_fault *fault_of_token(const char *token)
{
	const struct perfsim_fault *fault;
	struct perfsim_report report;

	for (size_t i = 0; (fault = perfsim_fault_at(i)); i++) {
		if (owns_token(fault, false, token, &report))
			return fault;
		if (owns_token(fault, true, token, &report))
			cli_fail("on the mended kernel: %.*s", (int)strlen(report.text) - 1,
				 report.text);
	}

	int result;
	const struct trial *trial = trial_replay(token, &report, &result);

	if (trial)
		cli_fail("today's kernel, with %s: %.*s", trial->about,
			 (int)strlen(report.text) - 1, report.text);
	cli_fail("the token %s belongs to no fault of the gallery, and to no trial", token);
}

/* @named is the fault that the command line names, or NULL. */
static int replay_story(const struct perfsim_fault *named, const char *token, const char *html)
{
	const struct perfsim_fault *fault = fault_of_token(token);

	if (named && named != fault)
		cli_fail("the token %s belongs to %s, not to %s", token, fault->name, named->name);
	fault_print_opening(fault);
	fault_print_run(fault, token, html);
	return EXIT_SUCCESS;
}

static int run_explore(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seed", required_argument, NULL, 's' },
		{ "runs", required_argument, NULL, 'n' },
		{ "exhaustive", no_argument, NULL, 'x' },
		{ "preemptions", required_argument, NULL, 'p' },
		{ "replay", required_argument, NULL, 'r' },
		{ "html", required_argument, NULL, 'H' },
		{ "trials", no_argument, NULL, 't' },
		{ 0 },
	};
	struct perfsim_search search = { .size = sizeof(search) };
	const char *token = getenv("PERFSIM_REPLAY"), *html = NULL;
	bool wants_trials = false;

	for (int option; (option = cli_next_option(argc, argv, "", options)) != -1;) {
		if (option == 's')
			search.seed = cli_number("--seed", optarg, 0, UINT64_MAX);
		else if (option == 'n')
			search.runs = cli_number("--runs", optarg, 1, UINT64_MAX);
		else if (option == 'x')
			search.method = PERFSIM_EXHAUSTIVE;
		else if (option == 'p')
			search.preemptions =
				(int)cli_number("--preemptions", optarg, 0, PERFSIM_MAX_PREEMPTIONS)
					?: -1;
		else if (option == 't')
			wants_trials = true;
		else if (option == 'H')
			html = cli_file_name("--html", optarg);
		else
			token = optarg;
	}
	if (optind + 1 < argc)
		cli_usage_error("name one fault, or none");
	if (search.seed && search.method == PERFSIM_EXHAUSTIVE)
		cli_usage_error("--exhaustive takes no --seed");

	const bool sets_search =
		search.seed || search.runs || search.preemptions || search.method != PERFSIM_PCT;

	if (wants_trials && (sets_search || html))
		cli_usage_error("--trials takes no --html, and no options of a search");
	if (wants_trials)
		return token && *token ? replay_story(NULL, token, NULL) : run_trials(argv[optind]);

	const struct perfsim_fault *fault = optind < argc ? fault_named(argv[optind]) : NULL;

	if (html && !fault && (!token || !*token))
		cli_usage_error("--html shows one run: name a fault, or give a token");
	if (!token || !*token)
		return fault ? tell_story(fault, &search, html) : run_gallery(&search);
	if (sets_search)
		cli_usage_error("a token, from --replay or PERFSIM_REPLAY, is one run: it takes no "
				"options of a search");
	return replay_story(fault, token, html);
}

const struct command explore_command = {
	.name = "explore",
	.summary = "search for the races in a gallery of real kernel faults",
	.help = "Usage: perfsim explore [OPTION]... [NAME]\n"
		"Search for each fault of the gallery, and print a row of: its name, found or\n"
		"missed, the number of runs, its replay token, and clean or FAILED for the\n"
		"mended kernel. With a NAME, tell that fault's story step by step.\n\n"
		"  --seed N         the first run's seed (0)\n"
		"  --runs N         the most runs of each search (1000; no limit if exhaustive)\n"
		"  --exhaustive     try every schedule, in place of random ones\n"
		"  --preemptions N  the most in one run (2)\n"
		"  --replay TOKEN   repeat one run, as PERFSIM_REPLAY=TOKEN does\n"
		"  --html FILE      also write the failing run as a page to step through\n"
		"  --trials         sweep and search today's kernel in place of the gallery: in\n"
		"                   every trial, or in the one with this NAME\n\n"
		"The gallery is followed by the first trial, which gets a row only if it fails.\n"
		"The exit status is 1 if a fault is missed, a mended kernel or a trial fails, or\n"
		"a replay diverges.\n",
	.run = run_explore,
};
