/*
 * One CPU's samples: a ring of equal slots.
 * Linux: oprofile_add_sample() and op_cpu_buffer_read_entry().
 */
#include "src/kernel/oprofile/buffer.h"
#include "sim/alloc.h"

#include <string.h>

int sample_buffer_init(struct sample_buffer *buffer, size_t capacity, uint32_t depth)
{
	buffer->capacity = capacity;
	buffer->slot_size =
		offsetof(struct perfsim_oprofile_sample, callers) + depth * sizeof(uint64_t);
	buffer->slots = sim_alloc_array(capacity, buffer->slot_size);
	return buffer->slots ? 0 : -ENOMEM;
}

void sample_buffer_free(struct sample_buffer *buffer)
{
	sim_free(buffer->slots);
}

static char *slot_at(const struct sample_buffer *buffer, uint64_t position)
{
	return buffer->slots + position % buffer->capacity * buffer->slot_size;
}

void sample_buffer_put(struct sample_buffer *buffer, const struct perfsim_oprofile_sample *sample)
{
	/* Pairs with the reader's store: it is done with every slot before the tail. */
	if (buffer->head - load_acquire(buffer->tail) == buffer->capacity) {
		WRITE_ONCE(buffer->lost, buffer->lost + 1);
		return;
	}
	memcpy(slot_at(buffer, buffer->head), sample, buffer->slot_size);
	store_release(buffer->head, buffer->head + 1);
}

bool sample_buffer_take(struct sample_buffer *buffer, struct perfsim_oprofile_sample *sample)
{
	/* Pairs with the writer's store: every slot before the head is whole. */
	if (load_acquire(buffer->head) == buffer->tail)
		return false;
	*sample = (struct perfsim_oprofile_sample){ 0 };
	memcpy(sample, slot_at(buffer, buffer->tail), buffer->slot_size);
	store_release(buffer->tail, buffer->tail + 1);
	return true;
}
