/*
 * error_log, which says why a line was refused. Linux: tracing_log_err().
 */
#include "src/kernel/trace/tracefs/error_log.h"
#include "sim/alloc.h"
#include "src/kernel/trace/registry.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define BEFORE_COMMAND "  Command: "

struct tracing {
	struct error_log log;
};

static void print_entry(struct text *text, uint64_t now, const struct logged_error *error)
{
	text_printf(text, "[%5" PRIu64 ".%06u] %s: error: %s\n" BEFORE_COMMAND "%s\n%*s^\n",
		    (uint64_t)(now / NS_PER_SECOND), (unsigned int)(now % NS_PER_SECOND / 1000),
		    error->where, error->message, error->command,
		    (int)(strlen(BEFORE_COMMAND) + error->caret), "");
}

void error_log_add(struct kernel *kernel, const struct logged_error *error)
{
	struct registry *registry = kernel->registry;
	const uint64_t now = clock_of_caller(&kernel->sim);
	struct text text = text_start(NULL, 0);

	registry->tracing = registry->tracing ?: sim_alloc(sizeof(*registry->tracing));
	print_entry(&text, now, error);
	text = text_start(registry->tracing ? sim_alloc(text.length + 1) : NULL, text.length + 1);
	if (!text.buffer)
		return;
	print_entry(&text, now, error);

	char **entries = registry->tracing->log.entries;
	size_t count = 0;

	while (count < ERROR_LOG_ENTRIES && entries[count])
		count++;
	if (count == ERROR_LOG_ENTRIES) {
		sim_free(entries[0]);
		memmove(entries, entries + 1, --count * sizeof(*entries));
	}
	entries[count] = text.buffer;
}

static void clear(struct tracing *tracing)
{
	for (size_t i = 0; tracing && i < ERROR_LOG_ENTRIES; i++) {
		sim_free(tracing->log.entries[i]);
		tracing->log.entries[i] = NULL;
	}
}

int error_log_print(const struct fs_node *node, struct text *text)
{
	struct kernel *kernel = kernel_of(node->machine);
	const int error = registry_enter(kernel);

	if (error)
		return error;
	for (size_t i = 0; kernel->registry->tracing && i < ERROR_LOG_ENTRIES; i++)
		text_printf(text, "%s", kernel->registry->tracing->log.entries[i] ?: "");
	registry_leave(kernel);
	return 0;
}

int error_log_open(struct fs_file *file)
{
	struct kernel *kernel = kernel_of(file->node.machine);
	const int error = registry_enter(kernel);

	if (error)
		return error;
	if (file->flags & O_TRUNC)
		clear(kernel->registry->tracing);
	registry_leave(kernel);
	return 0;
}

ssize_t error_log_put(struct fs_file *file UNUSED, const char *bytes UNUSED, size_t size)
{
	return (ssize_t)size;
}

void tracing_free(struct registry *registry)
{
	clear(registry->tracing);
	sim_free(registry->tracing);
}
