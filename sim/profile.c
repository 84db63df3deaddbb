/*
 * Machine profiles: what hardware a machine has. Linux: what CPUID and the firmware tell it.
 */
#include "sim/profile.h"
#include "sim/error.h"
#include "sim/machine.h"

#include <limits.h>
#include <string.h>

enum {
	DEFAULT_MHZ = 1000,
	MAX_MHZ = 100000,
};

/* The default has no fixed counter, so that any five events are one too many. */
static const struct profile {
	const char *name;
	int cpus, counters, fixed_counters, counter_bits, max_precise, branch_depth, small_counters;
} profiles[] = {
	[PERFSIM_PROFILE_DEFAULT] = { "default", 1, 4, 0, 48, 3, 16, 0 },
	[PERFSIM_PROFILE_NO_PMU] = { "no-pmu", 1, 0, 0, 48, 0, 0, 0 },
	[PERFSIM_PROFILE_HYBRID] = { "hybrid", 4, 8, 3, 48, 3, 32, 6 },
	[PERFSIM_PROFILE_SPARSE] = { "sparse", 8, 4, 0, 48, 3, 16, 0 },
	[PERFSIM_PROFILE_ARM] = { "arm", 1, 6, 1, 32, 0, 0, 0 },
};

const char *perfsim_profile_name(int profile)
{
	return (size_t)profile < ARRAY_SIZE(profiles) ? profiles[profile].name : NULL;
}

int perfsim_profile_find(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profiles[i].name, name))
			return (int)i;
	return refuse(ENOENT,
		      "there is no machine profile \"%s\": try default, no-pmu, hybrid, "
		      "sparse or arm",
		      name ?: "");
}

static int choose(int *option, const char *name, int preset, int least, int most)
{
	const int given = *option;

	*option = given == PERFSIM_NONE ? 0 : given ?: preset;
	if (*option >= least && *option <= most)
		return 0;
	if (!most)
		return refuse(EINVAL, "this profile has no %s", name);
	return refuse(EINVAL, "%s is %d to %d on this machine, not %d", name, least, most, given);
}

#define CHOOSE(member, preset, least, most) choose(&options->member, #member, preset, least, most)

static int choose_counters(struct perfsim_machine_options *options, const struct profile *profile)
{
	const bool has_pmu = profile->counters, arm = profile_is_arm(options);
	const bool x86 = has_pmu && !arm;

	options->no_rdpmc |= !x86;
	return CHOOSE(counters, profile->counters, has_pmu, has_pmu * PERFSIM_MAX_GENERAL_COUNTERS) ?:
	       CHOOSE(fixed_counters, profile->fixed_counters, 0, x86 ? 3 : arm) ?:
	       CHOOSE(counter_bits, profile->counter_bits, 8, 64) ?:
	       CHOOSE(least_period, 0, 0, x86 * UINT16_MAX) ?:
	       CHOOSE(skid, 0, 0, has_pmu ? INT_MAX : 0) ?:
	       CHOOSE(max_precise, profile->max_precise, 0, x86 * 3) ?:
	       CHOOSE(branch_depth, profile->branch_depth, 0, x86 * PERFSIM_MAX_BRANCH_DEPTH);
}

static int choose_small_cores(struct perfsim_machine_options *options,
			      const struct profile *profile)
{
	const bool hybrid = profile->small_counters;

	if (hybrid && options->cpus < 2)
		return refuse(EINVAL, "a hybrid machine needs at least 2 CPUs");
	return CHOOSE(small_cpus, hybrid ? options->cpus / 2 : 0, hybrid,
		      hybrid ? options->cpus - 1 : 0)
		       ?: CHOOSE(small_counters, profile->small_counters, hybrid,
				 hybrid * PERFSIM_MAX_GENERAL_COUNTERS);
}

static int check_constraints(const struct perfsim_machine_options *options)
{
	if (options->constraint_count > PERFSIM_MAX_CONSTRAINTS)
		return refuse(EINVAL, "a machine has at most %d constraints",
			      PERFSIM_MAX_CONSTRAINTS);
	if (options->constraint_count && !options->constraints)
		return refuse(EINVAL, "the options give a number of constraints, but no array");
	return 0;
}

int profile_apply(struct perfsim_machine_options *options)
{
	if (!perfsim_profile_name(options->profile))
		return refuse(EINVAL, "there is no machine profile %d", options->profile);

	const struct profile *profile = &profiles[options->profile];

	options->cpus = options->cpus ?: profile->cpus;
	return CHOOSE(mhz, DEFAULT_MHZ, 1, MAX_MHZ) ?: choose_counters(options, profile) ?:
	       choose_small_cores(options, profile) ?: check_constraints(options);
}

const struct perfsim_machine_options *perfsim_private_options(const struct perfsim_machine *machine)
{
	return &machine->options;
}
