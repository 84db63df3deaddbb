/*
 * perfsim run: its options. The supervisor is in src/run.
 */
#include "src/run/run.h"
#include "src/cli/request.h"

#include <limits.h>
#include <string.h>

static enum counts parse_counts(const char *text)
{
	static const char *const names[] = {
		[COUNTS_CPU_TIME] = "cpu-time",
		[COUNTS_EXACT] = "exact",
		[COUNTS_FIXED] = "fixed",
		[COUNTS_STEPS] = "steps",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(text, names[i]) == 0)
			return (enum counts)i;
	cli_usage_error("--counts is exact, steps, cpu-time or fixed, not '%s'", text);
}

static int parse_paranoid(const char *text)
{
	if (*text != '-')
		return (int)cli_number("--paranoid", text, 0, INT_MAX);
	if (strcmp(text, "-1") != 0)
		cli_usage_error("--paranoid needs a level from -1 up, not '%s'", text);
	return -1;
}

static void parse_cpus(char *list, cpu_set_t *cpus)
{
	for (char *last; (last = strsep(&list, ","));) {
		const uint64_t first =
			cli_number("--offline", strsep(&last, "-"), 1, PERFSIM_MAX_CPUS - 1);

		for (uint64_t cpu =
			     last ? cli_number("--offline", last, first, PERFSIM_MAX_CPUS - 1)
				  : first;
		     cpu >= first; cpu--)
			CPU_SET(cpu, cpus);
	}
}

static void take_option(struct run_options *options, int option)
{
	switch (option) {
	case 'm':
		options->profile = request_profile(optarg);
		break;
	case 'c':
		options->counts = parse_counts(optarg);
		break;
	case 'd':
		options->disabled = true;
		break;
	case 'p':
		options->unprivileged = true;
		options->paranoid = parse_paranoid(optarg);
		break;
	case 'n':
		options->cpus = (int)cli_number("--cpus", optarg, 1, PERFSIM_MAX_CPUS);
		break;
	case 'k':
		options->counters =
			(int)cli_number("--counters", optarg, 1, PERFSIM_MAX_GENERAL_COUNTERS);
		break;
	case 'o':
		parse_cpus(optarg, &options->offline);
		break;
	case 'w':
		options->watchdog = true;
		break;
	case 'I':
		options->intel = true;
		break;
	case 'l':
		options->least_period = (int)cli_number("--least-period", optarg, 1, UINT16_MAX);
		break;
	case 'L':
		options->linux_version = optarg;
		break;
	case 'r':
		options->recording = optarg;
		break;
	case 'e':
		options->ends_with_first = true;
		break;
	default:
		if (options->injection_count == PERFSIM_MAX_ERROR_RULES)
			cli_usage_error("--inject can be given at most %d times",
					PERFSIM_MAX_ERROR_RULES);
		options->injections[options->injection_count++] = optarg;
	}
}

static int run(int argc, char **argv)
{
	static const struct option known[] = {
		{ "machine", required_argument, NULL, 'm' },
		{ "linux", required_argument, NULL, 'L' },
		{ "counts", required_argument, NULL, 'c' },
		{ "disabled", no_argument, NULL, 'd' },
		{ "paranoid", required_argument, NULL, 'p' },
		{ "cpus", required_argument, NULL, 'n' },
		{ "counters", required_argument, NULL, 'k' },
		{ "offline", required_argument, NULL, 'o' },
		{ "watchdog", no_argument, NULL, 'w' },
		{ "intel", no_argument, NULL, 'I' },
		{ "least-period", required_argument, NULL, 'l' },
		{ "end-with-first", no_argument, NULL, 'e' },
		{ "recording", required_argument, NULL, 'r' },
		{ "inject", required_argument, NULL, 'i' },
		{ "sweep-errors", required_argument, NULL, 's' },
		{ 0 },
	};
	struct run_options options = { 0 };
	const char *swept = NULL;

	for (int option; (option = cli_next_option(argc, argv, "+", known)) != -1;) {
		if (option == 's')
			swept = optarg;
		else
			take_option(&options, option);
	}
	if (optind == argc)
		cli_usage_error("name a program to run");
	if (swept && options.injection_count)
		cli_usage_error("--sweep-errors chooses what to inject, so it excludes --inject");
	if (options.intel && (options.counts == COUNTS_CPU_TIME || options.counts == COUNTS_FIXED ||
			      options.profile == PERFSIM_PROFILE_ARM))
		cli_usage_error("--intel needs exact counts, and a machine that is not arm");
#ifdef __x86_64__
	if (run_prepare(&options))
		cli_usage_error("%s", perfsim_error());
	return swept ? supervise_sweep(swept, argv + optind) : supervise(argv + optind);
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
		"  --linux VERSION    answer as Linux 5.10, 6.1 or 6.12 does, uname() too\n"
		"  --cpus N           the number of CPUs, in place of the host's or the profile's\n"
		"  --offline LIST     CPUs that start offline, as in 1,4-7\n"
		"  --counters N       general counters on each CPU\n"
		"  --watchdog         the NMI watchdog holds a counter on each CPU\n"
		"  --least-period N   counters refuse a shorter period, as on some Intel CPUs\n"
		"  --intel            the CPUs have Intel PT and BTS, and cpuid says they are Intel's\n"
		"  --counts MODE      where counts come from:\n"
		"                       exact     the instructions that really run (the default)\n"
		"                       steps     the same, by single steps; very slow\n"
		"                       cpu-time  the CPU time that each thread uses\n"
		"                       fixed     a set amount at each system call\n"
		"  --disabled         under perf stat or perf record, measure only between the\n"
		"                     program's prctl(PR_TASK_PERF_EVENTS_ENABLE) and _DISABLE\n"
		"  --paranoid LEVEL   treat PROGRAM as having no capabilities, with\n"
		"                     perf_event_paranoid at LEVEL; otherwise it may do anything\n"
		"  --inject WHAT      fail calls, in strace's syntax; it can be repeated:\n"
		"                       perf_event_open:error=EBUSY:when=2\n"
		"  --sweep-errors SET run PROGRAM once for each of its calls in SET (or \"all\"),\n"
		"                     with that call failing; status 1 means a leak, crash or hang\n"
		"  --recording FILE   a perf.data file, whose records happen again when PROGRAM\n"
		"                     writes \"play N\" to /sys/kernel/perfsim\n"
		"  --end-with-first   end when PROGRAM does, and kill what it has left running\n\n"
		"Cycles and misses are made up from instructions, and tell nothing of speed.\n"
		"The exit status is PROGRAM's: or 125 if it cannot be traced, 126 if it cannot be\n"
		"executed, and 127 if it is not found.\n",
	.run = run,
};
