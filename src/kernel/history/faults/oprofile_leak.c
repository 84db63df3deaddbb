/*
 * oprofile-leak: a start of OProfile that fails keeps its counters.
 * Linux: op_create_counter(), op_perf_start() and op_perf_stop(), as first posted in 2010.
 */
#include "src/kernel/history/gallery.h"
#include "src/kernel/oprofile/oprofile.h"

static void forget_the_refused_counter(struct backend *backend)
{
	gallery_mark("OProfile's start has failed. It should now release every counter that it has "
		     "made, but it keeps them.");
	for (struct backend_cpu *cpu = backend->cpus; cpu < backend->cpus + backend->cpu_count;
	     cpu++)
		for (int i = 0; i < backend->arch.counters; i++)
			if (cpu->events[i] &&
			    perfsim_event_get_state(cpu->events[i]) == PERFSIM_EVENT_ERROR)
				WRITE_ONCE(cpu->events[i], NULL);
}

static void stop_online_cpus(struct backend *backend)
{
	for (int cpu = 0; cpu < backend->cpu_count; cpu++)
		if (perfsim_cpu_is_online(backend->machine, cpu))
			backend_stop_cpu(backend, cpu);
		else
			gallery_mark("OProfile's stop misses the counters of an offline CPU.");
}

static void set_hooks(struct kernel *kernel)
{
	kernel->oprofile->abandon = forget_the_refused_counter;
	kernel->oprofile->stop = stop_online_cpus;
}

const struct fault oprofile_leak = {
	.about = {
		.name = "oprofile-leak",
		.mistake = "A start that fails keeps the counters that it has made, and never releases "
			   "the one that was refused. Stop misses CPUs that have gone offline.",
		.scenario = "CPU 0 starts OProfile while CPU 1 pins an event to its own only counter. "
			    "Once both have finished, CPU 0's counter must be free.",
		.mend = "On a failed start and at stop, release every counter of every possible CPU.",
	},
	.set_hooks = set_hooks,
	.scenario = &profile_against_pinned,
};
