/*
 * A machine's sysfs, tracefs and sysctl files. Linux: drivers/base/cpu.c, pmu_dev_alloc(),
 * kernel/trace/trace_events.c and the perf rows of kernel/sysctl.c.
 */
#include "sim/alloc.h"
#include "sim/text.h"
#include "src/kernel/events/settings.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/registry.h"

#include <limits.h>
#include <perfsim/files.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define CPUS "/sys/devices/system/cpu/"
#define PMUS "/sys/bus/event_source/devices/"
#define SYSCTLS "/proc/sys/kernel/"
#define TRACEFS "/sys/kernel/tracing/"

/* perf reads these to learn the layout of ftrace's own ring, even for a recording that has none. */
static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

static const char header_event[] = "# compressed entry header\n"
				   "\ttype_len    :    5 bits\n"
				   "\ttime_delta  :   27 bits\n"
				   "\tarray       :   32 bits\n"
				   "\n"
				   "\tpadding     : type == 29\n"
				   "\ttime_extend : type == 30\n"
				   "\ttime_stamp : type == 31\n"
				   "\tdata max type_len  == 28\n";

struct walk {
	struct perfsim_machine *machine;
	const char *prefix;
	perfsim_file_fn *visit;
	void *data;
	int result; /* once it is not 0, no more files are wanted */
	char path[PATH_MAX];
};

/* Name the next file. Returns whether its text is wanted, which is only made if so. */
PRINTF(2, 3) static bool wants(struct walk *walk, const char *format, ...)
{
	va_list arguments;

	if (walk->result)
		return false;
	va_start(arguments, format);

	const size_t length = vsnprintf(walk->path, sizeof(walk->path), format, arguments);

	va_end(arguments);
	if (length >= sizeof(walk->path))
		walk->result = refuse(EINVAL, "the path %.100s... is too long", walk->path);
	return !walk->result && !strncmp(walk->path, walk->prefix, strlen(walk->prefix));
}

/* Whether any file in @folder can be wanted. */
static bool enters(const struct walk *walk, const char *folder)
{
	return !strncmp(folder, walk->prefix, min_u64(strlen(folder), strlen(walk->prefix)));
}

static void give(struct walk *walk, const char *text)
{
	walk->result = walk->visit(walk->path, text, walk->data);
}

static void give_number(struct walk *walk, long number)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld\n", number);
	give(walk, text);
}

/* The CPUs for which @test gives @wanted, as in "0-1,4". */
static void give_cpus(struct walk *walk, bool (*test)(int cpu, void *data), void *data, bool wanted)
{
	const int count = walk->machine->cpu_count;
	char buffer[PERFSIM_MAX_CPUS * 4];
	struct text text = text_start(buffer, sizeof(buffer));

	for (int cpu = 0; cpu < count; cpu++) {
		const int first = cpu;

		if (test(cpu, data) != wanted)
			continue;
		while (cpu + 1 < count && test(cpu + 1, data) == wanted)
			cpu++;
		text_printf(&text, "%s%d", text.length ? "," : "", first);
		if (cpu > first)
			text_printf(&text, "-%d", cpu);
	}
	text_printf(&text, "\n");
	give(walk, buffer);
}

static bool is_online(int cpu, void *machine)
{
	return perfsim_cpu_is_online(machine, cpu);
}

static bool is_possible(int cpu UNUSED, void *data UNUSED)
{
	return true;
}

/* Each CPU is a core of its own, and all are in one package. */
static void walk_topology(struct walk *walk, int cpu)
{
	static const char *const of_core[] = { "core_id", "core_cpus_list",
					       "thread_siblings_list" };
	static const char *const of_package[] = { "core_siblings_list", "die_cpus_list",
						  "package_cpus_list" };

	for (size_t i = 0; i < ARRAY_SIZE(of_core); i++)
		if (wants(walk, CPUS "cpu%d/topology/%s", cpu, of_core[i]))
			give_number(walk, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(of_package); i++)
		if (wants(walk, CPUS "cpu%d/topology/%s", cpu, of_package[i]))
			give_cpus(walk, is_online, walk->machine, true);
	if (wants(walk, CPUS "cpu%d/topology/die_id", cpu))
		give_number(walk, 0);
	if (wants(walk, CPUS "cpu%d/topology/physical_package_id", cpu))
		give_number(walk, 0);
}

