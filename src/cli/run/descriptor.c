/*
 * The pipe behind each event: making it, showing the event's readiness in it, and noticing its
 * last close. Linux: the file that perf_event_open() returns, and perf_release().
 */
#include "src/cli/run/descriptor.h"

#include <poll.h>
#include <search.h>
#include <stdio.h>
#include <unistd.h>

struct demand demand;

static LIST_HEAD(, descriptor) descriptors;
static void *by_inode;
static dev_t pipe_device;
static bool any_is_stale;

static int compare_inodes(const void *a, const void *b)
{
	const ino_t left = *(const ino_t *)a, right = *(const ino_t *)b;

	return (left > right) - (left < right);
}

static void add_demand(const struct perf_event_attr *attr, int step)
{
	const bool is_software = attr->type == PERF_TYPE_SOFTWARE;
	const bool counts_faults = is_software && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						   attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						   attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	const bool samples_switches = is_software &&
				      attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
				      attr->sample_period;
	const bool counts_work = is_software ? attr->config <= PERF_COUNT_SW_TASK_CLOCK
					     : attr->type != PERF_TYPE_TRACEPOINT;

	demand.events += step;
	demand.work += step * (counts_work || counts_faults);
	demand.faults += step * counts_faults;
	demand.switches += step * (attr->context_switch || samples_switches);
	demand.callers += step * !!(attr->sample_type & PERF_SAMPLE_CALLCHAIN);
	demand.code_maps += step * (attr->mmap || attr->mmap2);
	demand.data_maps += step * attr->mmap_data;
	demand.build_ids += step * attr->build_id;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		demand.stacks += step;
		demand.stack_size = max_u64(demand.stack_size, attr->sample_stack_user);
	}
}

struct descriptor *descriptor_of_pipe(ino_t inode)
{
	struct descriptor **found = tfind(&inode, &by_inode, compare_inodes);

	return found ? *found : NULL;
}

struct descriptor *descriptor_of_inode(dev_t device, ino_t inode)
{
	return device == pipe_device ? descriptor_of_pipe(inode) : NULL;
}

struct descriptor *descriptor_of_fd(const struct tracee *tracee, int fd)
{
	struct stat status;

	if (!demand.events || !tracee_stat_fd(tracee, fd, &status))
		return NULL;
	return descriptor_of_inode(status.st_dev, status.st_ino);
}

static int open_end(const struct descriptor *descriptor, int mode)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor->pipe);
	return open(path, mode | O_NONBLOCK);
}

static void drain(const struct descriptor *descriptor)
{
	const int reader = open_end(descriptor, O_RDONLY);
	char byte;

	while (read(reader, &byte, 1) == 1)
		continue;
	close(reader);
}

static void show(struct descriptor *descriptor, int ready)
{
	descriptor->is_stale = false;
	if (ready == descriptor->shown)
		return;
	if (descriptor->shown & POLLIN)
		drain(descriptor);
	if (ready & POLLHUP) {
		close(descriptor->writer);
		descriptor->writer = -1;
	} else if (descriptor->writer < 0) {
		descriptor->writer = open_end(descriptor, O_WRONLY);
	}
	/* With only a mapping left there is no reader, and nobody to tell. */
	if ((ready & POLLIN) && write(descriptor->writer, "", 1) != 1)
		ready = 0;
	descriptor->shown = ready;
}

void descriptors_flush(void)
{
	struct descriptor *descriptor;

	if (!any_is_stale)
		return;
	any_is_stale = false;
	LIST_FOREACH(descriptor, &descriptors, node)
		if (descriptor->is_stale)
			show(descriptor, perfsim_event_peek(descriptor->event));
}

static void mark_stale(struct perfsim_event *event UNUSED, void *descriptor)
{
	((struct descriptor *)descriptor)->is_stale = any_is_stale = true;
}

void descriptors_touch(void)
{
	struct descriptor *descriptor;

	LIST_FOREACH(descriptor, &descriptors, node)
		mark_stale(NULL, descriptor);
}

int descriptor_poll(struct descriptor *descriptor)
{
	const int ready = perfsim_event_poll(descriptor->event, 0);

	/* The wakeup belonged to the ring, which other events may share. */
	if (ready & POLLIN)
		descriptors_touch();
	return ready;
}

