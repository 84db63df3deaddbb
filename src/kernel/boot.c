/*
 * Booting a machine and shutting it down: the one place that knows every part of the kernel.
 * Linux: start_kernel(), and the initcalls of perf, tracing and OProfile.
 */
#include "sim/alloc.h"
#include "sim/cancel.h"
#include "sim/frontend.h"
#include "sim/options.h"
#include "src/kernel/events/breakpoint.h"
#include "src/kernel/events/clock.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/path.h"
#include "src/kernel/events/software.h"
#include "src/kernel/hardware/driver.h"
#include "src/kernel/history/design.h"
#include "src/kernel/history/gallery.h"
#include "src/kernel/oprofile/oprofile.h"
#include "src/kernel/playback/playback.h"
#include "src/kernel/sched/switch.h"
#include "src/kernel/sched/task.h"
#include "src/kernel/sched/thread.h"
#include "src/kernel/sched/trace.h"
#include "src/kernel/sys/errors.h"
#include "src/kernel/sys/script.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/hit.h"
#include "src/kernel/trace/perf.h"

static void init_cpus(struct kernel *kernel)
{
	for_each_cpu(each, &kernel->sim) {
		struct kernel_cpu *cpu = kernel_cpu_of(each);

		cpu->filter_env = (struct perfsim_filter_env){ .cpu = each->number,
							       .comm = each->idle->comm,
							       .memory = kernel->sim.memory };
		kernel_task_init(kernel_task_of(each->idle), NULL);
		cpu_events_init(cpu);
		kernel->online_cpus += each->online;
	}
}

/* Today's kernel, with a fault or an older design built in if the options ask for one. */
static int choose_path(struct kernel *kernel)
{
	kernel->path = path_needs_points(&kernel->sim.options) ? &path_with_points : &plain_path;

	const int error = gallery_install(kernel) ?: design_install(kernel);

	for_each_cpu(cpu, &kernel->sim)
		kernel_cpu_of(cpu)->has_plain_path =
			kernel->path == &plain_path && rcu_has_membarrier();
	return error;
}

/* The order shows in that of inherited events: see place_in_tree(). */
static int add_pmus(struct kernel *kernel)
{
	return pmu_add(kernel, &breakpoint_pmu) ?: pmu_add(kernel, &cpu_clock_pmu) ?: pmu_add(kernel, &task_clock_pmu) ?: pmu_add(kernel, &software_pmu) ?:
	       pmu_add(kernel, &tracepoint_pmu) ?: probe_pmus_add(kernel) ?: hardware_register(&kernel->sim);
}

static int init_kernel(struct kernel *kernel)
{
	kernel_init(kernel);
	init_cpus(kernel);
	kernel->watchdog_lock.name = "watchdog";
	kernel->sim.visit_task = thread_visit;
	kernel->switch_out = switch_events_out;
	return registry_init(kernel) ?: oprofile_init(kernel) ?: choose_path(kernel) ?:
	       add_pmus(kernel) ?: playback_install(kernel);
}

/* Each part allows for a boot that failed before it was set up. */
static void free_kernel(struct kernel *kernel)
{
	oprofile_free(kernel);
	registry_free(kernel);
	script_free(kernel);
	error_rules_free(kernel);
	sim_free(kernel->path_data);
	kernel_free(kernel);
	sched_trace_free(kernel->sched_trace);
	playback_free(kernel->playback);
	machine_destroy(&kernel->sim);
}

static int start_first_task(struct perfsim_machine *machine)
{
	const pid_t pid =
		playback_uses_id(kernel_of(machine), PERFSIM_FIRST_PID) ? 0 : PERFSIM_FIRST_PID;
	struct perfsim_task *task;

	return perfsim_cpu_enter(machine, 0) ?:
	       perfsim_task_fork(PERFSIM_OPTIONS(task_options, .comm = "main", .tid = pid), &task) ?:
	       perfsim_task_switch(task);
}

int perfsim_machine_create(const struct perfsim_machine_options *options,
			   struct perfsim_machine **machine)
{
	if (!machine)
		return refuse_null("the place for the machine");

	static const struct machine_sizes sizes = { .machine = sizeof(struct kernel),
						    .cpu = sizeof(struct kernel_cpu),
						    .task = sizeof(struct kernel_task) };
	struct perfsim_machine_options chosen;
	struct perfsim_machine *created;
	struct playback *playback = NULL;

	CANCEL_HELD();

	int error = options_copy(&chosen, sizeof(chosen), options);

	chosen.size = sizeof(chosen);
	error = error ?: playback_load(&chosen, &playback) ?: machine_create(&chosen, &sizes, &created);
	if (error) {
		playback_free(playback);
		return error;
	}

	struct kernel *kernel = kernel_of(created);

	kernel->playback = playback;
	error = init_kernel(kernel);
	if (!error && frontend)
		error = frontend->created(created);
	if (!error && !this_thread.cpu)
		error = start_first_task(created);
	if (error)
		free_kernel(kernel);
	else
		*machine = created;
	return error;
}

int perfsim_machine_destroy(struct perfsim_machine *machine)
{
	if (!machine)
		return 0;
	machine_announce_end(machine);

	struct kernel *kernel = kernel_of(machine);
	int error = kernel_enter(kernel);

	if (error)
		return error;
	error = machine_check_unused(machine);
	if (error) {
		kernel_leave(kernel);
		return error;
	}

	/* Taking the machine apart is not what a test is watching for. */
	machine->options.points = false;
	kernel_close_all(kernel);
	free_kernel(kernel);
	sleeping_call_end();
	library_leave();
	return 0;
}
