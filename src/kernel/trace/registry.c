/*
 * Registering tracepoints on a machine, and finding them.
 * Linux: trace_add_event_call(), trace_remove_event_call() and register_trace_event().
 */
#include "src/kernel/trace/registry.h"
#include "sim/alloc.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/kprobe.h"
#include "src/kernel/trace/module.h"
#include "src/kernel/trace/perf.h"
#include "src/kernel/trace/probe.h"
#include "src/kernel/trace/tracepoint.h"

/* Each tracepoint fires from an address of its own, in the simulated kernel's text. */
#define FIRST_SITE 0xffffffff81100000ULL
#define SITE_SIZE 16

static struct call_table no_calls;

int registry_init(struct kernel *kernel)
{
	struct registry *registry = sim_alloc_aligned(sizeof(*registry), CACHE_LINE);

	if (!registry)
		return -ENOMEM;
	registry->table = &no_calls;
	registry->lock.name = "registry";
	CDS_INIT_LIST_HEAD(&registry->calls);
	registry->hooks = default_perf_hooks;
	kernel->registry = registry;
	return 0;
}

int registry_enter(struct kernel *kernel)
{
	if (!kernel)
		return refuse_null("the machine");
	return machine_enter(&kernel->sim, &kernel->registry->lock);
}

void registry_leave(struct kernel *kernel)
{
	machine_leave(&kernel->sim, &kernel->registry->lock);
}

struct trace_call *registry_require(const struct registry *registry,
				    const struct perfsim_tracepoint *tracepoint)
{
	struct trace_call *call = registry_lookup(registry, tracepoint);

	if (!call)
		error_explain("%s:%s is not registered on this machine", tracepoint->format->system,
			      tracepoint->format->name);
	return call;
}

struct trace_call *registry_find_id(const struct registry *registry, uint64_t id)
{
	struct trace_call *call;

	cds_list_for_each_entry(call, &registry->calls, node)
		if (call->id == id)
			return call;
	return NULL;
}

static size_t bucket_of(const char *name)
{
	uint32_t hash = 0;

	while (*name)
		hash = hash * 31 + (unsigned char)*name++;
	return hash % NAME_BUCKETS;
}

static const struct trace_call *find_name(const struct registry *registry, const char *system,
					  size_t system_length, const char *name)
{
	for (const struct trace_call *call = registry->by_name[bucket_of(name)]; call;
	     call = call->next_named) {
		const struct perfsim_format *format = call->tracepoint->format;

		if (!strcmp(format->name, name) &&
		    !strncmp(format->system, system, system_length) &&
		    !format->system[system_length])
			return call;
	}
	return NULL;
}

static void free_table(struct rcu_deferred *rcu)
{
	sim_free(container_of(rcu, struct call_table, rcu));
}

static int make_room(struct kernel *kernel, uint32_t slot)
{
	struct call_table *old = kernel->registry->table;
	const uint32_t size = 2 * slot + 8;

	if (slot < old->size)
		return 0;

	struct call_table *table = sim_alloc(sizeof(*table) + size * sizeof(table->calls[0]));

	if (!table)
		return -ENOMEM;
	table->size = size;
	memcpy(table->calls, old->calls, old->size * sizeof(old->calls[0]));
	store_release(kernel->registry->table, table);
	if (old != &no_calls)
		rcu_defer(&kernel->sim, &old->rcu, free_table);
	return 0;
}

static void set_slot(struct kernel *kernel, uint32_t slot, struct trace_call *call)
{
	store_release(kernel->registry->table->calls[slot], call);
	for (int cpu = 0; slot < NEAR_SLOTS && cpu < kernel->sim.cpu_count; cpu++)
		store_release(kernel_cpu(kernel, cpu)->near[slot].call, call);
}

/* Returns @wanted, or the lowest free id if that is 0, and the node that it belongs after. */
static int choose_id(struct registry *registry, int wanted, struct cds_list_head **after)
{
	struct trace_call *call;
	int id = wanted ?: 1;

	/* Ids are seldom given back, so there is seldom a gap to search for. */
	*after = registry->calls.prev;
	if (!wanted && registry->call_count && registry->call_count < PERFSIM_MAX_TRACEPOINTS &&
	    cds_list_entry(*after, struct trace_call, node)->id == registry->call_count)
		return (int)registry->call_count + 1;

	*after = &registry->calls;
	cds_list_for_each_entry(call, &registry->calls, node) {
		if (call->id > id)
			break;
		if (call->id == wanted)
			return refuse(EEXIST, "the id %d belongs to %s", wanted,
				      call->tracepoint->format->name);
		id += call->id == id;
		*after = &call->node;
	}
	return id <= PERFSIM_MAX_TRACEPOINTS ? id : refuse(ENOSPC, "every tracepoint id is in use");
}

