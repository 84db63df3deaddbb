/*
 * Perf events, through Linux's own ABI: struct perf_event_attr, the ioctl numbers, the read
 * formats and the mapped page of <linux/perf_event.h>, and the errno of Linux 6.12.
 *
 * Every call here may sleep (machine.h), unless it says otherwise.
 */
#ifndef PERFSIM_EVENT_H
#define PERFSIM_EVENT_H

#include <linux/perf_event.h>
#include <perfsim/task.h>

PERFSIM_BEGIN_DECLS

/** The size of a page in a mapping, whatever the host's is. */
#define PERFSIM_PAGE_SIZE 4096

/** The most data pages in one ring: 1 GiB. */
#define PERFSIM_MAX_RING_PAGES 262144

/** The most events on one machine, with those that are inherited. One more open gives -EMFILE. */
#define PERFSIM_MAX_EVENTS 4194304

/** The most events in one group, if reading it allows that many. One more gives -E2BIG. */
#define PERFSIM_MAX_GROUP_MEMBERS 65536

/** A pointer to a temporary attr with its size filled in. C only. */
#define PERFSIM_ATTR(...) \
	(&(struct perf_event_attr){ .size = sizeof(struct perf_event_attr), __VA_ARGS__ })

struct perfsim_event;

/**
 * perf_event_open(2), called by the current task. @pid 0 is that task. With PERF_FLAG_PID_CGROUP
 * @pid is a cgroup's id. @group is NULL where Linux takes -1. Like Linux, it writes the size that
 * it knows (136) to @attr->size when it returns -E2BIG.
 *
 * @return 0 or Linux's errno. perfsim_error() says which rule was broken.
 */
PERFSIM_API int perfsim_event_open(struct perfsim_machine *machine, struct perf_event_attr *attr,
				   pid_t pid, int cpu, struct perfsim_event *group,
				   unsigned long flags, struct perfsim_event **event);

/**
 * close(2). As on Linux, an event that is still mapped goes on until it is unmapped, and the
 * handle is good for that call alone. NULL is allowed.
 *
 * @return 0, or -EBADF if it was closed already and is still mapped.
 */
PERFSIM_API int perfsim_event_close(struct perfsim_event *event);

/**
 * read(2), in the attr's read_format.
 *
 * @return the number of bytes, 0 in the error state, -ENOSPC if @size is too small, or -EFAULT.
 */
PERFSIM_API ssize_t perfsim_event_read(struct perfsim_event *event, void *buffer, size_t size);

/** The event's count, whatever its read_format. @return it, or -ENODATA in the error state. */
PERFSIM_API int64_t perfsim_event_count(struct perfsim_event *event);

/**
 * ioctl(2), with any PERF_EVENT_IOC_ request. @arg is a number or a pointer, as on Linux; for
 * SET_OUTPUT it is the other event's handle, or -1.
 *
 * @return 0 or Linux's errno, which is -EFAULT for any pointer that cannot be followed.
 */
PERFSIM_API int perfsim_event_ioctl(struct perfsim_event *event, unsigned long request,
				    uintptr_t arg);

/** The common ioctls, with their types. @output may be NULL. */
PERFSIM_API int perfsim_event_enable(struct perfsim_event *event);
PERFSIM_API int perfsim_event_disable(struct perfsim_event *event);
PERFSIM_API int perfsim_event_reset(struct perfsim_event *event);
PERFSIM_API int perfsim_event_set_filter(struct perfsim_event *event, const char *filter);
PERFSIM_API int perfsim_event_set_output(struct perfsim_event *event, struct perfsim_event *output);

/**
 * mmap(2). Without PROT_WRITE the ring overwrites old records. Mapping a ring again gives the same
 * address. The memory itself is always writable. Any @offset but 0 maps an AUX area (aux.h).
 *
 * @return 0, -EINVAL, -EPERM past the locked-memory allowance, -ENOMEM, or -EOPNOTSUPP.
 */
PERFSIM_API int perfsim_event_mmap(struct perfsim_event *event, size_t length, int prot, int flags,
				   uint64_t offset, void **address);

/** perfsim_event_mmap() for the usual ring: writable, with @data_pages after the first page. */
PERFSIM_API int perfsim_event_map(struct perfsim_event *event, size_t data_pages,
				  struct perf_event_mmap_page **page);

/** munmap(2) of one whole mapping that was made through @event. @return 0 or -EINVAL. */
PERFSIM_API int perfsim_event_munmap(struct perfsim_event *event, void *address);

/**
 * poll(2), for up to @timeout_ms of the host's time, or for ever if that is negative. As on Linux
 * it consumes the wakeup, whether or not the records are read, and it is a cancellation point.
 *
 * @return POLLIN | POLLRDNORM, POLLHUP if the event has no ring or its tasks are gone, or 0.
 */
PERFSIM_API int perfsim_event_poll(struct perfsim_event *event, int timeout_ms);

/** What perfsim_event_poll() would return now. It leaves the wakeup for that call. */
PERFSIM_API int perfsim_event_peek(struct perfsim_event *event);

/**
 * A real descriptor, for poll() and epoll. It is readable from a wakeup or a hang-up until the
 * next perfsim_event_poll(). The event owns it.
 *
 * @return the descriptor, or the errno of eventfd().
 */
PERFSIM_API int perfsim_event_fd(struct perfsim_event *event);

