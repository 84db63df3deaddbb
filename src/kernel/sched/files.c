/*
 * The CPUs in sysfs. Below cpuN, a node's number is N. Linux: drivers/base/cpu.c and topology.c.
 */
#include "src/kernel/sched/files.h"

#include <linux/magic.h>
#include <string.h>

void (*before_hotplug)(int cpu, bool online);

static bool is_online(const struct fs_node *node, int cpu)
{
	return perfsim_cpu_is_online(node->machine, cpu);
}

static bool is_offline(const struct fs_node *node, int cpu)
{
	return !is_online(node, cpu);
}

static bool is_possible(const struct fs_node *node UNUSED, int cpu UNUSED)
{
	return true;
}

static int print_online(const struct fs_node *node, struct text *text)
{
	return fs_print_cpus(text, node, is_online);
}

static int print_offline(const struct fs_node *node, struct text *text)
{
	return fs_print_cpus(text, node, is_offline);
}

static int print_possible(const struct fs_node *node, struct text *text)
{
	return fs_print_cpus(text, node, is_possible);
}

static int print_highest(const struct fs_node *node UNUSED, struct text *text)
{
	return fs_print_number(text, PERFSIM_MAX_CPUS - 1);
}

static int print_own_number(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, node->number);
}

static bool is_itself_online(const struct fs_node *node)
{
	return is_online(node, (int)node->number);
}

static int print_state(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, is_itself_online(node));
}

/* Linux looks only at how the text starts. */
static int write_state(const struct fs_node *node, const char *text, uint64_t position UNUSED)
{
	const bool is_on = strchr("1yYtT", *text) || !strncasecmp(text, "on", 2);

	if (!*text || (!is_on && !strchr("0nNfF", *text) && strncasecmp(text, "of", 2) != 0))
		return refuse(EINVAL, "a CPU's online file takes 0 or 1");
	if (before_hotplug && is_on != is_itself_online(node))
		before_hotplug((int)node->number, is_on);
	return perfsim_cpu_set_online(node->machine, (int)node->number, is_on);
}

static bool can_go_offline(const struct fs_node *node)
{
	return node->number != 0;
}

/* Each CPU is a core of its own, and all are in one package. */
static const struct fs_kind topology[] = {
	{ "core_id", .read = print_own_number },
	{ "core_cpus_list", .read = print_own_number },
	{ "thread_siblings_list", .read = print_own_number },
	{ "core_siblings_list", .read = print_online },
	{ "die_cpus_list", .read = print_online },
	{ "package_cpus_list", .read = print_online },
	{ "die_id", .text = "0\n" },
	{ "physical_package_id", .text = "0\n" },
	{ 0 },
};

static const struct fs_kind cpu_folder = {
	.children =
		(const struct fs_kind[]){
			{ "online", can_go_offline, .read = print_state, .write = write_state },
			{ "topology", is_itself_online, .children = topology },
			{ 0 },
		},
};

static int list_cpus(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	return fs_list_numbered(folder, &cpu_folder, "cpu", perfsim_machine_cpus(folder->machine),
				visit, data);
}

static const struct fs_kind cpus = {
	.children =
		(const struct fs_kind[]){
			{ "kernel_max", .read = print_highest },
			{ "offline", .read = print_offline },
			{ "online", .read = print_online },
			{ "possible", .read = print_possible },
			{ "present", .read = print_possible },
			{ 0 },
		},
	.readdir = list_cpus,
};

/* The host may have more CPUs than the machine, and a write would take a real one offline. */
const struct fs_mount sched_mounts[] = {
	{ "/sys/devices/system/cpu", SYSFS_MAGIC, &cpus, .share = FS_LISTS_OWN,
	  .hides = "/cpu*/online" },
	{ 0 },
};
