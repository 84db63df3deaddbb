/*
 * What perf calls each event that is not a tracepoint.
 * Linux: tools/perf/util/parse-events.c, and pmu.c for the terms that sysfs describes.
 */
#include "src/cli/names.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct named_event fixed_names[] = {
	{ "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cpu-cycles", "cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
};

enum {
	MAX_SPELLINGS = 5
};

/* A row for each number that a byte of a cache event's config can be. Its own name comes first. */
typedef const char *const spellings[MAX_SPELLINGS];

static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings cache_operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings cache_results[] = { { "refs", "reference", "ops", "access" },
				     { "misses", "miss" } };

/* As they are listed: each operation with each result. */
static const char *const cache_outcomes[] = { "loads",	      "load-misses", "stores",
					      "store-misses", "prefetches",  "prefetch-misses" };

bool named_event_at(size_t index, struct named_event *event)
{
	if (index < ARRAY_SIZE(fixed_names)) {
		*event = fixed_names[index];
		return true;
	}

	const size_t cache = (index - ARRAY_SIZE(fixed_names)) / ARRAY_SIZE(cache_outcomes);
	const size_t outcome = (index - ARRAY_SIZE(fixed_names)) % ARRAY_SIZE(cache_outcomes);

	if (cache >= ARRAY_SIZE(caches))
		return false;
	*event = (struct named_event){ .type = PERF_TYPE_HW_CACHE,
				       .config = cache | outcome / 2 << 8 | outcome % 2 << 16 };
	snprintf(event->name, sizeof(event->name), "%s-%s", caches[cache][0],
		 cache_outcomes[outcome]);
	return true;
}

static bool read_number(const char *text, int base, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

/* Take from @rest one of the words of @table, and a dash after it. Returns its row, or -1. */
static int take_spelling(const char **rest, spellings *table, size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < MAX_SPELLINGS && table[row][i]; i++) {
			const size_t length = strlen(table[row][i]);

			if (strncasecmp(*rest, table[row][i], length) != 0)
				continue;

			const char *end = *rest + length;

			if (!*end || (*end == '-' && end[1])) {
				*rest = end + (*end == '-');
				return (int)row;
			}
		}
	}
	return -1;
}

#define TAKE_SPELLING(rest, table) take_spelling(rest, table, ARRAY_SIZE(table))

/* A cache, then its operation and result in either order. Left out, they are loads and accesses. */
static bool resolve_cache(const char *rest, struct perf_event_attr *attr)
{
	const int cache = TAKE_SPELLING(&rest, caches);
	int operation = TAKE_SPELLING(&rest, cache_operations);
	const int result = TAKE_SPELLING(&rest, cache_results);

	if (operation < 0)
		operation = TAKE_SPELLING(&rest, cache_operations);
	if (cache < 0 || *rest)
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = cache | (operation < 0 ? 0 : operation) << 8 | (result > 0) << 16;
	return true;
}

bool name_resolve(const char *name, struct perf_event_attr *attr)
{
	struct named_event row;
	uint64_t code;

	for (size_t i = 0; named_event_at(i, &row); i++) {
		if (strcmp(row.name, name) == 0 || (row.alias && strcmp(row.alias, name) == 0)) {
			attr->type = row.type;
			attr->config = row.config;
			return true;
		}
	}
	if (*name != 'r' || !read_number(name + 1, 16, &code))
		return resolve_cache(name, attr);
	attr->type = PERF_TYPE_RAW;
	attr->config = code;
	return true;
}

void attr_aim(struct perf_event_attr *attr, uint32_t type)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = type;
	else
		attr->config |= (uint64_t)type << 32;
}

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

/* Returns the text of the term "name", or NULL. */
static const char *set_terms(const struct terms *terms, char *text)
{
	static const char label_term[] = "name=";
	const char *label = NULL;

	for (char *rest = *text ? text : NULL; rest;) {
		char *term = strsep(&rest, ",");

		if (strncmp(term, label_term, strlen(label_term)) == 0 && term[strlen(label_term)])
			label = term + strlen(label_term);
		else if (terms->pmu)
			set_term(terms, term);
		else
			set_field(terms, term);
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
