/*
 * The files of /dev/oprofile, each of which holds one number. Linux 6.12 has no such folder, so it
 * is not mounted, and only the two calls here reach it. They hold OProfile's lock.
 * Linux: oprofile_perf_create_files(), oprofile_files.c and oprofile_stats.c.
 */
#include "src/kernel/fs/node.h"
#include "src/kernel/oprofile/oprofile.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_CPU_BUFFER_SIZE (1 << 20)
#define NUMBER_SIZE 24

static struct oprofile *oprofile_of(const struct fs_node *node)
{
	return kernel_of(node->machine)->oprofile;
}

/* A row's argument is the offset of its value, in the folder of counter 0 if it is in one. */
static uint64_t *value_of(const struct fs_node *node)
{
	return (uint64_t *)((char *)&oprofile_of(node)->files + node->kind->argument +
			    node->number * sizeof(struct counter_files));
}

static int print_value(const struct fs_node *node, struct text *text)
{
	text_printf(text, "%" PRIu64 "\n", *value_of(node));
	return 0;
}

static int write_within(const struct fs_node *node, const char *text, uint64_t least, uint64_t most)
{
	const uint64_t value = strtoull(text, NULL, 0);

	if (value < least || value > most)
		return refuse(EINVAL, "OProfile's %s is %" PRIu64 " to %" PRIu64, node->kind->name,
			      least, most);
	*value_of(node) = value;
	return 0;
}

static int write_any(const struct fs_node *node, const char *text, uint64_t position UNUSED)
{
	return write_within(node, text, 0, UINT64_MAX);
}

static int write_depth(const struct fs_node *node, const char *text, uint64_t position UNUSED)
{
	return write_within(node, text, 0, PERFSIM_MAX_OPROFILE_DEPTH);
}

static int write_size(const struct fs_node *node, const char *text, uint64_t position UNUSED)
{
	return write_within(node, text, 1, MAX_CPU_BUFFER_SIZE);
}

/* The row's argument says whether the samples that were kept count, as well as those lost. */
static int print_samples(const struct fs_node *node, struct text *text)
{
	static const struct sample_buffer no_samples;
	const struct backend *backend = oprofile_of(node)->backend;
	const struct sample_buffer *buffer =
		backend ? &backend->cpus[node->number].buffer : &no_samples;

	return fs_print_number(text, (long)(READ_ONCE(buffer->lost) +
					    (node->kind->argument ? READ_ONCE(buffer->head) : 0)));
}

#define VALUE(name, member, writer)                                                             \
	{                                                                                       \
		name, .argument = offsetof(struct oprofile_files, member), .read = print_value, \
		      .write = (writer)                                                         \
	}

static const struct fs_kind counter_folder = {
	.children =
		(const struct fs_kind[]){
			VALUE("enabled", counters[0].enabled, write_any),
			VALUE("event", counters[0].event, write_any),
			VALUE("count", counters[0].count, write_any),
			VALUE("unit_mask", counters[0].unit_mask, write_any),
			VALUE("kernel", counters[0].kernel, write_any),
			VALUE("user", counters[0].user, write_any),
			{ 0 },
		},
};

static const struct fs_kind cpu_folder = {
	.children =
		(const struct fs_kind[]){
			{ "sample_received", .argument = true, .read = print_samples },
			{ "sample_lost_overflow", .read = print_samples },
			{ 0 },
		},
};

static int list_counters(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	return fs_list_numbered(folder, &counter_folder, "", oprofile_of(folder)->arch.counters,
				visit, data);
}

static int list_cpus(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	return fs_list_numbered(folder, &cpu_folder, "cpu", folder->machine->cpu_count, visit,
				data);
}

static const struct fs_kind root = {
	.children =
		(const struct fs_kind[]){
			VALUE("backtrace_depth", backtrace_depth, write_depth),
			VALUE("cpu_buffer_size", cpu_buffer_size, write_size),
			{ "stats", .readdir = list_cpus },
			{ 0 },
		},
	.readdir = list_counters,
};

/* Take the lock, and find the file at @path. Returns 0, or an errno without the lock. */
static int enter(struct perfsim_machine *machine, const char *path, struct fs_node *file)
{
	const int error =
		path ? oprofile_enter(kernel_of(machine)) : refuse(ENOENT, "the path is NULL");

	*file = (struct fs_node){ .kind = &root, .machine = machine };
	if (error || (!fs_lookup(file, path) && !fs_is_folder(file)))
		return error;
	oprofile_leave(kernel_of(machine));
	return refuse(ENOENT, "OProfile has no file '%.64s'", path);
}

int perfsim_oprofile_read(struct perfsim_machine *machine, const char *path, uint64_t *value)
{
	char number[NUMBER_SIZE];
	struct text text = text_start(number, sizeof(number));
	struct fs_node file;
	int error = value ? enter(machine, path, &file) : refuse_null("the place for the value");

	if (error)
		return error;
	error = fs_read(&file, &text);
	*value = strtoull(number, NULL, 0);
	oprofile_leave(kernel_of(machine));
	return error;
}

int perfsim_oprofile_write(struct perfsim_machine *machine, const char *path, uint64_t value)
{
	char number[NUMBER_SIZE];
	struct fs_node file;
	int error = enter(machine, path, &file);

	if (error)
		return error;
	snprintf(number, sizeof(number), "%" PRIu64, value);
	error = fs_may_open(&file, O_WRONLY, true) ?: fs_write(&file, number, 0);
	oprofile_leave(kernel_of(machine));
	return error;
}
