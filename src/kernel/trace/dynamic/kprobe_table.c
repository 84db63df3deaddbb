/*
 * The calls of <perfsim/kprobe.h> that add a kprobe from a table, read it and remove it.
 * Linux: kprobe_event_gen_cmd_start() and kprobe_event_delete().
 */
#include "sim/alloc.h"
#include "sim/options.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Linux is stricter with a probe's names than with a tracepoint's. NULL is the default name. */
static int check_given_name(const char *what, const char *name)
{
	if (name &&
	    (strnlen(name, MAX_EVENT_NAME + 1) > MAX_EVENT_NAME || (*name >= '0' && *name <= '9')))
		return refuse(EINVAL, "a kprobe's %s has at most %d bytes, and no digit first",
			      what, MAX_EVENT_NAME);
	return 0;
}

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

/* Set the source of @fetch, and spell it in @text. */
static int take_source(struct fetch *fetch, struct text *text, const struct perfsim_fetch *given,
		       const struct convention *convention, bool on_return)
{
	switch (given->source) {
	case PERFSIM_FETCH_ARGUMENT:
		if (given->value < 1 || given->value > PERFSIM_CALL_ARGUMENTS)
			return refuse(EINVAL, "%s: arguments are numbered 1 to %d", fetch->name,
				      PERFSIM_CALL_ARGUMENTS);
		fetch->source = FROM_ARGUMENT;
		text_printf(text, "$arg%" PRIu64, given->value);
		return 0;
	case PERFSIM_FETCH_REGISTER:
		if (given->value >= convention->register_count)
			return refuse(EINVAL, "%s: registers are numbered 0 to %u", fetch->name,
				      convention->register_count - 1);
		fetch->source = FROM_REGISTER;
		text_printf(text, "%%%s", convention->names[given->value]);
		return 0;
	case PERFSIM_FETCH_RETURN_VALUE:
		fetch->source = FROM_RESULT;
		text_printf(text, "$retval");
		return on_return ? 0
				 : refuse(EINVAL, "%s: only a kretprobe has a result", fetch->name);
	case PERFSIM_FETCH_CONSTANT:
		fetch->source = FROM_CONSTANT;
		text_printf(text, "\\%#" PRIx64, given->value);
		return 0;
	case PERFSIM_FETCH_COMM:
		if (given->depth || fetch->type != fetch_type_named("string"))
			return refuse(EINVAL, "%s: a task's name is a string, with no depth",
				      fetch->name);
		fetch->source = FROM_COMM;
		text_printf(text, "$comm");
		return 0;
	}
	return refuse(EINVAL, "%s: there is no source %d", fetch->name, given->source);
}

/* The names of the header's fields are left for format_check() to refuse. */
static int take_name(struct fetch *fetch, const char *name, size_t number)
{
	if (!name) {
		snprintf(fetch->name, sizeof(fetch->name), "arg%zu", number);
		return 0;
	}
	if (strnlen(name, MAX_FETCH_NAME + 1) > MAX_FETCH_NAME)
		return refuse(EINVAL, "the name '%.32s...' is longer than %d bytes", name,
			      MAX_FETCH_NAME);
	if ((*name >= '0' && *name <= '9') ||
	    (fetch_name_is_reserved(name) &&
	     !perfsim_format_field(&(struct perfsim_format){ 0 }, name)))
		return refuse(EINVAL, "a fetch cannot be called %s", name);
	stpcpy(fetch->name, name);
	return 0;
}

