/*
 * What perf calls each event that is not a tracepoint.
 * Linux: tools/perf/util/parse-events.c.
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
