/*
 * Reading counts, in each read_format, and the account of an event's hits.
 * Linux: perf_read_one(), perf_read_group() and perf_output_read().
 */
#include "src/kernel/events/read.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/failure.h"
#include "src/kernel/events/time.h"

#include <string.h>

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define EACH_MEMBER (PERF_FORMAT_ID | PERF_FORMAT_LOST)

/* The words of one read. Each inherited child adds its counts and times to the same ones. */
struct reading {
	uint64_t format;
	uint64_t *words;
	uint64_t *next;
	bool own_counts; /* without those of children that have exited */
};

static size_t group_size(struct perfsim_event *leader)
{
	size_t members = 0;

	for_each_member(member, leader)
		members++;
	return members;
}

size_t read_size(uint64_t read_format, size_t members)
{
	const size_t each = 1 + __builtin_popcountll(read_format & EACH_MEMBER);
	const size_t times = __builtin_popcountll(read_format & TIMES);

	return sizeof(uint64_t) *
	       (read_format & PERF_FORMAT_GROUP ? 1 + times + members * each : times + each);
}

size_t event_read_size(const struct perfsim_event *event)
{
	const uint64_t format = event->attr.read_format;

	return read_size(format, format & PERF_FORMAT_GROUP ? group_size(event->leader) : 1);
}

static void add_count(struct reading *reading, struct perfsim_event *event)
{
	if (event->state == PERFSIM_EVENT_ACTIVE)
		PMU_CALL(event, read);
	*reading->next++ +=
		READ_ONCE(event->count) + (reading->own_counts ? 0 : event->child_count);
}

static void add_times(struct reading *reading, const struct perfsim_event *event, uint64_t now)
{
	struct event_times times = event_times(event, now);

	/* A sample leaves out the times of children that have exited only if it reads a group. */
	if (!reading->own_counts || !(reading->format & PERF_FORMAT_GROUP)) {
		times.enabled += READ_ONCE(event->child_enabled);
		times.running += READ_ONCE(event->child_running);
	}
	if (reading->format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*reading->next++ += times.enabled;
	if (reading->format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*reading->next++ += times.running;
}

static void add_identity(struct reading *reading, const struct perfsim_event *event)
{
	if (reading->format & PERF_FORMAT_ID)
		*reading->next++ = event->root->id;
	/* Losses are all the root's. In a group, Linux lets each child's 0 overwrite them. */
	if (reading->format & PERF_FORMAT_LOST) {
		if (event->root == event || (reading->format & PERF_FORMAT_GROUP))
			*reading->next = READ_ONCE(event->lost);
		reading->next++;
	}
}

/* A group is @first and its siblings. Its times are those of @event. */
static void add_reading(struct reading *reading, struct perfsim_event *event,
			struct perfsim_event *first, uint64_t now)
{
	reading->next = reading->words;
	if (!(reading->format & PERF_FORMAT_GROUP)) {
		add_count(reading, event);
		add_times(reading, event, now);
		add_identity(reading, event);
		return;
	}
	*reading->next++ = group_size(first);
	add_times(reading, event, now);
	for_each_member(member, first) {
		add_count(reading, member);
		add_identity(reading, member);
	}
}

size_t event_read_own(struct perfsim_event *event, uint64_t now, uint64_t *words)
{
	struct reading reading = { event->attr.read_format, words, NULL, true };
	const size_t size = event_read_size(event);

	memset(words, 0, size);
	add_reading(&reading, event, event->leader, now);
	return size;
}

static void read_here(struct perfsim_event *event, void *reading)
{
	if (event->state == PERFSIM_EVENT_INACTIVE)
		event_update_time(event); /* which shows once a disabled leader leaves */
	add_reading(reading, event, event, event_now(event));
}

/* Exec can take an event out of its group while a child's copy stays in one. That is read alone. */
static int read_with_children(struct perfsim_event *event, struct reading *reading)
{
	const bool is_group = reading->format & PERF_FORMAT_GROUP;
	struct perfsim_event *first = is_group ? event->leader : event, *child;

	context_call(first, read_here, reading);
	cds_list_for_each_entry(child, &first->children, child_node) {
		if (is_group && (child->group_generation != first->group_generation ||
				 group_size(child) != group_size(first)))
			return refuse(ECHILD, "the group has changed since a child inherited it");
		context_call(child, read_here, reading);
	}
	return 0;
}

static ssize_t read_into(struct perfsim_event *event, void *buffer, size_t room)
{
	uint64_t words[MAX_READ_SIZE / sizeof(uint64_t)];
	struct reading reading = { .format = event->attr.read_format, .words = words };
	const size_t size = event->old_members ? read_size(reading.format, event->old_members)
					       : event_read_size(event);

	if (READ_ONCE(event->state) == PERFSIM_EVENT_ERROR)
		return 0;
	if (room < size)
		return refuse(ENOSPC, "the read needs %zu bytes, and has %zu", size, room);
	if (!buffer)
		return refuse(EFAULT, "the buffer is NULL");
	memset(words, 0, size);

	const int error = read_with_children(event, &reading);

	if (error)
		return error;
	memcpy(buffer, words, size);
	return (ssize_t)size;
}

ssize_t perfsim_event_read(struct perfsim_event *event, void *buffer, size_t size)
{
	ssize_t result = event_enter(event);

	if (result)
		return result;
	result = event_should_fail(event, FAILING_READ, 0) ?: read_into(event, buffer, size);
	kernel_leave(event->kernel);
	return result;
}

int64_t perfsim_event_count(struct perfsim_event *event)
{
	uint64_t count = 0;
	int error = event_enter(event);

	if (error)
		return error;
	error = event_should_fail(event, FAILING_READ, 0);
	if (!error && READ_ONCE(event->state) == PERFSIM_EVENT_ERROR)
		error = refuse(ENODATA, "the event is pinned, and found no counter");
	if (!error)
		error = read_with_children(event, &(struct reading){ .words = &count });
	kernel_leave(event->kernel);
	return error ?: (int64_t)(count & INT64_MAX);
}

int perfsim_event_hits(const struct perfsim_event *event, int cpu, struct perfsim_hits *hits)
{
	if (!event)
		return refuse_no_event();
	if (!hits)
		return refuse_null("the place for the account");

	const struct perfsim_machine *machine = &event->kernel->sim;

	if (cpu != -1 && machine_check_possible(machine, cpu))
		return -EINVAL;
	*hits = (struct perfsim_hits){ 0 };
	for (int each = 0; each < machine->cpu_count; each++) {
		if ((cpu != -1 && each != cpu) || (event->hw.cpu != -1 && each != event->hw.cpu))
			continue;

		const struct perfsim_hits *row = event_tally(event, each);

		hits->counted += READ_ONCE(row->counted);
		hits->filtered += READ_ONCE(row->filtered);
		hits->recursion += READ_ONCE(row->recursion);
		hits->too_large += READ_ONCE(row->too_large);
		hits->stopped += READ_ONCE(row->stopped);
		hits->lost += READ_ONCE(row->lost);
		hits->unsampled += READ_ONCE(row->unsampled);
		hits->gated += READ_ONCE(row->gated);
	}
	return 0;
}
