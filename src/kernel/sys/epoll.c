/*
 * epoll. The host's set holds a tag in place of the caller's data, by which we know one of our
 * files among the results. Linux: fs/eventpoll.c.
 */
#include "sim/clock.h"
#include "sim/frontend.h"
#include "sim/index.h"
#include "src/kernel/sys/poll.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/epoll.h>

/* A tag is this and a serial number. It is no pointer, and no likely number. */
#define TAG 0xd1a6e5f9ULL
#define SERIAL_BITS 32

#define MODE_BITS (EPOLLET | EPOLLONESHOT | EPOLLEXCLUSIVE | EPOLLWAKEUP)

/* As on Linux, a watch lasts as long as its file and does not keep that open. */
struct watch {
	uint64_t tag;
	struct sys_file *file;
	const struct sys_process *process;
	int set, fd;
	struct epoll_event asked;
	struct cds_list_head of_file;
	struct index_node by_tag;
};

static struct index watches;
static uint32_t last_serial;

static bool is_in_same_place(const struct watch *a, const struct watch *b)
{
	return a->process == b->process && a->set == b->set && a->fd == b->fd;
}

/* Free the watches of @file: all of them, or @like alone, or the others that are in its place. */
static void forget(struct sys_file *file, const struct watch *like, bool itself)
{
	struct watch *watch, *next;
	CDS_LIST_HEAD(gone);

	perfsim_private_lock();
	cds_list_for_each_entry_safe(watch, next, &file->watches, of_file) {
		if (like && (!is_in_same_place(watch, like) || (watch->tag == like->tag) != itself))
			continue;
		index_remove(&watches, &watch->by_tag);
		cds_list_move(&watch->of_file, &gone);
	}
	perfsim_private_unlock();
	cds_list_for_each_entry_safe(watch, next, &gone, of_file)
		free(watch);
}

void epoll_forget(struct sys_file *file)
{
	forget(file, NULL, false);
}

/* A text or folder never changes its mind, so one that is of no interest must not wake the host. */
static long tell_host(struct sys_call *call, int set, int operation, const struct watch *watch)
{
	const bool wakes = watch->file->event ||
			   ((file_can_wait(watch->file) ? EPOLLIN | EPOLLRDNORM
							: (uint32_t)file_poll(watch->file)) &
			    watch->asked.events);
	const struct epoll_event ours = { .events = (wakes ? EPOLLIN : 0) |
						    (watch->asked.events & MODE_BITS),
					  .data.u64 = watch->tag };

	return HOST(call, epoll_ctl, set, operation, watch->fd,
		    call->front->lend(call, &ours, sizeof(ours)));
}

/* The watch is listed before the host hears of it, since another thread may be waiting. */
static long set_watch(struct sys_call *call, int operation, struct watch *wanted)
{
	struct watch *watch = malloc(sizeof(*watch));

	if (!watch)
		return refuse(ENOMEM, "out of memory");
	perfsim_private_lock();
	wanted->tag = TAG << SERIAL_BITS | ++last_serial;
	*watch = *wanted;
	index_add(&watches, &watch->by_tag, watch->tag);
	list_append(&watch->of_file, &watch->file->watches);
	perfsim_private_unlock();

	const long error = tell_host(call, wanted->set, operation, wanted);

	forget(wanted->file, wanted, error);
	/* Linux polls the file here too, which uses up a wakeup that was waiting. */
	if (!error)
		file_poll(wanted->file);
	return error;
}

static long control(struct sys_call *call, struct sys_file *file)
{
	const int operation = (int)call->args[1];
	struct watch watch = { .file = file,
			       .process = call->process,
			       .set = (int)call->args[0],
			       .fd = (int)call->args[2] };

	if (operation != EPOLL_CTL_DEL &&
	    copy_from_user(call, &watch.asked, call->args[3], sizeof(watch.asked)))
		return -EFAULT;
	if (file_check_opened(file))
		return -EBADF;
	if (S_ISDIR(file->mode) || (file->magic == TRACEFS_MAGIC && !file_can_wait(file)))
		return refuse(EPERM, "the file cannot be waited for");
	if (operation != EPOLL_CTL_DEL)
		return set_watch(call, operation, &watch);

	const long error = call->front->host(call, SYS_epoll_ctl, call->args);

	if (!error)
		forget(file, &watch, false);
	return error;
}

long sys_epoll_ctl(struct sys_call *call)
{
	struct sys_file *file = file_get(call, call->args[2]);
	const long result = file ? control(call, file) : PASS;

	file_put(file);
	return result;
}

