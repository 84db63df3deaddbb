/*
 * All of the library's memory comes from here, zeroed. Linux: kzalloc() and kfree().
 */
#include "sim/alloc.h"
#include "sim/options.h"
#include "sim/thread.h"

#include <perfsim/cpu.h>
#include <stdlib.h>
#include <string.h>

static void *malloc_allocate(size_t bytes, size_t align, int cpu UNUSED, void *data UNUSED)
{
	void *block;

	/* calloc() leaves fresh pages untouched, so the buffers of an idle CPU cost nothing. */
	if (align <= _Alignof(max_align_t))
		return calloc(1, bytes);
	if (posix_memalign(&block, align, bytes))
		return NULL;
	return memset(block, 0, bytes);
}

static void malloc_release(void *block, void *data UNUSED)
{
	free(block);
}

static const struct perfsim_allocator process_malloc = {
	.size = sizeof(process_malloc),
	.allocate = malloc_allocate,
	.release = malloc_release,
};

static struct perfsim_allocator chosen;
static const struct perfsim_allocator *current = &process_malloc;
static size_t live_blocks;

int perfsim_set_allocator(const struct perfsim_allocator *allocator)
{
	struct perfsim_allocator copy;
	const int error = options_copy(&copy, sizeof(copy), allocator ?: &process_malloc);

	if (error)
		return error;
	if (!copy.allocate || !copy.release)
		return refuse(EINVAL, "an allocator needs both of its functions");
	if (perfsim_live_blocks())
		return refuse(EBUSY, "the present allocator has %zu live blocks",
			      perfsim_live_blocks());
	chosen = copy;
	current = &chosen;
	return 0;
}

size_t perfsim_live_blocks(void)
{
	return READ_ONCE(live_blocks);
}

void *sim_alloc_aligned(size_t size, size_t align)
{
	void *block = current->allocate(size ?: 1, align, perfsim_current_cpu(), current->data);

	if (block && this_thread.scheduler && !this_thread.scheduler->allocated(block, size)) {
		current->release(block, current->data);
		block = NULL;
	}
	if (block)
		__atomic_add_fetch(&live_blocks, 1, __ATOMIC_RELAXED);
	else
		error_explain("out of memory (%zu bytes wanted)", size);
	return block;
}

void *sim_alloc(size_t size)
{
	return sim_alloc_aligned(size, _Alignof(max_align_t));
}

void *sim_alloc_array(size_t count, size_t size)
{
	size_t bytes;

	if (!__builtin_mul_overflow(count, size, &bytes))
		return sim_alloc(bytes);
	error_explain("out of memory (%zu times %zu bytes wanted)", count, size);
	return NULL;
}

char *sim_strdup(const char *text)
{
	const size_t size = strlen(text) + 1;
	char *copy = sim_alloc(size);

	return copy ? memcpy(copy, text, size) : NULL;
}

void *sim_grow(void *block, size_t old_size, size_t new_size)
{
	void *larger = sim_alloc(new_size);

	if (larger && block) {
		memcpy(larger, block, old_size);
		sim_free(block);
	}
	return larger;
}

void sim_free(const void *block)
{
	if (!block || (this_thread.scheduler && this_thread.scheduler->freed(block)))
		return;
	current->release((void *)block, current->data);
	__atomic_sub_fetch(&live_blocks, 1, __ATOMIC_RELAXED);
}

void sim_if_abandoned(void *block, void (*undo)(void *block))
{
	if (this_thread.scheduler)
		this_thread.scheduler->if_abandoned(block, undo);
}
