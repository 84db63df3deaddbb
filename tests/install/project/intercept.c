/*
 * Names no call that perfsim::intercept defines, which must be loaded all the same.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <perfsim/machine.h>
#include <unistd.h>

int main(void)
{
	__typeof__(&access) found = (__typeof__(&access))dlsym(RTLD_DEFAULT, "access");
	struct perfsim_machine *machine;

	if (perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 1000), &machine) ||
	    found("/sys/devices/system/cpu/cpu999/online", F_OK))
		return 1;
	return perfsim_machine_destroy(machine) != 0;
}
