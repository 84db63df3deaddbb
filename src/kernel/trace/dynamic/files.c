/*
 * kprobe_events, uprobe_events and dynamic_events, and the two files of profiles.
 * Linux: kernel/trace/trace_dynevent.c, and trace_parse_run_command().
 */
#include "src/kernel/trace/dynamic/files.h"
#include "sim/alloc.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/tracefs/error_log.h"

#include <inttypes.h>
#include <string.h>

static bool is_listed(const struct trace_probe *probe, const struct fs_node *node)
{
	return probe->id && (node->kind->argument & (probe->fetches.is_user ? UPROBES : KPROBES));
}

static void print_place(struct text *text, const struct trace_probe *probe)
{
	if (probe->fetches.is_user) {
		text_printf(text, "%s:0x%016" PRIx64, probe->where, probe->place.offset);
		if (probe->place.counter)
			text_printf(text, "(%#" PRIx64 ")", probe->place.counter);
	} else if (!probe->where) {
		text_printf(text, "0x%016" PRIx64, probe->offset);
	} else {
		text_printf(text, "%s", probe->where);
		if (probe->offset)
			text_printf(text, "+%" PRIu64, probe->offset);
	}
}

static void print_definition(struct text *text, const struct trace_probe *probe)
{
	const struct perfsim_format *format = probe->tracepoint->format;

	text_printf(text, probe->fetches.on_return ? "r" : "p");
	if (probe->maxactive)
		text_printf(text, "%u", probe->maxactive);
	text_printf(text, ":%s/%s ", format->system, format->name);
	print_place(text, probe);
	for (size_t i = 0; i < probe->fetches.count; i++)
		text_printf(text, " %s=%s", probe->fetches.each[i].name,
			    probe->fetches.each[i].text);
	text_printf(text, "\n");
}

static void print_profile(struct text *text, const struct trace_probe *probe)
{
	const struct perfsim_kprobe_counts *counts = &probe->counts;
	const char *name = probe->tracepoint->format->name;

	if (probe->fetches.is_user)
		text_printf(text, "  %s %-44s %15" PRIu64 "\n", probe->where, name,
			    READ_ONCE(counts->hits));
	else
		text_printf(text, "  %-44s %15" PRIu64 " %15" PRIu64 "\n", name,
			    READ_ONCE(counts->hits),
			    READ_ONCE(counts->missed_recursion) +
				    READ_ONCE(counts->missed_maxactive));
}

static int print_each(const struct fs_node *node, struct text *text,
		      void (*print)(struct text *text, const struct trace_probe *probe))
{
	struct kernel *kernel = kernel_of(node->machine);
	const int error = registry_enter(kernel);

	if (error)
		return error;
	for_each_trace_probe(probe, kernel->registry)
		if (is_listed(probe, node))
			print(text, probe);
	registry_leave(kernel);
	return 0;
}

int probe_events_print(const struct fs_node *node, struct text *text)
{
	return print_each(node, text, print_definition);
}

int probe_profile_print(const struct fs_node *node, struct text *text)
{
	return print_each(node, text, print_profile);
}

/* To truncate the file removes all of its probes, or none if any is in use. */
int probe_events_open(struct fs_file *file)
{
	if (!fs_is_opened_afresh(file))
		return 0;

	struct kernel *kernel = kernel_of(file->node.machine);
	int error = registry_enter(kernel);

	if (error)
		return error;
	for_each_trace_probe(probe, kernel->registry)
		if (!error && is_listed(probe, &file->node))
			error = trace_probe_check_unused(kernel->registry, probe);
	for_each_trace_probe(probe, kernel->registry)
		if (!error && is_listed(probe, &file->node))
			trace_probe_remove(kernel, probe);
	registry_leave(kernel);
	return error;
}