/* Take this machine out of the counts that the whole process shares. */
static void let_go(void *block)
{
	const struct trace_call *call = block;

	__atomic_sub_fetch(&call->tracepoint->enabled, call->probe_count, __ATOMIC_RELAXED);
	__atomic_sub_fetch(&call->tracepoint->machines, 1, __ATOMIC_RELEASE);
}

static int add_call(struct kernel *kernel, struct perfsim_tracepoint *tracepoint, int wanted)
{
	const struct perfsim_format *format = tracepoint->format;
	struct registry *registry = kernel->registry;
	struct cds_list_head *after;
	int error = tracepoint->flags & TRACEPOINT_SOUND ? 0 : format_check(format);

	if (error)
		return error;
	if (find_name(registry, format->system, strlen(format->system), format->name))
		return refuse(EEXIST, "another tracepoint is called %s:%s", format->system,
			      format->name);

	const int id = choose_id(registry, wanted, &after);

	error = id < 0 ? id : tracepoint_take_slot(tracepoint);
	error = error ?: make_room(kernel, READ_ONCE(tracepoint->slot));
	if (error)
		return error;

	struct trace_call *call = sim_alloc_aligned(sizeof(*call), CACHE_LINE);

	if (!call)
		return -ENOMEM;
	call->id = id;
	/* A kprobe's fields are packed, so its record has no padding at the end. */
	call->fixed_size = tracepoint->flags & TRACEPOINT_KPROBE ? format_fields_end(format)
								 : format_fixed_size(format);
	call->tracepoint = tracepoint;
	call->site = *PERFSIM_OPTIONS(frame, .ip = FIRST_SITE + id * SITE_SIZE, .kernel = true);
	call->next_named = registry->by_name[bucket_of(format->name)];
	registry->by_name[bucket_of(format->name)] = call;
	call->registrations = 1;
	registry->call_count++;
	cds_list_add(&call->node, after);
	__atomic_add_fetch(&tracepoint->machines, 1, __ATOMIC_RELAXED);
	sim_if_abandoned(call, let_go);
	set_slot(kernel, READ_ONCE(tracepoint->slot), call);
	return id;
}

static int get_call(struct kernel *kernel, struct perfsim_tracepoint *tracepoint, int wanted)
{
	struct trace_call *call = registry_lookup(kernel->registry, tracepoint);

	if (!call)
		return add_call(kernel, tracepoint, wanted);
	if (wanted && wanted != call->id)
		return refuse(EEXIST, "%s has the id %d already", tracepoint->format->name,
			      call->id);
	call->registrations++;
	return call->id;
}

static int register_as(struct kernel *kernel, struct perfsim_tracepoint *tracepoint, int wanted)
{
	if (!tracepoint)
		return refuse_null("the tracepoint");

	int result = registry_enter(kernel);

	if (result)
		return result;
	result = get_call(kernel, tracepoint, wanted);
	registry_leave(kernel);
	return result;
}

int perfsim_tracepoint_register(struct perfsim_machine *machine,
				struct perfsim_tracepoint *tracepoint)
{
	return register_as(kernel_of(machine), tracepoint, 0);
}

int perfsim_tracepoint_register_as(struct perfsim_machine *machine,
				   struct perfsim_tracepoint *tracepoint, int id)
{
	if (id < 1 || id > PERFSIM_MAX_TRACEPOINTS)
		return refuse(EINVAL, "a tracepoint's id is 1 to %d, not %d",
			      PERFSIM_MAX_TRACEPOINTS, id);
	return register_as(kernel_of(machine), tracepoint, id);
}

static void free_call(struct rcu_deferred *rcu)
{
	sim_free(container_of(rcu, struct trace_call, rcu));
}

static void remove_call(struct kernel *kernel, struct trace_call *call)
{
	struct trace_call **link =
		&kernel->registry->by_name[bucket_of(call->tracepoint->format->name)];

	while (*link != call)
		link = &(*link)->next_named;
	*link = call->next_named;
	set_slot(kernel, READ_ONCE(call->tracepoint->slot), NULL);
	cds_list_del(&call->node);
	kernel->registry->call_count--;
	tracefs_free_files(kernel->registry, call);
	let_go(call);
	sim_if_abandoned(call, NULL);
	rcu_defer(&kernel->sim, &call->rcu, free_call);
}

