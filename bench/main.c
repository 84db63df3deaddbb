/*
 * perfsim-bench: its command line.
 */
#include "bench/question.h"

#include <perfsim/jemalloc.h>

static const char help[] =
	"Usage: perfsim-bench [OPTION]... [CASE]...        time the cases against their peers\n"
	"       perfsim-bench [OPTION]... QUESTION...      time one hit, as described below\n"
	"       perfsim-bench [OPTION]... designs          compare the five designs as events grow\n"
	"Cases whose peer is LTTng-UST need its daemon, which bench/run.sh starts.\n"
	"Without it, --save and --compare time only perfsim's side of them.\n"
	"\n"
	"Question:\n"
	"  --format FILE    a tracefs format file (default: three ints and a name)\n"
	"  --data FILE      in its place, a perf.data file whose records to fire\n"
	"  --tracepoint NAME\n"
	"                   which of that file's tracepoints, if it has several\n"
	"  --filter FILTER  a Linux event filter\n"
	"  --sample FIELDS  sample each hit, as in raw,time,tid (default: only count)\n"
	"  --clock CLOCK    virtual (default), host, or cycles for the host's cycle counter\n"
	"  --threads N      fire from N threads, each on a CPU with its own events (default 1)\n"
	"  --design NAME    walk, hash, single, unmasked or percpu (default)\n"
	"  --events N       events on the tracepoint, for each CPU (default 1)\n"
	"  --unrelated N    events on other tracepoints, for each CPU (default 0)\n"
	"'designs' takes all but the last three.\n"
	"\n"
	"Options:\n"
	"  --tsv, --json    print rows with tabs and no heading, or JSON, in place of a table\n"
	"  --rounds N       take the median and quartiles of N rounds\n"
	"  --save FILE      save the run\n"
	"  --compare FILE   compare with a saved run of the same question\n"
	"  --plot FILE      with 'designs', draw the result as SVG\n"
	"  --list           show the names of the cases\n";

enum option_id {
	OPTION_TSV = 256,
	OPTION_JSON,
	OPTION_ROUNDS,
	OPTION_SAVE,
	OPTION_COMPARE,
	OPTION_PLOT,
	OPTION_LIST,
};

static const struct option options[] = {
	{ "tsv", no_argument, NULL, OPTION_TSV },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "rounds", required_argument, NULL, OPTION_ROUNDS },
	{ "save", required_argument, NULL, OPTION_SAVE },
	{ "compare", required_argument, NULL, OPTION_COMPARE },
	{ "plot", required_argument, NULL, OPTION_PLOT },
	{ "list", no_argument, NULL, OPTION_LIST },
	{ "data", required_argument, NULL, OPTION_DATA },
	{ "tracepoint", required_argument, NULL, OPTION_TRACEPOINT },
	QUESTION_OPTIONS,
	{ 0 },
};

static struct report report;
static struct question question = PLAIN_QUESTION;
static const char *save_path, *compare_path, *plot_path, *data_path, *tracepoint_name;

static void take_option(int option)
{
	switch (option) {
	case OPTION_TSV:
	case OPTION_JSON:
		report.style = option == OPTION_TSV ? STYLE_TSV : STYLE_JSON;
		break;
	case OPTION_ROUNDS:
		report.rounds = (int)cli_number("--rounds", optarg, 1, MAX_ROUNDS);
		break;
	case OPTION_SAVE:
		save_path = optarg;
		break;
	case OPTION_COMPARE:
		compare_path = optarg;
		break;
	case OPTION_PLOT:
		plot_path = optarg;
		break;
	case OPTION_DATA:
		data_path = optarg;
		break;
	case OPTION_TRACEPOINT:
		tracepoint_name = optarg;
		break;
	case OPTION_LIST:
		cases_list();
		cli_exit(EXIT_SUCCESS);
	default:
		question_take_option(&question, option, optarg);
	}
}

static void ask(void)
{
	const struct subject subject = question_subject(&question);
	struct timing timing;

	measure(&subject, 1, report.rounds, &timing);
	question_report(&report, "hit", &question, timing.ns);
}

int main(int argc, char **argv)
{
	static const struct command command = { .help = help };
	static struct results saved;
	int highest = 0;

	current_command = &command;
	for (int option; (option = cli_next_option(argc, argv, "", options)) >= 0;) {
		take_option(option);
		highest = (int)max_u64(highest, option);
	}

	char **words = argv + optind;
	const bool is_designs = *words && strcmp(*words, "designs") == 0;
	const bool is_question = !is_designs && highest >= OPTION_FORMAT;

	if ((is_designs || is_question) && words[is_designs])
		cli_usage_error("'%s' cannot go with %s", words[is_designs],
				is_designs ? "'designs'" : "a question: cases are fixed");
	if (is_designs && highest >= OPTION_DESIGN)
		cli_usage_error("'designs' chooses --design, --events and --unrelated itself");
	if (plot_path && !is_designs)
		cli_usage_error("--plot goes with 'designs'");
	if (data_path ? question.format_path : tracepoint_name)
		cli_usage_error("give --format, or else --data with any --tracepoint");
	if (compare_path)
		results_load(&saved, compare_path);

	cli_check(perfsim_set_allocator(perfsim_jemalloc()));
	report.results.asked[ASKED_KIND] = cli_format("%s", is_designs	  ? "designs"
							    : is_question ? "hit"
									  : "cases");
	if (data_path)
		question_prepare_recorded(&question, data_path, tracepoint_name);
	else if (is_designs || is_question)
		question_prepare(&question);
	if (is_designs || is_question)
		question_describe(&question, &report.results);
	if (compare_path)
		results_require_same_question(&saved, &report.results, compare_path);
	if (is_designs)
		designs_compare(&report, &question, plot_path);
	else if (is_question)
		ask();
	else
		cases_run(&report, words, !save_path && !compare_path);

	if (compare_path)
		report_compare(&report, &saved);
	report_print(&report);
	if (save_path)
		results_save(&report.results, save_path);
	cli_exit(EXIT_SUCCESS);
}
