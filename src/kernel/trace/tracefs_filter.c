/*
 * The "filter" file of a tracepoint and of a subsystem.
 * Linux: apply_event_filter(), apply_subsystem_event_filter() and append_filter_err().
 */
#include "sim/linux.h"
#include "sim/text.h"
#include "src/kernel/filter/filter.h"
#include "src/kernel/trace/tracefs/instance.h"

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

/* One write to a filter file. */
struct writing {
	struct kernel *kernel;
	struct instance *instance;
	const char *name, *text;
};

/* NULL if @instance has never had anything to do with @call. */
static struct trace_file *file_of(const struct instance *instance, struct trace_call *call)
{
	if (!instance || !instance->serial)
		return &call->file;

	const struct instance_event *event = instance_find_event(instance, call);

	return event ? event->file : NULL;
}

static void log_mistake(const struct writing *writing, const struct perfsim_filter_error *error,
			size_t place)
{
	const struct logged_error logged = { "event filter parse error",
					     error->caret < 0 ? "Error" : error->message,
					     writing->text, place };

	if (writing->instance)
		error_log_add_to(writing->instance, &logged);
	else
		error_log_add(writing->kernel, &logged);
}

/* Make the spare file of @call. Returns 0, -ENOMEM, or why the text was refused. */
static int prepare(const struct writing *writing, struct trace_call *call)
{
	const struct perfsim_machine *machine = &writing->kernel->sim;
	struct filter_file *file = &file_of(writing->instance, call)->spare;
	struct perfsim_filter_error error;
	size_t place;
	const int result = filter_compile(call->tracepoint->format, writing->text,
					  PERFSIM_OPTIONS(filter_options, .memory = machine->memory,
							  .cpus = machine->cpu_count,
							  .linux_version = machine->version->name),
					  &file->filter, &error, &place);

	if (result && !error.message)
		return result;
	if (result && is_system(writing->name)) {
		error = system_error;
		place = 0;
	}
	if (result)
		log_mistake(writing, &error, place);
	file->shown =
		result ? complaint(machine, writing->text, &error) : sim_strdup(writing->text);
	return file->shown ? result : -ENOMEM;
}

/* A subsystem takes a filter if any of its tracepoints does. If none does, it gets *@shown. */
static int prepare_all(const struct writing *writing, char **shown)
{
	const char *name = writing->name;
	bool taken = false;
	int error = 0;

	for_each_named(call, writing->kernel->registry, name) {
		error = prepare(writing, call);
		if (error == -ENOMEM || !is_system(name))
			return error;
		taken |= !error;
	}
	if (taken)
		return 0;
	log_mistake(writing, &system_error, 0);
	*shown = complaint(&writing->kernel->sim, writing->text, &system_error);
	return *shown ? refuse(EINVAL, "no tracepoint of %s takes it: %s", name, perfsim_error())
		      : -ENOMEM;
}

/* Swap the spare of @file in. */
static void publish(struct perfsim_machine *machine, struct trace_file *file, uint16_t id)
{
	const struct filter_file old = file->current;

	/* Pairs with on_hit() and record_hit(). An NMI on either side finds a whole filter. */
	store_release(file->current.filter, file->spare.filter);
	file->current.shown = file->spare.shown;
	file->spare = old;
	point(machine, "tracefs.filter_replaced", file->current.filter, id, 0);
}

static void empty(struct filter_file *file)
{
	perfsim_filter_free(file->filter);
	sim_free(file->shown);
	*file = (struct filter_file){ 0 };
}

/* Whatever can fail comes before the first swap, so that a lack of memory changes nothing. */
static int write_filter(const struct writing *writing)
{
	struct kernel *kernel = writing->kernel;
	const char *name = writing->name;
	char *system_shown = NULL;
	const bool clear = strcmp(filter_skip_spaces(writing->text), "0") == 0;
	const int error = clear ? 0 : prepare_all(writing, &system_shown);
	bool in_use = false;

	for_each_named(call, kernel->registry, name) {
		struct trace_file *file = file_of(writing->instance, call);

		if (error == -ENOMEM)
			break;
		in_use |= file->current.filter && call->probe_count > (call->perf_users != 0);
		publish(&kernel->sim, file, call->id);
		if (is_system(name)) {
			sim_free(file->system_shown);
			file->system_shown = system_shown;
			system_shown = NULL;
		}
	}
	if (in_use)
		rcu_synchronize(&kernel->sim);
	for_each_named(call, kernel->registry, name) {
		struct filter_file *old = &file_of(writing->instance, call)->spare;

		if (old->filter)
			point(&kernel->sim, "tracefs.filter_freeing", old->filter, call->id, 0);
		empty(old);
	}
	return error;
}

static int check_length(const char *text)
{
	return strnlen(text, PERFSIM_MAX_FILTER_LENGTH + 1) > PERFSIM_MAX_FILTER_LENGTH
		       ? refuse(EINVAL, "the filter is longer than %d bytes",
				PERFSIM_MAX_FILTER_LENGTH)
		       : 0;
}

int tracefs_store_filter(struct kernel *kernel, struct instance *instance, const char *name,
			 const char *text)
{
	char stripped[PERFSIM_MAX_FILTER_LENGTH + 1];
	size_t length = strlen(text);

	if (check_length(text))
		return -EINVAL;
	while (length && filter_is_space(text[length - 1]))
		length--;
	*(char *)mempcpy(stripped, text, length) = '\0';
	for_each_named(call, kernel->registry, name)
		if (!file_of(instance, call) && !instance_get_event(instance, call))
			return -ENOMEM;
	return write_filter(&(struct writing){ kernel, instance, name, stripped });
}

int perfsim_tracefs_write_filter(struct perfsim_machine *machine, const char *name,
				 const char *text)
{
	struct kernel *kernel = kernel_of(machine);
	int error = text ? check_length(text) ?: tracefs_enter(kernel, name)
			 : refuse(EFAULT, "the filter is NULL");

	if (error)
		return error;
	error = tracefs_store_filter(kernel, NULL, name, text);
	registry_leave(kernel);
	return error;
}

static const char *shown_by(const struct registry *registry, const struct instance *instance,
			    const char *name)
{
	for_each_named(call, registry, name) {
		const struct trace_file *file = file_of(instance, call);

		if (!is_system(name))
			return file && file->current.shown ? file->current.shown : "none";
		if (file && file->system_shown)
			return file->system_shown;
	}
	return system_usage;
}

void tracefs_show_filter(const struct kernel *kernel, const struct instance *instance,
			 const char *name, struct text *out)
{
	const char *shown = shown_by(kernel->registry, instance, name);

	if (strlen(shown) + 1 < kernel->sim.version->seq_size)
		text_printf(out, "%s\n", shown);
}

ssize_t perfsim_tracefs_read_filter(struct perfsim_machine *machine, const char *name, char *buffer,
				    size_t size)
{
	struct kernel *kernel = kernel_of(machine);
	struct text out = text_start(buffer, size);
	const int error = tracefs_enter(kernel, name);

	if (error)
		return error;
	tracefs_show_filter(kernel, NULL, name, &out);
	registry_leave(kernel);
	return out.length;
}

void tracefs_free_files(const struct registry *registry, const struct instance *instance,
			const struct trace_call *call, struct trace_file *file)
{
	struct trace_file *heir = NULL;

	for_each_named(other, registry, call->tracepoint->format->system)
		if (!file->system_shown || (heir = file_of(instance, other)))
			break;
	if (heir)
		heir->system_shown = file->system_shown;
	else
		sim_free(file->system_shown);
	empty(&file->current);
}
