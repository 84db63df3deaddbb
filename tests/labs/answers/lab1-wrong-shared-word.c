/*
 * The guards of all CPUs are bits of one word, which is changed in two steps.
 * Expect: runs while the task on CPU
 */
#include "lab.h"
#include "lab1.h"

static char buffers[NR_CPUS * NR_CONTEXTS][RECORD_SIZE];
static unsigned int busy;

void *buffer_get(void)
{
	const int slot = this_cpu() * NR_CONTEXTS + this_context();

	if (busy & 1U << slot)
		return NULL;
	busy |= 1U << slot;
	return buffers[slot];
}

void buffer_put(void *buffer)
{
	busy &= ~(1U << (this_cpu() * NR_CONTEXTS + this_context()));
}
