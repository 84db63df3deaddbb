/*
 * One pool for the whole machine, and a bit for each context.
 */
#include "lab.h"
#include "lab1.h"

#include <stdatomic.h>

static char pool[NR_CPUS * NR_CONTEXTS][RECORD_SIZE];
static atomic_flag taken[NR_CPUS * NR_CONTEXTS];
static unsigned int contexts[NR_CPUS];

void *buffer_get(void)
{
	const unsigned int mine = 1U << this_context();

	if (contexts[this_cpu()] & mine)
		return NULL;
	contexts[this_cpu()] |= mine; /* an interrupt leaves the word as it found it */
	for (int i = 0;; i = (i + 1) % (NR_CPUS * NR_CONTEXTS))
		if (!atomic_flag_test_and_set(&taken[i]))
			return pool[i];
}

void buffer_put(void *buffer)
{
	atomic_flag_clear(&taken[((char *)buffer - pool[0]) / RECORD_SIZE]);
	contexts[this_cpu()] &= ~(1U << this_context());
}
