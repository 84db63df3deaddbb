/*
 * Mapping a ring, and what can be done to the mapping. Linux: mm/mmap.c and perf_mmap_vmops.
 *
 * Linux never lets such a mapping be split, and lets only its first page be written. So the host
 * has two mappings for a writable view, of which the second is read-only.
 */
#include "src/kernel/sys/mmap.h"
#include "src/kernel/ring/ring.h"

#include <sys/mman.h>

#define USER_SPACE_END (1ULL << 47)
#define PLACEMENT_FLAGS (MAP_FIXED | MAP_FIXED_NOREPLACE)
#define REMAP_FLAGS (MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP)

/* The flags that MAP_SHARED_VALIDATE refuses: MAP_SYNC, and those that Linux does not know. */
#define INVALID_FLAGS (MAP_SYNC | MAP_FIXED_NOREPLACE | 0x3e00600)

static uint64_t whole_pages(uint64_t length)
{
	return round_up(length, SIM_PAGE_SIZE);
}

/* The test had mapped the ring through the library, so it is the library's own memory. */
static bool is_borrowed(const struct sys_call *call, const struct sys_view *view)
{
	return !call->tid && view->start == (uintptr_t)view->memory;
}

/* Copy the lowest view that overlaps a range. Returns false if none does. */
static bool find_view(const struct sys_call *call, uint64_t start, uint64_t length,
		      struct sys_view *found)
{
	*found = (struct sys_view){ .start = UINT64_MAX };
	if (!READ_ONCE(call->process->views) || !length)
		return false;
	perfsim_private_lock();
	for (const struct sys_view *view = call->process->views; view; view = view->next)
		if (view->end > start && view->start < found->start &&
		    (view->start < start || view->start - start < length))
			*found = *view;
	perfsim_private_unlock();
	return found->end != 0;
}

static bool is_inside_view(const struct sys_call *call, uint64_t address)
{
	struct sys_view view;

	return find_view(call, address, 1, &view) && view.start != address;
}

static int check_no_split(const struct sys_call *call, uint64_t start, uint64_t length)
{
	if (length &&
	    (is_inside_view(call, start) || is_inside_view(call, start + whole_pages(length))))
		return refuse(EINVAL, "a ring's mapping cannot be split");
	return 0;
}

/* Take out the views that start in a range, and return them as a list. */
static struct sys_view *take_views(struct sys_process *process, uint64_t start, uint64_t length)
{
	struct sys_view *taken = NULL;

	if (!READ_ONCE(process->views))
		return NULL;
	perfsim_private_lock();
	for (struct sys_view **link = &process->views, *view; (view = *link);) {
		if (view->start >= start && view->start - start < length) {
			WRITE_ONCE(*link, view->next);
			view->next = taken;
			taken = view;
		} else {
			link = &view->next;
		}
	}
	perfsim_private_unlock();
	return taken;
}

/* ThreadSanitizer must hear of the ring's writes at the address where this process reads it. */
static void note_reader(const struct sys_view *view, bool is_there)
{
	struct ring *ring = view->file->event->ring;

	if (view->memory == ring->page &&
	    (is_there || (uintptr_t)READ_ONCE(ring->reader_page) == view->start))
		WRITE_ONCE(ring->reader_page, is_there ? (void *)view->start : ring->page);
}

static void close_views(struct sys_process *process, uint64_t start, uint64_t length)
{
	for (struct sys_view *view = take_views(process, start, length), *next; view; view = next) {
		next = view->next;
		if (view->file->front->pin(view->file)) {
			note_reader(view, false);
			perfsim_event_munmap(view->file->event, view->memory);
			file_unpin(view->file);
		}
		file_put(view->file);
		free(view);
	}
}

void perfsim_private_unmap_all(struct sys_process *process)
{
	close_views(process, 0, UINT64_MAX);
}

