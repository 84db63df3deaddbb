/*
 * One CPU's ring, as its writers and its reader share it. Linux: struct ring_buffer_per_cpu.
 *
 * The pages that the writer fills are numbered from 0 for ever, and number N goes in slot N modulo
 * the ring's length. The reader has one more page, outside the ring, and reads a page by swapping
 * its own for it. Linux links its pages instead, and marks the link to the oldest. Either way, one
 * exchange decides whether the oldest page goes to the reader or is overwritten.
 */
#ifndef KERNEL_FTRACE_RING_RING_H
#define KERNEL_FTRACE_RING_RING_H

#include "sim/lock.h"
#include "src/kernel/ftrace_ring/read.h"

/*
 * A position is one word, so that one instruction moves it. From the top, it has the index of a
 * page in the ring's memory, the events before it in that page, and the bytes before it there.
 */
#define POSITION_PAGE_SHIFT 32
#define POSITION_EVENT (1ULL << 16)

ALWAYS_INLINE uint32_t position_page(uint64_t position)
{
	return position >> POSITION_PAGE_SHIFT;
}

ALWAYS_INLINE uint32_t position_events(uint64_t position)
{
	return (uint32_t)position / POSITION_EVENT;
}

ALWAYS_INLINE uint32_t position_bytes(uint64_t position)
{
	return position % POSITION_EVENT;
}

/* A slot is one word too: the number of the page that it holds or waits for, and its index. */
#define SLOT_PAGE_BITS 20

static inline uint64_t slot_of(uint64_t number, uint32_t page)
{
	return number << SLOT_PAGE_BITS | page;
}

static inline uint64_t slot_number(uint64_t slot)
{
	return slot >> SLOT_PAGE_BITS;
}

static inline uint32_t slot_page(uint64_t slot)
{
	return slot & ((1 << SLOT_PAGE_BITS) - 1);
}

/* What is known of a page, apart from its bytes. Linux: struct buffer_page. */
struct page_notes {
	uint64_t number;
	uint64_t events_before, bytes_before; /* in all earlier pages; set when commit gets here */
	/* Set when the tail leaves. */
	uint64_t end;	  /* the position after the last event */
	uint32_t next;	  /* the page that the tail went to */
	bool has_dropped; /* an event found the ring full while the tail was here */
};

/* Where a reader is in a page. */
struct page_cursor {
	uint32_t at;   /* bytes passed */
	uint64_t time; /* of the last entry passed */
};

/* Why a ring refuses writes. */
enum {
	RING_HAS_NO_PAGES = 1,
	RING_IS_OFF = 2,
	RING_IS_PAUSED = 4
};

#define NOBODY_WAITS UINT32_MAX

struct ftrace_ring {
	/* Only its own CPU changes these, from any context. */
	uint64_t tail;	 /* the position after all that is reserved */
	uint64_t commit; /* the position after all that is written, which the reader may read */
	/* The time of the latest event, stored before and after it is reserved. */
	uint64_t before_stamp, write_stamp;
	uint32_t writers; /* a bit for each context that is writing */

	uint32_t refusals;
	uint32_t wake_percent; /* the least that a reader waits for, or NOBODY_WAITS */
	uint32_t length;       /* in pages, without the reader's */
	struct ftrace_page *pages;
	ftrace_clock_fn *clock;

	uint64_t commit_number; /* of commit's page; it follows commit there */
	uint64_t *slots;
	struct page_notes *notes;
	uint64_t overrun, overrun_bytes, commit_overrun, dropped;
	struct ftrace_buffer *buffer;
	struct irq_work wakeup;

	/* The reader's, under its lock. */
	struct lock lock __attribute__((aligned(CACHE_LINE)));
	uint32_t reader_page;
	uint64_t head;		   /* the number after the reader's page's; 0 if it has had none */
	struct page_cursor cursor; /* in the reader's page */
	uint64_t read, read_bytes;
	uint64_t lost, lost_before; /* events: not yet reported, and before the reader's page */
	uint64_t changes;	    /* reads and resets, which send an iterator back */
	uint32_t iterators, resets;

	struct ftrace_page *new_pages; /* during a resize */
};

struct ftrace_buffer {
	struct perfsim_machine *machine;
	ftrace_wake_fn *wake;
	void *data;
	bool overwrite;
	struct ftrace_ring rings[];
};

static inline int ring_cpu(const struct ftrace_ring *ring)
{
	return (int)(ring - ring->buffer->rings);
}

/* Keep earlier stores, or loads, before later ones. x86 does so, and TSan knows no fences. */
#if defined(__x86_64__) || defined(PERFSIM_TSAN)
#define fence_stores() barrier()
#define fence_loads() barrier()
#else
#define fence_stores() __atomic_thread_fence(__ATOMIC_RELEASE)
#define fence_loads() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#endif

static inline uint64_t *ring_slot(const struct ftrace_ring *ring, uint64_t number)
{
	return &ring->slots[number % ring->length];
}

ALWAYS_INLINE uint32_t *page_entry(struct ftrace_page *page, uint32_t at)
{
	return (uint32_t *)((char *)page->words + at);
}

/* The number of the page that @position is in. */
static inline uint64_t position_number(const struct ftrace_ring *ring, uint64_t position)
{
	return READ_ONCE(ring->notes[position_page(position)].number);
}

/* @position as a point gives it: 4,096 times its page's number, and its bytes. */
static inline uint64_t position_offset(const struct ftrace_ring *ring, uint64_t position)
{
	return position_number(ring, position) * SIM_PAGE_SIZE + position_bytes(position);
}

/* Whether the ring is @percent full, and its writer off the reader's page. Linux: full_hit(). */
static inline bool ring_is_filled(const struct ftrace_ring *ring, unsigned int percent)
{
	const uint64_t head = READ_ONCE(ring->head), number = READ_ONCE(ring->commit_number);

	return !percent || (number >= head && (number - head + 1) * 100 >=
						      (uint64_t)percent * READ_ONCE(ring->length));
}

/* The bytes of page @index that may be read. The acquire pairs with ftrace_show_tail(). */
static inline uint32_t ring_page_size(const struct ftrace_ring *ring, uint32_t index)
{
	const uint64_t commit = load_acquire(ring->commit);

	tsan_acquire(&ring->commit);
	return position_page(commit) == index ? position_bytes(commit)
					      : READ_ONCE(ring->pages[index].commit);
}

/* Find the slot of the oldest page that commit has reached, if the reader has not had them all. */
bool ring_find_oldest(const struct ftrace_ring *ring, uint64_t *slot);

/* Move @cursor, which is in @page, to the next event before byte @size. Returns false if none. */
bool cursor_find_event(struct page_cursor *cursor, struct ftrace_page *page, uint32_t size,
		       struct ftrace_event *event);
void cursor_advance(struct page_cursor *cursor, struct ftrace_page *page);

/* Step *@ring, from NULL, through the ring of @cpu or of all. Returns false at the end. */
static inline bool next_ring(struct ftrace_buffer *buffer, int cpu, struct ftrace_ring **ring)
{
	const bool is_all = cpu == FTRACE_ALL_CPUS;

	*ring = *ring ? *ring + 1 : &buffer->rings[is_all ? 0 : cpu];
	return *ring <= &buffer->rings[is_all ? buffer->machine->cpu_count - 1 : cpu];
}

#endif
