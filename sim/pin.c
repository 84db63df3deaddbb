/*
 * Binding a CPU's thread to a host CPU. hwloc is loaded only for this, because loading it would
 * cost every test several times what the rest of its start-up does.
 * Linux has no counterpart.
 */
#include "sim/cancel.h"
#include "sim/cpu.h"
#include "sim/frontend.h"

#include <dlfcn.h>
#include <hwloc.h>
#include <pthread.h>
#include <string.h>

#define HWLOC_LIBRARY "libhwloc.so.15"

/* Call hwloc's function @name, with the prototype that its header gives. */
#define HWLOC(name) ((__typeof__(&hwloc_##name))dlsym(library, "hwloc_" #name))

static void *library;
static hwloc_topology_t topology;
static int load_error;

static void load(void)
{
	frontend_use_host(true);
	library = dlopen(HWLOC_LIBRARY, RTLD_NOW);
	if (!library)
		load_error = ELIBACC;
	else if (HWLOC(topology_init)(&topology) ||
		 HWLOC(topology_set_flags)(topology,
					   HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
						   HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING) ||
		 HWLOC(topology_load)(topology))
		load_error = errno;
	frontend_use_host(false);
}

int perfsim_cpu_pin(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!this_thread.cpu)
		return cpu_missing(__func__);

	CANCEL_HELD();
	pthread_once(&once, load);
	if (load_error)
		return refuse(load_error, "cannot read the host's topology with " HWLOC_LIBRARY
					  ", of hwloc 2.5 or later");

	const int depth = HWLOC(get_type_depth)(topology, HWLOC_OBJ_PU);
	const unsigned int count = HWLOC(get_nbobjs_by_depth)(topology, depth);
	const struct hwloc_obj *unit =
		HWLOC(get_obj_by_depth)(topology, depth, this_thread.cpu->number % count);

	if (HWLOC(set_cpubind)(topology, unit->cpuset, HWLOC_CPUBIND_THREAD)) {
		const int error = errno;

		return refuse(error, "cannot bind to host CPU %u: %s", unit->os_index,
			      strerror(error));
	}
	return (int)unit->os_index;
}
