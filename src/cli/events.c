/*
 * From the words after -e to a list of events: groups, names, tracepoints and modifiers.
 * Linux: tools/perf/util/parse-events.c.
 */
#include "src/cli/events.h"
#include "src/cli/names.h"
#include "src/cli/terms.h"

#include <fnmatch.h>
#include <stdio.h>

enum {
	MAX_NAME_SIZE = 1024,
};

/* A hybrid machine counts a generic event once for each kind of core. */
static const char *const hybrid_pmus[] = { "cpu_core", "cpu_atom" };

struct parser {
	struct event_list *list;
	struct perfsim_machine *machine;
	const char *text, *rest;
};

static struct event *append(struct event_list *list, const char *name,
			    const struct perf_event_attr *attr)
{
	if (list->count == MAX_EVENTS)
		cli_usage_error("at most %d events can be given", MAX_EVENTS);
	list->events[list->count] =
		(struct event){ .name = cli_allocated(strdup(name)), .attr = *attr };
	return &list->events[list->count++];
}

/*
 * The first of u, k and h excludes the other modes, and each later one lets its own in again.
 * So it is with G and H, for a guest and its host.
 */
static void modify(struct event *event, const char *modifiers)
{
	struct perf_event_attr *attr = &event->attr;

	for (const char *letter = modifiers; *letter; letter++) {
		if (strchr("ukh", *letter) &&
		    !(attr->exclude_user || attr->exclude_kernel || attr->exclude_hv))
			attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
		attr->exclude_user &= *letter != 'u';
		attr->exclude_kernel &= *letter != 'k';
		attr->exclude_hv &= *letter != 'h';
		if (strchr("GH", *letter) && !(attr->exclude_guest || attr->exclude_host))
			attr->exclude_guest = attr->exclude_host = true;
		attr->exclude_guest &= *letter != 'G';
		attr->exclude_host &= *letter != 'H';
		attr->exclude_idle |= *letter == 'I';
		event->is_most_precise |= *letter == 'P';
		attr->pinned |= *letter == 'D' && !event->is_sibling;
		attr->exclusive |= *letter == 'e' && !event->is_sibling;
		if (!strchr("ukhGHIpPDe", *letter) ||
		    (*letter == 'p' && attr->precise_ip == MAX_PRECISE))
			cli_usage_error(
				"modifiers are u, k, h, G, H, I, D, e, P and up to three p, not '%s'",
				modifiers);
		attr->precise_ip += *letter == 'p';
	}
}

static void add_tracepoints(const struct parser *parser, const char *pattern, const char *label,
			    struct perf_event_attr attr)
{
	struct perfsim_tracepoint *tracepoint;
	char name[2 * PERFSIM_MAX_NAME_LENGTH + 2];

	for (int id = 0;
	     (id = cli_check(perfsim_tracepoint_next(parser->machine, id, &tracepoint)));) {
		const struct perfsim_format *format = tracepoint->format;

		snprintf(name, sizeof(name), "%s:%s", format->system, format->name);
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = id;
		if (fnmatch(pattern, name, 0) == 0)
			append(parser->list, label ?: name, &attr)->format = format;
	}
}

/* Cut the modifiers off @text, a name or a tracepoint's two, and return them. */
static const char *cut_modifiers(char *text)
{
	char *colon = strchr(text, ':');
	char name[MAX_NAME_SIZE];

	if (!colon)
		return "";
	snprintf(name, sizeof(name), "%.*s", (int)(colon - text), text);
	if (!name_resolve(name, PERFSIM_ATTR()))
		colon = strchr(colon + 1, ':');
	if (!colon)
		return "";
	*colon = '\0';
	return colon + 1;
}

/* Add what @name means. Returns its modifiers, which lie in @parts, a copy of it to cut up. */
static const char *add_unmodified(const struct parser *parser, const char *name, char *parts)
{
	struct perf_event_attr attr = *PERFSIM_ATTR();
	char *rest = parts, *head = strsep(&rest, "/"), *terms = strsep(&rest, "/");
	const char *modifiers = terms ? rest + (*rest == ':') : cut_modifiers(head);
	const bool is_named = name_resolve(head, &attr), is_tracepoint = strchr(head, ':');
	const char *label = NULL;

	if (terms && (is_named || is_tracepoint))
		label = terms_apply(terms, &attr);
	else if (terms)
		label = terms_resolve(parser->machine, head, terms, &attr);

	if (is_tracepoint)
		add_tracepoints(parser, head, label, attr);
	else if (is_named || terms)
		append(parser->list, label ?: name, &attr)->is_generic =
			is_named && attr.type != PERF_TYPE_SOFTWARE;
	return modifiers;
}

