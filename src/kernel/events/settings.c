/*
 * The limits that an administrator sets. Linux: the perf_event_ entries of kernel/sysctl.c.
 */
#include "src/kernel/events/settings.h"
#include "src/kernel/events/kernel.h"

#include <limits.h>

static const struct {
	const char *name;
	int initial, lowest, highest;
} settings[SETTING_COUNT] = {
	[PERFSIM_PARANOID] = { "perf_event_paranoid", 2, -1, INT_MAX },
	[PERFSIM_MAX_SAMPLE_RATE] = { "perf_event_max_sample_rate", 100000, 1, INT_MAX },
	[PERFSIM_MAX_STACK] = { "perf_event_max_stack", PERF_MAX_STACK_DEPTH, 0,
				MOST_CALLCHAIN_ADDRESSES },
	[PERFSIM_MLOCK_KB] = { "perf_event_mlock_kb", 516, 0, INT_MAX },
	[PERFSIM_MEMLOCK_KB] = { "RLIMIT_MEMLOCK", 8192, 0, INT_MAX },
};

void settings_init(struct kernel *kernel)
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		kernel->settings[i] = settings[i].initial;
}

int perfsim_machine_set(struct perfsim_machine *machine, enum perfsim_setting setting, int value)
{
	if (!machine)
		return refuse_null("the machine");
	if ((unsigned int)setting >= SETTING_COUNT)
		return refuse(EINVAL, "there is no setting %d", setting);
	if (value < settings[setting].lowest || value > settings[setting].highest)
		return refuse(EINVAL, "%s is %d to %d, not %d", settings[setting].name,
			      settings[setting].lowest, settings[setting].highest, value);
	if (setting == PERFSIM_MAX_STACK && READ_ONCE(kernel_of(machine)->census.callchains))
		return refuse(EBUSY, "%s cannot change while an event has callchains",
			      settings[setting].name);
	WRITE_ONCE(kernel_of(machine)->settings[setting], value);
	return 0;
}

int perfsim_machine_get(const struct perfsim_machine *machine, enum perfsim_setting setting,
			int *value)
{
	if (!machine || !value)
		return refuse_null("the machine, or the place for the value,");
	if ((unsigned int)setting >= SETTING_COUNT)
		return refuse(EINVAL, "there is no setting %d", setting);
	*value = kernel_setting(kernel_of(machine), setting);
	return 0;
}
