/*
 * A ring where the program has mapped it: unmapping, moving and protecting it.
 * Linux: perf_mmap_vmops.
 *
 * Only a ring's first page may be written. So the host has two mappings for a writable view, and
 * the SIGSEGV for a write to the second is delivered as Linux's SIGBUS.
 */
#include "src/cli/run/descriptor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define USER_SPACE_END (1ULL << 47)

/* One mmap() of an event. Linux never lets it be split. */
struct view {
	uint64_t start, end;
	int prot;
	struct descriptor *descriptor;
	void *memory;
	LIST_ENTRY(view) node;
};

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

static bool starts_in(const struct view *view, uint64_t start, uint64_t length)
{
	return view->start >= start && view->start - start < length;
}

static bool covers_view(const struct process *process, uint64_t start, uint64_t length)
{
	const struct view *view;

	LIST_FOREACH(view, &process->views, node)
		if (starts_in(view, start, length))
			return true;
	return false;
}

static void unmap(struct process *process, uint64_t start, uint64_t length)
{
	for (struct view *view = LIST_FIRST(&process->views), *next; view; view = next) {
		next = LIST_NEXT(view, node);
		if (!starts_in(view, start, length))
			continue;
		LIST_REMOVE(view, node);
		perfsim_event_munmap(view->descriptor->event, view->memory);
		view->descriptor->mappings--;
		descriptor_collect(view->descriptor);
		descriptors_touch();
		free(view);
	}
}

void views_unmap_all(struct process *process)
{
	unmap(process, 0, INT64_MAX);
}

static void protect_data(struct tracee *tracee, const struct view *view)
{
	if (view->prot & PROT_WRITE)
		INJECT(tracee, mprotect, view->start + PAGE_SIZE,
		       view->end - view->start - PAGE_SIZE, (view->prot & ~PROT_WRITE) | PROT_READ);
}

static void place(struct tracee *tracee, struct view *view, uint64_t start, uint64_t length)
{
	unmap(tracee->process, start, length);
	view->start = start;
	view->end = start + round_up(length, PAGE_SIZE);
	LIST_INSERT_HEAD(&tracee->process->views, view, node);
	protect_data(tracee, view);
}

void views_add(struct tracee *tracee, struct descriptor *descriptor, void *memory, uint64_t start)
{
	struct view *view = cli_allocated(malloc(sizeof(*view)));

	*view = (struct view){ .prot = (int)tracee->call.args[2],
			       .descriptor = descriptor,
			       .memory = memory };
	descriptor->mappings++;
	place(tracee, view, start, tracee->call.args[1]);
}

bool views_correct(const struct process *process, struct perfsim_mapping *mapping)
{
	const struct view *view = view_at(process, mapping->start);

	if (!view)
		return true;
	mapping->length = view->end - view->start;
	mapping->path = EVENT_FILE_NAME;
	return mapping->start == view->start;
}

static bool blocks_or_ignores(const struct tracee *tracee, int signal)
{
	uint64_t blocked = 0, ignored = 0;
	char status[PAGE_SIZE];

	tracee_read_file(tracee, "status", status, sizeof(status));
	sscanf(strstr(status, "\nSigBlk:") ?: "", " SigBlk: %" SCNx64 " SigIgn: %" SCNx64, &blocked,
	       &ignored);
	return (blocked | ignored) & 1ULL << (signal - 1);
}

/* We cannot force a signal, and a thread that did not take this one would fault for ever. */
bool views_take_fault(const struct tracee *tracee, siginfo_t *info)
{
	if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR)
		return false;

	const struct view *view = view_at(tracee->process, (uintptr_t)info->si_addr);

	if (!view || !(view->prot & PROT_WRITE) || blocks_or_ignores(tracee, SIGBUS))
		return false;
	info->si_signo = SIGBUS;
	info->si_code = BUS_ADRERR;
	return true;
}

static void enter_mmap(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;

	if ((args[3] & MAP_FIXED) && splits_view(tracee->process, args[0], args[1]))
		call_answer(tracee, -EINVAL);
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

/* The host moves only one mapping at a time, so the view's two are joined first. */
static long move(struct tracee *tracee, struct view *view)
{
	const uint64_t length = view->end - view->start;

	INJECT(tracee, mprotect, view->start, length, view->prot);

	const long address = call_inject(tracee, SYS_mremap, tracee->call.args);

	LIST_REMOVE(view, node);
	place(tracee, view, is_failure(address) ? view->start : (uint64_t)address, length);
	return address;
}

/* A ring can move, but only whole. */
static void enter_mremap(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;
	const struct process *process = tracee->process;
	struct view *view = view_at(process, args[0]);

	if (view && round_up(args[2], PAGE_SIZE) > round_up(args[1], PAGE_SIZE))
		call_answer(tracee, -EFAULT);
	else if (splits_view(process, args[0], args[1]) || splits_view(process, args[0], args[2]))
		call_answer(tracee, -EINVAL);
	else if (view)
		call_answer(tracee, move(tracee, view));
}

static void leave_mremap(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	if (!call->answered && !is_failure(call->result))
		unmap(tracee->process, call->result, call->args[2]);
}

static long protect(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;
	const long error = call_inject(tracee, tracee->call.number, args);
	struct view *view;

	LIST_FOREACH(view, &tracee->process->views, node) {
		if (!error && starts_in(view, args[0], args[1])) {
			view->prot = (int)args[2];
			protect_data(tracee, view);
		}
	}
	return error;
}

static void enter_mprotect(struct tracee *tracee)
{
	const uint64_t *args = tracee->call.args;

	if (splits_view(tracee->process, args[0], args[1]))
		call_answer(tracee, -EINVAL);
	else if (covers_view(tracee->process, args[0], args[1]))
		call_answer(tracee, protect(tracee));
}

static bool touches_view(const struct tracee *tracee)
{
	const uint64_t start = tracee->call.args[0], length = tracee->call.args[1];

	return is_inside_view(tracee->process, start) ||
	       covers_view(tracee->process, start, length);
}

/* The host would empty the file behind the ring. */
static void enter_madvise(struct tracee *tracee)
{
	if ((int)tracee->call.args[2] == MADV_REMOVE && touches_view(tracee))
		call_answer(tracee, -ENODEV);
}

static void enter_msync(struct tracee *tracee)
{
	if ((tracee->call.args[2] & MS_SYNC) && touches_view(tracee))
		call_answer(tracee, -EINVAL);
}

const struct hook view_hooks[] = {
	{ SYS_mmap, enter_mmap, leave_mmap },
	{ SYS_munmap, enter_munmap, NULL },
	{ SYS_mremap, enter_mremap, leave_mremap },
	{ SYS_mprotect, enter_mprotect, NULL },
	{ SYS_pkey_mprotect, enter_mprotect, NULL },
	{ SYS_madvise, enter_madvise, NULL },
	{ SYS_msync, enter_msync, NULL },
	{ 0 },
};