static void put_call(struct kernel *kernel, struct trace_call *call)
{
	if (!--call->registrations)
		remove_call(kernel, call);
}

int registry_add_all(struct kernel *kernel, struct perfsim_tracepoint *const *tracepoints,
		     size_t count)
{
	for (size_t added = 0; added < count; added++) {
		const int id = get_call(kernel, tracepoints[added], 0);

		if (id < 0) {
			while (added--)
				put_call(kernel,
					 registry_lookup(kernel->registry, tracepoints[added]));
			return id;
		}
	}
	return 0;
}

int registry_add_owned(struct kernel *kernel, struct perfsim_tracepoint *tracepoint)
{
	if (!tracepoint)
		return refuse_null("the tracepoint");
	if (registry_lookup(kernel->registry, tracepoint))
		return refuse(EEXIST, "%s is registered already", tracepoint->format->name);

	const int id = add_call(kernel, tracepoint, 0);

	if (id >= 0)
		registry_lookup(kernel->registry, tracepoint)->is_owned = true;
	return id;
}

void registry_remove_owned(struct kernel *kernel, struct perfsim_tracepoint *const *tracepoints,
			   size_t count)
{
	for (size_t i = 0; i < count; i++)
		remove_call(kernel, registry_lookup(kernel->registry, tracepoints[i]));
	rcu_synchronize(&kernel->sim);
}

int registry_count_users(const struct trace_call *call)
{
	uint32_t users = call->perf_users + call->registrations - 1;

	for (const struct probe *probe = call->probes; probe; probe = probe->next)
		users += probe != &call->perf_probe;
	return (int)users;
}

int perfsim_tracepoint_unregister(struct perfsim_machine *machine,
				  struct perfsim_tracepoint *tracepoint)
{
	if (!tracepoint)
		return refuse_null("the tracepoint");

	struct kernel *kernel = kernel_of(machine);
	int error = registry_enter(kernel);

	if (error)
		return error;

	struct trace_call *call = registry_require(kernel->registry, tracepoint);

	if (!call)
		error = -ENOENT;
	else if (call->registrations == 1 && call->probes)
		error = refuse(EBUSY, "%s is in use by an event or a probe",
			       tracepoint->format->name);
	else if (call->registrations == 1 && call->is_owned)
		error = refuse(EBUSY, "%s goes only with its module or kprobe",
			       tracepoint->format->name);
	else
		put_call(kernel, call);
	registry_leave(kernel);
	return error;
}

void registry_free(struct kernel *kernel)
{
	struct registry *registry = kernel->registry;
	struct trace_call *call, *next;

	if (!registry)
		return;
	cds_list_for_each_entry_safe(call, next, &registry->calls, node) {
		tracefs_detach(call);
		while (call->probes) {
			const struct probe *probe = call->probes;

			probe_detach(call, probe);
			sim_free(probe);
		}
		remove_call(kernel, call);
	}
	modules_free(registry);
	kprobes_free(registry);
	if (registry->table != &no_calls)
		sim_free(registry->table);
	sim_free(registry);
}

int perfsim_tracepoint_find(struct perfsim_machine *machine, const char *name)
{
	if (!name)
		return refuse_null("the tracepoint's name");

	struct kernel *kernel = kernel_of(machine);
	const char *colon = strchr(name, ':');
	int result = colon ? registry_enter(kernel)
			   : refuse(ENOENT, "a tracepoint's name is system:name, not '%s'", name);

	if (result)
		return result;

	const struct trace_call *call = find_name(kernel->registry, name, colon - name, colon + 1);

	result = call ? call->id : refuse(ENOENT, "there is no tracepoint %s", name);
	registry_leave(kernel);
	return result;
}

int perfsim_tracepoint_next(struct perfsim_machine *machine, int id,
			    struct perfsim_tracepoint **tracepoint)
{
	if (!tracepoint)
		return refuse_null("the place for the tracepoint");

	struct kernel *kernel = kernel_of(machine);
	const struct trace_call *call;
	int result = registry_enter(kernel);

	if (result)
		return result;
	cds_list_for_each_entry(call, &kernel->registry->calls, node) {
		if (call->id > id) {
			*tracepoint = call->tracepoint;
			result = call->id;
			break;
		}
	}
	registry_leave(kernel);
	return result;
}
