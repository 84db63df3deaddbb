/*
 * A ring: the mapped page, the data pages after it, and what its writers share.
 * Linux: struct perf_buffer in kernel/events/internal.h.
 */
#ifndef KERNEL_RING_RING_H
#define KERNEL_RING_RING_H

#include "sim/list.h"
#include "sim/rcu.h"

/* What a mapping was charged, and to whom. */
struct locked_pages {
	struct account *account;
	uint64_t *process_pages;
	uint64_t to_user, to_process;
};

/* One CPU writes to a ring at a time, from any of its contexts. */
struct ring {
	struct perf_event_mmap_page *page;
	char *data;
	uint64_t size;	 /* of the data: a power of two, or 0 */
	uint64_t mask;	 /* size - 1 */
	uint64_t head;	 /* all that is reserved; the page shows it once it is all written */
	uint64_t lost;	 /* records dropped since the last LOST record */
	uint64_t wakeup; /* moves whenever the reader is due a wakeup */
	uint64_t watermark;
	uint32_t nest; /* writers in progress */
	bool overwrite, backward, paused;

	uint64_t samples; /* since the last wakeup that wakeup_events asked for */
	uint32_t poll;	  /* what the next poll() returns */

	struct cds_list_head events;	/* that write to it; under the wake lock */
	struct cds_list_head listeners; /* those of them that somebody may be waiting on */
	uint32_t mappings;		/* it is freed when the last one goes */
	struct aux_area *aux;		/* under the events lock */
	struct perf_event_mmap_page *reader_page; /* where its reader in this process has it */
	struct locked_pages locked;
	struct perfsim_machine *machine;
	struct rcu_deferred rcu;
};

/* @watermark is in bytes, or 0 for half of the ring. Returns NULL when memory runs out. */
struct ring *ring_create(struct perfsim_machine *machine, size_t data_pages, uint64_t watermark);

/* Tell ThreadSanitizer of a write, as the reader would see it; and that the head moves past it. */
void ring_show_write(const struct ring *ring, uint64_t at, size_t size) COLD;
void ring_show_release(const struct ring *ring) COLD;

/* Free @ring after a grace period. */
void ring_retire(struct ring *ring);

/* Zeroed pages that a reader can see, from the machine's creator if it supplies them. */
void *ring_memory_alloc(struct perfsim_machine *machine, size_t length);
void ring_memory_free(struct perfsim_machine *machine, void *memory, size_t length);

/* Copy @size bytes to position @at, going round the end as often as it takes. */
void ring_copy_wrapping(const struct ring *ring, uint64_t at, const void *from, size_t size);

#endif
