/*
 * A struct file for each file that a kprobe has seen, with just enough in it to lead to its name.
 */
#include "src/run/files/files.h"
#include "src/run/probes/probes.h"

#include <search.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FILES 0xffff888100000000ULL
#define FILE_SPACING 0x200
#define ANONYMOUS "anon_inode:"

struct open_file {
	const char *path; /* as the host shows it, which tells one pipe or socket from another */
	uint64_t address;
	struct kernel_file bytes;
};

_Static_assert(sizeof(struct kernel_file) <= FILE_SPACING, "files do not overlap");

static void *files;
static size_t file_count;

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *name_in(const char *path)
{
	if (!strncmp(path, ANONYMOUS, strlen(ANONYMOUS)))
		return path + strlen(ANONYMOUS);
	return *path == '/' ? strrchr(path, '/') + 1 : "";
}

/* Past the limit of declared memory, a file has an address but cannot be read. */
static struct open_file *add(const char *path)
{
	struct open_file *file = run_allocated(calloc(1, sizeof(*file)));

	file->path = run_allocated(strdup(path));
	file->address = FILES + file_count++ * FILE_SPACING;
	file->bytes.to_dentry = file->address + offsetof(struct kernel_file, dentry);
	file->bytes.dentry.to_name = file->address + offsetof(struct kernel_file, name);
	snprintf(file->bytes.name, sizeof(file->bytes.name), "%.*s", NAME_MAX, name_in(path));
	perfsim_memory_declare(perfsim_machine_memory(run_machine), PERFSIM_SPACE_KERNEL,
			       file->address, &file->bytes, sizeof(file->bytes));
	run_allocated(tsearch(file, &files, compare_paths));
	return file;
}

uint64_t open_files_find(int fd)
{
	const pid_t tid = perfsim_task_tid(perfsim_current_task());
	const struct sys_file *own = descriptor_find(tid, fd);
	char link[PROC_PATH_SIZE], target[PATH_MAX] = "";
	const char *path = !own ? target : own->event ? ANONYMOUS "[perf_event]" : own->path;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid, fd);
	if (readlink(link, target, sizeof(target) - 1) < 0)
		return 0;

	struct open_file **found = tfind(&path, &files, compare_paths);

	return (found ? *found : add(path))->address;
}
