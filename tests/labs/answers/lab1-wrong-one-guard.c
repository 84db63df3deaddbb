/*
 * One guard for each CPU takes an interrupt for recursion.
 * Expect: To interrupt a hit is not recursion.
 */
#include "lab.h"
#include "lab1.h"

static char buffers[NR_CPUS][NR_CONTEXTS][RECORD_SIZE];
static bool busy[NR_CPUS];

void *buffer_get(void)
{
	if (busy[this_cpu()])
		return NULL;
	busy[this_cpu()] = true;
	return buffers[this_cpu()][this_context()];
}

void buffer_put(void *buffer)
{
	busy[this_cpu()] = false;
}
