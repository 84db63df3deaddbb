/*
 * What a front end that runs real programs is told of uprobes, and how it reports their hits.
 * Linux: struct uprobe_consumer, with uprobe_perf_filter().
 */
#include "src/kernel/sys/probes.h"
#include "src/kernel/events/event.h"
#include "src/kernel/trace/dynamic/trace_probe.h"

int perfsim_private_host_probes(struct perfsim_machine *machine, struct probe_host *host)
{
	kernel_of(machine)->registry->probe_host = host;
	return functions_declare(machine->memory);
}

static bool event_watches(const struct perfsim_event *event, pid_t pid)
{
	return event->state > PERFSIM_EVENT_EXITED &&
	       (!event->hw.task || event->hw.task->pid == pid);
}

/* tracefs sees every process, and perf only those that its events are on. */
static bool is_watched(const struct kernel *kernel, const struct trace_call *call, pid_t pid)
{
	const struct perfsim_event *event, *child;

	if (call->probe_count > (call->perf_users != 0))
		return true;
	cds_list_for_each_entry(event, &kernel->events, node) {
		if (event->hw.data != call)
			continue;
		if (event_watches(event, pid))
			return true;
		cds_list_for_each_entry(child, &event->children, child_node)
			if (event_watches(child, pid))
				return true;
	}
	return false;
}

int perfsim_private_list_uprobes(struct perfsim_machine *machine, pid_t pid,
				 void (*visit)(const struct uprobe_place *place))
{
	struct kernel *kernel = kernel_of(machine);
	struct registry *registry = kernel->registry;
	int error = kernel_enter(kernel);

	if (error)
		return error;
	error = mutex_lock(machine, &registry->lock);
	if (!error) {
		for_each_trace_probe(probe, registry)
			if (probe->fetches.is_user &&
			    perfsim_tracepoint_enabled(probe->tracepoint) &&
			    is_watched(kernel, registry_lookup(registry, probe->tracepoint), pid))
				visit(&probe->place);
		mutex_unlock(machine, &registry->lock);
	}
	kernel_leave(kernel);
	return error;
}

bool perfsim_private_hit_uprobes(const struct uprobe_place *place, uint64_t address,
				 bool has_returned)
{
	return uprobes_hit(place, address, &this_thread.cpu->current->user_frame, has_returned);
}
