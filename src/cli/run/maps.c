/*
 * MMAP records, from the host's list of a process's mappings. Linux: perf_event_mmap()'s callers.
 */
#include "src/cli/run/descriptor.h"
#include "src/cli/run/tasks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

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

void maps_report(const struct tracee *tracee, uint64_t start, uint64_t end)
{
	const int fd =
		demand.code_maps || demand.data_maps ? tracee_open(tracee, O_RDONLY, "maps") : -1;
	struct perfsim_mapping mapping;
	char *line = NULL;
	size_t size = 0;

	if (fd < 0)
		return;

	FILE *file = cli_allocated(fdopen(fd, "r"));

	while (getline(&line, &size, file) > 0 && parse_mapping(line, &mapping) &&
	       mapping.start < end) {
		if (mapping.start + mapping.length <= start)
			continue;
		if (perfsim_task_mmap(&mapping)) {
			mapping.path = "//toolong";
			perfsim_task_mmap(&mapping);
		}
	}
	free(line);
	fclose(file);
}

/* mmap() and mprotect() have their length and protection in the same places. */
static void report_call(const struct tracee *tracee, uint64_t start)
{
	const struct call *call = &tracee->call;

	if (!is_failure(call->result) && (demand.data_maps || (call->args[2] & PROT_EXEC)))
		maps_report(tracee, start, start + call->args[1]);
}

static void leave_mmap(struct tracee *tracee)
{
	report_call(tracee, tracee->call.result);
}

static void leave_mprotect(struct tracee *tracee)
{
	report_call(tracee, tracee->call.args[0]);
}

static void leave_brk(struct tracee *tracee)
{
	const uint64_t end = tracee->call.result;

	if (demand.data_maps && end == tracee->call.args[0])
		maps_report(tracee, end - 1, end);
}

const struct hook map_hooks[] = {
	{ SYS_mmap, NULL, leave_mmap },
	{ SYS_mprotect, NULL, leave_mprotect },
	{ SYS_pkey_mprotect, NULL, leave_mprotect },
	{ SYS_brk, NULL, leave_brk },
	{ 0 },
};