static void walk_cpus(struct walk *walk)
{
	if (wants(walk, CPUS "kernel_max"))
		give_number(walk, PERFSIM_MAX_CPUS - 1);
	if (wants(walk, CPUS "offline"))
		give_cpus(walk, is_online, walk->machine, false);
	if (wants(walk, CPUS "online"))
		give_cpus(walk, is_online, walk->machine, true);
	if (wants(walk, CPUS "possible"))
		give_cpus(walk, is_possible, NULL, true);
	if (wants(walk, CPUS "present"))
		give_cpus(walk, is_possible, NULL, true);
	/* CPU 0 cannot go offline, so it has no such file. */
	for (int cpu = 1; cpu < walk->machine->cpu_count; cpu++)
		if (wants(walk, CPUS "cpu%d/online", cpu))
			give_number(walk, is_online(cpu, walk->machine));
	for (int cpu = 0; cpu < walk->machine->cpu_count; cpu++)
		if (is_online(cpu, walk->machine))
			walk_topology(walk, cpu);
}

struct coverage {
	const struct perfsim_machine *machine;
	const struct perfsim_pmu *pmu;
};

static bool is_covered(int cpu, void *data)
{
	const struct coverage *coverage = data;

	return perfsim_cpu_is_online(coverage->machine, cpu) &&
	       coverage->pmu->covers(cpu, coverage->pmu->data);
}

static void walk_pmu(struct walk *walk, const struct perfsim_pmu *pmu)
{
	if (wants(walk, PMUS "%s/type", pmu->name))
		give_number(walk, pmu->type);
	if (pmu->covers && wants(walk, PMUS "%s/cpus", pmu->name))
		give_cpus(walk, is_covered, &(struct coverage){ walk->machine, pmu }, true);
	if (wants(walk, PMUS "%s/perf_event_mux_interval_ms", pmu->name))
		give_number(walk, (long)max_u64(1, walk->machine->tick_ns / 1000000));
	for (const struct perfsim_pmu_file *file = pmu->files; file && file->name; file++)
		if (wants(walk, PMUS "%s/%s", pmu->name, file->name))
			give(walk, file->text ?: "");
}

static void walk_sysctls(struct walk *walk)
{
	static const struct {
		const char *name;
		enum perfsim_setting setting;
	} sysctls[] = {
		{ "perf_event_max_sample_rate", PERFSIM_MAX_SAMPLE_RATE },
		{ "perf_event_max_stack", PERFSIM_MAX_STACK },
		{ "perf_event_mlock_kb", PERFSIM_MLOCK_KB },
		{ "perf_event_paranoid", PERFSIM_PARANOID },
	};

	if (wants(walk, SYSCTLS "kptr_restrict"))
		give_number(walk, 0);
	/* Samples take no simulated time, so the sample rate is never lowered to save some. */
	if (wants(walk, SYSCTLS "perf_cpu_time_max_percent"))
		give_number(walk, 0);
	if (wants(walk, SYSCTLS "perf_event_max_contexts_per_stack"))
		give_number(walk, PERF_MAX_CONTEXTS_PER_STACK);
	for (size_t i = 0; i < ARRAY_SIZE(sysctls); i++)
		if (wants(walk, SYSCTLS "%s", sysctls[i].name))
			give_number(walk,
				    kernel_setting(kernel_of(walk->machine), sysctls[i].setting));
}

/* Give the text that @print makes of @object, however long it is. */
static void give_printed(struct walk *walk, void (*print)(struct text *text, const void *object),
			 const void *object)
{
	struct text text = text_start(NULL, 0);

	print(&text, object);
	text = text_start(sim_alloc(text.length + 1), text.length + 1);
	if (!text.buffer) {
		walk->result = -ENOMEM;
		return;
	}
	print(&text, object);
	give(walk, text.buffer);
	sim_free(text.buffer);
}

static void print_format(struct text *text, const void *object)
{
	const struct trace_call *call = object;

	format_write(text, call->tracepoint->format, call->id);
}

