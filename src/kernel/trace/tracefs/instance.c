/*
 * The life of an instance. Linux: trace_array_create() and __remove_instance().
 */
#include "src/kernel/trace/tracefs/instance.h"
#include "sim/alloc.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/clock.h"
#include "src/kernel/trace/tracefs/enable.h"
#include "src/kernel/trace/tracefs/pipe.h"
#include "src/kernel/trace/tracefs/print.h"

#include <limits.h>
#include <string.h>

#define DEFAULT_WAKE_PERCENT 50

static void free_event(const struct registry *registry, struct instance_event *event)
{
	index_remove(&event->instance->events, &event->node);
	if (event->file == &event->own)
		tracefs_free_files(registry, event->instance, event->call, event->file);
	sim_free(event);
}

/* No hit may be in any of its probes. */
static void destroy(struct instance *instance)
{
	index_for_each_safe(event, &instance->events, struct instance_event, node)
		free_event(instance->kernel->registry, event);
	if (instance->buffer)
		ftrace_buffer_destroy(instance->buffer);
	if (instance->spare)
		ftrace_buffer_destroy(instance->spare);
	pipes_free(instance);
	pid_list_free(&instance->pids);
	pid_list_free(&instance->no_pids);
	error_log_clear(&instance->log);
	sim_free(instance->name);
	sim_free(instance);
}

/* A new one takes the options of the top folder, which has no @name. */
static struct instance *create(struct kernel *kernel, struct tracing *tracing, const char *name)
{
	struct instance *instance =
		sim_alloc(sizeof(*instance) + kernel->sim.cpu_count * sizeof(instance->cpus[0]));

	if (!instance)
		return NULL;
	instance->kernel = kernel;
	instance->tracing = tracing;
	instance->is_on = true;
	instance->wake_percent = DEFAULT_WAKE_PERCENT;
	instance->clock = trace_clocks;
	instance->options =
		name ? instance_top(kernel)->options & ~UNINHERITED_OPTIONS : DEFAULT_OPTIONS;
	CDS_INIT_LIST_HEAD(&instance->pipes);
	instance->buffer = ftrace_buffer_create(&kernel->sim, pipes_wake, instance);
	if (!instance->buffer ||
	    (name && (!(instance->name = sim_strdup(name)) || buffer_expand(instance)))) {
		destroy(instance);
		return NULL;
	}
	ftrace_buffer_set_overwrite(instance->buffer, instance->options & OPTION_OVERWRITE);
	instance->serial = name ? ++tracing->last_serial : 0;
	list_append(&instance->node, &tracing->instances);
	tracing->instance_count++;
	return instance;
}

struct instance *instance_top(struct kernel *kernel)
{
	struct tracing *tracing = kernel->registry->tracing;

	if (!tracing) {
		tracing = sim_alloc(sizeof(*tracing));
		if (tracing)
			CDS_INIT_LIST_HEAD(&tracing->instances);
		if (!tracing || !create(kernel, tracing, NULL)) {
			sim_free(tracing);
			return NULL;
		}
		/* Pairs with pids_follow(), which looks without the lock. */
		store_release(kernel->registry->tracing, tracing);
	}
	return cds_list_first_entry(&tracing->instances, struct instance, node);
}

int instance_enter(const struct fs_node *node, struct instance **instance)
{
	struct kernel *kernel = kernel_of(node->machine);
	const int error = registry_enter(kernel);

	if (error)
		return error;

	const struct instance *top = instance_top(kernel);

	if (!top) {
		registry_leave(kernel);
		return -ENOMEM;
	}
	for_each_instance(*instance, top->tracing)
		if ((*instance)->serial == node->part)
			return 0;
	registry_leave(kernel);
	return refuse(ENOENT, "the instance has been removed");
}

int instance_leave(struct instance *instance, int result)
{
	registry_leave(instance->kernel);
	return result;
}

