/*
 * perfsim run: its options. The supervisor is in src/run.
 */
#include "src/run/run.h"
#include "src/cli/request.h"

#include <string.h>

static enum counts parse_counts(const char *text)
{
	static const char *const names[] = {
		[COUNTS_CPU_TIME] = "cpu-time",
		[COUNTS_EXACT] = "exact",
		[COUNTS_FIXED] = "fixed",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(text, names[i]) == 0)
			return (enum counts)i;
	cli_usage_error("--counts is cpu-time, exact or fixed, not '%s'", text);
}

static int parse_paranoid(const char *text)
{
	if (strcmp(text, "-1") == 0)
		return -1;
	if (text[0] < '0' || text[0] > '3' || text[1])
		cli_usage_error("--paranoid needs a level from -1 to 3, not '%s'", text);
	return text[0] - '0';
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "machine", required_argument, NULL, 'm' },
		{ "counts", required_argument, NULL, 'c' },
		{ "disabled", no_argument, NULL, 'd' },
		{ "paranoid", required_argument, NULL, 'p' },
		{ 0 },
	};
	struct run_options run_options = { 0 };

	for (int option; (option = cli_next_option(argc, argv, "+", options)) != -1;) {
		if (option == 'm') {
			run_options.profile = request_profile(optarg);
		} else if (option == 'c') {
			run_options.counts = parse_counts(optarg);
		} else if (option == 'd') {
			run_options.disabled = true;
		} else {
			run_options.unprivileged = true;
			run_options.paranoid = parse_paranoid(optarg);
		}
	}
	if (optind == argc)
		cli_usage_error("name a program to run");
#ifdef __x86_64__
	return supervise(&run_options, argv + optind);
#else
	cli_warn("this command needs x86-64; the library and the other commands do not");
	return EXIT_CANNOT_SUPERVISE;
#endif
}

const struct command run_command = {
	.name = "run",
	.summary = "run an unmodified program on a simulated machine",
	.help = "Usage: perfsim run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
		"Run PROGRAM and its children under ptrace, and answer their perf calls from a\n"
		"simulated machine. It needs x86-64, and no privilege.\n\n"
		"  --machine PROFILE  default, no-pmu, hybrid, sparse or arm\n"
		"  --counts MODE      where counts come from:\n"
		"                       cpu-time  the CPU time that each thread uses (the default)\n"
		"                       exact     single steps while a counter is on; very slow\n"
		"                       fixed     a set amount at each system call\n"
		"  --disabled         under perf stat or perf record, measure only between the\n"
		"                     program's prctl(PR_TASK_PERF_EVENTS_ENABLE) and _DISABLE\n"
		"  --paranoid LEVEL   treat PROGRAM as having no capabilities, with\n"
		"                     perf_event_paranoid at LEVEL; otherwise it may do anything\n\n"
		"The counts are simulated, and of no use for judging a program's speed.\n"
		"The exit status is PROGRAM's: or 125 if it cannot be traced, 126 if it cannot be\n"
		"executed, and 127 if it is not found.\n",
	.run = run,
};
