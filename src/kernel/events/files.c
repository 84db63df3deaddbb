/*
 * The files of events/: each PMU's folder in sysfs, and the sysctls.
 * Linux: pmu_dev_alloc(), and the perf rows of kernel/sysctl.c.
 */
#include "src/kernel/events/files.h"
#include "sim/linux.h"
#include "src/kernel/events/kernel.h"
#include "src/kernel/events/settings.h"

#include <limits.h>
#include <linux/magic.h>
#include <string.h>

/* Below a PMU's folder, a node's object is the PMU. It never changes or goes, so needs no lock. */
static const struct perfsim_pmu *pmu_of(const struct fs_node *node)
{
	return node->object;
}

static int print_type(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, pmu_of(node)->type);
}

static bool covers_some(const struct fs_node *node)
{
	return pmu_of(node)->covers != NULL;
}

static bool is_covered(const struct fs_node *node, int cpu)
{
	return perfsim_cpu_is_online(node->machine, cpu) &&
	       pmu_of(node)->covers(cpu, pmu_of(node)->data);
}

static int print_cpus(const struct fs_node *node, struct text *text)
{
	return fs_print_cpus(text, node, is_covered);
}

static int print_interval(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, (long)max_u64(1, node->machine->tick_ns / 1000000));
}

static int print_own_file(const struct fs_node *node, struct text *text)
{
	text_printf(text, "%s", pmu_of(node)->files[node->number].text ?: "");
	return 0;
}

static int list_own_files(const struct fs_node *folder, fs_child_fn *visit, void *data);

static const struct fs_kind own_file = { .read = print_own_file };
static const struct fs_kind own_folder = { .readdir = list_own_files };

static bool is_first_with(const struct perfsim_pmu_file *files, long index, size_t length)
{
	for (long earlier = index; earlier--;)
		if (!strncmp(files[earlier].name, files[index].name, length))
			return false;
	return true;
}

/* A driver lists its files by their paths. A node is the first @part bytes of path @number. */
static int list_own_files(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	const struct perfsim_pmu_file *files = pmu_of(folder)->files;
	struct fs_node child = *folder;
	char name[NAME_MAX + 1];
	int result = 0;

	for (child.number = 0; !result && files && files[child.number].name; child.number++) {
		const char *path = files[child.number].name;

		if (strncmp(path, files[folder->number].name, folder->part) != 0)
			continue;

		const size_t length = strcspn(path + folder->part, "/");

		if (length > NAME_MAX)
			return refuse(EINVAL, "a name in the path %.100s... is too long", path);
		*(char *)mempcpy(name, path + folder->part, length) = '\0';
		child.kind = path[folder->part + length] ? &own_folder : &own_file;
		child.part = folder->part + (long)length + 1;
		if (child.kind == &own_file || is_first_with(files, child.number, child.part))
			result = visit(name, &child, data);
	}
	return result;
}

static const struct fs_kind pmu_folder = {
	.children =
		(const struct fs_kind[]){
			{ "type", .read = print_type },
			{ "cpus", covers_some, .read = print_cpus },
			{ "perf_event_mux_interval_ms", .read = print_interval },
			{ 0 },
		},
	.readdir = list_own_files,
};

static int list_pmus(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	struct kernel *kernel = kernel_of(folder->machine);
	struct fs_node child = { .kind = &pmu_folder, .machine = folder->machine };
	int result = kernel_enter(kernel);

	if (result)
		return result;
	for (size_t i = 0; !result && i < kernel->pmus.count; i++) {
		child.object = &kernel->pmus.all[i]->ops;
		if (pmu_of(&child)->name)
			result = visit(pmu_of(&child)->name, &child, data);
	}
	kernel_leave(kernel);
	return result;
}

static const struct fs_kind event_source = {
	.children = (const struct fs_kind[]){ { "devices", .readdir = list_pmus }, { 0 } },
};

static int print_setting(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text,
			       kernel_setting(kernel_of(node->machine), node->kind->argument));
}

/* Linux takes a number only at the start of the file, and passes over any later write. */
static int write_setting(const struct fs_node *node, const char *text, uint64_t position)
{
	int value;

	if (position)
		return 0;
	return fs_parse_int(node, text, &value)
		       ?: perfsim_machine_set(node->machine, node->kind->argument, value);
}

/* For a setting that has one value here. trace-cmd writes that value without looking. */
static int write_zero(const struct fs_node *node, const char *text, uint64_t position UNUSED)
{
	int value;

	return fs_parse_int(node, text, &value)
		       ?: value ? refuse(EINVAL, "%s is always 0", node->kind->name)
				: 0;
}

static int print_constant(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, node->kind->argument);
}

static bool has_version(const struct fs_node *node)
{
	return node->machine->options.linux_version;
}

static int print_release(const struct fs_node *node, struct text *text)
{
	text_printf(text, "%s\n", node->machine->version->release);
	return 0;
}

#define SETTING(name, which)                                                             \
	{                                                                                \
		name, .argument = (which), .read = print_setting, .write = write_setting \
	}

static const struct fs_kind sysctls = {
	.children =
		(const struct fs_kind[]){
			{ "kptr_restrict", .text = "0\n", .write = write_zero },
			{ "osrelease", has_version, .read = print_release },
			/* Samples take no simulated time, so their rate is never lowered. */
			{ "perf_cpu_time_max_percent", .text = "0\n" },
			{ "perf_event_max_contexts_per_stack",
			  .argument = PERF_MAX_CONTEXTS_PER_STACK, .read = print_constant },
			SETTING("perf_event_max_sample_rate", PERFSIM_MAX_SAMPLE_RATE),
			SETTING("perf_event_max_stack", PERFSIM_MAX_STACK),
			SETTING("perf_event_mlock_kb", PERFSIM_MLOCK_KB),
			SETTING("perf_event_paranoid", PERFSIM_PARANOID),
			{ 0 },
		},
};

/* Each PMU is in /sys/devices too. Tools look there for these by name, and must not see the host's.
 */
#define CORE_PMU(name)                                                             \
	{                                                                          \
		"/sys/devices/" name, SYSFS_MAGIC, &event_source, "devices/" name, \
			.is_unlisted = true                                        \
	}

const struct fs_mount events_mounts[] = {
	{ "/proc/sys/kernel", PROC_SUPER_MAGIC, &sysctls, .share = FS_ADDS_FILES },
	{ "/sys/bus/event_source", SYSFS_MAGIC, &event_source, .share = FS_HIDES_HOST },
	{ "/sys/devices", SYSFS_MAGIC, &event_source, "devices", FS_ADDS_FOLDERS,
	  .is_unlisted = true },
	CORE_PMU("cpu"),
	CORE_PMU("cpu_core"),
	CORE_PMU("cpu_atom"),
	{ 0 },
};