static void print_names(struct text *text, const void *object)
{
	const struct registry *registry = object;

	for_each_call(call, registry)
		text_printf(text, "%s:%s\n", call->tracepoint->format->system,
			    call->tracepoint->format->name);
}

static void walk_registry(struct walk *walk, const struct registry *registry)
{
	if (wants(walk, TRACEFS "available_events"))
		give_printed(walk, print_names, registry);
	if (wants(walk, TRACEFS "printk_formats"))
		give(walk, "");
	if (wants(walk, TRACEFS "saved_cmdlines"))
		give(walk, "");
	if (wants(walk, TRACEFS "events/header_event"))
		give(walk, header_event);
	if (wants(walk, TRACEFS "events/header_page"))
		give(walk, header_page);
	for_each_call(call, registry) {
		const struct perfsim_format *format = call->tracepoint->format;

		if (wants(walk, TRACEFS "events/%s/%s/format", format->system, format->name))
			give_printed(walk, print_format, call);
		if (wants(walk, TRACEFS "events/%s/%s/id", format->system, format->name))
			give_number(walk, call->id);
	}
}

struct file_copy {
	struct cds_list_head node;
	char *text;
	char path[];
};

static int keep_copy(const char *path, const char *text, void *copies)
{
	struct file_copy *copy = sim_alloc(sizeof(*copy) + strlen(path) + strlen(text) + 2);

	if (!copy)
		return -ENOMEM;
	copy->text = stpcpy(copy->path, path) + 1;
	stpcpy(copy->text, text);
	list_append(&copy->node, copies);
	return 0;
}

/* A tracepoint may be freed as soon as the lock is dropped, so the caller gets copies. */
static void walk_tracefs(struct walk *walk)
{
	struct kernel *kernel = kernel_of(walk->machine);
	CDS_LIST_HEAD(copies);
	struct walk copying = { .prefix = walk->prefix, .visit = keep_copy, .data = &copies };
	struct file_copy *copy, *next;

	walk->result = walk->result ?: registry_enter(kernel);
	if (walk->result)
		return;
	walk_registry(&copying, kernel->registry);
	registry_leave(kernel);
	walk->result = copying.result;
	cds_list_for_each_entry_safe(copy, next, &copies, node) {
		walk->result = walk->result ?: walk->visit(copy->path, copy->text, walk->data);
		sim_free(copy);
	}
}

int perfsim_file_walk(struct perfsim_machine *machine, const char *prefix, perfsim_file_fn *visit,
		      void *data)
{
	struct kernel *kernel = kernel_of(machine);
	struct walk walk = {
		.machine = machine, .prefix = prefix ?: "", .visit = visit, .data = data
	};
	const int error = visit ? kernel_enter(kernel) : refuse(EINVAL, "a walk needs a function");

	if (error)
		return error;

	/* A PMU never changes or goes, so @visit can run without the lock. */
	const struct pmu_table pmus = kernel->pmus;

	kernel_leave(kernel);
	walk_sysctls(&walk);
	for (size_t i = 0; i < pmus.count && enters(&walk, PMUS); i++)
		if (pmus.all[i]->ops.name)
			walk_pmu(&walk, &pmus.all[i]->ops);
	if (enters(&walk, CPUS))
		walk_cpus(&walk);
	if (enters(&walk, TRACEFS))
		walk_tracefs(&walk);
	return walk.result;
}

struct reading {
	const char *path;
	struct text text;
};

static int copy_if_named(const char *path, const char *text, void *data)
{
	struct reading *reading = data;

	if (strcmp(path, reading->path) != 0)
		return 0;
	text_printf(&reading->text, "%s", text);
	return 1;
}

ssize_t perfsim_file_read(struct perfsim_machine *machine, const char *path, char *buffer,
			  size_t size)
{
	if (!path || (size && !buffer))
		return refuse(EINVAL, "reading a file needs a path and a buffer");

	struct reading reading = { path, text_start(buffer, size) };
	const int found = perfsim_file_walk(machine, path, copy_if_named, &reading);

	if (found < 0)
		return found;
	return found ? (ssize_t)reading.text.length
		     : refuse(ENOENT, "this machine has no file %s", path);
}
