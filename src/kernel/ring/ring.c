/*
 * A ring's memory. Linux: rb_alloc(), rb_free() and perf_event_init_userpage().
 */
#include "src/kernel/ring/ring.h"
#include "sim/alloc.h"
#include "sim/frontend.h"
#include "sim/machine.h"

#include <string.h>

/* Linux says that the page's fields end where its reserved bytes begin. */
#define PAGE_FIELDS_SIZE 96

void *ring_memory_alloc(struct perfsim_machine *machine, size_t length)
{
	void *memory = frontend ? frontend->map_ring(length) : NULL;

	if (!memory && !machine->options.map_ring)
		return sim_alloc_aligned(length, SIM_PAGE_SIZE);
	memory = memory ?: machine->options.map_ring(length, machine->options.data);
	if (memory)
		__atomic_add_fetch(&machine->shared, 1, __ATOMIC_RELAXED);
	else
		error_explain("map_ring gave no memory for %zu bytes", length);
	return memory;
}

void ring_memory_free(struct perfsim_machine *machine, void *memory, size_t length)
{
	if (!frontend || !frontend->unmap_ring(memory)) {
		if (!machine->options.unmap_ring) {
			sim_free(memory);
			return;
		}
		machine->options.unmap_ring(memory, length, machine->options.data);
	}
	__atomic_sub_fetch(&machine->shared, 1, __ATOMIC_RELAXED);
}

static void free_pages(void *block)
{
	const struct ring *ring = block;

	ring_memory_free(ring->machine, ring->page, SIM_PAGE_SIZE + ring->size);
}

struct ring *ring_create(struct perfsim_machine *machine, size_t data_pages, uint64_t watermark)
{
	struct ring *ring = sim_alloc_aligned(sizeof(*ring), CACHE_LINE);

	if (!ring)
		return NULL;
	ring->size = data_pages * SIM_PAGE_SIZE;
	ring->page = ring_memory_alloc(machine, SIM_PAGE_SIZE + ring->size);
	if (!ring->page) {
		sim_free(ring);
		return NULL;
	}
	ring->mask = ring->size - 1;
	ring->reader_page = ring->page;
	ring->data = (char *)ring->page + SIM_PAGE_SIZE;
	ring->watermark = min_u64(watermark, ring->size) ?: ring->size / 2;
	ring->paused = !data_pages;
	ring->machine = machine;
	CDS_INIT_LIST_HEAD(&ring->events);
	CDS_INIT_LIST_HEAD(&ring->listeners);
	sim_if_abandoned(ring, free_pages);

	ring->page->cap_bit0_is_deprecated = 1;
	ring->page->size = PAGE_FIELDS_SIZE;
	ring->page->data_offset = SIM_PAGE_SIZE;
	ring->page->data_size = ring->size;
	return ring;
}

static void free_ring(struct rcu_deferred *rcu)
{
	struct ring *ring = container_of(rcu, struct ring, rcu);

	free_pages(ring);
	sim_free(ring);
}

void ring_retire(struct ring *ring)
{
	rcu_defer(ring->machine, &ring->rcu, free_ring);
}

/* A ring that overwrites does not wait for its reader, who races with it by design. */
void ring_show_write(const struct ring *ring, uint64_t at, size_t size)
{
	struct perf_event_mmap_page *page = READ_ONCE(ring->reader_page);
	char *data = (char *)page + SIM_PAGE_SIZE;
	const size_t offset = at & ring->mask, piece = min_u64(size, ring->size - offset);

	if (ring->overwrite)
		return;
	tsan_acquire(&page->data_tail);
	__tsan_write_range(data + offset, piece);
	__tsan_write_range(data, size - piece);
}

void ring_show_release(const struct ring *ring)
{
	tsan_release(&READ_ONCE(ring->reader_page)->data_head);
}

void ring_copy_wrapping(const struct ring *ring, uint64_t at, const void *from, size_t size)
{
	while (size) {
		const size_t offset = at & ring->mask;
		const size_t piece = min_u64(size, ring->size - offset);

		memcpy(ring->data + offset, from, piece);
		from = (const char *)from + piece;
		at += piece;
		size -= piece;
	}
}
