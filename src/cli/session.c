/*
 * One run of a workload under observation: fork, open, exec, wait, as perf does it.
 * Linux: evlist__prepare_workload() and evsel__open() in tools/perf/util/.
 */
#include "src/cli/session.h"

#include "src/cli/workloads/kernel.h"

#include <errno.h>
#include <inttypes.h>

static void choose_cpus(struct session *session, bool per_cpu)
{
	const int cpus = perfsim_machine_cpus(session->machine);
	bool chosen[PERFSIM_MAX_CPUS];

	if (!per_cpu && !session->request->cpu_wide) {
		session->cpus[session->cpu_count++] = -1;
		return;
	}
	request_cpus(session->request, cpus, chosen);
	for (int cpu = 0; cpu < cpus; cpu++)
		if (chosen[cpu] && perfsim_cpu_is_online(session->machine, cpu))
			session->cpus[session->cpu_count++] = cpu;
	if (!session->cpu_count)
		cli_fail("none of the CPUs %s is online", session->request->cpu_list);
}

static void note_if_traced(struct session *session, struct event *event)
{
	const struct perfsim_trace_unit_info *info;

	for (int unit = 0; (info = perfsim_trace_unit_at(unit)); unit++) {
		if (perfsim_pmu_find(session->machine, info->name) != (int)event->attr.type)
			continue;
		if (session->traced)
			cli_usage_error("give one trace unit at a time, not %s and %s",
					session->traced->name, event->name);
		session->traced = event;
		session->unit = unit;
	}
}

void session_add(struct session *session, const struct selection *selection)
{
	const size_t first = session->list.count;
	const struct request *request = session->request;
	const bool follows_tasks = !request->cpu_wide;

	events_parse(&session->list, session->machine, selection->text);
	for (size_t i = first; i < session->list.count; i++) {
		struct event *event = &session->list.events[i];

		if (selection->filter && !event->format)
			cli_usage_error("--filter is for tracepoints, and %s is not one",
					event->name);
		note_if_traced(session, event);
		event->filter = selection->filter;
		event->attr.disabled = !event->is_sibling;
		event->attr.inherit = follows_tasks && !request->no_inherit;
		if (request->all_user || request->all_kernel) {
			event->attr.exclude_kernel = request->all_user;
			event->attr.exclude_user = request->all_kernel;
		}
		event->attr.enable_on_exec = follows_tasks && !event->is_sibling;
	}
}

void session_create(struct session *session, const struct request *request, bool per_cpu)
{
	*session = (struct session){ .request = request };
	session->machine = kernel_boot(PERFSIM_OPTIONS(
		machine_options, .profile = request->profile, .design = request->design,
		.cpus = request->workload->cpus, .task_gating = request->gated));
	session->tool = perfsim_current_task();
	cli_check(perfsim_task_set_comm("perfsim"));
	cli_check(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .comm = "perfsim-exec"),
				    &session->child));
	for (size_t i = 0; i < request->selection_count; i++)
		session_add(session, &request->selections[i]);
	choose_cpus(session, per_cpu && !session->traced);
}

/* Linux takes some filters that cannot mean what was typed, and says only EINVAL of the rest. */
static void review_filter(const struct session *session, const struct event *event)
{
	const struct perfsim_filter_options options = {
		.size = sizeof(options),
		.memory = perfsim_machine_memory(session->machine),
		.cpus = perfsim_machine_cpus(session->machine),
	};
	struct perfsim_filter *filter;
	char warnings[1024];

	if (perfsim_filter_compile(event->format, event->filter, &options, &filter, NULL))
		cli_fail("cannot filter %s by '%s': %s", event->name, event->filter,
			 perfsim_error());
	perfsim_filter_warnings(filter, warnings, sizeof(warnings));
	perfsim_filter_free(filter);
	for (const char *line = strtok(warnings, "\n"); line; line = strtok(NULL, "\n"))
		cli_warn("the filter for %s: %s", event->name, line);
}

static int open_on_cpu(const struct session *session, struct event *event, int cpu,
		       struct perfsim_event *group, struct perfsim_event **handle)
{
	const pid_t pid = session->request->cpu_wide ? -1 : perfsim_task_tid(session->child);

	if (event->is_most_precise)
		event->attr.precise_ip = MAX_PRECISE;
	for (;; event->attr.precise_ip--) {
		const int error = perfsim_event_open(session->machine, &event->attr, pid, cpu,
						     group, 0, handle);

		/* ENOENT is from a CPU of the other kind, and says nothing of precision. */
		if (!error || error == -ENOENT || !event->is_most_precise ||
		    !event->attr.precise_ip)
			return error;
	}
}

