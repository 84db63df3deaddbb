/*
 * error_log, which says why a line was refused. Linux: tracing_log_err().
 */
#include "sim/alloc.h"
#include "src/kernel/trace/tracefs/file.h"

#include <inttypes.h>
#include <string.h>

#define BEFORE_COMMAND "  Command: "

static void print_entry(struct text *text, uint64_t now, const struct logged_error *error)
{
	text_printf(text, "[%5" PRIu64 ".%06u] %s: error: %s\n" BEFORE_COMMAND "%s\n%*s^\n",
		    (uint64_t)(now / NS_PER_SECOND), (unsigned int)(now % NS_PER_SECOND / 1000),
		    error->where, error->message, error->command,
		    (int)(strlen(BEFORE_COMMAND) + error->caret), "");
}

void error_log_add_to(struct instance *instance, const struct logged_error *error)
{
	const uint64_t now = clock_stamp(instance_callers_cpu(instance));
	char **entries = instance->log.entries;
	struct text text = text_start(NULL, 0);
	size_t count = 0;

	print_entry(&text, now, error);
	text = text_start(sim_alloc(text.length + 1), text.length + 1);
	if (!text.buffer)
		return;
	print_entry(&text, now, error);
	while (count < ERROR_LOG_ENTRIES && entries[count])
		count++;
	if (count == ERROR_LOG_ENTRIES) {
		sim_free(entries[0]);
		memmove(entries, entries + 1, --count * sizeof(*entries));
	}
	entries[count] = text.buffer;
}

void error_log_add(struct kernel *kernel, const struct logged_error *error)
{
	struct instance *top = instance_top(kernel);

	if (top)
		error_log_add_to(top, error);
}

void error_log_clear(struct error_log *log)
{
	for (size_t i = 0; i < ERROR_LOG_ENTRIES; i++) {
		sim_free(log->entries[i]);
		log->entries[i] = NULL;
	}
}

static int show_log(struct instance *instance, const struct fs_node *node UNUSED, struct text *text)
{
	for (size_t i = 0; i < ERROR_LOG_ENTRIES; i++)
		text_printf(text, "%s", instance->log.entries[i] ?: "");
	return 0;
}

static int open_log(struct instance *instance, struct fs_file *file)
{
	if (fs_is_opened_afresh(file))
		error_log_clear(&instance->log);
	return 0;
}

const struct instance_file error_log_file = { show_log, store_nothing, .open = open_log };
