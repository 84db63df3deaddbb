/*
 * The NMI watchdog, which holds a counter on each CPU. No CPU here ever locks up, so that is all
 * that it does. Linux: kernel/watchdog_perf.c.
 */
#include "src/kernel/hardware/watchdog.h"
#include "src/kernel/events/event.h"

#include <linux/magic.h>

#define PERIOD_SECONDS 10

static void ignore(struct perfsim_event *event UNUSED,
		   const struct perfsim_overflow *overflow UNUSED, void *data UNUSED)
{
}

/* On a hybrid machine, each kind of core has a PMU that must be named. */
static uint64_t cycles_on(const struct kernel *kernel, int cpu)
{
	for (size_t i = 0; i < kernel->pmus.count; i++) {
		const struct perfsim_pmu *pmu = &kernel->pmus.all[i]->ops;

		if ((pmu->flags & PERFSIM_PMU_EXTENDED_TYPE) && pmu->covers &&
		    pmu->covers(cpu, pmu->data))
			return (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT |
			       PERF_COUNT_HW_CPU_CYCLES;
	}
	return PERF_COUNT_HW_CPU_CYCLES;
}

/* Needs the watchdog's lock. */
static int place_counters(struct kernel *kernel)
{
	int error = 0;

	for (int cpu = 0; !error && cpu < kernel->sim.cpu_count; cpu++) {
		struct perfsim_event **counter = &kernel_cpu(kernel, cpu)->watchdog;

		if (!kernel->has_watchdog || !perfsim_cpu_is_online(&kernel->sim, cpu)) {
			perfsim_event_close(*counter);
			*counter = NULL;
		} else if (!*counter) {
			error = perfsim_counter_create(
				&kernel->sim,
				PERFSIM_ATTR(.config = cycles_on(kernel, cpu), .pinned = 1,
					     .sample_period = PERIOD_SECONDS * 1000000ULL *
							      kernel->sim.options.mhz),
				NULL, cpu, ignore, NULL, counter);
		}
	}
	return error;
}

static int change(struct kernel *kernel, bool is_on)
{
	int error = machine_enter(&kernel->sim, &kernel->watchdog_lock);

	if (error)
		return error;
	WRITE_ONCE(kernel->has_watchdog, is_on);
	error = place_counters(kernel);
	if (error) {
		WRITE_ONCE(kernel->has_watchdog, false);
		place_counters(kernel);
	}
	machine_leave(&kernel->sim, &kernel->watchdog_lock);
	return error;
}

int watchdog_follow_cpus(struct kernel *kernel)
{
	return READ_ONCE(kernel->has_watchdog) ? change(kernel, true) : 0;
}

static int print_state(const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, READ_ONCE(kernel_of(node->machine)->has_watchdog));
}

static int write_state(const struct fs_node *node, const char *text, uint64_t position)
{
	int value;

	if (position || fs_parse_int(node, text, &value))
		return position ? 0 : -EINVAL;
	if (value && !node->machine->options.counters)
		return refuse(EOPNOTSUPP,
			      "the watchdog needs a counter, and this machine has none");
	if (value != 0 && value != 1)
		return refuse(EINVAL, "nmi_watchdog is 0 or 1, not %d", value);
	return change(kernel_of(node->machine), value);
}

static const struct fs_kind state_file = { "nmi_watchdog", .read = print_state,
					   .write = write_state };

const struct fs_mount watchdog_mounts[] = {
	{ "/proc/sys/kernel/nmi_watchdog", PROC_SUPER_MAGIC, &state_file, .share = FS_HIDES_HOST },
	{ 0 },
};
