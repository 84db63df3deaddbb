/*
 * One CPU's samples, on their way from its NMIs to the reader.
 * Linux: drivers/oprofile/cpu_buffer.c.
 */
#ifndef KERNEL_OPROFILE_BUFFER_H
#define KERNEL_OPROFILE_BUFFER_H

#include <perfsim/oprofile.h>

/* NMIs do not nest, so there is one writer. There is one reader at a time. */
struct sample_buffer {
	char *slots;
	size_t capacity, slot_size;
	uint64_t head, tail; /* the samples that have been put in, and taken out */
	uint64_t lost;
};

/* Make room for @capacity samples of up to @depth callers. Returns 0 or -ENOMEM. */
int sample_buffer_init(struct sample_buffer *buffer, size_t capacity, uint32_t depth);
void sample_buffer_free(struct sample_buffer *buffer);

/* A sample that finds the buffer full is counted as lost. */
void sample_buffer_put(struct sample_buffer *buffer, const struct perfsim_oprofile_sample *sample);
bool sample_buffer_take(struct sample_buffer *buffer, struct perfsim_oprofile_sample *sample);

#endif
