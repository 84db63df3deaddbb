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

static int insert(struct kernel *kernel, struct kprobe *kprobe)
{
	struct kprobe **bucket = kprobe_bucket(kernel->registry, kprobe->function);
	int kretprobes = kprobe->on_return;

	for (const struct kprobe *other = *bucket; other; other = other->next)
		kretprobes += other->function == kprobe->function && other->on_return;
	if (kretprobes > PERFSIM_MAX_KRETPROBES)
		return refuse(ENOSPC, "a function has at most %d kretprobes",
			      PERFSIM_MAX_KRETPROBES);

	kprobe->id = registry_add_owned(kernel, kprobe->tracepoint);
	if (kprobe->id < 0)
		return kprobe->id;
	kprobe->serial = ++kernel->registry->last_kprobe;
	kprobe->next = *bucket;
	/* Pairs with first_probe(). */
	store_release(*bucket, kprobe);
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

/* The link to the probe @id. NULL comes with a reason: return -ENOENT. */
static struct kprobe **link_to(struct registry *registry, int id)
{
	for (size_t i = 0; i < ARRAY_SIZE(registry->kprobes); i++)
		for (struct kprobe **link = &registry->kprobes[i]; *link; link = &(*link)->next)
			if ((*link)->id == id)
				return link;
	error_explain("no kprobe has the id %d", id);
	return NULL;
}

static int remove_and_free(struct kernel *kernel, struct kprobe **link)
{
	struct kprobe *kprobe = *link;
	struct perfsim_tracepoint *tracepoint = kprobe->tracepoint;

	if (registry_count_users(registry_lookup(kernel->registry, tracepoint)) ||
	    READ_ONCE(tracepoint->machines) > 1)
		return refuse(EBUSY, "%s is in use", tracepoint->format->name);
	store_release(*link, kprobe->next);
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

	struct kprobe **link = link_to(kernel->registry, id);

	error = link ? remove_and_free(kernel, link) : -ENOENT;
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

	struct kprobe **link = link_to(kernel->registry, id);

	if (link)
		*counts = (struct perfsim_kprobe_counts){
			.hits = READ_ONCE((*link)->counts.hits),
			.missed_recursion = READ_ONCE((*link)->counts.missed_recursion),
			.missed_maxactive = READ_ONCE((*link)->counts.missed_maxactive),
		};
	registry_leave(kernel);
	return link ? 0 : -ENOENT;
}

void kprobes_free(struct registry *registry)
{
	for (size_t i = 0; i < ARRAY_SIZE(registry->kprobes); i++) {
		for (struct kprobe *kprobe; (kprobe = registry->kprobes[i]);) {
			registry->kprobes[i] = kprobe->next;
			free_kprobe(kprobe);
		}
	}
}