static void refuse_syntax(const struct parser *parser, const char *wanted)
{
	cli_usage_error("-e needs %s, not '%s'", wanted, parser->text);
}

#define A_LIST "event names with commas between"

static bool take(struct parser *parser, char wanted)
{
	parser->rest += strspn(parser->rest, " ");
	if (*parser->rest != wanted)
		return false;
	parser->rest += wanted != '\0';
	return true;
}

/* Take one word. The commas between a PMU's two slashes are part of it. */
static void take_word(struct parser *parser, char *word)
{
	const char *start = parser->rest + strspn(parser->rest, " "), *end = start;
	bool in_terms = false;

	for (; *end && (in_terms || !strchr(", {}", *end)); end++)
		in_terms ^= *end == '/';
	if (end == start)
		refuse_syntax(parser, A_LIST);
	if (in_terms)
		refuse_syntax(parser, "a / after an event's terms");
	if (end - start >= MAX_NAME_SIZE)
		cli_usage_error("an event can have at most %d characters", MAX_NAME_SIZE - 1);
	snprintf(word, MAX_NAME_SIZE, "%.*s", (int)(end - start), start);
	parser->rest = end;
}

/* @leader is where the group starts in the list, or SIZE_MAX outside one. */
static void take_event(struct parser *parser, size_t leader)
{
	struct event_list *list = parser->list;
	const size_t first = list->count;
	char name[MAX_NAME_SIZE], parts[MAX_NAME_SIZE];

	take_word(parser, name);
	memcpy(parts, name, sizeof(parts));

	const char *modifiers = add_unmodified(parser, name, parts);

	if (list->count == first)
		cli_usage_error("unknown event '%s'; 'perfsim list' shows them all", name);
	for (size_t i = first; i < list->count; i++) {
		list->events[i].is_sibling = i > leader;
		modify(&list->events[i], modifiers);
	}
}

static void take_group(struct parser *parser)
{
	const size_t leader = parser->list->count;
	char modifiers[MAX_NAME_SIZE] = "";

	do
		take_event(parser, leader);
	while (take(parser, ','));
	if (!take(parser, '}'))
		refuse_syntax(parser, *parser->rest ? A_LIST : "a } at the end of a group");
	if (take(parser, ':'))
		take_word(parser, modifiers);
	for (size_t i = leader; i < parser->list->count; i++)
		modify(&parser->list->events[i], modifiers);
}

/* Make "cycles:u" into "cpu_atom/cycles/u", and "cycles/freq=9/" into "cpu_atom/cycles,freq=9/". */
static void aim_at(struct event *event, struct perfsim_machine *machine, const char *pmu)
{
	const char *joint = strchr(event->name, '/') ? "," : "/";
	char *rest = event->name, *plain = strsep(&rest, ":/");

	attr_aim(&event->attr, cli_check(perfsim_pmu_find(machine, pmu)));
	event->name = cli_format("%s/%s%s%s", pmu, plain, joint, rest ?: "");
	free(plain);
	event->is_for_one_core = true;
}

/* Give the group that starts at @first to the big cores, and its counters to the small ones too. */
static void spread_over_cores(const struct parser *parser, size_t first)
{
	struct event_list *list = parser->list;
	const size_t end = list->count;

	for (size_t i = first; i < end; i++) {
		struct event *big = &list->events[i];

		if (!big->is_generic)
			continue;

		struct event *small = append(list, big->name, &big->attr);

		small->is_most_precise = big->is_most_precise;
		small->is_sibling = list->count > end + 1;
		aim_at(big, parser->machine, hybrid_pmus[0]);
		aim_at(small, parser->machine, hybrid_pmus[1]);
	}
}

void events_parse(struct event_list *list, struct perfsim_machine *machine, const char *text)
{
	struct parser parser = { list, machine, text, text };

	do {
		const size_t first = list->count;

		if (take(&parser, '{'))
			take_group(&parser);
		else
			take_event(&parser, SIZE_MAX);
		if (machine_is_hybrid(machine))
			spread_over_cores(&parser, first);
	} while (take(&parser, ','));
	if (!take(&parser, '\0'))
		refuse_syntax(&parser, A_LIST);
}

bool machine_is_hybrid(struct perfsim_machine *machine)
{
	return perfsim_pmu_find(machine, hybrid_pmus[1]) >= 0;
}

void events_free(struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->events[i].name);
	list->count = 0;
}

bool event_is_clock(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}
