/*
 * Mapping a ring into the program. Its memory is a memfd, which the supervisor maps too.
 * Linux: the callers of perf_mmap() and perf_mmap_close().
 */
#include "src/cli/run/descriptor.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct ring_file {
	void *memory;
	int fd;
	LIST_ENTRY(ring_file) node;
};

/* One mmap() of an event. It lasts while any of its pages is mapped. */
struct mapping {
	struct descriptor *descriptor;
	void *memory;
	unsigned int views;
};

/* A range of a process's addresses that belongs to a mapping. */
struct view {
	uint64_t start, end;
	struct mapping *mapping;
	LIST_ENTRY(view) node;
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

static void add_view(struct process *process, struct mapping *mapping, uint64_t start, uint64_t end)
{
	struct view *view = cli_allocated(malloc(sizeof(*view)));

	*view = (struct view){ .start = start, .end = end, .mapping = mapping };
	mapping->views++;
	LIST_INSERT_HEAD(&process->views, view, node);
}

static void remove_view(struct view *view)
{
	struct mapping *mapping = view->mapping;

	LIST_REMOVE(view, node);
	free(view);
	if (--mapping->views)
		return;
	perfsim_event_munmap(mapping->descriptor->event, mapping->memory);
	mapping->descriptor->mappings--;
	descriptor_collect(mapping->descriptor);
	descriptors_touch();
	free(mapping);
}

static void unmap(struct process *process, uint64_t start, uint64_t length)
{
	const uint64_t end = start + round_up(length, PAGE_SIZE);

	for (struct view *view = LIST_FIRST(&process->views), *next; view; view = next) {
		next = LIST_NEXT(view, node);
		if (view->end <= start || view->start >= end)
			continue;
		if (view->start < start)
			add_view(process, view->mapping, view->start, start);
		if (view->end > end)
			add_view(process, view->mapping, end, view->end);
		remove_view(view);
	}
}

void rings_unmap_all(struct process *process)
{
	unmap(process, 0, INT64_MAX);
}

static long inject_open(struct tracee *tracee, const struct ring_file *file)
{
	char path[PROC_PATH_SIZE];
	const int length = snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), file->fd);

	return INJECT(tracee, openat, (uint64_t)AT_FDCWD, tracee_lend(tracee, path, length + 1),
		      O_RDWR | O_CLOEXEC);
}

/* Returns the thread's descriptor for the ring's file, or -errno with nothing mapped. */
static long map_in_library(struct tracee *tracee, struct perfsim_event *event, void **memory)
{
	const uint64_t *args = tracee->call.args;
	long fd = call_inject_memfd(tracee, MFD_CLOEXEC, &offered);

	if (fd < 0)
		return fd;

	const int error =
		perfsim_event_mmap(event, args[1], (int)args[2], (int)args[3], args[5], memory);

	if (offered < 0)
		return fd;
	close(offered);
	offered = -1;
	INJECT(tracee, close, fd);
	if (error)
		return error;
	fd = inject_open(tracee, file_of(*memory));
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

	struct mapping *mapping = cli_allocated(malloc(sizeof(*mapping)));

	*mapping = (struct mapping){ descriptor, memory, 0 };
	descriptor->mappings++;
	unmap(tracee->process, address, length);
	add_view(tracee->process, mapping, address, address + round_up(length, PAGE_SIZE));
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

static void leave_mmap(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	if (!call->answered && (call->args[3] & MAP_FIXED) && !is_failure(call->result))
		unmap(tracee->process, call->result, call->args[1]);
}

/* Not at the exit, when another thread may have mapped a ring at the same address. */
static void enter_munmap(struct tracee *tracee)
{
	const uint64_t start = tracee->call.args[0], length = tracee->call.args[1];

	if (start % PAGE_SIZE == 0 && start < 1ULL << 47 && length < (1ULL << 47) - start)
		unmap(tracee->process, start, length);
}

static struct mapping *mapping_at(const struct process *process, uint64_t address)
{
	const struct view *view;

	LIST_FOREACH(view, &process->views, node)
	if (address >= view->start && address < view->end)
		return view->mapping;
	return NULL;
}

/* A ring can move or shrink, but not grow. */
static void enter_mremap(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;

	if (mapping_at(tracee->process, args[0]) &&
	    round_up(args[2], PAGE_SIZE) > round_up(args[1], PAGE_SIZE))
		call_answer(tracee, -EFAULT);
}

static void leave_mremap(struct tracee *tracee)
{
	struct process *process = tracee->process;
	const uint64_t *args = tracee->call.args, to = tracee->call.result;
	struct mapping *mapping = mapping_at(process, args[0]);

	if (is_failure(tracee->call.result))
		return;
	if (mapping)
		mapping->views++; /* it lasts through the move */
	unmap(process, args[0], args[1]);
	unmap(process, to, args[2]);
	if (mapping) {
		add_view(process, mapping, to, to + round_up(args[2], PAGE_SIZE));
		mapping->views--;
	}
}

const struct hook ring_hooks[] = {
	{ SYS_mmap, enter_mmap, leave_mmap },
	{ SYS_munmap, enter_munmap, NULL },
	{ SYS_mremap, enter_mremap, leave_mremap },
	{ 0 },
};