/* Needs the lock. Hold @file, unless the last reference to it has just gone. */
static bool hold_if_open(struct sys_file *file)
{
	uint32_t references = READ_ONCE(file->references);

	while (references &&
	       !__atomic_compare_exchange_n(&file->references, &references, references + 1, true,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
	return references != 0;
}

/* Copy the watch with @tag, and hold its file. */
static bool find(uint64_t tag, struct watch *copy)
{
	perfsim_private_lock();

	const struct watch *watch = index_entry(index_find(&watches, tag), struct watch, by_tag);
	const bool is_found = watch && hold_if_open(watch->file);

	if (is_found)
		*copy = *watch;
	perfsim_private_unlock();
	return is_found;
}

/*
 * Hold one of our files that is in the set of a wait, if it has any. Only the host knows that: the
 * set's descriptor may have been copied, inherited or closed since a watch was made.
 */
static struct sys_file *any_watched(const struct sys_call *call)
{
	struct watch watch = { 0 };
	char text[256];

	snprintf(text, sizeof(text), "/proc/%d/fdinfo/%d", caller_tid(call), (int)call->args[0]);
	frontend_use_host(true);

	FILE *set = fopen(text, "rce");

	frontend_use_host(false);
	while (set && !watch.file && fgets(text, sizeof(text), set)) {
		const char *data = strstr(text, " data: ");

		if (data)
			find(strtoull(data + strlen(" data: "), NULL, 16), &watch);
	}
	if (set)
		fclose(set);
	return watch.file;
}

/* An error is injected only into a wait on a set that has one of our files. */
static int should_wait_fail(const struct sys_call *call)
{
	struct sys_machine *machine =
		call->is_repeat || !READ_ONCE(last_serial) ? NULL : call->front->pin(NULL);
	struct sys_file *file =
		machine && is_injecting(machine->machine) ? any_watched(call) : NULL;
	const int error = file ? file_should_fail(file, FAILING_POLL) : 0;

	file_put(file);
	if (machine)
		call->front->unpin(machine);
	return error;
}

/* Turn the host's @result into the caller's. Returns false if there is nothing to report. */
static bool translate(struct sys_call *call, struct epoll_event *result)
{
	struct watch watch;

	if (result->data.u64 >> SERIAL_BITS != TAG)
		return true;
	if (!find(result->data.u64, &watch))
		return false;
	result->events = file_poll(watch.file) & (watch.asked.events | EPOLLHUP | EPOLLERR);
	result->data = watch.asked.data;
	if (!result->events && (watch.asked.events & EPOLLONESHOT))
		tell_host(call, (int)call->args[0], EPOLL_CTL_MOD, &watch);
	file_put(watch.file);
	return result->events != 0;
}

static void finish_wait(struct sys_call *call)
{
	struct epoll_event batch[32];
	long ready = 0;

	if (call->result <= 0 || !READ_ONCE(last_serial))
		return;
	for (long done = 0; done < call->result; done += ARRAY_SIZE(batch)) {
		const size_t count = min_u64(call->result - done, ARRAY_SIZE(batch));
		size_t kept = 0;

		if (copy_from_user(call, batch, call->args[1] + done * sizeof(*batch),
				   count * sizeof(*batch)))
			return;
		for (size_t i = 0; i < count; i++)
			if (translate(call, &batch[i]))
				batch[kept++] = batch[i];
		copy_to_user(call, call->args[1] + ready * sizeof(*batch), batch,
			     kept * sizeof(*batch));
		ready += (long)kept;
	}
	wait_correct(call, ready);
}

/* Every wait is finished here, since one of our files may join its set while it sleeps. */
long sys_epoll_wait(struct sys_call *call)
{
	const int error = should_wait_fail(call);

	wait_shorten_ms(call, 3);
	call->finish = error ? NULL : finish_wait;
	return error ?: PASS;
}

long sys_epoll_pwait2(struct sys_call *call)
{
	const int error = should_wait_fail(call);
	struct timespec time;

	if (error)
		return error;
	call->finish = finish_wait;
	if (call->front->copy_in(call, &time, call->args[3], sizeof(time)) != sizeof(time) ||
	    (uint64_t)time.tv_sec > INT32_MAX)
		return PASS;

	const uint64_t left = wait_time_left(call, time.tv_sec * NS_PER_SECOND + time.tv_nsec);

	time = (struct timespec){ (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };
	if (call->is_repeat)
		call->host_args[3] = call->front->lend(call, &time, sizeof(time));
	return PASS;
}
