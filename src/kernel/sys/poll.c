/*
 * poll() and select(). Linux: fs/select.c.
 */
#include "src/kernel/sys/poll.h"
#include "sim/clock.h"

#include <poll.h>

#define NS_PER_MS 1000000ULL
#define ALWAYS_REPORTED (POLLHUP | POLLERR)

enum {
	SELECT_SETS = 3,
	WORD_BITS = 64,
	MAX_DESCRIPTORS = 1 << 20, /* Linux's default nr_open */
};

/* A file of ours among those that a call waits for. A list of them ends with no file. */
struct waited {
	struct sys_file *file;
	uint32_t index; /* in poll()'s array, or select()'s descriptor */
	short events;	/* that the caller asked for */
};

void wait_correct(struct sys_call *call, long ready)
{
	call->must_repeat = call->result > 0 && !ready;
	call->result = ready;
}

uint64_t wait_time_left(struct sys_call *call, uint64_t ns)
{
	const uint64_t now = host_clock(CLOCK_MONOTONIC);

	call->deadline = call->deadline ?: now + ns;
	return call->deadline - min_u64(now, call->deadline);
}

void wait_shorten_ms(struct sys_call *call, int index)
{
	const int ms = (int)call->args[index];

	if (ms > 0)
		call->host_args[index] =
			(wait_time_left(call, ms * NS_PER_MS) + NS_PER_MS - 1) / NS_PER_MS;
}

/* Takes the reference to @file. Returns false if there is no memory. */
static bool add_waited(struct sys_call *call, size_t *count, struct waited waited)
{
	struct waited *list = call->saved;

	if (is_power_of_2(*count + 1))
		list = reallocarray(list, 2 * (*count + 1), sizeof(*list));
	if (!list) {
		file_put(waited.file);
		return false;
	}
	list[(*count)++] = waited;
	list[*count].file = NULL;
	call->saved = list;
	return true;
}

static void free_waited(struct sys_call *call)
{
	for (const struct waited *waited = call->saved; waited && waited->file; waited++)
		file_put(waited->file);
	free(call->saved);
}

static long give_up(struct sys_call *call)
{
	free_waited(call);
	return refuse(ENOMEM, "out of memory");
}

/* One wait is one call, however many files it has, and however often it is repeated. */
static int wait_should_fail(struct sys_call *call)
{
	const struct waited *first = call->saved;
	const int error = call->is_repeat ? 0 : file_should_fail(first->file, FAILING_POLL);

	if (error)
		free_waited(call);
	return error;
}

static uint64_t entry_address(const struct sys_call *call, const struct waited *waited)
{
	return call->args[0] + waited->index * sizeof(struct pollfd);
}

/* A text or folder never changes its mind, so one that is of no interest must not wake the host. */
static short host_events(const struct waited *waited)
{
	if (waited->file->event)
		return (waited->events & POLLIN) && !(waited->events & (POLLOUT | POLLWRNORM))
			       ? waited->events
			       : POLLIN;
	if (file_can_wait(waited->file)) {
		file_poll(waited->file); /* which shows it as it is now */
		return waited->events & (POLLIN | POLLRDNORM) ? POLLIN : 0;
	}
	return file_poll(waited->file) & (waited->events | ALWAYS_REPORTED) ? POLLIN : 0;
}

static void finish_poll(struct sys_call *call)
{
	long ready = call->result;

	for (const struct waited *waited = call->saved; waited->file; waited++) {
		struct pollfd entry;

		if (copy_from_user(call, &entry, entry_address(call, waited), sizeof(entry)))
			continue;
		entry.events = waited->events;
		if (call->result >= 0) {
			ready -= entry.revents != 0;
			entry.revents =
				(short)(file_poll(waited->file) & (entry.events | ALWAYS_REPORTED));
			ready += entry.revents != 0;
		}
		copy_to_user(call, entry_address(call, waited), &entry, sizeof(entry));
	}
	wait_correct(call, ready);
	free_waited(call);
}

/* The entries are read in batches, so that a call with none of our files allocates nothing. */
long sys_ppoll(struct sys_call *call)
{
	const uint32_t total = (uint32_t)call->args[1];
	struct pollfd batch[WORD_BITS];
	size_t count = 0;

	for (uint32_t i = 0; i < total && total <= MAX_DESCRIPTORS; i++) {
		const size_t size = min_u64(total - i, ARRAY_SIZE(batch)) * sizeof(*batch);
		const struct pollfd *entry = &batch[i % ARRAY_SIZE(batch)];

		if (entry == batch &&
		    call->front->copy_in(call, batch, call->args[0] + i * sizeof(*batch), size) !=
			    size)
			break;

		struct sys_file *file = file_get(call, entry->fd);

		if (file && !add_waited(call, &count, (struct waited){ file, i, entry->events }))
			return give_up(call);
	}

	const int error = count ? wait_should_fail(call) : 0;

	for (const struct waited *waited = call->saved; count && !error && waited->file; waited++) {
		const short events = host_events(waited);

		if (events != waited->events)
			copy_to_user(call,
				     entry_address(call, waited) + offsetof(struct pollfd, events),
				     &events, sizeof(events));
	}
	/* Linux has looked at each entry by the time that a signal ends its wait. */
	for (uint32_t i = 0; error == -EINTR && i < total; i++)
		copy_to_user(call,
			     call->args[0] + i * sizeof(*batch) + offsetof(struct pollfd, revents),
			     &(short){ 0 }, sizeof(short));
	call->finish = count && !error ? finish_poll : NULL;
	return error ?: PASS;
}

