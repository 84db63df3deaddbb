/*
 * The files of /dev/oprofile, each of which holds one number.
 * Linux: oprofile_perf_create_files(), oprofile_files.c and oprofile_stats.c.
 */
#include "src/kernel/events/kernel.h"
#include "src/kernel/oprofile/oprofile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CPU_BUFFER_SIZE (1 << 20)

struct setting {
	const char *name;
	uint64_t *value;
	uint64_t least, most;
};

static struct setting pick(const struct setting *settings, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(settings[i].name, name) == 0)
			return settings[i];
	return (struct setting){ 0 };
}

/* If @path starts with @prefix, a number below @count and a slash, return what follows those. */
static const char *enter_folder(const char *path, const char *prefix, int count, int *number)
{
	char *rest;

	if (strncmp(path, prefix, strlen(prefix)) != 0)
		return NULL;
	path += strlen(prefix);
	if (*path < '0' || *path > '9' || (*path == '0' && path[1] != '/'))
		return NULL;
	*number = (int)min_u64(strtoull(path, &rest, 10), count);
	return *number < count && *rest == '/' ? rest + 1 : NULL;
}

/* Its value is NULL if there is no such setting. */
static struct setting find_setting(struct oprofile *oprofile, const char *path)
{
	struct oprofile_files *files = &oprofile->files;
	const struct setting general[] = {
		{ "backtrace_depth", &files->backtrace_depth, 0, PERFSIM_MAX_OPROFILE_DEPTH },
		{ "cpu_buffer_size", &files->cpu_buffer_size, 1, MAX_CPU_BUFFER_SIZE },
	};
	int counter;
	const char *name = enter_folder(path, "", oprofile->arch.counters, &counter);

	if (!name)
		return pick(general, ARRAY_SIZE(general), path);

	struct counter_files *folder = &files->counters[counter];
	const struct setting of_counter[] = {
		{ "enabled", &folder->enabled, 0, UINT64_MAX },
		{ "event", &folder->event, 0, UINT64_MAX },
		{ "count", &folder->count, 0, UINT64_MAX },
		{ "unit_mask", &folder->unit_mask, 0, UINT64_MAX },
		{ "kernel", &folder->kernel, 0, UINT64_MAX },
		{ "user", &folder->user, 0, UINT64_MAX },
	};

	return pick(of_counter, ARRAY_SIZE(of_counter), name);
}

static int read_statistic(const struct kernel *kernel, const char *path, uint64_t *value)
{
	static const struct sample_buffer no_samples;
	const struct backend *backend = kernel->oprofile->backend;
	int cpu = 0;
	const char *name = enter_folder(path, "stats/cpu", kernel->sim.cpu_count, &cpu) ?: "";
	const struct sample_buffer *buffer =
		backend && *name ? &backend->cpus[cpu].buffer : &no_samples;

	if (strcmp(name, "sample_received") == 0)
		*value = READ_ONCE(buffer->head) + READ_ONCE(buffer->lost);
	else if (strcmp(name, "sample_lost_overflow") == 0)
		*value = READ_ONCE(buffer->lost);
	else
		return refuse(ENOENT, "OProfile has no file '%.64s'", path);
	return 0;
}

static int enter(struct kernel *kernel, const char *path)
{
	return path ? oprofile_enter(kernel) : refuse(ENOENT, "the path is NULL");
}

int perfsim_oprofile_read(struct perfsim_machine *machine, const char *path, uint64_t *value)
{
	if (!value)
		return refuse_null("the place for the value");

	struct kernel *kernel = kernel_of(machine);
	int error = enter(kernel, path);

	if (error)
		return error;

	const struct setting setting = find_setting(kernel->oprofile, path);

	if (setting.value)
		*value = *setting.value;
	else
		error = read_statistic(kernel, path, value);
	oprofile_leave(kernel);
	return error;
}

int perfsim_oprofile_write(struct perfsim_machine *machine, const char *path, uint64_t value)
{
	struct kernel *kernel = kernel_of(machine);
	int error = enter(kernel, path);

	if (error)
		return error;

	const struct setting setting = find_setting(kernel->oprofile, path);

	if (!setting.value)
		error = read_statistic(kernel, path, &value)
				?: refuse(EACCES, "OProfile's %s can only be read", path);
	else if (value < setting.least || value > setting.most)
		error = refuse(EINVAL, "OProfile's %s is %" PRIu64 " to %" PRIu64, path,
			       setting.least, setting.most);
	else
		*setting.value = value;
	oprofile_leave(kernel);
	return error;
}
