/*
 * The cases that the other files register, and the row that each gives.
 */
#include "bench/report.h"

#include <math.h>

static const struct bench_case *cases[MAX_ROWS];
static size_t case_count;

void bench_register(const struct bench_case *bench_case)
{
	bench_require(case_count < ARRAY_SIZE(cases), "too many cases");
	cases[case_count++] = bench_case;
}

void cases_list(void)
{
	for (size_t i = 0; i < case_count; i++)
		puts(cases[i]->name);
}

static const struct bench_case *find(const char *name)
{
	for (size_t i = 0; i < case_count; i++)
		if (strcmp(cases[i]->name, name) == 0)
			return cases[i];
	cli_usage_error("no case is called '%s': --list shows them", name);
}

static const char *obstacle_of(const struct bench_case *bench_case)
{
	return bench_case->peer.obstacle ? bench_case->peer.obstacle() : NULL;
}

static void run(struct report *report, const struct bench_case *bench_case)
{
	const struct spread none = { NAN, NAN, NAN };
	struct timing timings[2] = { [1] = { none, none } };
	const bool is_alone = obstacle_of(bench_case);

	measure((struct subject[]){ bench_case->ours, bench_case->peer }, is_alone ? 1 : 2,
		report->rounds, timings);

	const struct spread ratio = timings[1].ratio;

	report_row(report, bench_case->name, timings[0].ns);
	report_text(report, "case", bench_case->name);
	report_number(report, "ours_ns", 2, timings[0].ns.median);
	report_text(report, "peer", bench_case->peer.name);
	report_number(report, "peer_ns", 2, timings[1].ns.median);
	report_number(report, "ratio", 2, ratio.median);
	if (report->style == STYLE_TSV)
		return;
	report_number(report, "ratio_low", 2, ratio.low);
	report_number(report, "ratio_high", 2, ratio.high);
	report_number(report, "target", 2, bench_case->target > 0 ? bench_case->target : NAN);
	report_text(report, "met",
		    is_alone				 ? ""
		    : ratio.median >= bench_case->target ? "yes"
							 : "NO");
}

static void admit(const struct bench_case *bench_case, bool needs_peers)
{
	bench_require(!needs_peers || !obstacle_of(bench_case), "%s: %s", bench_case->name,
		      obstacle_of(bench_case));
}

void cases_run(struct report *report, char **names, bool needs_peers)
{
	/* One that is misspelt or cannot run is refused before any time is spent. */
	for (char **name = names; *name; name++)
		admit(find(*name), needs_peers);
	for (size_t i = 0; !*names && i < case_count; i++)
		admit(cases[i], needs_peers);

	for (char **name = names; *name; name++)
		run(report, find(*name));
	for (size_t i = 0; !*names && i < case_count; i++)
		run(report, cases[i]);
}
