/*
 * The invariants that perfsim_watch_invariants() holds a run to. They look at what a user could:
 * mapped memory, the account of each event, and named points. So they judge any way of writing the
 * hit and the ring. Linux has no counterpart.
 */
#ifndef KERNEL_INVARIANTS_WATCH_H
#define KERNEL_INVARIANTS_WATCH_H

#include "sim/explore/run.h"
#include "src/kernel/ftrace_ring/ring.h"

#include <perfsim/event.h>

#define RECENT_RESERVATIONS 16
#define MAX_BUILDERS ((size_t)PERFSIM_MAX_BODIES * CONTEXT_COUNT)

/* reader.c: a ring, as a reader on another CPU sees it. */
struct watched_ring {
	const struct perf_event_mmap_page *page;
	bool backward, overwrite;
	uint64_t head;	/* at the last look */
	uint64_t first; /* the head at the start */
	char *copy;	/* of the data, with each byte as it was when it was published */

	/* What has been published since the start, unless the writer got too far ahead to tell. */
	bool lapped;
	uint64_t samples;
};

void watch_ring(struct run *run, struct watched_ring *ring);

/* pages.c: one CPU's ftrace ring. Its readers are in the kernel, so this looks inside it. */
struct shown_page {
	uint64_t number;
	struct ftrace_page copy; /* with each byte as it was when it was committed */
};

struct watched_pages {
	const struct ftrace_ring *ring;
	uint64_t resets, commit;    /* at the last look */
	struct shown_page shown[2]; /* commit's page, and the one before */
};

void watch_pages(struct run *run, struct watched_pages *watched);
void conclude_pages(struct run *run, const struct watched_pages *watched);

/* watch.c: add @buffer to what this run watches, after perfsim_watch_invariants(). 0 or -ENOMEM. */
int watch_ftrace_buffer(const struct ftrace_buffer *buffer);

/* writers.c: what the named points say that each writer holds. */
struct holding {
	const void *object;
	uint64_t start, size;
	int cpu;
	enum perfsim_context context;
};

struct writers {
	struct holding reservations[RECENT_RESERVATIONS];
	size_t reservation_count;
	struct holding buffers[MAX_BUILDERS];
};

void watch_writers(struct run *run, struct writers *writers, const struct perfsim_point *point);

#endif
