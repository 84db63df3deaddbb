/*
 * Registering tracepoints on a machine, and finding them.
 * Linux: trace_add_event_call(), trace_remove_event_call() and register_trace_event().
 */
#include "src/kernel/trace/registry.h"
#include "sim/alloc.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/module.h"
#include "src/kernel/trace/perf.h"
#include "src/kernel/trace/probe.h"
#include "src/kernel/trace/tracefs/instance.h"
#include "src/kernel/trace/tracepoint.h"

static struct call_table no_calls;

int registry_init(struct kernel *kernel)
{
	struct registry *registry = sim_alloc_aligned(sizeof(*registry), CACHE_LINE);

	if (!registry)
		return -ENOMEM;
	registry->table = &no_calls;
	registry->lock.name = "registry";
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
	return index_entry(index_find(&registry->by_id, id), struct trace_call, by_id);
}

static bool is_in(const struct trace_call *call, const char *system, size_t length)
{
	const char *own = call->tracepoint->format->system;

	return !strncmp(own, system, length) && !own[length];
}

/* The id is in the low bits, so a system's tracepoints lie together and in order. */
static uint64_t system_key(const char *system, size_t length, uint16_t id)
{
	return index_hash(0, system, length) << 16 | id;
}

static uint64_t name_key(const char *system, size_t length, const char *name)
{
	return index_hash(index_hash(0, system, length), name, strlen(name));
}

struct trace_call *registry_find_name(const struct registry *registry, const char *system,
				      size_t length, const char *name)
{
	const uint64_t key = name_key(system, length, name);

	index_for_each_with(call, &registry->by_name, key, struct trace_call, by_name)
		if (!strcmp(call->tracepoint->format->name, name) && is_in(call, system, length))
			return call;
	return NULL;
}

struct trace_call *registry_next_in(const struct registry *registry, const char *system,
				    size_t length, uint16_t id)
{
	const uint64_t key = system_key(system, length, id);

	for (const struct index_node *node = index_from(&registry->by_system, key);
	     node && node->key >> 16 == key >> 16; node = index_next(node)) {
		struct trace_call *call = index_entry(node, struct trace_call, by_system);

		if (call->id > id && is_in(call, system, length))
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
		store_release(kernel_cpu(kernel, cpu)->near_calls[slot], call);
}

/* Returns @wanted, or the lowest free id if that is 0. */
static int choose_id(struct registry *registry, int wanted)
{
	const struct trace_call *holder =
		registry_find_id(registry, wanted ?: registry->ids_in_use + 1);

	if (wanted)
		return holder ? refuse(EEXIST, "the id %d belongs to %s", wanted,
				       holder->tracepoint->format->name)
			      : wanted;
	for (; holder && holder->id == registry->ids_in_use + 1;
	     holder = index_entry(index_next(&holder->by_id), struct trace_call, by_id))
		registry->ids_in_use++;
	if (registry->ids_in_use == PERFSIM_MAX_TRACEPOINTS)
		return refuse(ENOSPC, "every tracepoint id is in use");
	return registry->ids_in_use + 1;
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
	int error = tracepoint->flags & TRACEPOINT_SOUND ? 0 : format_check(format);

	if (error)
		return error;

	const size_t length = strlen(format->system);
	const bool has_name = !(tracepoint->flags & TRACEPOINT_UNNAMED);

	if (has_name && registry_find_name(registry, format->system, length, format->name))
		return refuse(EEXIST, "another tracepoint is called %s:%s", format->system,
			      format->name);

	const int id = has_name ? choose_id(registry, wanted) : 0;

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
	call->perf_alone_above = SIZE_MAX;
	call->tracepoint = tracepoint;
	call->site = *PERFSIM_OPTIONS(frame, .ip = FIRST_SITE + id * SITE_SIZE, .kernel = true);
	call->registrations = 1;
	call->last_link = &call->probes;
	if (has_name) {
		index_add(&registry->by_id, &call->by_id, id);
		index_add(&registry->by_name, &call->by_name,
			  name_key(format->system, length, format->name));
		index_add(&registry->by_system, &call->by_system,
			  system_key(format->system, length, id));
	}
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
	struct registry *registry = kernel->registry;

	set_slot(kernel, READ_ONCE(call->tracepoint->slot), NULL);
	if (call->id) {
		index_remove(&registry->by_id, &call->by_id);
		index_remove(&registry->by_name, &call->by_name);
		index_remove(&registry->by_system, &call->by_system);
		registry->ids_in_use = (int)min_u64(registry->ids_in_use, call->id - 1);
		tracing_forget(registry, call);
		tracefs_free_files(registry, NULL, call, &call->file);
	}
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
	const uint32_t other_probes = call->probe_count - (call->perf_users != 0);

	return (int)(call->perf_users + other_probes + call->registrations - 1);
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

	if (!registry)
		return;
	tracing_free(registry);
	index_for_each_safe(call, &registry->by_id, struct trace_call, by_id) {
		tracefs_detach(call);
		probes_free(call);
		remove_call(kernel, call);
	}
	modules_free(registry);
	trace_probes_free(registry);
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

	const struct trace_call *call =
		registry_find_name(kernel->registry, name, colon - name, colon + 1);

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
	int result = registry_enter(kernel);

	if (result)
		return result;

	const struct index_node *node =
		index_from(&kernel->registry->by_id, id < 0 ? 0 : id + 1ULL);
	const struct trace_call *call = index_entry(node, struct trace_call, by_id);

	if (call) {
		*tracepoint = call->tracepoint;
		result = call->id;
	}
	registry_leave(kernel);
	return result;
}
