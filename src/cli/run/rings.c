/*
 * Mapping a ring into the program. Its memory is a memfd, which the supervisor maps too.
 * Linux: the callers of perf_mmap().
 */
#include "src/cli/run/descriptor.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct ring_file {
	void *memory;
	int fd;
	LIST_ENTRY(ring_file) node;
};

static LIST_HEAD(, ring_file) ring_files;

/* The empty file that the thread has made, until the library takes it for a new ring. */
static int offered = -1;

void *rings_allocate(size_t length, void *unused UNUSED)
{
	void *memory = ftruncate(offered, (off_t)length)
			       ? MAP_FAILED
			       : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, offered, 0);

	if (memory == MAP_FAILED)
		return NULL;

	struct ring_file *file = cli_allocated(malloc(sizeof(*file)));

	*file = (struct ring_file){ .memory = memory, .fd = offered };
	LIST_INSERT_HEAD(&ring_files, file, node);
	offered = -1;
	return memory;
}

static struct ring_file *file_of(const void *memory)
{
	struct ring_file *file = LIST_FIRST(&ring_files);

	while (file->memory != memory)
		file = LIST_NEXT(file, node);
	return file;
}

void rings_release(void *memory, size_t length, void *unused UNUSED)
{
	struct ring_file *file = file_of(memory);

	munmap(memory, length);
	close(file->fd);
	LIST_REMOVE(file, node);
	free(file);
}

/* The machine has one limit for all processes, so it takes that of whichever is mapping. */
static void adopt_lock_limit(const struct tracee *tracee)
{
	char limits[PAGE_SIZE];
	uint64_t bytes = UINT64_MAX;

	tracee_read_file(tracee, "limits", limits, sizeof(limits));
	sscanf(strstr(limits, "Max locked") ?: "", "Max locked memory %" SCNu64, &bytes);
	cli_check(perfsim_machine_set(run_machine, PERFSIM_MEMLOCK_KB,
				      (int)min_u64(bytes / 1024, INT_MAX)));
}

/* Returns the thread's descriptor for the ring's file, or -errno with nothing mapped. */
static long map_in_library(struct tracee *tracee, struct perfsim_event *event, void **memory)
{
	const uint64_t *args = tracee->call.args;
	long fd = call_inject_memfd(tracee, EVENT_FILE_NAME, MFD_CLOEXEC, &offered);

	if (fd < 0)
		return fd;
	adopt_lock_limit(tracee);

	const int error =
		perfsim_event_mmap(event, args[1], (int)args[2], (int)args[3], args[5], memory);

	if (offered < 0)
		return fd;
	close(offered);
	offered = -1;
	INJECT(tracee, close, fd);
	if (error)
		return error;
	fd = call_inject_open(tracee, file_of(*memory)->fd, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		perfsim_event_munmap(event, *memory);
	return fd;
}

static long map_event(struct tracee *tracee, struct descriptor *descriptor)
{
	const uint64_t *args = tracee->call.args, length = args[1];
	void *memory = NULL;
	const long fd = map_in_library(tracee, descriptor->event, &memory);

	if (fd < 0)
		return fd;

	const long address = INJECT(tracee, mmap, args[0], length, args[2], args[3], fd, 0);

	INJECT(tracee, close, fd);
	descriptors_touch();
	if (is_failure(address)) {
		perfsim_event_munmap(descriptor->event, memory);
		return address;
	}
	INJECT(tracee, madvise, address, length, MADV_DONTFORK);
	views_add(tracee, descriptor, memory, address);
	return address;
}

static void enter_mmap(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;
	struct descriptor *descriptor =
		args[3] & MAP_ANONYMOUS ? NULL : descriptor_of_fd(tracee, (int)args[4]);

	if (descriptor)
		call_answer(tracee, map_event(tracee, descriptor));
}

const struct hook ring_hooks[] = {
	{ SYS_mmap, enter_mmap, NULL },
	{ 0 },
};
