/*
 * Adding and removing probes while other CPUs fire.
 * Linux: tracepoint_probe_register() and tracepoint_probe_unregister().
 *
 * Linux copies an array for each change. A list needs no memory to remove from, so that a close
 * cannot fail.
 */
#include "src/kernel/trace/probe.h"
#include "sim/alloc.h"
#include "src/kernel/trace/registry.h"

/* One that perfsim_probe_add() made. */
struct added_probe {
	struct probe probe;
	struct index_node node;
};

static void note_change(struct trace_call *call)
{
	const bool is_alone = call->probes == &call->perf_probe && !call->perf_probe.next;

	store_release(call->perf_alone_above, is_alone ? call->fixed_size - 1 : SIZE_MAX);
}

void probe_attach(struct trace_call *call, struct probe *probe)
{
	WRITE_ONCE(probe->next, NULL);
	probe->link = call->last_link;
	call->last_link = &probe->next;
	/* Pairs with hit(): whoever finds the probe finds all that was set up for it. */
	store_release(*probe->link, probe);
	note_change(call);
	call->probe_count++;
	__atomic_add_fetch(&call->tracepoint->enabled, 1, __ATOMIC_RELEASE);
	if (call->watch && call->probe_count == 1)
		call->watch->changed(call->watch, true);
}

void probe_detach(struct trace_call *call, const struct probe *probe)
{
	call->probe_count--;
	__atomic_sub_fetch(&call->tracepoint->enabled, 1, __ATOMIC_RELAXED);
	/* Its own link stays, so a hit that is running it goes on to the rest. */
	store_release(*probe->link, probe->next);
	if (probe->next)
		probe->next->link = probe->link;
	else
		call->last_link = probe->link;
	note_change(call);
	if (call->watch && !call->probe_count)
		call->watch->changed(call->watch, false);
}

void probes_free(struct trace_call *call)
{
	index_for_each_safe(added, &call->added_probes, struct added_probe, node) {
		probe_detach(call, &added->probe);
		sim_free(added);
	}
}

/* Not a hash, whose order would change with where the host has put the program. */
static uint64_t key_of(const struct probe *probe)
{
	return (uintptr_t)probe->function + (uintptr_t)probe->data;
}

static struct added_probe *find(const struct trace_call *call, const struct probe *wanted)
{
	index_for_each_with(added, &call->added_probes, key_of(wanted), struct added_probe, node)
		if (added->probe.function == wanted->function)
			return added;
	return NULL;
}

static int add(struct kernel *kernel, struct trace_call *call, const struct probe *wanted)
{
	if (find(call, wanted))
		return refuse(EEXIST, "%s has that probe already", call->tracepoint->format->name);
	if (call->added_probes.count == PERFSIM_MAX_PROBES)
		return refuse(ENOSPC, "a tracepoint has at most %d probes", PERFSIM_MAX_PROBES);

	struct added_probe *added = sim_alloc(sizeof(*added));

	if (!added)
		return -ENOMEM;
	added->probe = *wanted;
	index_add(&call->added_probes, &added->node, key_of(wanted));
	probe_attach(call, &added->probe);
	point(&kernel->sim, "probe.added", call, call->id, 0);
	return 0;
}

static int remove_and_wait(struct kernel *kernel, struct trace_call *call,
			   const struct probe *wanted)
{
	const struct added_probe *added = find(call, wanted);

	if (!added)
		return refuse(ENOENT, "%s has no such probe", call->tracepoint->format->name);
	index_remove(&call->added_probes, &added->node);
	probe_detach(call, &added->probe);
	point(&kernel->sim, "probe.removed", call, call->id, 0);
	rcu_synchronize(&kernel->sim);
	sim_free(added);
	return 0;
}

static int change(struct kernel *kernel, const struct perfsim_tracepoint *tracepoint,
		  int (*how)(struct kernel *kernel, struct trace_call *call,
			     const struct probe *wanted),
		  const struct probe *wanted)
{
	if (!tracepoint)
		return refuse_null("the tracepoint");

	int error = wanted->function ? registry_enter(kernel)
				     : refuse(EINVAL, "a probe needs a function");

	if (error)
		return error;

	struct trace_call *call = registry_require(kernel->registry, tracepoint);

	error = call ? how(kernel, call, wanted) : -ENOENT;
	registry_leave(kernel);
	return error;
}

int perfsim_probe_add(struct perfsim_machine *machine, struct perfsim_tracepoint *tracepoint,
		      perfsim_probe_fn *probe, void *data)
{
	return change(kernel_of(machine), tracepoint, add,
		      &(struct probe){ .function = probe, .data = data });
}

int perfsim_probe_remove(struct perfsim_machine *machine, struct perfsim_tracepoint *tracepoint,
			 perfsim_probe_fn *probe, void *data)
{
	return change(kernel_of(machine), tracepoint, remove_and_wait,
		      &(struct probe){ .function = probe, .data = data });
}
