/*
 * Mapping a ring into the program. Its memory is a memfd, which the supervisor maps too.
 * Linux: the callers of perf_mmap() and perf_mmap_close().
 */
#include "src/cli/run/descriptor.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define USER_SPACE_END (1ULL << 47)

struct ring_file {
	void *memory;
	int fd;
	LIST_ENTRY(ring_file) node;
};

/* One mmap() of an event. Linux never lets it be split. */
struct view {
	uint64_t start, end;
	struct descriptor *descriptor;
	void *memory;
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

static struct view *view_at(const struct process *process, uint64_t address)
{
	struct view *view;

	LIST_FOREACH(view, &process->views, node)
	if (address >= view->start && address < view->end)
		break;
	return view;
}

static bool is_inside_view(const struct process *process, uint64_t address)
{
	const struct view *view = view_at(process, address);

	return view && view->start != address;
}

static bool splits_view(const struct process *process, uint64_t start, uint64_t length)
{
	return length && (is_inside_view(process, start) ||
			  is_inside_view(process, start + round_up(length, PAGE_SIZE)));
}

static void unmap(struct process *process, uint64_t start, uint64_t length)
{
	for (struct view *view = LIST_FIRST(&process->views), *next; view; view = next) {
		next = LIST_NEXT(view, node);
		if (view->start < start || view->start - start >= length)
			continue;
		LIST_REMOVE(view, node);
		perfsim_event_munmap(view->descriptor->event, view->memory);
		view->descriptor->mappings--;
		descriptor_collect(view->descriptor);
		descriptors_touch();
		free(view);
	}
}

static void place_view(struct process *process, struct view *view, uint64_t start, uint64_t length)
{
	unmap(process, start, length);
	view->start = start;
	view->end = start + round_up(length, PAGE_SIZE);
	LIST_INSERT_HEAD(&process->views, view, node);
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

	struct view *view = cli_allocated(malloc(sizeof(*view)));

	*view = (struct view){ .descriptor = descriptor, .memory = memory };
	descriptor->mappings++;
	place_view(tracee->process, view, address, length);
	return address;
}

static void enter_mmap(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;
	struct descriptor *descriptor =
		args[3] & MAP_ANONYMOUS ? NULL : descriptor_of_fd(tracee, (int)args[4]);

	if ((args[3] & MAP_FIXED) && splits_view(tracee->process, args[0], args[1]))
		call_answer(tracee, -EINVAL);
	else if (descriptor)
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

	if (splits_view(tracee->process, start, length))
		call_answer(tracee, -EINVAL);
	else if (start % PAGE_SIZE == 0 && start < USER_SPACE_END &&
		 length < USER_SPACE_END - start)
		unmap(tracee->process, start, length);
}

/* A ring can move, but only whole. */
static void enter_mremap(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;
	const struct process *process = tracee->process;

	if (view_at(process, args[0]) &&
	    round_up(args[2], PAGE_SIZE) > round_up(args[1], PAGE_SIZE))
		call_answer(tracee, -EFAULT);
	else if (splits_view(process, args[0], args[1]) || splits_view(process, args[0], args[2]))
		call_answer(tracee, -EINVAL);
}

static void leave_mremap(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	struct view *view = view_at(tracee->process, call->args[0]);

	if (is_failure(call->result))
		return;
	if (view) {
		LIST_REMOVE(view, node);
		place_view(tracee->process, view, call->result, call->args[2]);
	} else {
		unmap(tracee->process, call->result, call->args[2]);
	}
}

static void enter_mprotect(struct tracee *tracee)
{
	if (splits_view(tracee->process, tracee->call.args[0], tracee->call.args[1]))
		call_answer(tracee, -EINVAL);
}

const struct hook ring_hooks[] = {
	{ SYS_mmap, enter_mmap, leave_mmap },
	{ SYS_munmap, enter_munmap, NULL },
	{ SYS_mremap, enter_mremap, leave_mremap },
	{ SYS_mprotect, enter_mprotect, NULL },
	{ 0 },
};