long sys_poll(struct sys_call *call)
{
	const long result = sys_ppoll(call);

	if (call->finish)
		wait_shorten_ms(call, 2);
	return result;
}

/* For each of select()'s sets, the answers of poll() that put a descriptor in it. */
static const short selected_by[SELECT_SETS] = { POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR,
						POLLPRI };

/* Set or clear one bit of the caller's @set. Returns how that changes the number of bits. */
static int put_bit(const struct sys_call *call, int set, uint32_t fd, bool is_set)
{
	const uint64_t address = call->args[1 + set] + fd / 8;
	const uint8_t bit = 1 << fd % 8;
	uint8_t byte;

	if (copy_from_user(call, &byte, address, 1) || !!(byte & bit) == is_set)
		return 0;
	byte ^= bit;
	copy_to_user(call, address, &byte, 1);
	return is_set ? 1 : -1;
}

static size_t bytes_in_set(const struct sys_call *call)
{
	return round_up(min_u64((uint32_t)call->args[0], MAX_DESCRIPTORS), WORD_BITS) / 8;
}

/* The host overwrites the sets, which say what was asked. So they are kept after the list. */
static char *saved_sets(const struct sys_call *call)
{
	const struct waited *waited = call->saved;

	while (waited->file)
		waited++;
	return (char *)(waited + 1);
}

static void finish_select(struct sys_call *call)
{
	const size_t size = bytes_in_set(call);
	long ready = call->result;

	for (const struct waited *waited = call->saved; call->result >= 0 && waited->file;
	     waited++) {
		const int answer = file_poll(waited->file);

		for (int set = 0; set < SELECT_SETS; set++)
			if (waited->events & 1 << set)
				ready += put_bit(call, set, waited->index,
						 answer & selected_by[set]);
	}
	wait_correct(call, ready);
	for (int set = 0; (call->must_repeat || ready < 0) && set < SELECT_SETS; set++)
		if (call->args[1 + set])
			copy_to_user(call, call->args[1 + set], saved_sets(call) + set * size,
				     size);
	free_waited(call);
}

/* Returns which of the sets have @fd, a bit for each. */
static short sets_with(const struct sys_call *call, uint32_t fd)
{
	short found = 0;

	for (int set = 0; set < SELECT_SETS; set++) {
		uint8_t byte = 0;

		if (call->args[1 + set])
			call->front->copy_in(call, &byte, call->args[1 + set] + fd / 8, 1);
		found = (short)(found | (byte >> fd % 8 & 1) << set);
	}
	return found;
}

/* The host is asked only whether our files are readable. It must not sleep if one is writable. */
static long prepare_select(struct sys_call *call, size_t count)
{
	static const struct timespec at_once;
	const size_t size = bytes_in_set(call);
	struct waited *list =
		realloc(call->saved, (count + 1) * sizeof(*list) + SELECT_SETS * size);

	if (!list)
		return give_up(call);
	call->saved = list;
	for (int set = 0; set < SELECT_SETS; set++)
		if (call->args[1 + set] && copy_from_user(call, saved_sets(call) + set * size,
							  call->args[1 + set], size)) {
			free_waited(call);
			return PASS;
		}
	for (; list->file; list++) {
		if (list->events & 1 << 1)
			put_bit(call, 1, list->index, false);
		if (!list->file->event && file_can_wait(list->file))
			file_poll(list->file); /* which shows it as it is now */
		if (!file_can_wait(list->file) && (list->events & (1 << 0 | 1 << 1)))
			call->host_args[4] = call->front->lend(call, &at_once, sizeof(at_once));
	}
	call->finish = finish_select;
	return PASS;
}

long sys_select(struct sys_call *call)
{
	const int total = (int)call->args[0];
	uint64_t word = 0;
	size_t count = 0;

	for (int fd = 0; fd < total && fd < MAX_DESCRIPTORS; fd++, word >>= 1) {
		for (int set = 0; fd % WORD_BITS == 0 && set < SELECT_SETS; set++) {
			uint64_t part = 0;

			if (call->args[1 + set])
				call->front->copy_in(call, &part, call->args[1 + set] + fd / 8,
						     sizeof(part));
			word |= part;
		}

		struct sys_file *file = word & 1 ? file_get(call, fd) : NULL;

		if (file &&
		    !add_waited(call, &count, (struct waited){ file, fd, sets_with(call, fd) }))
			return give_up(call);
	}
	return count ? wait_should_fail(call) ?: prepare_select(call, count) : PASS;
}
