/*
 * The calls on an event's descriptor: carrying their arguments between the caller and events/.
 * Where the caller's pointer is bad, events/ gets NULL, and so fails at Linux's turn to.
 * Linux: perf_event_open() and perf_fops.
 */
#include "src/kernel/sys/event.h"
#include "src/kernel/events/probe_types.h"
#include "src/kernel/sys/control.h"

#include <linux/magic.h>
#include <sys/ioctl.h>

#define MAX_READ_BYTES 16384
#define NO_TASK (-2)
#define NO_CGROUP 0

/* The most that Linux reads of an attr, or of a filter. */
union page {
	struct perf_event_attr attr;
	char bytes[SIM_PAGE_SIZE + 1];
};

static struct perf_event_attr *copy_attr(const struct sys_call *call, uint64_t address,
					 union page *page)
{
	memset(page, 0, sizeof(*page));
	if (copy_from_user(call, page, address, offsetof(struct perf_event_attr, config)))
		return NULL;

	const uint32_t size = page->attr.size ?: PERF_ATTR_SIZE_VER0;

	if (size < PERF_ATTR_SIZE_VER0 || size > SIM_PAGE_SIZE)
		return &page->attr;
	return copy_from_user(call, page, address, size) ? NULL : &page->attr;
}

/* A probe's attr points to a name, which must be here too. One that is too long is left so. */
static void copy_name(const struct sys_call *call, struct perf_event_attr *attr, union page *name)
{
	if (!attr || !type_is_probe(attr->type) || !attr->config1)
		return;
	name->bytes[SIM_PAGE_SIZE] = '\0';
	attr->config1 = copy_string_from_user(call, name->bytes, attr->config1, SIM_PAGE_SIZE) < 0
				? UNREADABLE_NAME
				: (uintptr_t)name->bytes;
}

/* With -E2BIG the caller is told the size that Linux knows. Returns @result. */
static long report_size(const struct sys_call *call, uint64_t address, const union page *page,
			long result)
{
	if (result == -E2BIG)
		call->front->copy_out(call, address + offsetof(struct perf_event_attr, size),
				      &page->attr.size, sizeof(page->attr.size));
	return result;
}

/*
 * Linux takes its descriptors after it has checked the flags and the attr, and before it looks for
 * the task. So an open on a task that cannot exist gives the errors that come before theirs, or 0.
 */
static int check_before_descriptors(const struct sys_call *call, struct perfsim_machine *machine,
				    struct perf_event_attr *attr)
{
	const uint64_t *args = call->args;
	struct perfsim_event *none;
	const int error = perfsim_event_open(machine, attr, NO_TASK, -1, NULL,
					     args[4] & ~PERF_FLAG_PID_CGROUP, &none);

	if (error != -ESRCH)
		return error;
	if ((args[4] & PERF_FLAG_PID_CGROUP) && ((pid_t)args[1] == -1 || (int)args[2] == -1))
		return refuse(EINVAL, "a cgroup event needs a cgroup and a CPU");
	return 0;
}

static bool is_event_beside(const struct sys_file *other, const struct sys_file *file)
{
	return other && other->event && other->machine == file->machine;
}

static int open_event(const struct sys_call *call, struct sys_file *file,
		      struct perf_event_attr *attr)
{
	struct perfsim_machine *machine = file->machine->machine;
	const uint64_t *args = call->args;
	struct sys_file *group = file_get(call, args[3]);
	pid_t pid = (pid_t)args[1];
	union page name;
	int error;

	copy_name(call, attr, &name);
	/* The host's cgroups are not the machine's, so no descriptor names one. */
	if ((args[4] & PERF_FLAG_PID_CGROUP) && pid != -1)
		pid = NO_CGROUP;
	file->cpu = pid == -1 ? (int)args[2] : -1;
	if ((int)args[3] != -1 && !is_event_beside(group, file))
		error = check_before_descriptors(call, machine, attr)
				?: refuse(EBADF, "group_fd is not an event of this machine");
	else
		error = perfsim_event_open(machine, attr, pid, (int)args[2],
					   group ? group->event : NULL, args[4], &file->event);
	file_put(group);
	if (error && !caller_has_spare_fd(call))
		return check_before_descriptors(call, machine, attr)
			       ?: refuse(EMFILE, "the caller has no descriptor to spare");
	return error;
}

