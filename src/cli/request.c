/*
 * The part of a command line that stat and record share.
 * Linux: parse_events_option() and parse_filter() in tools/perf/util/parse-events.c.
 */
#include "src/cli/request.h"

static void select_events(struct request *request, const char *text)
{
	if (request->selection_count == MAX_EVENTS)
		cli_usage_error("at most %d events can be given", MAX_EVENTS);
	request->selections[request->selection_count++].text = text;
}

static void add_filter(struct request *request, const char *filter)
{
	if (!request->selection_count)
		cli_usage_error("--filter must come after the -e that it is for");

	struct selection *last = &request->selections[request->selection_count - 1];
	char *earlier = last->filter;

	last->filter =
		earlier ? cli_format("(%s) && (%s)", earlier, filter) : cli_format("%s", filter);
	free(earlier);
}

/* A name that the library does not know is a mistake in the command line. */
static int found(int result)
{
	if (result < 0)
		cli_usage_error("%s", perfsim_error());
	return result;
}

enum perfsim_profile request_profile(const char *name)
{
	return found(perfsim_profile_find(name));
}

void request_take_option(struct request *request, int option)
{
	switch (option) {
	case 'a':
		request->cpu_wide = true;
		break;
	case 'C':
		request->cpu_wide = true;
		request->cpu_list = optarg;
		break;
	case 'e':
		select_events(request, optarg);
		break;
	case 'i':
		request->no_inherit = true;
		break;
	case OPTION_ALL_USER:
		request->all_user = true;
		break;
	case OPTION_ALL_KERNEL:
		request->all_kernel = true;
		break;
	case 'o':
		request->output = optarg;
		break;
	case OPTION_MACHINE:
		request->profile = request_profile(optarg);
		break;
	case OPTION_DISABLED:
		request->gated = true;
		break;
	case OPTION_DESIGN:
		request->design = found(perfsim_design_find(optarg));
		break;
	case OPTION_FILTER:
		add_filter(request, optarg);
		break;
	}
}

void request_finish(struct request *request, int argc, char **argv, const char *default_events)
{
	request->workload = workload_find(argv[optind]);
	if (optind + 1 < argc)
		cli_usage_error("'%s' follows the workload, which must come last",
				argv[optind + 1]);
	if (request->all_user && request->all_kernel)
		cli_usage_error("give --all-user or --all-kernel, not both");
	if (request->gated && request->cpu_wide)
		cli_usage_error(
			"--disabled is for the workload's tasks, so it cannot go with -a or -C");
	if (!request->selection_count && default_events)
		select_events(request, default_events);
}

static unsigned long take_cpu(const char **rest, const char *list, int cpus)
{
	char *end;
	const unsigned long cpu = strtoul(*rest, &end, 10);

	if (**rest < '0' || **rest > '9')
		cli_usage_error("-C needs a list of CPUs such as 0,2-3, not '%s'", list);
	if (cpu >= (unsigned long)cpus)
		cli_usage_error("there is no CPU %.*s: the machine has CPUs 0-%d",
				(int)(end - *rest), *rest, cpus - 1);
	*rest = end;
	return cpu;
}

void request_cpus(const struct request *request, int cpus, bool *chosen)
{
	const char *const list = request->cpu_list;

	for (int cpu = 0; cpu < cpus; cpu++)
		chosen[cpu] = !list;
	for (const char *rest = list; rest; rest = *rest ? rest + 1 : NULL) {
		const unsigned long first = take_cpu(&rest, list, cpus);
		unsigned long last = first;

		if (*rest == '-') {
			rest++;
			last = take_cpu(&rest, list, cpus);
		}
		if (last < first || (*rest && *rest != ','))
			cli_usage_error("-C needs a list of CPUs such as 0,2-3, not '%s'", list);
		for (unsigned long cpu = first; cpu <= last; cpu++)
			chosen[cpu] = true;
	}
}

void request_free(struct request *request)
{
	for (size_t i = 0; i < request->selection_count; i++)
		free(request->selections[i].filter);
}
