/*
 * How time grows with tracepoints, files, probes, modules, symbols, kprobes, cgroups and tasks.
 */
#include "bench/growth.h"
#include "bench/event.h"

#include <stdarg.h>
#include <stdio.h>

#define TEXT 0xffffffff90000000ULL
#define FUNCTION_SIZE 64ULL

static struct perfsim_tracepoint *tracepoints[GROWTH_MANY];
static int ids[GROWTH_MANY];

void growth_run(void *growth, uint64_t count)
{
	const struct growth *kind = growth;
	struct perfsim_machine *machine;

	while (count--) {
		cli_check(perfsim_machine_create(NULL, &machine));
		cli_check(perfsim_tracepoint_register(machine, &tracepoint_bench_event));
		kind->live(machine, kind->count);
		cli_check(perfsim_machine_destroy(machine));
	}
}

/* The text lasts until the next call. */
PRINTF(1, 2) static const char *named(const char *format, ...)
{
	static char text[80];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return text;
}

static void define(int i)
{
	const struct perfsim_field field = { .type = "u32", .name = "x", .offset = 8, .size = 4 };
	const struct perfsim_format format = {
		.system = "many", .name = named("n%d", i), .fields = &field, .field_count = 1
	};

	cli_check(perfsim_tracepoint_define(&format, &tracepoints[i]));
}

static void register_all(struct perfsim_machine *machine, int count)
{
	for (int i = 0; i < count; i++) {
		define(i);
		ids[i] = (int)cli_check(perfsim_tracepoint_register(machine, tracepoints[i]));
	}
}

static void unregister_all(struct perfsim_machine *machine, int count)
{
	for (int i = 0; i < count; i++) {
		cli_check(perfsim_tracepoint_unregister(machine, tracepoints[shuffled(i, count)]));
		cli_check(perfsim_tracepoint_free(tracepoints[shuffled(i, count)]));
	}
}

static void many_tracepoints(struct perfsim_machine *machine, int count)
{
	struct perfsim_tracepoint *next;
	struct perfsim_event *event;

	register_all(machine, count);
	for (int i = 0; i < count; i++) {
		const char *name = named("many:n%d", i);

		bench_require(perfsim_tracepoint_find(machine, name) == ids[i] &&
				      perfsim_tracepoint_next(machine, ids[i] - 1, &next) == ids[i],
			      "%s was not found", name);
		cli_check(perfsim_tracefs_write_filter(machine, name, "0"));
		cli_check(perfsim_event_open(
			machine, PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = ids[i]), 0,
			-1, NULL, 0, &event));
		cli_check(perfsim_event_close(event));
	}
	unregister_all(machine, count);
}

static void many_files(struct perfsim_machine *machine, int count)
{
	char text[16];

	register_all(machine, count);
	for (int i = 0; i < count; i++) {
		cli_check(perfsim_file_read(machine,
					    named("/sys/kernel/tracing/events/many/n%d/id", i),
					    text, sizeof(text)));
		bench_require(strtol(text, NULL, 10) == ids[i], "a file has the wrong id");
	}
	unregister_all(machine, count);
}

static void many_modules(struct perfsim_machine *machine, int count)
{
	for (int i = 0; i < count; i++) {
		define(i);
		cli_check(perfsim_module_load(machine, named("m%d", i), &tracepoints[i], 1));
	}
	for (int i = 0; i < count; i++) {
		cli_check(perfsim_module_unload(machine, named("m%d", shuffled(i, count))));
		cli_check(perfsim_tracepoint_free(tracepoints[shuffled(i, count)]));
	}
}

static void count_hit(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		      size_t size UNUSED, void *hits)
{
	++*(int *)hits;
}

static void many_probes(struct perfsim_machine *machine, int count)
{
	static int hits[GROWTH_MANY];

	for (int i = 0; i < count; i++) {
		hits[i] = 0;
		cli_check(perfsim_probe_add(machine, &tracepoint_bench_event, count_hit, &hits[i]));
	}
	trace_bench_event(0, 0, 0, "bench");
	for (int i = 0; i < count; i++) {
		bench_require(hits[i] == 1, "a probe did not run once");
		cli_check(perfsim_probe_remove(machine, &tracepoint_bench_event, count_hit,
					       &hits[shuffled(i, count)]));
	}
}

static void add_symbols(struct perfsim_memory *memory, int count)
{
	for (int i = 0; i < count; i++) {
		const int each = shuffled(i, count);

		cli_check(perfsim_memory_add_symbol(memory, named("f%d", each),
						    TEXT + each * FUNCTION_SIZE, FUNCTION_SIZE));
	}
}