long sys_perf_event_open(struct sys_call *call)
{
	struct sys_machine *machine = call->front->pin(NULL);
	union page page;

	if (!machine)
		return PASS;

	struct sys_file *file = file_create(call, machine, SYS_EVENT_NAME);
	long result = file ? open_event(call, file, copy_attr(call, call->args[0], &page))
			   : refuse(ENOMEM, "out of memory");

	if (!result) {
		file->flags = O_RDWR;
		file->mode = S_IRUSR | S_IWUSR;
		file->magic = ANON_INODE_FS_MAGIC;
		file->attr = page.attr;
		result = (page.attr.sigtrap ? signals_start(file, false) : 0)
				 ?: file_install(call, file, call->args[4] & PERF_FLAG_FD_CLOEXEC);
	}
	file_put(file);
	call->front->unpin(machine);
	return report_size(call, call->args[0], &page, result);
}

long event_file_read(const struct sys_call *call, const struct sys_file *file, uint64_t address,
		     size_t size)
{
	uint64_t words[MAX_READ_BYTES / sizeof(uint64_t)];
	const ssize_t length = perfsim_event_read(file->event, words, min_u64(size, sizeof(words)));

	return length > 0 ? copy_to_user(call, address, words, length) ?: length : length;
}

/* Linux compares the whole register with -1, so an int that was not sign-extended is a bad fd. */
static int set_output(const struct sys_call *call, const struct sys_file *file, uint64_t fd)
{
	struct sys_file *output = file_get(call, fd);
	const int error =
		fd == UINT64_MAX || is_event_beside(output, file)
			? perfsim_event_set_output(file->event, output ? output->event : NULL)
			: refuse(EBADF, "the output is neither -1L nor an event of this machine");

	file_put(output);
	return error;
}

/* A BPF program is an anonymous inode, which the host names for what it is. */
static int check_program(const struct sys_call *call, int fd)
{
	char name[32];

	if (caller_link(call, fd, name, sizeof(name)) < 0)
		return refuse(EBADF, "the program's descriptor is not open");
	return strcmp(name, "anon_inode:bpf-prog") ? refuse(EINVAL, "that is no BPF program") : 0;
}

long event_file_ioctl(const struct sys_call *call, const struct sys_file *file)
{
	const uint32_t request = (uint32_t)call->args[1];
	struct perfsim_event *event = file->event;
	uint64_t arg = call->args[2], number;
	union page page;

	switch (request) {
	case PERF_EVENT_IOC_PERIOD:
		return copy_from_user(call, &number, arg, sizeof(number))
			       ?: perfsim_event_ioctl(event, request, (uintptr_t)&number);
	case PERF_EVENT_IOC_ID:
		return perfsim_event_ioctl(event, request, (uintptr_t)&number)
			       ?: copy_to_user(call, arg, &number, sizeof(number));
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(call, file, arg);
	case PERF_EVENT_IOC_SET_FILTER:
		page.bytes[SIM_PAGE_SIZE] = '\0';
		if (copy_string_from_user(call, page.bytes, arg, SIM_PAGE_SIZE) < 0)
			return refuse(EFAULT, "the filter's address is bad");
		return perfsim_event_set_filter(event, page.bytes);
	case PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
		return report_size(call, arg, &page,
				   perfsim_event_ioctl(event, request,
						       (uintptr_t)copy_attr(call, arg, &page)));
	case PERF_EVENT_IOC_SET_BPF:
		return check_program(call, (int)arg) ?: perfsim_event_ioctl(event, request, arg);
	default:
		return perfsim_event_ioctl(event, request, arg);
	}
}
