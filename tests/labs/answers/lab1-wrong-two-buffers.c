/*
 * An NMI has a buffer of its own, and the other contexts share one.
 * Expect: The softirq on CPU 0 gets the buffer that the task on CPU 0 is still using
 */
#include "lab.h"
#include "lab1.h"

static char buffers[NR_CPUS][2][RECORD_SIZE];
static bool busy[NR_CPUS][NR_CONTEXTS];

void *buffer_get(void)
{
	if (busy[this_cpu()][this_context()])
		return NULL;
	busy[this_cpu()][this_context()] = true;
	return buffers[this_cpu()][this_context() == CONTEXT_NMI];
}

void buffer_put(void *buffer)
{
	busy[this_cpu()][this_context()] = false;
}
