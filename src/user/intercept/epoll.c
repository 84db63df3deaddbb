/*
 * epoll with events among the descriptors. The host's set holds a tag in place of the caller's
 * data, by which we know an event among the results. Linux: fs/eventpoll.c.
 */
#include "src/user/intercept/deadline.h"
#include "src/user/intercept/file.h"

#include <stdlib.h>

/* A tag is this and a serial number. It is no pointer, and no likely number. */
#define TAG 0xd1a6e5f9c3ULL
#define SERIAL_BITS 24

#define MODE_BITS (EPOLLET | EPOLLONESHOT | EPOLLEXCLUSIVE | EPOLLWAKEUP)

/* As on Linux, a watch lasts as long as its file and does not keep that open. */
struct watch {
	uint64_t tag;
	struct file *file;
	int set, fd;
	struct epoll_event asked;
	struct cds_list_head node;
};

static CDS_LIST_HEAD(watches);
static uint32_t last_serial;

/* Free the watches of @file but @spared: all of them if @set is -1, or those for @fd in @set. */
static void forget(const struct file *file, int set, int fd, const struct watch *spared)
{
	struct watch *watch, *next;
	CDS_LIST_HEAD(gone);

	tables_lock();
	cds_list_for_each_entry_safe(watch, next, &watches, node)
		if (watch->file == file && watch != spared &&
		    (set == -1 || (watch->set == set && watch->fd == fd)))
			cds_list_move(&watch->node, &gone);
	tables_unlock();
	cds_list_for_each_entry_safe(watch, next, &gone, node)
		free(watch);
}

void watches_forget(const struct file *file)
{
	forget(file, -1, -1, NULL);
}

static int tell_host(int set, int operation, const struct watch *watch)
{
	struct epoll_event ours = { .events = EPOLLIN | (watch->asked.events & MODE_BITS),
				    .data.u64 = watch->tag };

	return REAL(epoll_ctl)(set, operation, watch->fd, &ours);
}

static int set_watch(struct file *file, int set, int operation, int fd,
		     const struct epoll_event *asked)
{
	const uint32_t serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	struct watch *watch = malloc(sizeof(*watch));

	if (!watch)
		return -1;
	*watch = (struct watch){ .tag = TAG << SERIAL_BITS | serial % (1U << SERIAL_BITS),
				 .file = file,
				 .set = set,
				 .fd = fd,
				 .asked = *asked };

	/* It is listed first, because another thread may be waiting on the set. */
	tables_lock();
	list_append(&watch->node, &watches);
	tables_unlock();
	if (tell_host(set, operation, watch)) {
		tables_lock();
		list_remove(&watch->node);
		tables_unlock();
		free(watch);
		return -1;
	}
	forget(file, set, fd, watch);
	file_poll(
		file); /* Linux polls the file here too, which uses up a wakeup that was waiting */
	return 0;
}

INTERCEPT(int, epoll_ctl, int set, int operation, int fd, struct epoll_event *asked)
{
	struct file *file = file_get(fd);
	int result;

	if (file && asked && operation != EPOLL_CTL_DEL) {
		result = set_watch(file, set, operation, fd, asked);
	} else {
		result = REAL(epoll_ctl)(set, operation, fd, asked);
		if (file && !result)
			forget(file, set, fd, NULL);
	}
	file_put(file);
	return result;
}

/* A file whose last reference has gone still has its watches for a moment. */
static bool hold_if_open(struct file *file)
{
	uint32_t references = READ_ONCE(file->references);

	while (references &&
	       !__atomic_compare_exchange_n(&file->references, &references, references + 1, true,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
	return references != 0;
}

/* Copy the watch with @tag, and take a reference to its file. */
static bool find(uint64_t tag, struct watch *copy)
{
	struct watch *watch;
	bool is_found = false;

	tables_lock();
	cds_list_for_each_entry(watch, &watches, node) {
		if (watch->tag == tag) {
			*copy = *watch;
			is_found = hold_if_open(watch->file);
			break;
		}
	}
	tables_unlock();
	return is_found;
}

/* Turn the host's @result into the caller's. Returns false if there is nothing to report. */
static bool translate(int set, struct epoll_event *result)
{
	struct watch watch;

	if (result->data.u64 >> SERIAL_BITS != TAG)
		return true;
	if (!find(result->data.u64, &watch))
		return false;
	result->events = file_poll(watch.file) & (watch.asked.events | EPOLLHUP | EPOLLERR);
	result->data = watch.asked.data;
	if (!result->events && (watch.asked.events & EPOLLONESHOT))
		tell_host(set, EPOLL_CTL_MOD, &watch);
	file_put(watch.file);
	return result->events != 0;
}

static int translate_all(int set, struct epoll_event *results, int count)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
		if (translate(set, &results[i]))
			results[kept++] = results[i];
	return count < 0 ? count : kept;
}

static int ms_left(const struct deadline *deadline)
{
	return deadline->is_set ? (int)(deadline->left.tv_sec * 1000 +
					(deadline->left.tv_nsec + 999999) / 1000000)
				: -1;
}

/* epoll_pwait2() is only for those who ask for it: kernels before 5.11 have none. */
static int wait_for_results(int set, struct epoll_event *results, int room,
			    struct deadline deadline, bool is_precise, const sigset_t *mask)
{
	for (;; deadline_update(&deadline)) {
		const int woken = is_precise ? REAL(epoll_pwait2)(set, results, room,
								  deadline_left(&deadline), mask)
					     : REAL(epoll_pwait)(set, results, room,
								 ms_left(&deadline), mask);
		const int ready = translate_all(set, results, woken);

		if (ready || !woken)
			return ready;
	}
}

INTERCEPT(int, epoll_wait, int set, struct epoll_event *results, int room, int ms)
{
	return wait_for_results(set, results, room, deadline_after_ms(ms), false, NULL);
}

INTERCEPT(int, epoll_pwait, int set, struct epoll_event *results, int room, int ms,
	  const sigset_t *mask)
{
	return wait_for_results(set, results, room, deadline_after_ms(ms), false, mask);
}

INTERCEPT(int, epoll_pwait2, int set, struct epoll_event *results, int room,
	  const struct timespec *timeout, const sigset_t *mask)
{
	return wait_for_results(set, results, room, deadline_after(timeout), true, mask);
}
