/*
 * All of the library's memory comes from here, zeroed. Linux: kzalloc() and kfree().
 */
#ifndef SIM_ALLOC_H
#define SIM_ALLOC_H

#include "sim/error.h"

/* Each returns NULL when memory runs out, having set perfsim_error(): just return -ENOMEM. */
void *sim_alloc(size_t size);
void *sim_alloc_aligned(size_t size, size_t align);
void *sim_alloc_array(size_t count, size_t size);
char *sim_strdup(const char *text);

/* Move the first @old_size bytes of @block into a larger one. On failure @block is left alone. */
void *sim_grow(void *block, size_t old_size, size_t new_size);

void sim_free(const void *block);

/*
 * A run that fails under a scheduler loses its blocks wherever it has got to. If @block stands for
 * something outside them, such as a descriptor, @undo gives that back first. NULL cancels it.
 */
void sim_if_abandoned(void *block, void (*undo)(void *block));

#endif
