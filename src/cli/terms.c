/*
 * The terms between an event's slashes, as in cpu/event=0x2e,period=1000/, which sysfs describes.
 * Linux: tools/perf/util/pmu.c.
 */
#include "src/cli/terms.h"
#include "src/cli/names.h"

#include <stdio.h>

/* The PMU whose terms are being read. With none, only the terms that any event takes are. */
struct terms {
	struct perfsim_machine *machine;
	const char *pmu;
	uint32_t type;
	struct perf_event_attr *attr;
};

enum {
	MAX_FILE_SIZE = 256
};

static bool read_pmu_file(const struct terms *terms, const char *folder, const char *name,
			  char *text)
{
	char path[2048];

	snprintf(path, sizeof(path), PMU_FOLDER "%s/%s/%s", terms->pmu, folder, name);
	if (perfsim_file_read(terms->machine, path, text, MAX_FILE_SIZE) < 0)
		return false;
	text[strcspn(text, "\n")] = '\0';
	return true;
}

static __u64 *word_called(struct perf_event_attr *attr, const char *name)
{
	if (strcmp(name, "config") == 0)
		return &attr->config;
	if (strcmp(name, "config1") == 0)
		return &attr->config1;
	return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* @format is as in "config:0-7,32-35". Returns whether @value fits in those bits. */
static bool deposit(struct perf_event_attr *attr, char *format, uint64_t value)
{
	__u64 *word = word_called(attr, strsep(&format, ":"));

	for (char *range; word && (range = strsep(&format, ","));) {
		const unsigned long first = strtoul(range, &range, 10);
		const unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;

		for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
			*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	}
	return word && !value;
}

/* "name=value", or "name" for a value of 1. */
static void set_field(const struct terms *terms, char *term)
{
	const char *name = strsep(&term, "=");
	const bool is_rate = strcmp(name, "period") == 0 || strcmp(name, "freq") == 0;
	const uint64_t value = term ? cli_number(name, term, is_rate, UINT64_MAX) : 1;
	struct perf_event_attr *attr = terms->attr;
	__u64 *word = word_called(attr, name);
	char format[MAX_FILE_SIZE];

	if (is_rate) {
		attr->freq = *name == 'f';
		attr->sample_period = value;
	} else if (!terms->pmu) {
		cli_usage_error("an event's terms are period, freq and name, not '%s'", name);
	} else if (word) {
		*word = value;
	} else if (!read_pmu_file(terms, "format", name, format)) {
		cli_usage_error("the PMU %s has no event or term '%s'", terms->pmu, name);
	} else if (!deposit(attr, format, value)) {
		cli_usage_error("%s is too large for the term '%s'", term, name);
	}
}

static void set_term(const struct terms *terms, char *term)
{
	struct perf_event_attr named = { 0 };
	char alias[MAX_FILE_SIZE];

	if (read_pmu_file(terms, "events", term, alias)) {
		for (char *rest = alias; rest;)
			set_field(terms, strsep(&rest, ","));
	} else if (name_resolve(term, &named) && named.type != PERF_TYPE_SOFTWARE) {
		attr_aim(&named, terms->type);
		terms->attr->type = named.type;
		terms->attr->config = named.config;
	} else {
		set_field(terms, term);
	}
}

/* Take the value of the term "name" from @rest. As in perf, single quotes let it hold commas. */
static const char *take_label(char **rest)
{
	const bool is_quoted = **rest == '\'';

	*rest += is_quoted;

	const char *label = strsep(rest, is_quoted ? "'" : ",");

	if (!*label || (is_quoted && (!*rest || *strsep(rest, ","))))
		cli_usage_error("the term 'name' needs a word, or text in single quotes");
	return label;
}

/* Returns the text of the term "name", or NULL. */
static const char *set_terms(const struct terms *terms, char *text)
{
	static const char label_term[] = "name=";
	const char *label = NULL;

	for (char *rest = *text ? text : NULL; rest;) {
		if (strncmp(rest, label_term, strlen(label_term)) == 0) {
			rest += strlen(label_term);
			label = take_label(&rest);
		} else if (terms->pmu) {
			set_term(terms, strsep(&rest, ","));
		} else {
			set_field(terms, strsep(&rest, ","));
		}
	}
	return label;
}

const char *terms_apply(char *terms, struct perf_event_attr *attr)
{
	return set_terms(&(struct terms){ .attr = attr }, terms);
}

/* A machine gets a trace unit when an event names it. As in perf, "_0" can be left out. */
static const char *add_if_trace_unit(struct perfsim_machine *machine, const char *pmu)
{
	const struct perfsim_trace_unit_info *info;
	const size_t length = strlen(pmu);

	for (int unit = 0; (info = perfsim_trace_unit_at(unit)); unit++) {
		if (strncmp(info->name, pmu, length) != 0 ||
		    (info->name[length] && strcmp(info->name + length, "_0") != 0))
			continue;
		if (perfsim_pmu_find(machine, info->name) < 0)
			cli_check(perfsim_trace_unit_add(machine, unit));
		return info->name;
	}
	return pmu;
}

const char *terms_resolve(struct perfsim_machine *machine, const char *pmu, char *terms,
			  struct perf_event_attr *attr)
{
	pmu = add_if_trace_unit(machine, pmu);

	const int type = perfsim_pmu_find(machine, pmu);

	if (type < 0)
		cli_usage_error("this machine has no PMU '%s'; 'perfsim list pmu' shows its events",
				pmu);
	attr->type = type;
	/* As in perf, whose decoder needs timestamps to see where two snapshots overlap. */
	if (strcmp(pmu, perfsim_trace_unit_at(PERFSIM_INTEL_PT)->name) == 0)
		set_term(&(struct terms){ machine, pmu, type, attr }, (char[]){ "tsc" });
	return set_terms(&(struct terms){ machine, pmu, type, attr }, terms);
}
