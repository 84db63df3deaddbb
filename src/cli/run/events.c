/*
 * perf_event_open(), read() and ioctl(): carrying their arguments between the program's memory and
 * the library. Where the program's pointer is bad the library gets NULL, and so fails in its turn.
 */
#include "src/cli/run/descriptor.h"
#include "src/cli/run/tasks.h"

#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#define MAX_READ_BYTES 16384

/* The most that Linux reads of an attr, or of a filter. */
union page {
	struct perf_event_attr attr;
	char bytes[PERFSIM_PAGE_SIZE + 1];
};

static struct perf_event_attr *read_attr(const struct tracee *tracee, uint64_t address,
					 union page *page)
{
	memset(page, 0, sizeof(*page));
	if (tracee_read(tracee, address, page, offsetof(struct perf_event_attr, config)))
		return NULL;

	const uint32_t size = page->attr.size ?: PERF_ATTR_SIZE_VER0;

	if (size < PERF_ATTR_SIZE_VER0 || size > PERFSIM_PAGE_SIZE)
		return &page->attr;
	return tracee_read(tracee, address, page, size) ? NULL : &page->attr;
}

static void write_attr_size(const struct tracee *tracee, uint64_t address, const union page *page)
{
	tracee_write(tracee, address + offsetof(struct perf_event_attr, size), &page->attr.size,
		     sizeof(page->attr.size));
}

/*
 * The library has no handle for a bad descriptor. Linux looks at one after the flags and the attr,
 * and before the task, so an open on a task that cannot exist tells which error comes first.
 */
static int open_with_bad_group(struct perf_event_attr *attr, const uint64_t *args)
{
	const bool for_cgroup = args[4] & PERF_FLAG_PID_CGROUP;
	struct perfsim_event *unused;

	if (for_cgroup && ((pid_t)args[1] == -1 || (int)args[2] == -1))
		return -EINVAL;

	const int error = perfsim_event_open(run_machine, attr, INT_MAX, -1, NULL,
					     args[4] & ~PERF_FLAG_PID_CGROUP, &unused);

	return error == -ESRCH ? -EBADF : error;
}

static long open_event(struct tracee *tracee, struct perf_event_attr *attr)
{
	const uint64_t *args = tracee->call.args, flags = args[4];
	const int cpu = (int)args[2], group_fd = (int)args[3];
	const struct descriptor *group = descriptor_of_fd(tracee, group_fd);
	pid_t pid = (pid_t)args[1];
	struct perfsim_event *event;

	if (group_fd != -1 && !group)
		return open_with_bad_group(attr, args);
	/* The host's cgroups are not the machine's: no descriptor names one. */
	if ((flags & PERF_FLAG_PID_CGROUP) && pid != -1)
		pid = 0;
	cpus_catch_up(pid == -1 ? cpu : -1);
	cpus_enter(tracee);

	const int error = perfsim_event_open(run_machine, attr, pid, cpu,
					     group ? group->event : NULL, flags, &event);

	if (error)
		return error;
	/* We do not see the program's branches, so answer as a PMU that cannot record them. */
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		cli_check(perfsim_event_close(event));
		return -EOPNOTSUPP;
	}
	if (run_options.disabled && attr->enable_on_exec && pid != -1)
		cli_check(perfsim_event_gate_after_exec(event));
	return descriptor_create(tracee, event, attr, pid == -1 ? cpu : -1,
				 flags & PERF_FLAG_FD_CLOEXEC);
}

static void enter_open(struct tracee *tracee)
{
	const uint64_t address = tracee->call.args[0];
	union page page;
	const long result = open_event(tracee, read_attr(tracee, address, &page));

	if (result == -E2BIG)
		write_attr_size(tracee, address, &page);
	call_answer(tracee, result);
}

/*
 * Answer a call on an event. That is done from no CPU, as the caller's would raise the clock of
 * the event's CPU to its own, and the task there would be charged for the difference.
 */
static void answer_on_event(struct tracee *tracee,
			    long (*answer)(struct tracee *tracee, struct descriptor *descriptor))
{
	struct descriptor *descriptor = descriptor_of_fd(tracee, (int)tracee->call.args[0]);

	if (!descriptor)
		return;
	cpus_catch_up(descriptor->cpu);
	call_answer(tracee, answer(tracee, descriptor));
	cpus_enter(tracee);
}

static long read_into(const struct tracee *tracee, const struct descriptor *descriptor,
		      uint64_t address, size_t size)
{
	uint64_t words[MAX_READ_BYTES / sizeof(uint64_t)];

	if (address + size < address || address + size > INT64_MAX)
		return -EFAULT;

	const ssize_t length =
		perfsim_event_read(descriptor->event, words, min_u64(size, sizeof(words)));

	return length > 0 && tracee_write(tracee, address, words, length) ? -EFAULT : length;
}

