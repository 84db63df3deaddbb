/*
 * poll() and select() with events among the descriptors. The host waits, and then each event that
 * woke it says what is ready, which consumes the wakeup. Linux: fs/select.c and perf_poll().
 */
#include "src/user/intercept/deadline.h"
#include "src/user/intercept/file.h"

#include <stdlib.h>
#include <sys/time.h>

static bool has_event(const struct pollfd *entries, nfds_t count)
{
	for (nfds_t i = 0; entries && i < count; i++)
		if (file_is_ours(entries[i].fd))
			return true;
	return false;
}

/* The answer for @entry, for which the host has reported @seen. */
static short translate(const struct pollfd *entry, short seen)
{
	struct file *file = seen ? file_get(entry->fd) : NULL;

	if (file)
		seen = (short)(file_poll(file) & (entry->events | POLLHUP | POLLERR));
	file_put(file);
	return seen;
}

static int poll_mixed(struct pollfd *entries, nfds_t count, struct deadline *deadline,
		      const sigset_t *mask)
{
	struct pollfd *host = calloc(count, sizeof(*host));
	int woken, ready = 0;

	if (!host)
		return -1;
	for (nfds_t i = 0; i < count; i++) {
		host[i].fd = entries[i].fd;
		host[i].events = (short)(file_is_ours(entries[i].fd) ? POLLIN : entries[i].events);
	}
	do {
		woken = REAL(ppoll)(host, count, deadline_left(deadline), mask);
		deadline_update(deadline);
		for (nfds_t i = 0; i < count; i++) {
			entries[i].revents =
				translate(&entries[i], woken > 0 ? host[i].revents : 0);
			ready += entries[i].revents != 0;
		}
	} while (woken > 0 && !ready);
	free(host);
	return woken < 0 ? woken : ready;
}

INTERCEPT(int, poll, struct pollfd *entries, nfds_t count, int ms)
{
	if (!has_event(entries, count))
		return REAL(poll)(entries, count, ms);

	struct deadline deadline = deadline_after_ms(ms);

	return poll_mixed(entries, count, &deadline, NULL);
}

INTERCEPT(int, ppoll, struct pollfd *entries, nfds_t count, const struct timespec *timeout,
	  const sigset_t *mask)
{
	if (!has_event(entries, count))
		return REAL(ppoll)(entries, count, timeout, mask);

	struct deadline deadline = deadline_after(timeout);

	return poll_mixed(entries, count, &deadline, mask);
}

INTERCEPT(int, __poll_chk, struct pollfd *entries, nfds_t count, int ms, size_t room)
{
	if (count > room / sizeof(*entries))
		__chk_fail();
	return our_poll(entries, count, ms);
}

INTERCEPT(int, __ppoll_chk, struct pollfd *entries, nfds_t count, const struct timespec *timeout,
	  const sigset_t *mask, size_t room)
{
	if (count > room / sizeof(*entries))
		__chk_fail();
	return our_ppoll(entries, count, timeout, mask);
}

/* For each of select()'s sets: what it asks of poll(), and which answers put a descriptor in it. */
static const struct {
	short asks, takes;
} kinds[] = {
	{ POLLIN, POLLIN | POLLHUP | POLLERR },
	{ POLLOUT, POLLOUT | POLLERR },
	{ POLLPRI, POLLPRI },
};

#define SET_COUNT ARRAY_SIZE(kinds)

static short asked_of(int fd, fd_set *const *sets)
{
	int asked = 0;

	for (size_t kind = 0; kind < SET_COUNT; kind++)
		if (sets[kind] && FD_ISSET(fd, sets[kind]))
			asked |= kinds[kind].asks;
	return (short)asked;
}

static bool selects_event(int count, fd_set *const *sets)
{
	for (int fd = 0; fd < count; fd++)
		if (file_is_ours(fd) && asked_of(fd, sets))
			return true;
	return false;
}

static bool is_selected(const struct pollfd *entry, size_t kind)
{
	return (entry->events & kinds[kind].asks) && (entry->revents & kinds[kind].takes);
}

/* Returns how many bits select() would set, or -1. */
static int count_selected(struct pollfd *entries, int count)
{
	int total = 0;

	for (struct pollfd *entry = entries; entry < entries + count; entry++) {
		if (entry->revents & POLLNVAL)
			return (int)libc_result(-EBADF);
		for (size_t kind = 0; kind < SET_COUNT; kind++)
			total += is_selected(entry, kind);
		/* If we go round again, this was a hang-up that no set asks about. */
		if (entry->revents)
			entry->fd = -1;
	}
	return total;
}

static int select_mixed(int count, fd_set *const *sets, struct deadline *deadline,
			const sigset_t *mask)
{
	struct pollfd *entries = calloc(count, sizeof(*entries));
	int woken, total = 0;

	if (!entries)
		return -1;
	for (int fd = 0; fd < count; fd++) {
		entries[fd].events = asked_of(fd, sets);
		entries[fd].fd = entries[fd].events ? fd : -1;
	}
	do {
		woken = poll_mixed(entries, count, deadline, mask);
		total = woken > 0 ? count_selected(entries, count) : woken;
	} while (woken > 0 && !total);

	for (int fd = 0; total >= 0 && fd < count; fd++)
		for (size_t kind = 0; kind < SET_COUNT; kind++)
			if (sets[kind] && !is_selected(&entries[fd], kind))
				FD_CLR(fd, sets[kind]);
	free(entries);
	return total;
}

INTERCEPT(int, pselect, int count, fd_set *in, fd_set *out, fd_set *urgent,
	  const struct timespec *timeout, const sigset_t *mask)
{
	fd_set *const sets[] = { in, out, urgent };

	if (!selects_event(count, sets))
		return REAL(pselect)(count, in, out, urgent, timeout, mask);

	struct deadline deadline = deadline_after(timeout);

	return select_mixed(count, sets, &deadline, mask);
}

INTERCEPT(int, select, int count, fd_set *in, fd_set *out, fd_set *urgent, struct timeval *timeout)
{
	fd_set *const sets[] = { in, out, urgent };

	if (!selects_event(count, sets))
		return REAL(select)(count, in, out, urgent, timeout);

	struct deadline deadline = deadline_after(
		timeout ? &(struct timespec){ timeout->tv_sec + timeout->tv_usec / 1000000,
					      timeout->tv_usec % 1000000 * 1000 }
			: NULL);
	const int total = select_mixed(count, sets, &deadline, NULL);

	if (timeout)
		TIMESPEC_TO_TIMEVAL(timeout, &deadline.left);
	return total;
}
