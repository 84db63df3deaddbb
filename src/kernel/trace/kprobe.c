/*
 * Creating and removing kprobes and kretprobes.
 * Linux: register_trace_kprobe() and unregister_trace_kprobe() in kernel/trace/trace_kprobe.c.
 */
#include "src/kernel/trace/kprobe.h"
#include "sim/alloc.h"
#include "sim/memory.h"
#include "sim/options.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/registry.h"

#define LEAST_DEFAULT_MAXACTIVE 10

static int check_options(const struct perfsim_kprobe_options *options)
{
	if (!options->symbol)
		return refuse(EINVAL, "a kprobe needs the symbol of a function");
	if (options->fetch_count > PERFSIM_MAX_FETCHES)
		return refuse(E2BIG, "a kprobe has at most %d fetches", PERFSIM_MAX_FETCHES);
	if (options->fetch_count && !options->fetches)
		return refuse(EINVAL, "the kprobe has a count of fetches, but no table");
	if (options->maxactive && !options->on_return)
		return refuse(EINVAL, "only a kretprobe has a maxactive");
	if (options->maxactive > PERFSIM_MAX_KRETPROBE_CALLS)
		return refuse(EINVAL, "maxactive is at most %d", PERFSIM_MAX_KRETPROBE_CALLS);
	return 0;
}

static void free_kprobe(struct kprobe *kprobe)
{
	perfsim_tracepoint_free(kprobe->tracepoint);
	sim_free(kprobe);
}

static int count_kretprobes(const struct registry *registry, uint64_t function)
{
	int count = 0;

	for_each_kprobe(kprobe, registry, function)
		count += kprobe->on_return;
	return count;
}

static int insert(struct kernel *kernel, struct kprobe *kprobe)
{
	struct registry *registry = kernel->registry;

	if (kprobe->on_return &&
	    count_kretprobes(registry, kprobe->function) == PERFSIM_MAX_KRETPROBES)
		return refuse(ENOSPC, "a function has at most %d kretprobes",
			      PERFSIM_MAX_KRETPROBES);

	kprobe->id = registry_add_owned(kernel, kprobe->tracepoint);
	if (kprobe->id < 0)
		return kprobe->id;
	kprobe->serial = ++registry->last_kprobe;
	index_add(&registry->kprobes_by_id, &kprobe->by_id, kprobe->id);
	index_add_ahead(&registry->kprobes, &kprobe->by_function, kprobe->function);
	return kprobe->id;
}

static int create(struct kernel *kernel, const struct perfsim_kprobe_options *options)
{
	const struct memory_symbol *symbol =
		memory_symbol_named(kernel->sim.memory, options->symbol, strlen(options->symbol));

	if (!symbol)
		return refuse(ENOENT, "the machine has no symbol called %.64s", options->symbol);

	struct kprobe *kprobe =
		sim_alloc(sizeof(*kprobe) + options->fetch_count * sizeof(kprobe->fetches[0]));

	if (!kprobe)
		return -ENOMEM;

	int result = fetch_define(&kernel->sim, options, kprobe->fetches, &kprobe->tracepoint);

	if (!result) {
		kprobe->tracepoint->flags |= TRACEPOINT_KPROBE;
		kprobe->function = symbol->start;
		kprobe->on_return = options->on_return;
		kprobe->maxactive =
			options->maxactive
				?: max_u64(LEAST_DEFAULT_MAXACTIVE, 2ULL * kernel->sim.cpu_count);
		kprobe->fixed_size = format_fields_end(kprobe->tracepoint->format);
		kprobe->fetch_count = options->fetch_count;
		result = insert(kernel, kprobe);
	}
	if (result < 0)
		free_kprobe(kprobe);
	return result;
}

int perfsim_kprobe_add(struct perfsim_machine *machine,
		       const struct perfsim_kprobe_options *options)
{
	struct kernel *kernel = kernel_of(machine);
	struct perfsim_kprobe_options chosen;
	int result = options_copy(&chosen, sizeof(chosen), options) ?: check_options(&chosen) ?:
		     registry_enter(kernel);

	if (result)
		return result;
	result = create(kernel, &chosen);
	registry_leave(kernel);
	return result;
}

/* NULL comes with a reason: return -ENOENT. */
static struct kprobe *find(const struct registry *registry, int id)
{
	const struct index_node *node = index_find(&registry->kprobes_by_id, (uint64_t)id);

	if (!node)
		error_explain("no kprobe has the id %d", id);
	return index_entry(node, struct kprobe, by_id);
}

static int remove_and_free(struct kernel *kernel, struct kprobe *kprobe)
{
	struct perfsim_tracepoint *tracepoint = kprobe->tracepoint;

	if (registry_count_users(registry_lookup(kernel->registry, tracepoint)) ||
	    READ_ONCE(tracepoint->machines) > 1)
		return refuse(EBUSY, "%s is in use", tracepoint->format->name);
	index_remove(&kernel->registry->kprobes_by_id, &kprobe->by_id);
	index_remove(&kernel->registry->kprobes, &kprobe->by_function);
	/* Its grace period is also for the calls that are looking at the probe. */
	registry_remove_owned(kernel, &tracepoint, 1);
	point(&kernel->sim, "kprobe.freeing", kprobe, kprobe->id, 0);
	free_kprobe(kprobe);
	return 0;
}

int perfsim_kprobe_remove(struct perfsim_machine *machine, int id)
{
	struct kernel *kernel = kernel_of(machine);
	int error = registry_enter(kernel);

	if (error)
		return error;

	struct kprobe *kprobe = find(kernel->registry, id);

	error = kprobe ? remove_and_free(kernel, kprobe) : -ENOENT;
	registry_leave(kernel);
	return error;
}

int perfsim_kprobe_read(struct perfsim_machine *machine, int id,
			struct perfsim_kprobe_counts *counts)
{
	if (!counts)
		return refuse_null("the place for the counts");

	struct kernel *kernel = kernel_of(machine);
	const int error = registry_enter(kernel);

	if (error)
		return error;

	struct kprobe *kprobe = find(kernel->registry, id);

	if (kprobe)
		*counts = (struct perfsim_kprobe_counts){
			.hits = READ_ONCE(kprobe->counts.hits),
			.missed_recursion = READ_ONCE(kprobe->counts.missed_recursion),
			.missed_maxactive = READ_ONCE(kprobe->counts.missed_maxactive),
		};
	registry_leave(kernel);
	return kprobe ? 0 : -ENOENT;
}

void kprobes_free(struct registry *registry)
{
	index_for_each_safe(kprobe, &registry->kprobes_by_id, struct kprobe, by_id)
		free_kprobe(kprobe);
}
