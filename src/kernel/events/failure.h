/*
 * Where a test can make a call fail. sys/errors.c decides which do.
 * Linux: should_fail(), in its fault injection.
 */
#ifndef KERNEL_EVENTS_FAILURE_H
#define KERNEL_EVENTS_FAILURE_H

#include "src/kernel/events/event.h"

enum failing_call {
	FAILING_EVENT_OPEN,
	FAILING_IOCTL,
	FAILING_MMAP,
	FAILING_READ,
	FAILING_POLL,
	FAILING_OPEN,
	FAILING_WRITE,
};

struct attempt {
	enum failing_call call;
	uint32_t request; /* of an ioctl */
	const char *path; /* of one of the machine's files, or NULL for an event */
};

/* Returns 0, or the errno that the call is to fail with, having done nothing. Needs the lock. */
static inline int should_fail(struct kernel *kernel, struct attempt attempt)
{
	return kernel->should_fail ? kernel->should_fail(kernel, &attempt) : 0;
}

/* The kernel's own counters make no system calls. */
static inline int event_should_fail(const struct perfsim_event *event, enum failing_call call,
				    uint32_t request)
{
	return event->in_kernel
		       ? 0
		       : should_fail(event->kernel, (struct attempt){ call, request, NULL });
}

#endif