static void add_view(struct sys_call *call, struct sys_view *view)
{
	if ((view->prot & PROT_WRITE) && !is_borrowed(call, view))
		HOST(call, mprotect, view->start + SIM_PAGE_SIZE,
		     view->end - view->start - SIM_PAGE_SIZE,
		     (view->prot & ~PROT_WRITE) | PROT_READ);
	if (!call->tid && call->front->pin(view->file)) {
		note_reader(view, true);
		file_unpin(view->file);
	}
	perfsim_private_lock();
	view->next = call->process->views;
	WRITE_ONCE(call->process->views, view);
	perfsim_private_unlock();
}

static int check_mapping(const struct sys_file *file, int prot, int flags)
{
	const int type = flags & MAP_TYPE, mode = READ_ONCE(file->flags) & O_ACCMODE;

	if (type != MAP_SHARED && type != MAP_SHARED_VALIDATE && type != MAP_PRIVATE)
		return refuse(EINVAL, "a mapping is shared or private");
	if (type == MAP_SHARED_VALIDATE && (flags & INVALID_FLAGS))
		return refuse(EOPNOTSUPP, "the file does not take one of the flags");
	if (mode == O_WRONLY || (type != MAP_PRIVATE && (prot & PROT_WRITE) && mode != O_RDWR))
		return refuse(EACCES, "the file is not open for that mapping");
	if (!file->event)
		return refuse(ENODEV, "only an event can be mapped");
	return flags & MAP_GROWSDOWN ? refuse(EINVAL, "a file's mapping cannot grow") : 0;
}

/* Returns the address of the view, which is @reserved unless it is borrowed; or an errno. */
static long create_view(struct sys_call *call, struct sys_file *file, uint64_t reserved)
{
	const uint64_t length = whole_pages(call->args[1]);
	struct sys_view *view = calloc(1, sizeof(*view));
	long address = view ? file_pin(file) : refuse(ENOMEM, "out of memory");

	if (!address) {
		address = call->front->map(call, file->event, reserved, &view->memory);
		file_unpin(file);
	}
	if (sys_is_error(address)) {
		free(view);
		return address;
	}
	view->start = address;
	view->end = address + length;
	view->prot = (int)call->args[2];
	view->file = sys_hold(file);
	if (!is_borrowed(call, view))
		HOST(call, madvise, address, length, MADV_DONTFORK);
	add_view(call, view);
	return address;
}

/* The host finds the place, which settles the errors that Linux has before it asks the file. */
static long map_file(struct sys_call *call, struct sys_file *file)
{
	const uint64_t *args = call->args;
	const int flags = (int)args[3], error = check_mapping(file, (int)args[2], flags);

	if (args[5] % SIM_PAGE_SIZE)
		return refuse(EINVAL, "a mapping starts on a page");
	if (file_check_opened(file))
		return -EBADF;
	if (flags & MAP_HUGETLB)
		return refuse(EINVAL, "the file has no huge pages");
	if (error && (flags & MAP_FIXED))
		return error;

	const long reserved = HOST(call, mmap, args[0], args[1], PROT_NONE,
				   MAP_PRIVATE | MAP_ANONYMOUS | (flags & PLACEMENT_FLAGS), -1ULL);

	if (sys_is_error(reserved))
		return refuse((int)-reserved, "the host has no place for the mapping");
	close_views(call->process, reserved, args[1]);

	const long address = error ?: create_view(call, file, reserved);

	if (address != reserved)
		HOST(call, munmap, reserved, args[1]);
	return address;
}

/* mmap() and mremap() have put their mapping over whatever was there. */
static void finish_mapping(struct sys_call *call)
{
	if (!sys_is_error(call->result))
		close_views(call->process, call->result,
			    call->args[call->number == SYS_mmap ? 1 : 2]);
}

long sys_mmap(struct sys_call *call)
{
	const uint64_t *args = call->args;
	const bool replaces = (args[3] & PLACEMENT_FLAGS) == MAP_FIXED;
	struct sys_file *file = args[3] & MAP_ANONYMOUS ? NULL : file_get(call, args[4]);
	const long result = (replaces ? check_no_split(call, args[0], args[1]) : 0)
				    ?: file ? map_file(call, file)
					    : PASS;

	file_put(file);
	if (result == PASS && replaces && READ_ONCE(call->process->views))
		call->finish = finish_mapping;
	return result;
}