/* Open event number @index, in the group of number @leader. Returns whether any CPU has it. */
static bool open_event(struct session *session, size_t index, size_t leader)
{
	struct event *event = &session->list.events[index];
	bool opened = false;

	for (size_t column = 0; column < session->cpu_count; column++) {
		struct perfsim_event **handle =
			&session->handles[index * session->cpu_count + column];
		struct perfsim_event *group = session_handle(session, leader, column);

		if (event->is_sibling && !group)
			continue;

		const int error = open_on_cpu(session, event, session->cpus[column], group, handle);

		if (error == -ENOENT || error == -EOPNOTSUPP ||
		    (error == -EINVAL && !event->is_sibling))
			continue;
		if (error || (event->filter && perfsim_event_set_filter(*handle, event->filter)))
			cli_fail("cannot open %s: %s", event->name, perfsim_error());
		opened = true;
	}
	return opened;
}

void session_open(struct session *session, bool may_be_missing)
{
	session->handles = cli_allocated(
		calloc(session->list.count * session->cpu_count, sizeof(struct perfsim_event *)));
	for (size_t i = 0, leader = 0; i < session->list.count; i++) {
		const struct event *event = &session->list.events[i];

		if (!event->is_sibling)
			leader = i;
		if (event->filter)
			review_filter(session, event);
		if (open_event(session, i, leader) || may_be_missing)
			continue;
		if (!event->is_for_one_core || !session->request->cpu_list)
			cli_fail("cannot open %s: %s", event->name, perfsim_error());
		cli_warn("%s is left out: %s", event->name, perfsim_error());
	}
}

struct perfsim_event *session_handle(const struct session *session, size_t event, size_t column)
{
	return session->handles[event * session->cpu_count + column];
}

static void for_all_handles(const struct session *session, int (*call)(struct perfsim_event *))
{
	for (size_t i = 0; i < session->list.count * session->cpu_count; i++)
		if (session->handles[i])
			cli_check(call(session->handles[i]));
}

static void do_nothing(void *data UNUSED)
{
}

static void map_program(const struct perfsim_image *image, const char *path)
{
	cli_check(perfsim_task_mmap(
		PERFSIM_OPTIONS(mapping, .start = image->address,
				.length = round_up(image->code_size, PERFSIM_PAGE_SIZE),
				.offset = PERFSIM_IMAGE_CODE_OFFSET, .path = path)));
}

void session_run(struct session *session, void (*yield)(void *data), void *data)
{
	const struct workload *workload = session->request->workload;
	const struct workload_host host = { session->machine, yield ?: do_nothing, data,
					    session->snapshot ?: do_nothing,
					    session_arch(session) };
	const uint64_t start = perfsim_now();

	if (session->request->cpu_wide)
		for_all_handles(session, perfsim_event_enable);
	if (session->request->gated)
		for_all_handles(session, perfsim_event_gate_after_exec);
	kernel_switch_to(session->child, TASK_SLEEPING);
	cli_check(perfsim_task_exec(workload->name));
	if (session->program)
		map_program(workload_image(workload, host.arch), session->program);
	workload->run(&host);

	cli_check(perfsim_machine_advance(session->machine, 0));
	cli_check(perfsim_cpu_enter(session->machine, 0));
	kernel_switch_to(session->tool, TASK_RUNNABLE);
	for_all_handles(session, perfsim_event_disable);
	session->elapsed = perfsim_now() - start;
	host.yield(data);
}

struct perfsim_hits session_hits(const struct session *session, size_t event)
{
	struct perfsim_hits total = { 0 }, hits;

	for (size_t column = 0; column < session->cpu_count; column++) {
		const struct perfsim_event *handle = session_handle(session, event, column);

		if (!handle)
			continue;
		cli_check(perfsim_event_hits(handle, -1, &hits));
		total.counted += hits.counted;
		total.filtered += hits.filtered;
		total.recursion += hits.recursion;
		total.too_large += hits.too_large;
		total.stopped += hits.stopped;
		total.lost += hits.lost;
	}
	return total;
}

void session_report_drops(const struct session *session)
{
	for (size_t i = 0; i < session->list.count; i++) {
		const struct perfsim_hits hits = session_hits(session, i);

		if (hits.recursion || hits.too_large || hits.stopped)
			cli_warn("%s dropped hits: %" PRIu64 " by recursion, %" PRIu64
				 " too large, %" PRIu64 " while throttled",
				 session->list.events[i].name, hits.recursion, hits.too_large,
				 hits.stopped);
	}
}

void session_destroy(struct session *session)
{
	cli_check(perfsim_machine_destroy(session->machine));
	events_free(&session->list);
	free(session->handles);
}
