/*
 * The "filter" file of a tracepoint and of a subsystem.
 * Linux: apply_event_filter(), apply_subsystem_event_filter() and append_filter_err().
 */
#include "sim/linux.h"
#include "sim/text.h"
#include "src/kernel/filter/syntax.h"
#include "src/kernel/trace/registry.h"

#include <string.h>

static const char system_usage[] =
	"### global filter ###\n"
	"# Use this to set filters for multiple events.\n"
	"# Only events with the given fields will be affected.\n"
	"# If no events are modified, an error message will be displayed here";

/* A subsystem gives this complaint for every mistake. */
static const struct perfsim_filter_error system_error = {
	.message = "Couldn't find or set field in one of a subsystem's events",
};

static bool is_system(const char *name)
{
	return !strchr(name, ':');
}

/*
 * @text, with the caret and the message under it. A piece that would fill Linux's struct trace_seq
 * is dropped, with the rest.
 */
static char *complaint(const struct perfsim_machine *machine, const char *text,
		       const struct perfsim_filter_error *error)
{
	char *shown = sim_alloc(PERFSIM_FILTER_FILE_SIZE);
	const size_t room = machine->version->seq_size;
	struct text out;
	size_t before_message;

	if (!shown)
		return NULL;
	out = text_start(shown, PERFSIM_FILTER_FILE_SIZE);
	text_printf(&out, "%s", text);
	if (error->caret >= 0)
		text_printf(&out, "\n%*s^", error->caret, "");
	before_message = out.length < room ? out.length : strlen(text);
	text_printf(&out, "\n%s%s\n", error->caret >= 0 ? "parse_error: " : "", error->message);
	if (out.length >= room)
		shown[before_message] = '\0';
	return shown;
}

/* Make the spare file of @call from @text. Returns 0, -ENOMEM, or why the text was refused. */
static int prepare(const struct perfsim_machine *machine, struct trace_call *call, const char *text,
		   bool for_system)
{
	struct filter_file *file = &call->file.spare;
	struct perfsim_filter_error error;
	const int result =
		perfsim_filter_compile(call->tracepoint->format, text,
				       PERFSIM_OPTIONS(filter_options, .memory = machine->memory,
						       .cpus = machine->cpu_count,
						       .linux_version = machine->version->name),
				       &file->filter, &error);

	if (result && !error.message)
		return result;
	file->shown = result ? complaint(machine, text, for_system ? &system_error : &error)
			     : sim_strdup(text);
	return file->shown ? result : -ENOMEM;
}

/* A subsystem takes a filter if any of its tracepoints does. If none does, it gets *@shown. */
static int prepare_all(struct kernel *kernel, const char *name, const char *text, char **shown)
{
	bool taken = false;
	int error = 0;

	for_each_named(call, kernel->registry, name) {
		error = prepare(&kernel->sim, call, text, is_system(name));
		if (error == -ENOMEM || !is_system(name))
			return error;
		taken |= !error;
	}
	if (taken)
		return 0;
	*shown = complaint(&kernel->sim, text, &system_error);
	return *shown ? refuse(EINVAL, "no tracepoint of %s takes it: %s", name, perfsim_error())
		      : -ENOMEM;
}

/* Swap the spare file of @call in. */
static void publish(struct perfsim_machine *machine, struct trace_call *call)
{
	struct trace_file *file = &call->file;
	const struct filter_file old = file->current;

	/* Pairs with on_hit(). An NMI on either side of this line finds a whole filter. */
	store_release(file->current.filter, file->spare.filter);
	file->current.shown = file->spare.shown;
	file->spare = old;
	point(machine, "tracefs.filter_replaced", file->current.filter, call->id, 0);
}

static void empty(struct filter_file *file)
{
	perfsim_filter_free(file->filter);
	sim_free(file->shown);
	*file = (struct filter_file){ 0 };
}

/* Whatever can fail comes before the first swap, so that a lack of memory changes nothing. */
static int write_filter(struct kernel *kernel, const char *name, const char *text)
{
	char *system_shown = NULL;
	const bool clear = strcmp(filter_skip_spaces(text), "0") == 0;
	const int error = clear ? 0 : prepare_all(kernel, name, text, &system_shown);
	bool in_use = false;

	for_each_named(call, kernel->registry, name) {
		if (error == -ENOMEM)
			break;
		in_use |= call->file.current.filter && call->file_probe.function;
		publish(&kernel->sim, call);
		if (is_system(name)) {
			sim_free(call->file.system_shown);
			call->file.system_shown = system_shown;
			system_shown = NULL;
		}
	}
	if (in_use)
		rcu_synchronize(&kernel->sim);
	for_each_named(call, kernel->registry, name) {
		if (call->file.spare.filter)
			point(&kernel->sim, "tracefs.filter_freeing", call->file.spare.filter,
			      call->id, 0);
		empty(&call->file.spare);
	}
	return error;
}

int perfsim_tracefs_write_filter(struct perfsim_machine *machine, const char *name,
				 const char *text)
{
	struct kernel *kernel = kernel_of(machine);
	char stripped[PERFSIM_MAX_FILTER_LENGTH + 1];
	size_t length;
	int error;

	if (!text)
		return refuse(EFAULT, "the filter is NULL");
	length = strnlen(text, sizeof(stripped));
	if (length == sizeof(stripped))
		return refuse(EINVAL, "the filter is longer than %d bytes",
			      PERFSIM_MAX_FILTER_LENGTH);
	while (length && filter_is_space(text[length - 1]))
		length--;
	*(char *)mempcpy(stripped, text, length) = '\0';

	error = tracefs_enter(kernel, name);
	if (error)
		return error;
	error = write_filter(kernel, name, stripped);
	registry_leave(kernel);
	return error;
}

static const char *shown_by(const struct registry *registry, const char *name)
{
	for_each_named(call, registry, name) {
		if (!is_system(name))
			return call->file.current.shown ? call->file.current.shown : "none";
		if (call->file.system_shown)
			return call->file.system_shown;
	}
	return system_usage;
}

ssize_t perfsim_tracefs_read_filter(struct perfsim_machine *machine, const char *name, char *buffer,
				    size_t size)
{
	struct kernel *kernel = kernel_of(machine);
	struct text out = text_start(buffer, size);
	const int error = tracefs_enter(kernel, name);
	const char *shown;

	if (error)
		return error;
	shown = shown_by(kernel->registry, name);
	if (strlen(shown) + 1 < machine->version->seq_size)
		text_printf(&out, "%s\n", shown);
	registry_leave(kernel);
	return out.length;
}

void tracefs_free_files(const struct registry *registry, struct trace_call *call)
{
	char *system_shown = call->file.system_shown;
	struct trace_call *heir =
		system_shown ? tracefs_next(registry, call->tracepoint->format->system, NULL)
			     : NULL;

	if (heir)
		heir->file.system_shown = system_shown;
	else
		sim_free(system_shown);
	empty(&call->file.current);
}