/* Whether @filter passes a record whose one field, of @type, holds @address. */
static bool passes(const struct perfsim_memory *memory, const char *type, const char *filter,
		   uint64_t address)
{
	const struct perfsim_field field = { .type = type, .name = "p", .offset = 8, .size = 8 };
	const struct perfsim_format format = {
		.system = "many", .name = "n", .fields = &field, .field_count = 1
	};
	const uint64_t record[] = { 0, address };
	struct perfsim_filter *compiled;

	cli_check(perfsim_filter_compile(&format, filter,
					 PERFSIM_OPTIONS(filter_options, .memory = memory),
					 &compiled, NULL));

	const bool passed = perfsim_filter_match(compiled, record, sizeof(record),
						 &(struct perfsim_filter_env){ .memory = memory });

	perfsim_filter_free(compiled);
	return passed;
}

static void many_symbols(struct perfsim_machine *machine, int count)
{
	struct perfsim_memory *memory = perfsim_machine_memory(machine);

	add_symbols(memory, count);
	for (int i = 0; i < count; i++)
		bench_require(passes(memory, "unsigned long", named("p.function == f%d", i),
				     TEXT + i * FUNCTION_SIZE),
			      "a symbol was not found");
}

static void many_ranges(struct perfsim_machine *machine, int count)
{
	struct perfsim_memory *memory = perfsim_machine_memory(machine);

	for (int i = 0; i < count; i++)
		cli_check(perfsim_memory_declare(memory, PERFSIM_SPACE_KERNEL,
						 TEXT + shuffled(i, count) * FUNCTION_SIZE, "text",
						 sizeof("text")));
	for (int i = 0; i < count; i++)
		bench_require(
			passes(memory, "const char *", "p == \"text\"", TEXT + i * FUNCTION_SIZE),
			"a range was not read");
}

static void many_kprobes(struct perfsim_machine *machine, int count)
{
	struct perfsim_kprobe_counts counts;

	add_symbols(perfsim_machine_memory(machine), count);
	for (int i = 0; i < count; i++)
		ids[i] = (int)cli_check(perfsim_kprobe_add(
			machine, PERFSIM_OPTIONS(kprobe_options, .symbol = named("f%d", i))));
	for (int i = 0; i < count; i++) {
		struct perfsim_event *event;

		cli_check(perfsim_event_open(
			machine, PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = ids[i]), 0,
			-1, NULL, 0, &event));
		cli_check(perfsim_call_enter(
			PERFSIM_OPTIONS(call, .function = TEXT + i * FUNCTION_SIZE)));
		cli_check(perfsim_event_close(event));
		cli_check(perfsim_kprobe_read(machine, ids[i], &counts));
		bench_require(counts.hits == 1, "a kprobe did not fire once");
	}
	for (int i = 0; i < count; i++)
		cli_check(perfsim_kprobe_remove(machine, ids[shuffled(i, count)]));
}

static void many_cgroups(struct perfsim_machine *machine, int count)
{
	for (int i = 0; i < count; i++)
		ids[i] = (int)cli_check(
			perfsim_cgroup_create(machine, PERFSIM_ROOT_CGROUP, named("c%d", i)));
	for (int i = 0; i < count; i++)
		cli_check(perfsim_task_set_cgroup(ids[shuffled(i, count)]));
}

static void many_tasks(struct perfsim_machine *machine, int count)
{
	static struct perfsim_task *tasks[GROWTH_MANY];
	struct perfsim_event *event;

	for (int i = 0; i < count; i++)
		cli_check(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .thread = i % 2),
					    &tasks[i]));
	for (int i = 0; i < count; i++) {
		struct perfsim_task *task = tasks[shuffled(i, count)];

		cli_check(perfsim_event_open(machine, PERFSIM_ATTR(.type = PERF_TYPE_SOFTWARE),
					     perfsim_task_tid(task), -1, NULL, 0, &event));
		cli_check(perfsim_task_switch(task));
		cli_check(perfsim_task_exit());
	}
}

GROWTH_CASE(many_tracepoints, "tracepoints");
GROWTH_CASE(many_files, "files");
GROWTH_CASE(many_modules, "modules");
GROWTH_CASE(many_probes, "probes");
GROWTH_CASE(many_symbols, "symbols");
GROWTH_CASE(many_ranges, "ranges");
GROWTH_CASE(many_kprobes, "kprobes");
GROWTH_CASE(many_cgroups, "cgroups");
GROWTH_CASE(many_tasks, "tasks");
