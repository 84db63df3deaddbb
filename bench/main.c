/*
 * perfsim-bench: run the cases, and print a row for each.
 */
#include "bench/measure.h"

#include <perfsim/jemalloc.h>
#include <stdio.h>

static const struct bench_case *cases[64];
static size_t case_count;

void bench_register(const struct bench_case *bench_case)
{
	bench_require(case_count < ARRAY_SIZE(cases), "too many cases");
	cases[case_count++] = bench_case;
}

static void run_case(const struct bench_case *bench_case)
{
	struct timing timings[2];

	measure((struct subject[]){ bench_case->ours, bench_case->peer }, 2, 0, timings);
	printf("%s\t%.2f\t%s\t%.2f\t%.2f\n", bench_case->name, timings[0].ns.median,
	       bench_case->peer.name, timings[1].ns.median, timings[1].ratio.median);
	fflush(stdout);
}

static const struct bench_case *find_case(const char *name)
{
	for (size_t i = 0; i < case_count; i++)
		if (strcmp(cases[i]->name, name) == 0)
			return cases[i];
	cli_usage_error("no case is called '%s'", name);
}

int main(int argc, char **argv)
{
	static const struct option options[] = { { "tsv", no_argument, NULL, 't' }, { 0 } };

	current_command = &(struct command){ .help = "Usage: perfsim-bench [--tsv] [CASE...]\n" };
	while (cli_next_option(argc, argv, "", options) != -1)
		continue;
	cli_check(perfsim_set_allocator(perfsim_jemalloc()));
	for (int i = optind; i < argc; i++)
		run_case(find_case(argv[i]));
	for (size_t i = 0; optind == argc && i < case_count; i++)
		run_case(cases[i]);
	cli_exit(EXIT_SUCCESS);
}
