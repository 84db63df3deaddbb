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

/* The link that points to @probe: with NULL, the end of the list. */
static struct probe **link_to(struct trace_call *call, const struct probe *probe)
{
	struct probe **link = &call->probes;

	while (*link != probe)
		link = &(*link)->next;
	return link;
}

static void note_change(struct trace_call *call)
{
	store_release(call->perf_is_alone,
		      call->probes == &call->perf_probe && !call->perf_probe.next);
}

void probe_attach(struct trace_call *call, struct probe *probe)
{
	WRITE_ONCE(probe->next, NULL);
	/* Pairs with hit(): whoever finds the probe finds all that was set up for it. */
	store_release(*link_to(call, NULL), probe);
	note_change(call);
	call->probe_count++;
	__atomic_add_fetch(&call->tracepoint->enabled, 1, __ATOMIC_RELEASE);
}

void probe_detach(struct trace_call *call, const struct probe *probe)
{
	call->probe_count--;
	__atomic_sub_fetch(&call->tracepoint->enabled, 1, __ATOMIC_RELAXED);
	/* Its own link stays, so a hit that is running it goes on to the rest. */
	store_release(*link_to(call, probe), probe->next);
	note_change(call);
}

static struct probe *find(const struct trace_call *call, perfsim_probe_fn *function,
			  const void *data)
{
	struct probe *probe = call->probes;

	while (probe && (probe->function != function || probe->data != data))
		probe = probe->next;
	return probe;
}

static int add(struct kernel *kernel, struct trace_call *call, const struct probe *wanted)
{
	if (find(call, wanted->function, wanted->data))
		return refuse(EEXIST, "%s has that probe already", call->tracepoint->format->name);

	struct probe *probe = sim_alloc(sizeof(*probe));

	if (!probe)
		return -ENOMEM;
	*probe = *wanted;
	probe_attach(call, probe);
	point(&kernel->sim, "probe.added", call, call->id, 0);
	return 0;
}

static int remove_and_wait(struct kernel *kernel, struct trace_call *call,
			   const struct probe *wanted)
{
	const struct probe *probe = find(call, wanted->function, wanted->data);

	if (!probe)
		return refuse(ENOENT, "%s has no such probe", call->tracepoint->format->name);
	probe_detach(call, probe);
	point(&kernel->sim, "probe.removed", call, call->id, 0);
	rcu_synchronize(&kernel->sim);
	sim_free(probe);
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
	return change(kernel_of(machine), tracepoint, add, &(struct probe){ NULL, probe, data });
}

int perfsim_probe_remove(struct perfsim_machine *machine, struct perfsim_tracepoint *tracepoint,
			 perfsim_probe_fn *probe, void *data)
{
	return change(kernel_of(machine), tracepoint, remove_and_wait,
		      &(struct probe){ NULL, probe, data });
}
