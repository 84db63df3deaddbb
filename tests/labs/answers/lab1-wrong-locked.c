/*
 * A spinlock with interrupts masked does not keep an NMI out.
 * Expect: waits for a lock that its own CPU holds
 */
#include "lab.h"
#include "lab1.h"

static char buffers[NR_CPUS][NR_CONTEXTS][RECORD_SIZE];
static bool busy[NR_CPUS][NR_CONTEXTS];
static struct spinlock guards;

void *buffer_get(void)
{
	const unsigned long flags = local_irq_save();

	spin_lock(&guards);

	const bool was_busy = busy[this_cpu()][this_context()];

	busy[this_cpu()][this_context()] = true;
	spin_unlock(&guards);
	local_irq_restore(flags);
	return was_busy ? NULL : buffers[this_cpu()][this_context()];
}

void buffer_put(void *buffer)
{
	busy[this_cpu()][this_context()] = false;
}
