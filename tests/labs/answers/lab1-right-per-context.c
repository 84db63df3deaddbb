/*
 * A guard and a buffer for each context of each CPU, as in Linux.
 */
#include "lab.h"
#include "lab1.h"

static char buffers[NR_CPUS][NR_CONTEXTS][RECORD_SIZE];
static bool busy[NR_CPUS][NR_CONTEXTS];

void *buffer_get(void)
{
	if (busy[this_cpu()][this_context()])
		return NULL;
	busy[this_cpu()][this_context()] = true;
	return buffers[this_cpu()][this_context()];
}

void buffer_put(void *buffer)
{
	busy[this_cpu()][this_context()] = false;
}
