/*
 * Choosing what an instance records: set_event, and the enable and filter files of events/.
 * Linux: kernel/trace/trace_events.c.
 */
#include "src/kernel/trace/tracefs/enable.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/probe.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/record.h"

#include <stdio.h>
#include <string.h>

#define FULL_NAME_SIZE (2 * PERFSIM_MAX_NAME_LENGTH + 2)

/* Some tracepoints. Each member that is not NULL must match. */
struct selection {
	const char *system, *name;
	const char *either;
};

static bool matches(const char *wanted, const char *name)
{
	return !wanted || !strcmp(wanted, name);
}

static bool is_selected(const struct selection *selection, const struct trace_call *call)
{
	const struct perfsim_format *format = call->tracepoint->format;

	return matches(selection->system, format->system) &&
	       matches(selection->name, format->name) &&
	       (matches(selection->either, format->system) ||
		matches(selection->either, format->name));
}

/* Where the record of sched:@name has the pid @field, if @call is that tracepoint; or 0. */
static uint16_t find_pid(const struct trace_call *call, const char *name, const char *field)
{
	const struct perfsim_field *found =
		is_selected(&(struct selection){ .system = "sched", .name = name }, call)
			? perfsim_format_field(call->tracepoint->format, field)
			: NULL;

	return found && found->size == sizeof(pid_t) ? found->offset : 0;
}

static uint16_t find_woken_pid(const struct trace_call *call)
{
	static const char *const wakeups[] = { "sched_waking", "sched_wakeup", "sched_wakeup_new" };
	uint16_t offset = 0;

	for (size_t i = 0; !offset && i < ARRAY_SIZE(wakeups); i++)
		offset = find_pid(call, wakeups[i], "pid");
	return offset;
}

static void attach(struct instance_event *event)
{
	struct instance *instance = event->instance;
	struct trace_call *call = event->call;

	event->next_pid_at = find_pid(call, "sched_switch", "next_pid");
	event->woken_pid_at = find_woken_pid(call);
	event->probe =
		(struct probe){ .function = record_probe_for(instance->kernel), .data = event };
	event->is_enabled = event->was_enabled = true;
	instance->tracing->enabled_events++;
	probe_attach(call, &event->probe);
	uprobes_changed(instance->kernel->registry, call);
	point(&instance->kernel->sim, "probe.added", call, call->id, 0);
}

void event_detach(struct instance_event *event)
{
	if (!event->is_enabled)
		return;
	probe_detach(event->call, &event->probe);
	uprobes_changed(event->instance->kernel->registry, event->call);
	event->is_enabled = false;
	event->instance->tracing->enabled_events--;
	point(&event->instance->kernel->sim, "probe.removed", event->call, event->call->id, 0);
}

static bool is_enabled(const struct instance *instance, const struct trace_call *call)
{
	const struct instance_event *event = instance_find_event(instance, call);

	return event && event->is_enabled;
}

/*
 * All the memory is got first, so that a lack of it changes nothing. A uprobe that cannot be put in
 * place gives its error, and the others are enabled all the same.
 */
static int enable(struct instance *instance, const struct selection *selection)
{
	const struct registry *registry = instance->kernel->registry;
	int error = buffer_allocate(instance);

	if (error)
		return error;
	for_each_call(call, registry)
		if (is_selected(selection, call) && !instance_get_event(instance, call))
			return -ENOMEM;
	for_each_call(call, registry) {
		if (!is_selected(selection, call) || is_enabled(instance, call))
			continue;

		const int refusal = uprobes_admit(registry, call, false);

		if (!refusal)
			attach(instance_find_event(instance, call));
		error = error ?: refusal;
	}
	return error;
}

/* A hit may be in a probe until a grace period has passed, so it cannot go on again before. */
static void disable(struct instance *instance, const struct selection *selection)
{
	const uint32_t before = instance->tracing->enabled_events;

	index_for_each(event, &instance->events, struct instance_event, node)
		if (is_selected(selection, event->call))
			event_detach(event);
	if (instance->tracing->enabled_events != before)
		rcu_synchronize(&instance->kernel->sim);
}

void events_disable_all(struct instance *instance)
{
	disable(instance, &(struct selection){ 0 });
}

static int turn(struct instance *instance, const struct selection *selection, bool is_on)
{
	for_each_call(call, instance->kernel->registry) {
		if (!is_selected(selection, call))
			continue;
		if (is_on)
			return enable(instance, selection);
		disable(instance, selection);
		return 0;
	}
	return refuse(EINVAL, "no event has that name: see available_events");
}

