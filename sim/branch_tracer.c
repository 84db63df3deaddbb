/*
 * Intel's ways of following branches. They share hardware, so a machine uses one at a time.
 * Linux: x86_add_exclusive().
 */
#include "sim/branch_tracer.h"
#include "sim/machine.h"
#include "sim/profile.h"

/* NULL for one that keeps no other out. Two with the same name can be used together. */
static const char *user_name(const struct perfsim_machine *machine, enum branch_tracer tracer)
{
	static const char core[] = "events that sample branches";
	static const char *const names[TRACER_KINDS] = {
		[TRACER_BRANCH_STACK] = core,
		[TRACER_BRANCH_SAMPLES] = core,
		[TRACER_BTS] = "intel_bts",
		[TRACER_PT] = "intel_pt",
	};

	return tracer == TRACER_PT && profile_is_recent_intel(&machine->options) ? NULL
										 : names[tracer];
}

int branch_tracer_check(const struct perfsim_machine *machine, enum branch_tracer tracer)
{
	const char *wanted = user_name(machine, tracer);

	for (enum branch_tracer other = TRACER_NONE; wanted && other < TRACER_KINDS; other++) {
		const char *name = user_name(machine, other);

		if (name && name != wanted && READ_ONCE(machine->branch_tracers[other]))
			return refuse(EBUSY, "the hardware that follows branches is in use by %s",
				      name);
	}
	return 0;
}

void branch_tracer_take(struct perfsim_machine *machine, enum branch_tracer tracer)
{
	__atomic_add_fetch(&machine->branch_tracers[tracer], 1, __ATOMIC_RELAXED);
}

void branch_tracer_leave(struct perfsim_machine *machine, enum branch_tracer tracer)
{
	__atomic_sub_fetch(&machine->branch_tracers[tracer], 1, __ATOMIC_RELAXED);
}
