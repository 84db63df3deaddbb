/*
 * The line that defines a uprobe, the file that it is in, and when it can be used.
 *
 *   p[:[SYSTEM/][NAME]] PATH:OFFSET[%return][(COUNTER)] [FETCH...]
 *   r[:[SYSTEM/][NAME]] ...
 *
 * Linux: __trace_uprobe_create(), probe_event_enable() and uprobe_register().
 */
#include "sim/alloc.h"
#include "sim/frontend.h"
#include "src/kernel/filter/syntax.h"
#include "src/kernel/trace/dynamic/fetch_parse.h"
#include "src/kernel/trace/dynamic/trace_probe.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int uprobe_stat(const struct registry *registry, const char *path, struct stat *status)
{
	if (registry->probe_host)
		return registry->probe_host->find_file(path, status);
	frontend_use_host(true);

	const int error = stat(path, status) ? -errno : 0;

	frontend_use_host(false);
	return error;
}

int uprobe_locate(const struct registry *registry, struct trace_probe *probe, struct line *line)
{
	struct stat status;
	const int error = uprobe_stat(registry, probe->where, &status);
	const char *problem = error ? "Failed to find the given file" : "Not a regular file";

	if (error || !S_ISREG(status.st_mode))
		return line ? line_refuse(line, -error ?: EINVAL, 0, problem)
			    : refuse(-error ?: EINVAL, "%s: %.200s", problem, probe->where);
	probe->place.device = status.st_dev;
	probe->place.inode = status.st_ino;
	probe->file_size = status.st_size;
	return 0;
}

/* Cut "(COUNTER)" off @text, which is in the word at @word. */
static int parse_counter(struct line *line, const char *word, char *text, uint64_t *counter)
{
	char *digits = strchr(text, '(');

	if (!digits)
		return 0;
	*digits++ = '\0';

	char *close = digits + strcspn(digits, ")");

	if (!*close)
		return line_refuse(line, EINVAL, close - word,
				   "Reference counter brace is not closed");
	if (close[1])
		return line_refuse(line, EINVAL, close + 1 - word,
				   "Reference counter has wrong suffix");
	*close = '\0';

	const int error = parse_unsigned(digits, counter);

	return error ? line_refuse(line, -error, digits - word, "Invalid reference counter offset")
		     : 0;
}

/* @text is what follows the path. */
static int parse_place(struct line *line, char *text, struct trace_probe *probe)
{
	const char *word = line->words[WORD_PLACE];
	int result = parse_counter(line, word, text, &probe->place.counter)
			     ?: line_cut_return(line, text);

	if (result < 0)
		return result;
	probe->fetches.on_return |= result;
	result = parse_unsigned(text, &probe->place.offset);
	return result ? line_refuse(line, -result, text - word, "Invalid uprobe offset") : 0;
}

/* It starts with "p" for a uretprobe too. */
static void give_name(const struct trace_probe *probe, struct event_name *event)
{
	const char *file = strrchr(probe->where, '/');

	file = file ? file + 1 : probe->where;
	snprintf(event->name, sizeof(event->name), "p_%.*s_0x%" PRIx64, (int)strcspn(file, ".-_"),
		 file, probe->place.offset);
}

/* A new line is compared with all lines, and a probe that is being enabled with those that are. */
static int check_counter(const struct registry *registry, const struct trace_probe *probe)
{
	for_each_probe_at(other, registry, probe->place.offset)
		if (other->fetches.is_user && uprobe_places_match(&other->place, &probe->place) &&
		    other->place.counter != probe->place.counter &&
		    (probe->serial ? perfsim_tracepoint_enabled(other->tracepoint) : other->id))
			return refuse(EINVAL,
				      "a uprobe in that place has another reference counter");
	return 0;
}

static int define(struct kernel *kernel, struct line *line, char *offset, struct trace_probe *probe)
{
	const char *first = line->words[WORD_EVENT];
	struct event_name event = { .system = "uprobes" };

	line->word = WORD_PLACE;

	int error =
		uprobe_locate(kernel->registry, probe, line) ?: parse_place(line, offset, probe);
	struct parser parser = { .line = line,
				 .machine = &kernel->sim,
				 .is_user = true,
				 .has_result = probe->fetches.on_return };

	give_name(probe, &event);
	if (!error && first[1] == ':')
		error = line_event_name(line, first + 2, &event);
	for (line->word = WORD_FIRST_FETCH; !error && line->word < line->count; line->word++) {
		probe->fetches.count++;
		error = fetch_parse(&parser, &probe->fetches, line->words[line->word]);
	}
	return error ?: check_counter(kernel->registry, probe)
		     ?: trace_probe_add_line(kernel, line, probe, &event, 0);
}

int uprobe_add_line(struct kernel *kernel, struct line *line)
{
	const size_t fetch_count = line->count - WORD_FIRST_FETCH;
	char *path = line->words[WORD_PLACE], *offset = strrchr(path, ':');

	if (fetch_count > PERFSIM_MAX_FETCHES)
		return refuse(E2BIG, "a probe has at most %d fetches", PERFSIM_MAX_FETCHES);
	if (!strchr(path, '/') || !offset || !filter_is_digit(offset[1]))
		return -ECANCELED;
	*offset++ = '\0';

	struct trace_probe *probe =
		trace_probe_create(true, *line->words[WORD_EVENT] == 'r', path, fetch_count);
	const int error = probe ? define(kernel, line, offset, probe) : -ENOMEM;

	if (error)
		sim_free(probe);
	return error;
}

int uprobe_admit(const struct registry *registry, const struct trace_probe *probe)
{
	if (probe->place.offset > probe->file_size)
		return refuse(EINVAL, "the offset %#" PRIx64 " is past the end of %.200s",
			      probe->place.offset, probe->where);
	if (probe->place.counter % sizeof(uint16_t))
		return refuse(EINVAL, "the offset of a reference counter must be even");
	return check_counter(registry, probe)
		       ?: registry->probe_host ? registry->probe_host->admit(&probe->place)
					       : 0;
}

static bool has_uprobes(const struct trace_call *call)
{
	return call->trace_probes && call->trace_probes->fetches.is_user;
}

int uprobes_admit(const struct registry *registry, const struct trace_call *call, bool for_perf)
{
	int error = 0;

	if (!has_uprobes(call))
		return 0;
	if (call->probes && for_perf == !call->perf_users && !call->added_probes.count)
		return refuse(EINTR, "perf and tracefs cannot use a uprobe at the same time");
	for_each_sibling(probe, call)
		error = error ?: uprobe_admit(registry, probe);
	return error;
}

void uprobes_changed(const struct registry *registry, const struct trace_call *call)
{
	if (registry->probe_host && has_uprobes(call))
		registry->probe_host->changes++;
}
