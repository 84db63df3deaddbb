/*
 * MMAP records, from the host's list of a process's mappings. Linux: perf_event_mmap()'s callers.
 */
#include "src/run/files/files.h"
#include "src/run/tasks/tasks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Exec makes its mappings in this order, wherever it puts them. */
enum part {
	STACK,
	PROGRAM,
	INTERPRETER,
	VDSO, /* and the data that goes with it */
};

static bool parse_mapping(char *line, struct perfsim_mapping *mapping)
{
	uint64_t end;
	char modes[5];
	int path_at;

	*mapping = (struct perfsim_mapping){ .size = sizeof(*mapping) };
	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &end, modes, &mapping->offset, &mapping->major, &mapping->minor,
		   &mapping->inode, &path_at) != 7)
		return false;
	mapping->length = end - mapping->start;
	mapping->path = line[path_at] ? line + path_at : NULL;
	mapping->prot = (modes[0] == 'r' ? PROT_READ : 0) | (modes[1] == 'w' ? PROT_WRITE : 0) |
			(modes[2] == 'x' ? PROT_EXEC : 0);
	mapping->prot = mapping->prot ?: (uint32_t)PERFSIM_NONE;
	mapping->flags = modes[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	/* Linux counts the offset of private anonymous memory from address 0. */
	if (!mapping->inode && (!mapping->path || strcmp(mapping->path, "[heap]") == 0))
		mapping->offset = mapping->start;
	return true;
}

void maps_visit(struct tracee *tracee, uint64_t start, uint64_t length, visit_fn *visit, void *data)
{
	const int fd = tracee_open(tracee, O_RDONLY, "maps");
	struct perfsim_mapping mapping;
	char *line = NULL;
	size_t size = 0;

	if (fd < 0)
		return;

	FILE *file = run_allocated(fdopen(fd, "r"));

	while (length && getline(&line, &size, file) > 0 && parse_mapping(line, &mapping) &&
	       mapping.start < start + length)
		if (mapping.start + mapping.length > start &&
		    rings_correct_mapping(tracee->process, &mapping))
			visit(tracee, &mapping, data);
	free(line);
	fclose(file);
}

/* The same, if any event asks for records of mappings. */
static void walk(struct tracee *tracee, uint64_t start, uint64_t length, visit_fn *visit,
		 void *data)
{
	if (demand.code_maps || demand.data_maps)
		maps_visit(tracee, start, length, visit, data);
}

/* Only a regular file is opened, since to open a device can have effects. */
static void add_build_id(struct perfsim_mapping *mapping)
{
	struct stat status;

	if (!mapping->path || stat(mapping->path, &status) || !S_ISREG(status.st_mode))
		return;

	const int fd = open(mapping->path, O_RDONLY | O_NONBLOCK);

	if (fd >= 0) {
		build_id_read(fd, mapping);
		close(fd);
	}
}

static void report(struct tracee *tracee UNUSED, struct perfsim_mapping *mapping,
		   void *unused UNUSED)
{
	if (demand.build_ids)
		add_build_id(mapping);
	if (perfsim_task_mmap(mapping)) {
		mapping->path = "//toolong";
		perfsim_task_mmap(mapping);
	}
}

static enum part part_of(const struct tracee *tracee, const struct perfsim_mapping *mapping)
{
	const char *path = mapping->path ?: "";
	char link[PROC_PATH_SIZE], program[PATH_MAX] = "";

	if (strcmp(path, "[stack]") == 0)
		return STACK;
	if (strncmp(path, "[v", 2) == 0)
		return VDSO;
	snprintf(link, sizeof(link), "/proc/%d/exe", tracee->tid);
	return readlink(link, program, sizeof(program) - 1) > 0 && strcmp(path, program) == 0
		       ? PROGRAM
		       : INTERPRETER;
}

static void report_part(struct tracee *tracee, struct perfsim_mapping *mapping, void *part)
{
	if (part_of(tracee, mapping) == *(enum part *)part)
		report(tracee, mapping, NULL);
}

void maps_report_program(struct tracee *tracee)
{
	for (enum part part = STACK; part <= VDSO; part++)
		walk(tracee, 0, INT64_MAX, report_part, &part);
}

/* mmap() and mprotect() have their length and protection in the same places. */
static bool is_wanted(const struct call *call)
{
	return demand.data_maps || (call->args[2] & PROT_EXEC);
}

static void report_new(struct tracee *tracee, struct perfsim_mapping *mapping, void *unused UNUSED)
{
	mapping->flags |= tracee->call.args[3] & (MAP_LOCKED | MAP_HUGETLB);
	report(tracee, mapping, NULL);
}

static void leave_mmap(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	if (!sys_is_error(call->result) && is_wanted(call))
		walk(tracee, call->result, call->args[1], report_new, NULL);
}

static void note_change(struct tracee *tracee, struct perfsim_mapping *mapping, void *unused UNUSED)
{
	const uint32_t prot = tracee->call.args[2] & (PROT_READ | PROT_WRITE | PROT_EXEC);

	if (mapping->prot != (prot ?: (uint32_t)PERFSIM_NONE))
		tracee->call.reprotects = true;
}

/* One that changes nothing has no record. */
static void enter_mprotect(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	if (is_wanted(call))
		walk(tracee, call->args[0], call->args[1], note_change, NULL);
}

static void leave_mprotect(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	if (!call->result && call->reprotects)
		walk(tracee, call->args[0], call->args[1], report, NULL);
}

static void leave_shmat(struct tracee *tracee)
{
	if (!sys_is_error(tracee->call.result))
		walk(tracee, tracee->call.result, 1, report, NULL);
}

static void leave_brk(struct tracee *tracee)
{
	const uint64_t end = tracee->call.result, before = tracee->process->heap_end;

	tracee->process->heap_end = end;
	if (demand.data_maps && end == tracee->call.args[0] && end > round_up(before, PAGE_SIZE))
		walk(tracee, end - 1, 1, report, NULL);
}

const struct hook map_hooks[] = {
	{ SYS_mmap, NULL, leave_mmap },
	{ SYS_mprotect, enter_mprotect, leave_mprotect },
	{ SYS_pkey_mprotect, enter_mprotect, leave_mprotect },
	{ SYS_shmat, NULL, leave_shmat },
	{ SYS_brk, NULL, leave_brk },
	{ 0 },
};
