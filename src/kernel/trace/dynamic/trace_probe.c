/*
 * Adding a kprobe or a uprobe to a machine, and removing it.
 * Linux: register_trace_kprobe(), append_trace_kprobe() and unregister_trace_kprobe(), and their
 * twins for uprobes.
 */
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "sim/alloc.h"

#include <string.h>

struct trace_probe *trace_probe_create(bool is_user, bool on_return, const char *where,
				       size_t fetch_count)
{
	const size_t where_size = where ? strlen(where) + 1 : 0;
	struct trace_probe *probe =
		sim_alloc(sizeof(*probe) + fetch_count * sizeof(probe->room[0]) + where_size);

	if (!probe)
		return NULL;
	probe->fetches =
		(struct fetches){ .each = probe->room, .is_user = is_user, .on_return = on_return };
	probe->where = where ? memcpy(&probe->room[fetch_count], where, where_size) : NULL;
	return probe;
}

static bool is_kretprobe(const struct trace_probe *probe)
{
	return probe->fetches.on_return && !probe->fetches.is_user;
}

/* A call has room to remember only so many. */
static int check_room(const struct registry *registry, const struct trace_probe *probe)
{
	int count = 0;

	if (!is_kretprobe(probe) || !probe->function)
		return 0;
	for_each_probe_at(other, registry, probe->function)
		count += is_kretprobe(other);
	if (count == PERFSIM_MAX_KRETPROBES)
		return refuse(ENOSPC, "a function has at most %d kretprobes",
			      PERFSIM_MAX_KRETPROBES);
	return 0;
}

static bool has_place(const struct trace_probe *probe)
{
	return probe->fetches.is_user || probe->function;
}

/* From here on, hits find it. */
static void join(struct registry *registry, struct trace_call *call, struct trace_probe *probe)
{
	probe->tracepoint = call->tracepoint;
	probe->id = call->id;
	probe->serial = ++registry->last_probe;
	probe->next_sibling = call->trace_probes;
	call->trace_probes = probe;
	index_add(&registry->probes_by_serial, &probe->by_serial, probe->serial);
	if (has_place(probe))
		index_add_ahead(&registry->probes_by_place, &probe->by_place,
				probe->fetches.is_user ? probe->place.offset : probe->function);
	uprobes_changed(registry, call);
}

/* A uprobe's records and samples are all the user's own. */
int trace_probe_add(struct kernel *kernel, struct trace_probe *probe,
		    const struct event_name *event)
{
	static const struct event_name unnamed = { "probes", "unnamed" };
	const struct event_name *names = event ?: &unnamed;
	struct perfsim_tracepoint *tracepoint;

	fetches_lay_out(&probe->fetches);

	int result =
		check_room(kernel->registry, probe)
			?: fetches_define(&probe->fetches, names->system, names->name, &tracepoint);

	if (result)
		return result;
	tracepoint->flags |=
		TRACEPOINT_KPROBE | TRACEPOINT_SOUND | (event ? 0 : TRACEPOINT_UNNAMED);
	if (probe->fetches.is_user)
		tracepoint->flags |= TRACEPOINT_USER_FRAME | TRACEPOINT_ANY_USER;
	result = registry_add_owned(kernel, tracepoint);
	if (result < 0) {
		perfsim_tracepoint_free(tracepoint);
		return result;
	}
	join(kernel->registry, registry_lookup(kernel->registry, tracepoint), probe);
	return 0;
}

/* How many fetches at the start of both have the same name and type. */
static size_t count_alike(const struct fetches *a, const struct fetches *b)
{
	size_t count = 0;

	while (count < a->count && a->each[count].type == b->each[count].type &&
	       a->each[count].count == b->each[count].count &&
	       !strcmp(a->each[count].name, b->each[count].name))
		count++;
	return count;
}