/* The words after a line's first must be the first of the probe's own, as they are listed. */
static bool has_words(const struct trace_probe *probe, const struct line *line)
{
	char place[MAX_LINE_LENGTH + 1];
	struct text text = text_start(place, sizeof(place));

	if (line->count <= WORD_PLACE)
		return true;
	print_place(&text, probe);
	if (strcmp(place, line->words[WORD_PLACE]) != 0 ||
	    line->count > WORD_FIRST_FETCH + probe->fetches.count)
		return false;
	for (size_t i = WORD_FIRST_FETCH; i < line->count; i++) {
		const struct fetch *fetch = &probe->fetches.each[i - WORD_FIRST_FETCH];
		const size_t length = strlen(fetch->name);
		const char *word = line->words[i];

		if (strncmp(word, fetch->name, length) != 0 || word[length] != '=' ||
		    strcmp(word + length + 1, fetch->text) != 0)
			return false;
	}
	return true;
}

/* "-:[SYSTEM/][NAME] [PLACE [FETCH...]]" removes all that match, up to one that is in use. */
static int remove_matches(const struct fs_node *node, const struct line *line)
{
	struct kernel *kernel = kernel_of(node->machine);
	char *first = line->words[WORD_EVENT], *colon = strchr(first, ':');

	if (!colon || !colon[1] || (*first == '-' && colon != first + 1))
		return refuse(EINVAL, "a probe is removed by -:[GROUP/][EVENT]");

	char *name = colon + 1;
	const char *system = strchr(name, '/') ? strsep(&name, "/") : NULL;
	bool has_found = false;

	for_each_trace_probe(probe, kernel->registry) {
		const struct perfsim_format *format = probe->tracepoint->format;

		if (!is_listed(probe, node) || (system && strcmp(system, format->system) != 0) ||
		    (*name && strcmp(name, format->name) != 0) || !has_words(probe, line))
			continue;

		const int error = trace_probe_check_unused(kernel->registry, probe);

		if (error)
			return error;
		trace_probe_remove(kernel, probe);
		has_found = true;
	}
	return has_found ? 0 : refuse(ENOENT, "no probe matches '%.200s'", line->command);
}

/* A line is for the first kind of probe that does not pass it on. */
static int add_definition(const struct fs_node *node, struct line *line)
{
	static const struct {
		long kind;
		int (*add)(struct kernel *kernel, struct line *line);
		const char *name;
	} parsers[] = { { KPROBES, kprobe_add_line, "trace_kprobe" },
			{ UPROBES, uprobe_add_line, "trace_uprobe" } };
	struct kernel *kernel = kernel_of(node->machine);
	const bool is_probe = line->count > WORD_PLACE && strchr("pr", *line->words[WORD_EVENT]);

	for (size_t i = 0; is_probe && i < ARRAY_SIZE(parsers); i++) {
		const int error = node->kind->argument & parsers[i].kind
					  ? parsers[i].add(kernel, line)
					  : -ECANCELED;

		if (line->problem)
			error_log_add(kernel,
				      &(struct logged_error){ parsers[i].name, line->problem,
							      line->command, line->caret });
		if (error != -ECANCELED)
			return error;
	}
	return refuse(EINVAL, "'%.200s' defines no probe that %s takes", line->command,
		      node->kind->name);
}

static int run_line(const struct fs_node *node, struct line *line, const char *text, size_t length)
{
	if (length > MAX_LINE_LENGTH)
		return refuse(EINVAL, "a line has at most %d bytes", MAX_LINE_LENGTH);
	line_split(line, text, length);
	if (!line->count)
		return 0;
	if (*text == '-' || (*text == '!' && node->kind->argument == (KPROBES | UPROBES)))
		return remove_matches(node, line);
	return add_definition(node, line);
}

/* The lines before one that is refused have had their effect. */
int probe_events_write(const struct fs_node *node, const char *text, uint64_t position UNUSED)
{
	struct kernel *kernel = kernel_of(node->machine);
	int error = registry_enter(kernel);

	if (error)
		return error;

	struct line *line = sim_alloc(sizeof(*line));

	for (error = line ? 0 : -ENOMEM; !error && *text;) {
		const size_t length = strcspn(text, "\n");

		error = run_line(node, line, text, length);
		text += length + !!text[length];
	}
	sim_free(line);
	registry_leave(kernel);
	return error;
}
