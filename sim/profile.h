/*
 * Machine profiles: what hardware a machine has. Linux: what CPUID and the firmware tell it.
 */
#ifndef SIM_PROFILE_H
#define SIM_PROFILE_H

#include <perfsim/machine.h>

/* Fill in what @options leave to their profile, and make PERFSIM_NONE 0. Returns 0 or -EINVAL. */
int profile_apply(struct perfsim_machine_options *options);

/* The options of @machine, as that has left them. For the supervisor's cpuid. */
PERFSIM_API const struct perfsim_machine_options *
perfsim_private_options(const struct perfsim_machine *machine);

static inline bool profile_is_arm(const struct perfsim_machine_options *options)
{
	return options->profile == PERFSIM_PROFILE_ARM;
}

/* The hybrid's cores follow the rules of Alder Lake, and other x86 cores those of Skylake. */
static inline bool profile_is_recent_intel(const struct perfsim_machine_options *options)
{
	return options->profile == PERFSIM_PROFILE_HYBRID;
}

static inline bool profile_boots_cpu(const struct perfsim_machine_options *options, int cpu)
{
	return options->profile != PERFSIM_PROFILE_SPARSE || cpu % 4 < 2;
}

static inline bool profile_is_small_core(const struct perfsim_machine_options *options, int cpu)
{
	return cpu >= options->cpus - options->small_cpus;
}

#endif