static long answer_read(struct tracee *tracee, struct descriptor *descriptor)
{
	return read_into(tracee, descriptor, tracee->call.args[1], tracee->call.args[2]);
}

/* Each piece is a read of its own, until one is not filled. Linux: do_loop_readv_writev(). */
static long answer_readv(struct tracee *tracee, struct descriptor *descriptor)
{
	const uint64_t count = tracee->call.args[2];
	struct iovec pieces[IOV_MAX];
	size_t left = 0;
	long total = 0;

	if (count > IOV_MAX)
		return -EINVAL;
	if (tracee_read(tracee, tracee->call.args[1], pieces, count * sizeof(*pieces)))
		return -EFAULT;
	for (size_t i = 0; i < count; i++) {
		if ((ssize_t)pieces[i].iov_len < 0)
			return -EINVAL;
		left += min_u64(pieces[i].iov_len, INT_MAX);
	}
	for (const struct iovec *piece = pieces; left; left -= piece++->iov_len) {
		if (total && !piece->iov_len)
			continue;

		const long length =
			read_into(tracee, descriptor, (uintptr_t)piece->iov_base, piece->iov_len);

		if (length < 0)
			return total ?: length;
		total += length;
		if ((size_t)length != piece->iov_len)
			break;
	}
	return total;
}

static long answer_write(struct tracee *tracee UNUSED, struct descriptor *descriptor UNUSED)
{
	return -EINVAL;
}

static long set_output(const struct tracee *tracee, const struct descriptor *descriptor,
		       uint64_t fd)
{
	const struct descriptor *output = descriptor_of_fd(tracee, (int)fd);

	if (fd != UINT64_MAX && !output)
		return -EBADF;
	descriptors_touch();
	return perfsim_event_set_output(descriptor->event, output ? output->event : NULL);
}

static long answer_ioctl(struct tracee *tracee, struct descriptor *descriptor)
{
	uint32_t request = (uint32_t)tracee->call.args[1];
	uint64_t arg = tracee->call.args[2], number;
	struct perfsim_event *event = descriptor->event;
	struct stat status;
	union page page;
	int result;

	switch (request) {
	case FIOASYNC:
		if (tracee_read(tracee, arg, &result, sizeof(result)))
			return -EFAULT;
		async_set(descriptor, result, (int)tracee->call.args[0]);
		return 0;
	case PERF_EVENT_IOC_PERIOD:
		arg = tracee_read(tracee, arg, &number, sizeof(number)) ? 0 : (uintptr_t)&number;
		break;
	case PERF_EVENT_IOC_ID:
		result = perfsim_event_ioctl(event, request, (uintptr_t)&number);
		return result ?: tracee_write(tracee, arg, &number, sizeof(number));
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(tracee, descriptor, arg);
	case PERF_EVENT_IOC_SET_FILTER:
		page.bytes[PERFSIM_PAGE_SIZE] = '\0';
		arg = tracee_read_string(tracee, arg, page.bytes, PERFSIM_PAGE_SIZE) < 0
			      ? 0
			      : (uintptr_t)page.bytes;
		break;
	case PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
		result = perfsim_event_ioctl(event, request,
					     (uintptr_t)read_attr(tracee, arg, &page));
		if (result == -E2BIG)
			write_attr_size(tracee, arg, &page);
		return result;
	case PERF_EVENT_IOC_SET_BPF:
		/* A BPF program is an anonymous inode, and those have no file type. */
		if (!tracee_stat_fd(tracee, (int)arg, &status))
			return -EBADF;
		if (status.st_mode & S_IFMT)
			return -EINVAL;
		break;
	default:
		break;
	}
	return perfsim_event_ioctl(event, request, arg);
}

static void enter_read(struct tracee *tracee)
{
	answer_on_event(tracee, answer_read);
}

static void enter_readv(struct tracee *tracee)
{
	answer_on_event(tracee, answer_readv);
}

/* With an offset, the pipe fails as an event does. */
static void enter_preadv2(struct tracee *tracee)
{
	if (tracee->call.args[3] == UINT64_MAX)
		enter_readv(tracee);
}

static void enter_write(struct tracee *tracee)
{
	answer_on_event(tracee, answer_write);
}

static void enter_ioctl(struct tracee *tracee)
{
	const uint32_t request = (uint32_t)tracee->call.args[1];

	if (request != FIOCLEX && request != FIONCLEX && request != FIONBIO)
		answer_on_event(tracee, answer_ioctl);
}

const struct hook event_hooks[] = {
	{ SYS_perf_event_open, enter_open, NULL }, { SYS_read, enter_read, NULL },
	{ SYS_readv, enter_readv, NULL },	   { SYS_preadv2, enter_preadv2, NULL },
	{ SYS_write, enter_write, NULL },	   { SYS_writev, enter_write, NULL },
	{ SYS_ioctl, enter_ioctl, NULL },	   { 0 },
};
