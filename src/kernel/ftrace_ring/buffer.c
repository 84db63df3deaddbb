/*
 * Making, sizing and emptying ftrace's rings.
 * Linux: ring_buffer_alloc(), ring_buffer_resize() and ring_buffer_reset_cpu().
 */
#include "sim/alloc.h"
#include "src/kernel/ftrace_ring/write.h"

#define MIN_PAGES 2

/* For an allocation that keeps each ring's length. */
#define SAME_LENGTH 0

_Static_assert(FTRACE_MAX_RING_SIZE / FTRACE_PAGE_ROOM + 2 < 1 << SLOT_PAGE_BITS,
	       "a slot has no room for the index of the last page");

static void ring_refuse(struct ftrace_ring *ring, uint32_t reason)
{
	__atomic_fetch_or(&ring->refusals, reason, __ATOMIC_RELAXED);
}

/* Pairs with ftrace_reserve(): a writer that is let in sees all that we did to the ring. */
static void ring_allow(struct ftrace_ring *ring, uint32_t reason)
{
	__atomic_fetch_and(&ring->refusals, ~reason, __ATOMIC_RELEASE);
}

static void wake(void *data)
{
	const struct ftrace_ring *ring = data;

	if (ring->buffer->wake)
		ring->buffer->wake(ring_cpu(ring), ring->buffer->data);
}

struct ftrace_buffer *ftrace_buffer_create(struct perfsim_machine *machine, ftrace_wake_fn *waker,
					   void *data)
{
	struct ftrace_buffer *buffer = sim_alloc_aligned(
		sizeof(*buffer) + machine->cpu_count * sizeof(*buffer->rings), CACHE_LINE);

	if (!buffer)
		return NULL;
	*buffer = (struct ftrace_buffer){
		.machine = machine, .wake = waker, .data = data, .overwrite = true
	};
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, FTRACE_ALL_CPUS, &ring);) {
		ring->buffer = buffer;
		ring->refusals = RING_HAS_NO_PAGES;
		ring->length = MIN_PAGES;
		ring->wake_percent = NOBODY_WAITS;
		ring->wakeup = (struct irq_work){ .handler = wake, .data = ring };
		ring->lock.name = "ftrace reader";
	}
	return buffer;
}

void ftrace_buffer_destroy(struct ftrace_buffer *buffer)
{
	if (!buffer)
		return;
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, FTRACE_ALL_CPUS, &ring);) {
		irq_work_sync(&ring->wakeup);
		sim_free(ring->pages);
	}
	sim_free(buffer);
}

/* One block has the pages, with the reader's last; then their notes; then the slots. */
static struct ftrace_page *allocate_pages(size_t length)
{
	return sim_alloc((length + 1) * (sizeof(struct ftrace_page) + sizeof(struct page_notes)) +
			 length * sizeof(uint64_t));
}

/* Make the slots wait for the pages from number @first on, each in the page of its own index. */
static void lay_out(struct ftrace_ring *ring, struct ftrace_page *pages, uint32_t length,
		    uint64_t first)
{
	ring->pages = pages;
	ring->notes = (struct page_notes *)(pages + length + 1);
	ring->slots = (uint64_t *)(ring->notes + length + 1);
	WRITE_ONCE(ring->length, length);
	ring->reader_page = length;
	for (uint64_t number = first; number < first + length; number++)
		*ring_slot(ring, number) = slot_of(number, number % length);
}

static void copy_page(struct ftrace_ring *ring, uint32_t to, const struct ftrace_ring *old,
		      uint32_t from)
{
	ring->pages[to] = old->pages[from];
	ring->notes[to] = old->notes[from];
	if (position_page(old->tail) == from)
		ring->tail = ring->commit =
			(uint64_t)to << POSITION_PAGE_SHIFT | (uint32_t)old->tail;
}

/* Move a ring that has no writer to @pages. Its oldest pages are overrun if they do not fit. */
static void move_ring(struct ftrace_ring *ring, struct ftrace_page *pages, uint32_t length)
{
	const struct ftrace_ring old = { .pages = ring->pages,
					 .notes = ring->notes,
					 .slots = ring->slots,
					 .length = ring->length,
					 .reader_page = ring->reader_page,
					 .tail = ring->tail };
	const uint64_t end = ring->commit_number + 1;
	uint64_t slot, number = ring_find_oldest(ring, &slot) ? slot_number(slot) : end;

	for (; end - number > length; number++) {
		const uint64_t last = old.notes[slot_page(*ring_slot(&old, number))].end;

		ring->overrun += position_events(last);
		ring->overrun_bytes += position_bytes(last);
	}
	lay_out(ring, pages, length, number);
	copy_page(ring, length, &old, old.reader_page);
	for (; number < end; number++)
		copy_page(ring, number % length, &old, slot_page(*ring_slot(&old, number)));
	sim_free(old.pages);
}

/* Turn the writers of @cpu's ring away, and wait for those that are in it. */
static void pause_writers(struct ftrace_buffer *buffer, int cpu)
{
	bool has_writers = false;

	for (struct ftrace_ring *ring = NULL; next_ring(buffer, cpu, &ring);) {
		ring_refuse(ring, RING_IS_PAUSED);
		has_writers |= ring->pages != NULL;
	}
	if (has_writers)
		rcu_synchronize(buffer->machine);
}

static bool needs_pages(const struct ftrace_ring *ring, uint32_t length)
{
	return length == SAME_LENGTH ? !ring->pages : ring->pages && ring->length != length;
}

