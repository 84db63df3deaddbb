/*
 * A hit that is refused leaves the count raised.
 * Expect: A recursive hit was refused there earlier.
 */
#include "lab.h"
#include "lab1.h"

static char buffers[NR_CPUS][NR_CONTEXTS][RECORD_SIZE];
static int depth[NR_CPUS][NR_CONTEXTS];

void *buffer_get(void)
{
	if (depth[this_cpu()][this_context()]++)
		return NULL;
	return buffers[this_cpu()][this_context()];
}

void buffer_put(void *buffer)
{
	depth[this_cpu()][this_context()]--;
}
