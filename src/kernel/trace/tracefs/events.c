/*
 * The folder events/. Linux: kernel/trace/trace_events.c.
 *
 * A tracepoint can go at any time, so a node holds only an id: that of its tracepoint, or for a
 * system's folder that of the system's first.
 */
#include "src/kernel/trace/tracefs/events.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/tracefs/enable.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/record.h"

#include <string.h>

/* Tools read these to learn the layout of ftrace_ring/page.h. perf does so for any recording. */
static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

static const char header_event[] = "# compressed entry header\n"
				   "\ttype_len    :    5 bits\n"
				   "\ttime_delta  :   27 bits\n"
				   "\tarray       :   32 bits\n"
				   "\n"
				   "\tpadding     : type == 29\n"
				   "\ttime_extend : type == 30\n"
				   "\ttime_stamp : type == 31\n"
				   "\tdata max type_len  == 28\n";

/* Take the registry's lock, and find the tracepoint of @node. Returns 0, or an errno without it. */
static int enter(const struct fs_node *node, const struct trace_call **call)
{
	struct kernel *kernel = kernel_of(node->machine);
	const int error = registry_enter(kernel);

	if (error)
		return error;
	*call = registry_find_id(kernel->registry, node->number);
	if (*call || !node->number)
		return 0;
	registry_leave(kernel);
	return -ENOENT;
}

static int leave(const struct fs_node *node, int result)
{
	registry_leave(kernel_of(node->machine));
	return result;
}

static const struct registry *registry_of(const struct fs_node *node)
{
	return kernel_of(node->machine)->registry;
}

static const struct trace_call *next_in(const struct fs_node *node, const char *system, uint16_t id)
{
	return registry_next_in(registry_of(node), system, strlen(system), id);
}

static int print_format(const struct fs_node *node, struct text *text)
{
	const struct trace_call *call;
	const int error = enter(node, &call);

	if (error)
		return error;
	format_write(text, call->tracepoint->format, call->id);
	return leave(node, 0);
}

static int print_id(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, node->number);
}

static int write_trigger(const struct fs_node *node UNUSED, const char *text UNUSED,
			 uint64_t position UNUSED)
{
	return refuse(EINVAL, "no kind of trigger is simulated");
}

/* Here and in a system's folder, a walk meets what describes the events before their controls. */
static const struct fs_kind event_folder = {
	.children =
		(const struct fs_kind[]){
			{ "format", .read = print_format },
			{ "id", .read = print_id },
			{ "enable", .argument = SCOPE_EVENT, READ_WRITE(enable_file) },
			{ "filter", .argument = SCOPE_EVENT, READ_WRITE(filter_file),
			  .is_read_once = true },
			{ "trigger", .is_private = true, .text = "# Available triggers:\n#\n",
			  .write = write_trigger },
			{ 0 },
		},
};

static struct fs_node node_for(const struct fs_node *folder, const struct fs_kind *kind,
			       const struct trace_call *call)
{
	return (struct fs_node){
		.kind = kind, .machine = folder->machine, .number = call->id, .part = folder->part
	};
}

static int list_events(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	const struct trace_call *call;
	int result = enter(folder, &call);

	if (result)
		return result;
	for (; call && !result;
	     call = next_in(folder, call->tracepoint->format->system, call->id)) {
		const struct fs_node child = node_for(folder, &event_folder, call);

		result = visit(call->tracepoint->format->name, &child, data);
	}
	return leave(folder, result);
}

static int find_event(struct fs_node *node, const char *name)
{
	const struct trace_call *call;
	const int error = enter(node, &call);

	if (error)
		return error;

	const char *system = call->tracepoint->format->system;

	call = registry_find_name(registry_of(node), system, strlen(system), name);
	if (call)
		*node = node_for(node, &event_folder, call);
	return leave(node, call ? 0 : -ENOENT);
}

static const struct fs_kind system_folder = {
	.children =
		(const struct fs_kind[]){
			{ "enable", .argument = SCOPE_SYSTEM, READ_WRITE(enable_file) },
			{ "filter", .argument = SCOPE_SYSTEM, READ_WRITE(filter_file),
			  .is_read_once = true },
			{ 0 },
		},
	.readdir = list_events,
	.lookup = find_event,
	.lists_children_last = true,
};

int events_list(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	const struct trace_call *none;
	int result = enter(folder, &none);

	if (result)
		return result;
	for_each_call(call, registry_of(folder)) {
		const char *system = call->tracepoint->format->system;
		const struct fs_node child = node_for(folder, &system_folder, call);

		if (!result && next_in(folder, system, 0) == call)
			result = visit(system, &child, data);
	}
	return leave(folder, result);
}

int events_find(struct fs_node *node, const char *name)
{
	const struct trace_call *call;
	const int error = enter(node, &call);

	if (error)
		return error;
	call = next_in(node, name, 0);
	if (call)
		*node = node_for(node, &system_folder, call);
	return leave(node, call ? 0 : -ENOENT);
}

int events_print_names(const struct fs_node *node, struct text *text)
{
	const struct trace_call *none;
	const int error = enter(node, &none);

	if (error)
		return error;
	for_each_call(call, registry_of(node))
		text_printf(text, "%s:%s\n", call->tracepoint->format->system,
			    call->tracepoint->format->name);
	return leave(node, 0);
}

static int print_marker_format(const struct fs_node *node UNUSED, struct text *text)
{
	format_write(text, &marker_format, MARKER_ID);
	return 0;
}

static const struct fs_kind in_ftrace[] = {
	{ "print", .children = (const struct fs_kind[]){ { "format", .read = print_marker_format },
							 { 0 } } },
	{ 0 },
};

const struct fs_kind in_events[] = {
	{ "enable", .argument = SCOPE_ALL, READ_WRITE(enable_file) },
	{ "header_event", .text = header_event, .is_read_once = true, .refuses_late = true },
	{ "header_page", .text = header_page, .is_read_once = true, .refuses_late = true },
	/* Tools open it by name. If it were listed, perf's globs would try to count its event. */
	{ "ftrace", .is_unlisted = true, .children = in_ftrace },
	{ 0 },
};
