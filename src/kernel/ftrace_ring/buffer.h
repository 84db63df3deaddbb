/*
 * ftrace's ring buffer: a ring of pages for each CPU. It knows nothing of what the events mean.
 * Linux: struct trace_buffer in kernel/trace/ring_buffer.c.
 *
 * This header makes and controls a buffer. write.h writes to it, read.h reads it, and page.h has
 * the format. A @cpu is a number that the machine has, or FTRACE_ALL_CPUS where that is allowed.
 */
#ifndef KERNEL_FTRACE_RING_BUFFER_H
#define KERNEL_FTRACE_RING_BUFFER_H

#include "sim/machine.h"

#define FTRACE_ALL_CPUS (-1)
#define FTRACE_MAX_RING_SIZE (1ULL << 30) /* for one CPU */

struct ftrace_buffer;

/* Any context, including NMI. @cpu is the one that writes. */
typedef uint64_t ftrace_clock_fn(struct cpu *cpu, void *data);
/* Runs as deferred work on the CPU that wrote, in a hardirq. */
typedef void ftrace_wake_fn(int cpu, void *data);

/**
 * Make a buffer that is on, overwrites, has the local clock and two pages for each CPU. It has no
 * memory for those, and refuses every write, until ftrace_buffer_allocate(). @wake may be NULL.
 *
 * @return NULL when memory runs out.
 */
struct ftrace_buffer *ftrace_buffer_create(struct perfsim_machine *machine, ftrace_wake_fn *wake,
					   void *data);

/* No writer may be left, so wait for a grace period first. Waits for a queued wakeup. */
void ftrace_buffer_destroy(struct ftrace_buffer *buffer);

/* The caller makes the next three calls one at a time, in a sleeping call. */

/* Give each ring its pages, unless it has them. Returns 0, or -ENOMEM and changes nothing. */
int ftrace_buffer_allocate(struct ftrace_buffer *buffer);

/**
 * Make room for @size bytes on @cpu or on all, rounded up to whole pages and to two at least. The
 * events are kept; those that no longer fit count as overrun, oldest first. A ring that has no
 * memory still has none afterwards. A write from another thread meanwhile is refused.
 *
 * @return 0, or with nothing changed: -EBUSY while it has an iterator, or -ENOMEM, which is also
 * the answer above FTRACE_MAX_RING_SIZE.
 */
int ftrace_buffer_resize(struct ftrace_buffer *buffer, int cpu, uint64_t size);

/* Empty the ring of @cpu or of all, and zero its figures. */
void ftrace_buffer_reset(struct ftrace_buffer *buffer, int cpu);

/* The rest may be called from any thread. */

/* The bytes that @cpu's ring has room for: FTRACE_PAGE_ROOM for each page but the reader's. */
uint64_t ftrace_buffer_size(const struct ftrace_buffer *buffer, int cpu);

/* tracing_on. While it is off, writes are refused and not counted. Any context. */
void ftrace_buffer_set_on(struct ftrace_buffer *buffer, bool on);
bool ftrace_buffer_is_on(const struct ftrace_buffer *buffer);

/* Whether a full ring loses its oldest page (an overrun), or the new event (a drop). */
void ftrace_buffer_set_overwrite(struct ftrace_buffer *buffer, bool overwrite);

/* @clock gets the buffer's data, or is NULL for the CPU's own. Reset the buffer afterwards. */
void ftrace_buffer_set_clock(struct ftrace_buffer *buffer, ftrace_clock_fn *clock);

/* Read the buffer's clock as a writer on @cpu would. */
uint64_t ftrace_buffer_now(const struct ftrace_buffer *buffer, struct cpu *cpu);

#endif