/* Give the rings of @cpu a new @length, or with SAME_LENGTH their first pages. All or none. */
static int replace_pages(struct ftrace_buffer *buffer, int cpu, uint32_t length)
{
	bool has_failed = false, has_changed = false;

	for (struct ftrace_ring *ring = NULL; next_ring(buffer, cpu, &ring);) {
		if (has_failed || !needs_pages(ring, length))
			continue;
		ring->new_pages = allocate_pages(length ?: ring->length);
		has_failed = !ring->new_pages;
		has_changed = true;
	}
	if (has_changed && !has_failed)
		pause_writers(buffer, cpu);
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, cpu, &ring);) {
		const uint8_t flags = spin_lock_irqsave(&ring->lock);

		if (has_failed)
			sim_free(ring->new_pages);
		else if (ring->new_pages && ring->pages)
			move_ring(ring, ring->new_pages, length);
		else if (ring->new_pages)
			lay_out(ring, ring->new_pages, ring->length, 0);
		else if (length && !ring->pages)
			WRITE_ONCE(ring->length, length);
		if (ring->new_pages && !has_failed) {
			ring->changes++;
			point(buffer->machine, "ftrace.sized", ring, ring_cpu(ring), ring->length);
		}
		ring->new_pages = NULL;
		ring_allow(ring, RING_IS_PAUSED | (ring->pages ? RING_HAS_NO_PAGES : 0));
		spin_unlock_irqrestore(&ring->lock, flags);
	}
	return has_failed ? -ENOMEM : 0;
}

int ftrace_buffer_allocate(struct ftrace_buffer *buffer)
{
	/* The rings get their pages together. */
	return buffer->rings[0].pages ? 0 : replace_pages(buffer, FTRACE_ALL_CPUS, SAME_LENGTH);
}

int ftrace_buffer_resize(struct ftrace_buffer *buffer, int cpu, uint64_t size)
{
	if (size > FTRACE_MAX_RING_SIZE)
		return refuse(ENOMEM, "a CPU's trace buffer can have at most %llu bytes",
			      FTRACE_MAX_RING_SIZE);

	const uint32_t length =
		max_u64((size + FTRACE_PAGE_ROOM - 1) / FTRACE_PAGE_ROOM, MIN_PAGES);

	for (struct ftrace_ring *ring = NULL; next_ring(buffer, cpu, &ring);)
		if (READ_ONCE(ring->iterators) && (cpu < 0 || ring->length != length))
			return refuse(EBUSY, "the trace buffer of CPU %d is being read",
				      ring_cpu(ring));
	return replace_pages(buffer, cpu, length);
}

static void empty_ring(struct ftrace_ring *ring)
{
	lay_out(ring, ring->pages, ring->length, 0);
	ring->notes[0] = (struct page_notes){ 0 };
	ring->pages[0].time = ring->pages[ring->reader_page].commit = 0;
	ring->tail = ring->commit = ring->before_stamp = ring->write_stamp = 0;
	ring->overrun = ring->overrun_bytes = ring->commit_overrun = ring->dropped = 0;
	ring->read = ring->read_bytes = ring->lost = ring->lost_before = 0;
	WRITE_ONCE(ring->commit_number, 0);
	WRITE_ONCE(ring->head, 0);
	ring->cursor = (struct page_cursor){ 0 };
	ring->resets++;
	ring->changes++;
}

void ftrace_buffer_reset(struct ftrace_buffer *buffer, int cpu)
{
	pause_writers(buffer, cpu);
	/* Linux notes when the trace starts, which shows in a clock that counts its readings. */
	if (cpu == FTRACE_ALL_CPUS && buffer->rings->clock)
		ftrace_buffer_now(buffer, machine_this_cpu(buffer->machine)
						  ?: machine_cpu(buffer->machine, 0));
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, cpu, &ring);) {
		const uint8_t flags = spin_lock_irqsave(&ring->lock);

		if (ring->pages) {
			empty_ring(ring);
			point(buffer->machine, "ftrace.reset", ring, ring_cpu(ring), ring->length);
		}
		ring_allow(ring, RING_IS_PAUSED);
		spin_unlock_irqrestore(&ring->lock, flags);
	}
}

uint64_t ftrace_buffer_size(const struct ftrace_buffer *buffer, int cpu)
{
	return READ_ONCE(buffer->rings[cpu].length) * FTRACE_PAGE_ROOM;
}

void ftrace_buffer_set_on(struct ftrace_buffer *buffer, bool on)
{
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, FTRACE_ALL_CPUS, &ring);)
		(on ? ring_allow : ring_refuse)(ring, RING_IS_OFF);
}

bool ftrace_buffer_is_on(const struct ftrace_buffer *buffer)
{
	return !(READ_ONCE(buffer->rings[0].refusals) & RING_IS_OFF);
}

void ftrace_buffer_set_overwrite(struct ftrace_buffer *buffer, bool overwrite)
{
	WRITE_ONCE(buffer->overwrite, overwrite);
}

void ftrace_buffer_set_clock(struct ftrace_buffer *buffer, ftrace_clock_fn *clock)
{
	for (struct ftrace_ring *ring = NULL; next_ring(buffer, FTRACE_ALL_CPUS, &ring);)
		WRITE_ONCE(ring->clock, clock);
}

uint64_t ftrace_buffer_now(const struct ftrace_buffer *buffer, struct cpu *cpu)
{
	return ftrace_clock(&buffer->rings[cpu->number], cpu);
}