/* To Linux, all kprobes that were given an address are in the same place. */
static bool are_same(const struct trace_probe *a, const struct trace_probe *b)
{
	for (size_t i = 0; i < a->fetches.count; i++)
		if (strcmp(a->fetches.each[i].text, b->fetches.each[i].text) != 0)
			return false;
	if (a->fetches.is_user)
		return uprobe_places_match(&a->place, &b->place);
	if (!a->where || !b->where)
		return a->where == b->where;
	return !strcmp(a->where, b->where) && a->offset == b->offset;
}

static int check_sibling(struct line *line, const struct trace_call *call,
			 const struct trace_probe *probe)
{
	const struct trace_probe *first = call->trace_probes;
	const struct fetches *fetches = &probe->fetches;

	line->word = WORD_EVENT;
	if (!first || first->fetches.is_user != fetches->is_user)
		return line_refuse(line, EEXIST, 0,
				   "Given group/event name is already used by another event");
	if (first->fetches.on_return != fetches->on_return)
		return line_refuse(line, EEXIST, 0, "Probe type is different from existing probe");

	const bool has_as_many = fetches->count == first->fetches.count;
	const size_t alike = has_as_many ? count_alike(fetches, &first->fetches)
					 : min_u64(fetches->count, first->fetches.count);

	if (!has_as_many || alike < fetches->count) {
		line->word = WORD_FIRST_FETCH + alike;
		return line_refuse(line, EEXIST, 0,
				   "Argument type or name is different from existing probe");
	}
	for_each_sibling(other, call)
		if (are_same(probe, other))
			return line_refuse(line, EEXIST, 0,
					   "There is already the exact same probe event");
	return 0;
}

int trace_probe_add_line(struct kernel *kernel, struct line *line, struct trace_probe *probe,
			 const struct event_name *event, int late_error)
{
	struct trace_call *call = registry_find_name(kernel->registry, event->system,
						     strlen(event->system), event->name);

	if (!call)
		return late_error ?: trace_probe_add(kernel, probe, event);

	int error = check_sibling(line, call, probe) ?: late_error ?: check_room(kernel->registry, probe);

	if (!error && call->probes && probe->fetches.is_user)
		error = uprobe_admit(kernel->registry, probe);
	if (error)
		return error;
	fetches_lay_out(&probe->fetches);
	join(kernel->registry, call, probe);
	return 0;
}

int trace_probe_check_unused(const struct registry *registry, const struct trace_probe *probe)
{
	const struct perfsim_tracepoint *tracepoint = probe->tracepoint;

	if (registry_count_users(registry_lookup(registry, tracepoint)) ||
	    READ_ONCE(tracepoint->machines) > 1)
		return refuse(EBUSY, "%s is in use", tracepoint->format->name);
	return 0;
}

void trace_probe_remove(struct kernel *kernel, struct trace_probe *probe)
{
	struct registry *registry = kernel->registry;
	struct perfsim_tracepoint *tracepoint = probe->tracepoint;
	struct trace_call *call = registry_lookup(registry, tracepoint);
	struct trace_probe **link = &call->trace_probes;

	while (*link != probe)
		link = &(*link)->next_sibling;
	*link = probe->next_sibling;
	index_remove(&registry->probes_by_serial, &probe->by_serial);
	if (has_place(probe))
		index_remove(&registry->probes_by_place, &probe->by_place);

	const bool is_last = !call->trace_probes;

	/* Its grace period is also for the calls that are looking at the probe. */
	registry_remove_owned(kernel, &tracepoint, is_last);
	point(&kernel->sim, "kprobe.freeing", probe, probe->id, 0);
	if (is_last)
		perfsim_tracepoint_free(tracepoint);
	sim_free(probe);
}

/* Of those that share a tracepoint, the oldest is the last of its siblings. */
void trace_probes_free(struct registry *registry)
{
	for_each_trace_probe(probe, registry) {
		if (!probe->next_sibling)
			perfsim_tracepoint_free(probe->tracepoint);
		sim_free(probe);
	}
}

void trace_probe_print(struct text *text, const struct kernel *kernel,
		       const struct trace_call *call, const void *record, size_t size)
{
	fetches_print(text, &call->trace_probes->fetches, kernel->sim.memory, record, size);
}