/* Before the host's call: afterwards, another thread may have mapped a ring at the same address. */
long sys_munmap(struct sys_call *call)
{
	const uint64_t start = call->args[0], length = call->args[1];
	struct sys_view view;

	if (start % SIM_PAGE_SIZE || length >= USER_SPACE_END ||
	    !find_view(call, start, length, &view))
		return PASS;
	if (check_no_split(call, start, length))
		return -EINVAL;
	close_views(call->process, start, length);
	return is_borrowed(call, &view) ? 0 : PASS;
}

/* The host moves only one mapping at a time, so the view's two are joined first. */
static long move_view(struct sys_call *call, uint64_t start)
{
	struct sys_view *view = take_views(call->process, start, 1);

	if (!view)
		return -EFAULT;

	const uint64_t length = view->end - start;

	HOST(call, mprotect, start, length, view->prot);

	const long address = call->front->host(call, SYS_mremap, call->args);

	if (!sys_is_error(address)) {
		close_views(call->process, address, length);
		view->start = address;
		view->end = address + length;
	}
	add_view(call, view);
	return address;
}

/* A shrink unmaps what is past the new end, whatever that is. A ring can move, but only whole. */
long sys_mremap(struct sys_call *call)
{
	const uint64_t *args = call->args, start = args[0];
	const uint64_t before = whole_pages(args[1]), after = whole_pages(args[2]);
	const bool moves = args[3] & (MREMAP_FIXED | MREMAP_DONTUNMAP);
	struct sys_view view;

	if (!READ_ONCE(call->process->views) || (args[3] & ~REMAP_FLAGS) || start % SIM_PAGE_SIZE ||
	    !after)
		return PASS;

	const bool is_view = find_view(call, start, 1, &view);

	if (is_view && after > before)
		return refuse(EFAULT, "a ring's mapping cannot grow");
	if ((after < before && check_no_split(call, start + after, before - after)) ||
	    ((args[3] & MREMAP_FIXED) && check_no_split(call, args[4], after)))
		return -EINVAL;
	if (is_view && moves && (check_no_split(call, start, after) || is_borrowed(call, &view)))
		return -EINVAL;
	if (after < before)
		close_views(call->process, start + after, before - after);
	if (is_view)
		return moves ? move_view(call, start) : PASS;
	call->finish = finish_mapping;
	return PASS;
}

/* A part of a view can be given only the protection that it has, which splits nothing. */
static int check_protection(const struct sys_call *call, uint64_t edge)
{
	struct sys_view view;

	if (find_view(call, edge, 1, &view) && view.start != edge &&
	    view.prot != (int)call->args[2])
		return refuse(EINVAL, "a ring's mapping cannot be split");
	return 0;
}

long sys_mprotect(struct sys_call *call)
{
	const uint64_t start = call->args[0], end = start + whole_pages(call->args[1]);
	struct sys_view first;

	if (start % SIM_PAGE_SIZE || !find_view(call, start, end - start, &first))
		return PASS;
	if (check_protection(call, start) || check_protection(call, end))
		return -EINVAL;

	const long error = call->front->host(call, call->number, call->args);
	const uint64_t from = min_u64(start, first.start);

	for (struct sys_view *view = take_views(call->process, from, end - from), *next; view;
	     view = next) {
		next = view->next;
		view->prot = error ? view->prot : (int)call->args[2];
		add_view(call, view);
	}
	return error;
}

/* The host would empty the file behind the ring, and would let a child write to it. */
long sys_madvise(struct sys_call *call)
{
	const int advice = (int)call->args[2];
	struct sys_view view;

	if ((advice != MADV_REMOVE && advice != MADV_DOFORK) ||
	    !find_view(call, call->args[0], call->args[1], &view))
		return PASS;
	return advice == MADV_REMOVE ? -ENODEV : 0;
}

long sys_msync(struct sys_call *call)
{
	struct sys_view view;

	return (call->args[2] & MS_SYNC) && find_view(call, call->args[0], call->args[1], &view)
		       ? -EINVAL
		       : PASS;
}