/* With one descriptor left the thread cannot make a pipe, but it can open one of ours. */
static long lend_pipe(struct tracee *tracee, int flags)
{
	int ends[2];

	if (pipe(ends))
		return -EMFILE;

	const long fd = call_inject_open(tracee, ends[0], O_RDONLY | flags);

	close(ends[0]);
	close(ends[1]);
	return fd < 0 ? -EMFILE : fd;
}

/* Returns the thread's end of it, or -errno. */
static long make_pipe(struct tracee *tracee, int flags)
{
	int ends[2] = { -1, -1 };
	const uint64_t address = tracee_lend(tracee, ends, sizeof(ends));
	const long error = INJECT(tracee, pipe2, address, flags);

	if (error == -EMFILE)
		return lend_pipe(tracee, flags);
	if (error || tracee_read(tracee, address, ends, sizeof(ends)))
		return error ?: -EFAULT;
	INJECT(tracee, close, ends[1]);
	return ends[0];
}

long descriptor_create(struct tracee *tracee, struct perfsim_event *event,
		       const struct perf_event_attr *attr, int cpu, bool close_on_exec)
{
	struct stat status;
	int own = -1;
	const long fd = call_share_file(tracee, make_pipe(tracee, close_on_exec ? O_CLOEXEC : 0),
					O_PATH, &own);

	if (fd < 0 || fstat(own, &status)) {
		perfsim_event_close(event);
		return fd < 0 ? fd : -errno;
	}

	struct descriptor *descriptor = cli_allocated(malloc(sizeof(*descriptor)));

	*descriptor = (struct descriptor){ .inode = status.st_ino,
					   .event = event,
					   .attr = *attr,
					   .cpu = cpu,
					   .pipe = own,
					   .writer = -1,
					   .shown = POLLHUP };
	pipe_device = status.st_dev;
	cli_allocated(tsearch(descriptor, &by_inode, compare_inodes));
	LIST_INSERT_HEAD(&descriptors, descriptor, node);
	add_demand(attr, 1);
	perfsim_event_on_wakeup(event, mark_stale, descriptor);
	show(descriptor, perfsim_event_peek(event));
	if (attr->sigtrap)
		async_set(descriptor, false, -1);
	return fd;
}

static bool has_readers(const struct descriptor *descriptor)
{
	const bool has_writer = descriptor->writer >= 0;
	struct pollfd writer = { .fd = has_writer ? descriptor->writer
						  : open_end(descriptor, O_WRONLY) };

	poll(&writer, 1, 0);
	if (!has_writer)
		close(writer.fd);
	return !(writer.revents & POLLERR);
}

void descriptor_collect(struct descriptor *descriptor)
{
	if (descriptor->mappings || has_readers(descriptor))
		return;
	perfsim_event_close(descriptor->event);
	add_demand(&descriptor->attr, -1);
	tdelete(descriptor, &by_inode, compare_inodes);
	LIST_REMOVE(descriptor, node);
	if (descriptor->writer >= 0)
		close(descriptor->writer);
	close(descriptor->pipe);
	free(descriptor);
}

void descriptors_collect(void)
{
	for (struct descriptor *each = LIST_FIRST(&descriptors), *next; each; each = next) {
		next = LIST_NEXT(each, node);
		descriptor_collect(each);
	}
}

static void note_closing(struct tracee *tracee, uint64_t fd)
{
	const struct descriptor *descriptor = descriptor_of_fd(tracee, (int)fd);

	tracee->call.closing = descriptor ? descriptor->inode : 0;
}

static void enter_close(struct tracee *tracee)
{
	note_closing(tracee, tracee->call.args[0]);
}

static void enter_dup2(struct tracee *tracee)
{
	note_closing(tracee, tracee->call.args[1]);
}

static void leave_close(struct tracee *tracee)
{
	struct descriptor *descriptor = descriptor_of_pipe(tracee->call.closing);

	if (descriptor)
		descriptor_collect(descriptor);
}

static void leave_close_range(struct tracee *tracee UNUSED)
{
	descriptors_collect();
}

const struct hook descriptor_hooks[] = {
	{ SYS_close, enter_close, leave_close },
	{ SYS_dup2, enter_dup2, leave_close },
	{ SYS_dup3, enter_dup2, leave_close },
	{ SYS_close_range, NULL, leave_close_range },
	{ 0 },
};