int instances_list(const struct fs_node *folder, const struct fs_kind *kind, fs_child_fn *visit,
		   void *data)
{
	struct fs_node child = { .kind = kind, .machine = folder->machine };
	struct instance *top, *each;
	int result = instance_enter(folder, &top);

	if (result)
		return result;
	for_each_instance(each, top->tracing) {
		child.part = each->serial;
		if (each != top && !result)
			result = visit(each->name, &child, data);
	}
	return instance_leave(top, result);
}

static struct instance *find_named(const struct tracing *tracing, const char *name)
{
	struct instance *each;

	for_each_instance(each, tracing)
		if (each->name && !strcmp(each->name, name))
			return each;
	return NULL;
}

int instance_mkdir(const struct fs_node *folder, const char *name)
{
	struct instance *top;
	int error = instance_enter(folder, &top);

	if (error)
		return error;
	if (strlen(name) > NAME_MAX)
		error = refuse(ENAMETOOLONG, "a name has at most %d bytes", NAME_MAX);
	else if (!*name || !strcmp(name, ".") || !strcmp(name, "..") ||
		 find_named(top->tracing, name))
		error = refuse(EEXIST, "instances/%s exists already", name);
	else if (top->tracing->instance_count > MAX_INSTANCES)
		error = refuse(ENOSPC, "a machine has at most %d instances", MAX_INSTANCES);
	else if (!create(top->kernel, top->tracing, name))
		error = -ENOMEM;
	return instance_leave(top, error);
}

int instance_rmdir(const struct fs_node *folder, const char *name)
{
	struct instance *top;
	const int error = instance_enter(folder, &top);

	if (error)
		return error;

	struct instance *instance = find_named(top->tracing, name);

	if (!instance)
		return instance_leave(top, refuse(ENOENT, "there is no instance %s", name));
	if (instance->open_files)
		return instance_leave(top, refuse(EBUSY, "a file of instances/%s is open", name));
	events_disable_all(instance);
	options_give_up(instance);
	list_remove(&instance->node);
	top->tracing->instance_count--;
	destroy(instance);
	return instance_leave(top, 0);
}

struct instance_event *instance_find_event(const struct instance *instance,
					   const struct trace_call *call)
{
	return index_entry(index_find(&instance->events, call->id), struct instance_event, node);
}

struct instance_event *instance_get_event(struct instance *instance, struct trace_call *call)
{
	struct instance_event *event = instance_find_event(instance, call);

	if (event || !(event = sim_alloc(sizeof(*event))))
		return event;
	event->instance = instance;
	event->call = call;
	event->hidden_depth = !is_syscall_event(call->tracepoint);
	event->file = instance->serial ? &event->own : &call->file;
	index_add(&instance->events, &event->node, call->id);
	return event;
}

void instance_note_choices(struct instance *instance)
{
	bool is_choosy = instance->pids.is_set || instance->no_pids.is_set;

	for (int cpu = 0; cpu < instance->kernel->sim.cpu_count; cpu++)
		is_choosy |= instance->cpus[cpu].is_masked;
	WRITE_ONCE(instance->is_choosy, is_choosy);
}

void tracing_forget(struct registry *registry, struct trace_call *call)
{
	struct instance *instance;

	if (!registry->tracing)
		return;
	printer_forget(registry->tracing, call->id);
	for_each_instance(instance, registry->tracing) {
		struct instance_event *event = instance_find_event(instance, call);

		if (event && event->was_enabled)
			buffer_reset_both(instance);
		if (event)
			free_event(registry, event);
	}
}

void tracing_free(struct registry *registry)
{
	struct tracing *tracing = registry->tracing;
	struct instance *instance, *next;

	if (!tracing)
		return;
	cds_list_for_each_entry_safe(instance, next, &tracing->instances, node) {
		index_for_each(event, &instance->events, struct instance_event, node)
			event_detach(event);
		destroy(instance);
	}
	for_each_call(call, registry)
		printer_forget(tracing, call->id);
	sim_free(tracing->tasks);
	sim_free(tracing);
	registry->tracing = NULL;
}
