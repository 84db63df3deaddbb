/*
 * perfsim-try: its command line, which bench/try.sh writes.
 */
#include "bench/try/try.h"

#include <errno.h>
#include <signal.h>

#define USUAL_PAIRS 32
#define FEWEST_PAIRS 11 /* with fewer, no interval is sure enough */

static const char help[] = "Usage: perfsim-try compare BEFORE AFTER [OPTION]...\n"
			   "       perfsim-try serve [OPTION]...\n"
			   "       perfsim-try script NUMBER\n"
			   "It is a part of bench/try.sh, whose --help has the options.\n";

enum option_id {
	OPTION_JSON = 256,
	OPTION_PLOT,
	OPTION_PAIRS,
	OPTION_ONLY,
};

static const struct option options[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "plot", required_argument, NULL, OPTION_PLOT },
	{ "pairs", required_argument, NULL, OPTION_PAIRS },
	{ "only", required_argument, NULL, OPTION_ONLY },
	QUESTION_OPTIONS,
	{ 0 },
};

static struct request request = { .pairs = USUAL_PAIRS };
static struct question question = PLAIN_QUESTION;
static bool as_json, is_asked, times = true, checks = true;
static const char *plot_path;

static void take_option(int option)
{
	switch (option) {
	case OPTION_JSON:
		as_json = true;
		break;
	case OPTION_PLOT:
		plot_path = cli_file_name("--plot", optarg);
		break;
	case OPTION_PAIRS:
		request.pairs = (int)cli_number("--pairs", optarg, FEWEST_PAIRS, MAX_ROUNDS);
		break;
	case OPTION_ONLY:
		times = strcmp(optarg, "speed") == 0;
		checks = strcmp(optarg, "checks") == 0;
		if (!times && !checks)
			cli_usage_error("--only is speed or checks, not '%s'", optarg);
		break;
	default:
		question_take_option(&question, option, optarg);
		is_asked = true;
	}
}

static void take_options(int argc, char **argv, int first)
{
	optind = first;
	request.options = argv + first;
	for (int option; (option = cli_next_option(argc, argv, "+", options)) >= 0;)
		take_option(option);
	if (optind < argc)
		cli_usage_error("'%s' is not an option", argv[optind]);
	if (plot_path && !times)
		cli_usage_error("--plot shows times, so it cannot go with --only checks");
}

static bool has_verdict;

/* The status 1 says that the patch is wrong, so no other failure may end with it. */
static void exit_without_verdict(int status, void *unused UNUSED)
{
	if (status && !has_verdict)
		_Exit(EXIT_CANNOT_TRY);
}

static int compare(const struct hits *hits)
{
	static struct finding finding;
	static struct speeds speeds;
	const char *token = getenv("PERFSIM_REPLAY");

	request.token = token && *token && checks ? token : NULL;
	times &= !request.token;
	signal(SIGPIPE, SIG_IGN);
	if (checks)
		finding_seek(&finding, &request);

	const char *failure = times ? speeds_measure(&speeds, &request, hits) : NULL;

	if (failure && !finding.text)
		finding.text =
			cli_format("While its hits were timed, the patched side %s.\n", failure);
	times &= !failure;
	(as_json ? show_json : show_text)(times ? &speeds : NULL,
					  checks || failure ? &finding : NULL);
	if (plot_path && times)
		cli_write_file(plot_path, false, show_plot, &speeds);
	has_verdict = finding.text;
	return finding.text ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static const struct command command = { .help = help };
	static struct hits hits;
	const bool compares = argc > 3 && strcmp(argv[1], "compare") == 0;

	current_command = &command;
	if (argc == 3 && strcmp(argv[1], "script") == 0) {
		script_play((int)cli_number("a script", argv[2], 0, SCRIPT_COUNT - 1));
		cli_exit(EXIT_SUCCESS);
	}
	if (compares) {
		program_invocation_short_name = "try.sh";
		on_exit(exit_without_verdict, NULL);
		request.folders[BEFORE] = argv[2];
		request.folders[AFTER] = argv[3];
	} else if (argc < 2 || strcmp(argv[1], "serve") != 0) {
		fputs(help, stderr);
		return EXIT_USAGE;
	}
	take_options(argc, argv, compares ? 4 : 2);
	hits_prepare(&hits, is_asked ? &question : NULL);
	if (compares)
		cli_exit(compare(&hits));
	hits_serve(&hits);
	cli_exit(EXIT_SUCCESS);
}