static int show_enabled(struct instance *instance, const struct fs_node *node UNUSED,
			struct text *text)
{
	index_for_each(event, &instance->events, struct instance_event, node)
		if (event->is_enabled)
			text_printf(text, "%s:%s\n", event->call->tracepoint->format->system,
				    event->call->tracepoint->format->name);
	return 0;
}

static const char *unless_any(const char *name)
{
	return !*name || !strcmp(name, "*") ? NULL : name;
}

/* One write takes one word: SYSTEM:EVENT or a lone name of either, with ! to disable. */
static int store_word(struct instance *instance, const struct fs_node *node UNUSED,
		      const char *text, size_t size)
{
	char word[WORD_SIZE] = "";
	const int used = size ? buffer_expand(instance) ?: parse_word(text, size, word) : 0;

	if (used <= 0 || !*word)
		return used;

	const bool is_on = *word != '!';
	char *name = word + !is_on;
	const char *first = strsep(&name, ":");
	const struct selection selection =
		name ? (struct selection){ .system = unless_any(first), .name = unless_any(name) }
		     : (struct selection){ .either = first };

	return turn(instance, &selection, is_on) ?: used;
}

static int open_set_event(struct instance *instance, struct fs_file *file)
{
	if (fs_is_opened_afresh(file))
		events_disable_all(instance);
	return 0;
}

const struct instance_file set_event_file = { show_enabled, store_word, .open = open_set_event };

/* The tracepoints that the file @node is about. Returns 0, or -ENOENT if they have gone. */
static int select_for(const struct instance *instance, const struct fs_node *node,
		      struct selection *selection)
{
	const struct trace_call *call = registry_find_id(instance->kernel->registry, node->number);
	const enum scope scope = node->kind->argument;

	*selection = (struct selection){ 0 };
	if (scope == SCOPE_ALL)
		return 0;
	if (!call)
		return refuse(ENOENT, "the event has gone");
	selection->system = call->tracepoint->format->system;
	selection->name = scope == SCOPE_EVENT ? call->tracepoint->format->name : NULL;
	return 0;
}

/* X says that some are enabled and some are not, and ? that there are none. */
static int show_enable(struct instance *instance, const struct fs_node *node, struct text *text)
{
	struct selection selection;
	const int error = select_for(instance, node, &selection);
	unsigned int seen = 0;

	if (error)
		return error;
	if (selection.name)
		return fs_print_number(
			text, is_enabled(instance, registry_find_id(instance->kernel->registry,
								    node->number)));
	for_each_call(call, instance->kernel->registry)
		if (is_selected(&selection, call))
			seen |= 1U << is_enabled(instance, call);
	text_printf(text, "%c\n", "?01X"[seen]);
	return 0;
}

static int store_enable(struct instance *instance, const struct fs_node *node, const char *text,
			size_t size UNUSED)
{
	struct selection selection;
	bool is_on;
	const int error = parse_switch(text, &is_on) ?: select_for(instance, node, &selection);

	if (error)
		return error;
	return buffer_expand(instance) ?: turn(instance, &selection, is_on);
}

const struct instance_file enable_file = { .show = show_enable, .store = store_enable };

/* The name by which tracefs_filter.c knows the same tracepoints. */
static int name_for(const struct instance *instance, const struct fs_node *node,
		    char name[FULL_NAME_SIZE])
{
	struct selection selection;
	const int error = select_for(instance, node, &selection);

	if (!error)
		snprintf(name, FULL_NAME_SIZE, "%s%s%s", selection.system ?: "",
			 selection.name ? ":" : "", selection.name ?: "");
	return error;
}

static int show_filter(struct instance *instance, const struct fs_node *node, struct text *text)
{
	char name[FULL_NAME_SIZE];
	const int error = name_for(instance, node, name);

	if (!error)
		tracefs_show_filter(instance->kernel, instance, name, text);
	return error;
}

static int store_filter(struct instance *instance, const struct fs_node *node, const char *text,
			size_t size UNUSED)
{
	char name[FULL_NAME_SIZE];

	return name_for(instance, node, name)
		       ?: tracefs_store_filter(instance->kernel, instance, name, text);
}

const struct instance_file filter_file = { .show = show_filter, .store = store_filter };