/** Called where Linux wakes those who poll the event. It must not sleep. */
typedef void perfsim_wakeup_fn(struct perfsim_event *event, void *data);

/** Call @wakeup at each wakeup from now on; NULL stops it. @return 0. */
PERFSIM_API int perfsim_event_on_wakeup(struct perfsim_event *event, perfsim_wakeup_fn *wakeup,
					void *data);

/** A signal that Linux would send. No real one is. */
struct perfsim_signal {
	int number; /**< SIGIO, as with O_ASYNC, or SIGTRAP for an attr with sigtrap */
	int code;   /**< POLL_IN, POLL_HUP at a REFRESH limit, or TRAP_PERF (6) */
	struct perfsim_task *task; /**< the one that the event watches, or NULL */
	uint64_t addr;		   /**< for SIGTRAP: the sample's data address */
	uint64_t sig_data;	   /**< for SIGTRAP: the attr's */
};

/** Called in hardirq context, on the CPU of the overflow. */
typedef void perfsim_signal_fn(struct perfsim_event *event, const struct perfsim_signal *signal,
			       void *data);

/** Turn O_ASYNC on, and pass the event's signals to @handler; NULL turns it off. @return 0. */
PERFSIM_API int perfsim_event_on_signal(struct perfsim_event *event, perfsim_signal_fn *handler,
					void *data);

/** Where the hits went that reached an event while it was scheduled in. Reset leaves them alone. */
struct perfsim_hits {
	uint64_t counted;
	uint64_t filtered;  /**< by the filter, exclude_kernel or exclude_user */
	uint64_t recursion; /**< dropped because this context was already inside a hit */
	uint64_t too_large; /**< dropped because the record passed PERFSIM_MAX_RECORD_SIZE */
	uint64_t stopped;   /**< dropped because the driver had stopped the event */
	uint64_t lost;	    /**< records that found the ring full or paused; their hits counted */
	uint64_t unsampled; /**< counted, but switched off by another CPU just before the sample */
	uint64_t gated;	    /**< dropped because the task that raised them was gated (gate.h) */
	uint64_t reserved[8];
};

/**
 * The account of @event and its inherited children on @cpu, or on all CPUs if @cpu is -1.
 * Any context.
 *
 * @return 0 or -EINVAL.
 */
PERFSIM_API int perfsim_event_hits(const struct perfsim_event *event, int cpu,
				   struct perfsim_hits *hits);

/**
 * Raise the software event @id (PERF_COUNT_SW_PAGE_FAULTS, for one) @count times at once, in the
 * current task's frame, for the data address @addr. Any context.
 *
 * @return 0, -ENXIO, or -EINVAL for an id that is not raised: the clocks, dummy and BPF output.
 */
PERFSIM_API int perfsim_software_event(uint32_t id, uint64_t count, uint64_t addr);

/**
 * Write one sample with @payload as its raw data, as bpf_perf_event_output() does. It does not
 * count. Any context.
 *
 * @return 0, -EINVAL unless @event is PERF_COUNT_SW_BPF_OUTPUT, -EOPNOTSUPP unless it is scheduled
 *         in on this CPU, -E2BIG if no record can hold it, -ENOSPC, or -ENXIO.
 */
PERFSIM_API int perfsim_event_emit(struct perfsim_event *event, const void *payload, size_t size);

/** The memory access that a sample is about. */
struct perfsim_access {
	uint64_t addr, phys_addr;
	uint64_t weight;
	uint64_t data_src; /**< 0 for "not available" */
	uint64_t transaction;
	uint64_t reserved[3];
};

/** What an overflow knows. */
struct perfsim_overflow {
	const struct perfsim_frame *frame; /**< where the CPU was */
	uint64_t period;
	const void *raw; /**< a tracepoint's record, padding included; or NULL */
	uint32_t raw_size;
	const struct perfsim_access *access; /**< or NULL */
};

/** Called in the context of the overflow, with interrupts masked. An NMI can enter it again. */
typedef void perfsim_overflow_fn(struct perfsim_event *event,
				 const struct perfsim_overflow *overflow, void *data);

/**
 * Open an in-kernel counter on @task, @cpu or both, as perf_event_create_kernel_counter() does.
 * Its overflows go to @handler in place of a ring. No task owns it, and it needs no privilege.
 * Every perfsim_event_ call takes it.
 *
 * @return as perfsim_event_open().
 */
PERFSIM_API int perfsim_counter_create(struct perfsim_machine *machine,
				       const struct perf_event_attr *attr,
				       struct perfsim_task *task, int cpu,
				       perfsim_overflow_fn *handler, void *data,
				       struct perfsim_event **event);

enum perfsim_event_state {
	PERFSIM_EVENT_DEAD = -4,    /**< being closed */
	PERFSIM_EVENT_EXITED = -3,  /**< its task has exited, or exec removed it */
	PERFSIM_EVENT_ERROR = -2,   /**< pinned, and found no counter */
	PERFSIM_EVENT_OFF = -1,	    /**< disabled */
	PERFSIM_EVENT_INACTIVE = 0, /**< enabled, but not scheduled in */
	PERFSIM_EVENT_ACTIVE = 1,   /**< counting */
};

/** Any context. */
PERFSIM_API enum perfsim_event_state perfsim_event_get_state(const struct perfsim_event *event);

PERFSIM_END_DECLS

#endif
