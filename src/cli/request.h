/*
 * The part of a command line that stat and record share: events, filters, CPUs and the workload.
 */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "src/cli/events.h"
#include "src/cli/workloads/workload.h"

/* One -e, with its --filter options joined by &&. */
struct selection {
	const char *text;
	char *filter;
};

struct request {
	struct selection selections[MAX_EVENTS];
	size_t selection_count;
	bool cpu_wide;	      /* -a or -C: watch CPUs, not the workload's tasks */
	const char *cpu_list; /* -C, or NULL for all */
	const char *output;   /* -o, or NULL */
	bool gated;	      /* --disabled: measure only the regions that the workload marks */
	bool no_inherit;      /* -i */
	bool all_user, all_kernel;
	enum perfsim_profile profile;
	enum perfsim_design design;
	const struct workload *workload;
};

enum {
	OPTION_FILTER = 256,
	OPTION_DESIGN,
	OPTION_MACHINE,
	OPTION_DISABLED,
	OPTION_ALL_USER,
	OPTION_ALL_KERNEL,
	OPTION_OWN = 512, /* and on: those of one subcommand */
};

/* A subcommand's own options go after these. */
#define REQUEST_LETTERS "+aC:e:io:"

/* clang-format off */
#define REQUEST_OPTIONS \
	{ "all-cpus", no_argument, NULL, 'a' }, \
	{ "all-kernel", no_argument, NULL, OPTION_ALL_KERNEL }, \
	{ "all-user", no_argument, NULL, OPTION_ALL_USER }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "design", required_argument, NULL, OPTION_DESIGN }, \
	{ "disabled", no_argument, NULL, OPTION_DISABLED }, \
	{ "event", required_argument, NULL, 'e' }, \
	{ "filter", required_argument, NULL, OPTION_FILTER }, \
	{ "machine", required_argument, NULL, OPTION_MACHINE }, \
	{ "no-inherit", no_argument, NULL, 'i' }, \
	{ "output", required_argument, NULL, 'o' }

#define MACHINE_HELP "      --machine NAME   default, no-pmu, hybrid, sparse or arm\n"

#define REQUEST_HELP \
	"  -e, --event EVENTS   events, with commas between: cycles:u, LLC-loads, r1c0,\n" \
	"                       cpu/event=0xc4/, sched:*, or a {group,of,them}\n" \
	"      --filter FILTER  a Linux event filter, for the tracepoints of the last -e\n" \
	"  -a, --all-cpus       watch every CPU, not just the workload's tasks\n" \
	"  -C, --cpu CPUS       watch these CPUs, such as 0,2-3\n" \
	"  -i, --no-inherit     do not follow the tasks that the workload starts\n" \
	"      --all-user, --all-kernel\n" \
	"                       count every event in that mode alone\n" \
	"      --disabled       measure only the regions that the workload marks\n" \
	"      --design NAME    the hot path: walk, hash, single, unmasked or percpu (default)\n" \
	MACHINE_HELP
/* clang-format on */

/* Take @option, one of those above, with its argument in optarg. */
void request_take_option(struct request *request, int option);

/* The profile that --machine @name asks for, or a usage error. */
enum perfsim_profile request_profile(const char *name);

/* Take the words after the options. @default_events stands in for a missing -e, or is NULL. */
void request_finish(struct request *request, int argc, char **argv, const char *default_events);

/* Set @chosen[cpu] for each of a machine's @cpus that the request names. */
void request_cpus(const struct request *request, int cpus, bool *chosen);

void request_free(struct request *request);

#endif
