/*
 * poll, select and epoll. Linux: the callers of perf_poll().
 *
 * The host does the waiting, on the pipes. But looking at an event uses up its wakeup, so when the
 * call returns each event is asked, and the answer corrected. If none is left, the call repeats.
 */
#include "src/cli/run/descriptor.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/sysmacros.h>

enum {
	SELECT_SETS = 3, /* for reading, writing and exceptions */
	WORD_BITS = 64,
	MAX_SELECTED = 1 << 20,
	KERNEL_MINOR_BITS = 20,
};

static bool any_in_epoll;

static void correct_result(struct tracee *tracee, long ready)
{
	if (tracee->call.result && !ready)
		call_repeat(tracee);
	else if (tracee->call.result != ready)
		call_set_result(tracee, ready);
}

/* A copy of an array that the host has just used, or NULL. */
static void *read_array(const struct tracee *tracee, uint64_t address, size_t count, size_t size)
{
	void *array = count ? cli_allocated(calloc(count, size)) : NULL;

	if (array && !tracee_read(tracee, address, array, count * size))
		return array;
	free(array);
	return NULL;
}

static void leave_poll(struct tracee *tracee)
{
	const uint64_t address = tracee->call.args[0];
	const uint32_t count = (uint32_t)tracee->call.args[1];
	long ready = tracee->call.result;
	struct pollfd *fds = demand.events && ready >= 0
				     ? read_array(tracee, address, count, sizeof(*fds))
				     : NULL;

	if (!fds)
		return;
	for (uint32_t i = 0; i < count; i++) {
		struct descriptor *descriptor = descriptor_of_fd(tracee, fds[i].fd);

		if (!descriptor)
			continue;

		const short revents = descriptor_poll(descriptor) & (fds[i].events | POLLHUP);

		ready += !!revents - !!fds[i].revents;
		if (revents != fds[i].revents)
			tracee_write(tracee,
				     address + i * sizeof(*fds) + offsetof(struct pollfd, revents),
				     &revents, sizeof(revents));
	}
	free(fds);
	correct_result(tracee, ready);
}

static size_t words_in_set(const struct call *call)
{
	return (min_u64((uint32_t)call->args[0], MAX_SELECTED) + WORD_BITS - 1) / WORD_BITS;
}

/* The host overwrites the sets, which say what was asked. */
static void enter_select(struct tracee *tracee)
{
	const size_t words = words_in_set(&tracee->call);

	if (!demand.events || !words)
		return;

	uint64_t *sets = cli_allocated(calloc(SELECT_SETS * words, sizeof(*sets)));

	for (int set = 0; set < SELECT_SETS; set++)
		tracee_read_some(tracee, tracee->call.args[1 + set], sets + set * words,
				 words * sizeof(*sets));
	tracee->call.saved = sets;
}

/* Put one bit of the program's set for reading right. Returns how that changes the result. */
static int correct_bit(const struct tracee *tracee, int fd, bool is_ready)
{
	const uint64_t address = tracee->call.args[1] + fd / 8;
	const uint8_t bit = 1 << fd % 8;
	uint8_t byte;

	if (tracee_read(tracee, address, &byte, 1) || !!(byte & bit) == is_ready)
		return 0;
	byte ^= bit;
	tracee_write(tracee, address, &byte, 1);
	return is_ready ? 1 : -1;
}

static void leave_select(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	const size_t words = words_in_set(call);
	const uint64_t *sets = call->saved;
	long ready = call->result;

	if (!sets || ready < 0)
		return;
	for (int fd = 0; fd < (int)min_u64((uint32_t)call->args[0], MAX_SELECTED); fd++) {
		const uint64_t *word = sets + fd / WORD_BITS, bit = 1ULL << fd % WORD_BITS;
		struct descriptor *descriptor = (word[0] | word[words] | word[2 * words]) & bit
							? descriptor_of_fd(tracee, fd)
							: NULL;

		if (descriptor)
			ready += correct_bit(tracee, fd,
					     descriptor_poll(descriptor) && (word[0] & bit));
	}
	correct_result(tracee, ready);
	for (int set = 0; call->repeat && set < SELECT_SETS; set++)
		tracee_write(tracee, call->args[1 + set], sets + set * words,
			     words * sizeof(*sets));
}

/* Adding an event looks at it, so a wakeup from before is never reported. */
static void leave_epoll_ctl(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	struct descriptor *descriptor = call->result || (int)call->args[1] == EPOLL_CTL_DEL
						? NULL
						: descriptor_of_fd(tracee, (int)call->args[2]);

	if (descriptor) {
		any_in_epoll = true;
		descriptor_poll(descriptor);
	}
}

/* The next event in an epoll's fdinfo, which is the one place that ties its data to a file. */
static struct descriptor *next_watched(FILE *fdinfo, uint64_t *data)
{
	char line[256];
	uint64_t inode;
	unsigned int device;

	while (fgets(line, sizeof(line), fdinfo)) {
		if (sscanf(line,
			   "tfd: %*d events: %*x data: %" SCNx64 " pos:%*d ino:%" SCNx64 " sdev:%x",
			   data, &inode, &device) != 3)
			continue;

		struct descriptor *descriptor = descriptor_of_inode(
			makedev(device >> KERNEL_MINOR_BITS, device % (1U << KERNEL_MINOR_BITS)),
			inode);

		if (descriptor)
			return descriptor;
	}
	return NULL;
}

/* Several files may have the same data, so only an event whose pipe shows a wakeup claims one. */
static void claim_entries(FILE *fdinfo, struct epoll_event *entries, bool *claimed, size_t count)
{
	struct descriptor *descriptor;
	uint64_t data;

	while ((descriptor = next_watched(fdinfo, &data))) {
		if (!(descriptor->shown & POLLIN))
			continue;
		for (size_t i = 0; i < count; i++) {
			if (claimed[i] || entries[i].data.u64 != data ||
			    !(entries[i].events & (EPOLLIN | EPOLLRDNORM)))
				continue;
			claimed[i] = true;
			entries[i].events &= descriptor_poll(descriptor);
			break;
		}
	}
}

static void leave_epoll_wait(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	const size_t count = any_in_epoll && demand.events && call->result > 0 ? call->result : 0;
	struct epoll_event *entries = read_array(tracee, call->args[1], count, sizeof(*entries));
	const int fd =
		entries ? tracee_open(tracee, O_RDONLY, "fdinfo/%d", (int)call->args[0]) : -1;
	size_t ready = 0;

	if (fd >= 0) {
		FILE *fdinfo = cli_allocated(fdopen(fd, "r"));
		bool *claimed = cli_allocated(calloc(count, sizeof(*claimed)));

		claim_entries(fdinfo, entries, claimed, count);
		for (size_t i = 0; i < count; i++)
			if (entries[i].events)
				entries[ready++] = entries[i];
		tracee_write(tracee, call->args[1], entries, ready * sizeof(*entries));
		correct_result(tracee, (long)ready);
		free(claimed);
		fclose(fdinfo);
	}
	free(entries);
}

const struct hook poll_hooks[] = {
	{ SYS_poll, NULL, leave_poll },
	{ SYS_ppoll, NULL, leave_poll },
	{ SYS_select, enter_select, leave_select },
	{ SYS_pselect6, enter_select, leave_select },
	{ SYS_epoll_ctl, NULL, leave_epoll_ctl },
	{ SYS_epoll_wait, NULL, leave_epoll_wait },
	{ SYS_epoll_pwait, NULL, leave_epoll_wait },
	{ SYS_epoll_pwait2, NULL, leave_epoll_wait },
	{ 0 },
};
