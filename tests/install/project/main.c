/*
 * Uses a machine and a format, which between them need every library that perfsim does.
 */
#include <perfsim/jemalloc.h>
#include <perfsim/perfsim.h>

/* The library has a private function of this name, which must not clash with it. */
void mutex_lock(void);
void mutex_lock(void)
{
}

int main(void)
{
	struct perfsim_machine *machine;
	struct perfsim_format *format;

#ifdef PERFSIM_WITH_JEMALLOC
	if (perfsim_set_allocator(perfsim_jemalloc()))
		return 1;
#endif
	if (perfsim_machine_create(NULL, &machine) || !perfsim_format_parse("a", "", 0, &format))
		return 1;
	return perfsim_machine_destroy(machine) != 0;
}