static int take_fetch(struct fetches *fetches, const struct perfsim_fetch *given,
		      const struct convention *convention)
{
	struct fetch *fetch = &fetches->each[fetches->count++];
	struct text text = text_start(fetch->text, sizeof(fetch->text));
	int error = take_name(fetch, given->name, fetches->count);

	if (error)
		return error;
	fetch->type = fetch_type_named(given->type
					       ?: given->source == PERFSIM_FETCH_COMM ? "string"
										      : "x64");
	if (!fetch->type)
		return refuse(EINVAL, "%s: there is no type '%.32s'", fetch->name, given->type);
	if (given->depth > PERFSIM_MAX_FETCH_DEPTH)
		return refuse(E2BIG, "%s: a fetch reads memory at most %d times", fetch->name,
			      PERFSIM_MAX_FETCH_DEPTH);
	fetch->value = given->value;
	fetch->depth = given->depth;
	memcpy(fetch->offsets, given->offsets, sizeof(given->offsets));

	for (unsigned int level = fetch->depth; level--;)
		text_printf(&text, "%+" PRId64 "(", fetch->offsets[level]);
	error = take_source(fetch, &text, given, convention, fetches->on_return);
	for (unsigned int level = fetch->depth; level--;)
		text_printf(&text, ")");
	if (given->type)
		text_printf(&text, ":%s", given->type);
	return error;
}

/* A table's names are held to the rules for any tracepoint's. */
static int check_format(struct fetches *fetches, const struct event_name *event)
{
	struct perfsim_tracepoint *tracepoint;

	fetches_lay_out(fetches);

	int error = fetches_define(fetches, event->system, event->name, &tracepoint);

	if (!error) {
		error = format_check(tracepoint->format);
		perfsim_tracepoint_free(tracepoint);
	}
	return error;
}

static int define(struct kernel *kernel, const struct perfsim_kprobe_options *options,
		  struct trace_probe *probe)
{
	struct event_name event;
	int error = kprobe_locate(kernel, probe)
			    ?: check_given_name("system", options->system)
			    ?: check_given_name("name", options->name);

	for (size_t i = 0; !error && i < options->fetch_count; i++)
		error = take_fetch(&probe->fetches, &options->fetches[i],
				   fetch_convention(&kernel->sim));
	if (error)
		return error;
	stpcpy(event.system, options->system ?: "kprobes");
	if (options->name)
		stpcpy(event.name, options->name);
	else
		kprobe_name(probe, &event);
	return check_format(&probe->fetches, &event) ?: trace_probe_add(kernel, probe, &event);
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

	struct trace_probe *probe =
		trace_probe_create(false, chosen.on_return, chosen.symbol, chosen.fetch_count);

	if (probe)
		probe->maxactive = chosen.maxactive;
	result = probe ? define(kernel, &chosen, probe) ?: probe->id : -ENOMEM;
	if (result < 0)
		sim_free(probe);
	registry_leave(kernel);
	return result;
}

/* NULL comes with a reason: return -ENOENT. */
static struct trace_call *find(const struct registry *registry, int id)
{
	struct trace_call *call = registry_find_id(registry, (uint64_t)id);

	if (call && call->trace_probes)
		return call;
	error_explain("no kprobe has the id %d", id);
	return NULL;
}

int perfsim_kprobe_remove(struct perfsim_machine *machine, int id)
{
	struct kernel *kernel = kernel_of(machine);
	int error = registry_enter(kernel);

	if (error)
		return error;

	const struct trace_call *call = find(kernel->registry, id);

	error = call ? trace_probe_check_unused(kernel->registry, call->trace_probes) : -ENOENT;
	for (struct trace_probe *probe = error ? NULL : call->trace_probes, *next; probe;
	     probe = next) {
		next = probe->next_sibling;
		trace_probe_remove(kernel, probe);
	}
	registry_leave(kernel);
	return error;
}

static struct perfsim_kprobe_counts add_up(const struct trace_call *call)
{
	struct perfsim_kprobe_counts sum = { 0 };

	for_each_sibling(probe, call) {
		sum.hits += READ_ONCE(probe->counts.hits);
		sum.missed_recursion += READ_ONCE(probe->counts.missed_recursion);
		sum.missed_maxactive += READ_ONCE(probe->counts.missed_maxactive);
	}
	return sum;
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

	const struct trace_call *call = find(kernel->registry, id);

	if (call)
		*counts = add_up(call);
	registry_leave(kernel);
	return call ? 0 : -ENOENT;
}
