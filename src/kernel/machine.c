/*
 * Booting a machine and shutting it down, and the way in and out of its events lock.
 * Linux: perf_event_init() and the system call boundary.
 */
#include "sim/frontend.h"
#include "src/kernel/events/event.h"
#include "src/kernel/hardware/driver.h"
#include "src/kernel/history/design.h"
#include "src/kernel/history/gallery.h"
#include "src/kernel/path.h"

int kernel_enter(struct kernel *kernel)
{
	if (!kernel)
		return refuse_null("the machine");
	return machine_enter(&kernel->sim, &kernel->lock);
}

/* Destroying an event can take a grace period, which must not hold up every other call. */
static void unlock_and_reap(struct kernel *kernel)
{
	const bool ring_is_dying = kernel->ring_is_dying;
	struct perfsim_event *event, *next;
	CDS_LIST_HEAD(dying);

	cds_list_splice(&kernel->dying, &dying);
	CDS_INIT_LIST_HEAD(&kernel->dying);
	kernel->ring_is_dying = false;
	mutex_unlock(&kernel->sim, &kernel->lock);

	cds_list_for_each_entry_safe(event, next, &dying, node)
		event_destroy(event);
	if (ring_is_dying)
		rcu_run_deferred(&kernel->sim, 1); /* a ring is too large to wait for a batch */
}

void kernel_leave(struct kernel *kernel)
{
	unlock_and_reap(kernel);
	machine_call_end(&kernel->sim);
}

static void init_kernel(struct kernel *kernel)
{
	kernel->lock.name = "events";
	kernel->wake_lock.name = "wakeups";
	CDS_INIT_LIST_HEAD(&kernel->events);
	CDS_INIT_LIST_HEAD(&kernel->dying);
	settings_init(kernel);
	registry_init(&kernel->registry);
	cgroups_init(kernel);
	oprofile_init(kernel);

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

/* Today's path, with the steps of a fault or an older design if the options ask for one. */
static int choose_path(struct kernel *kernel)
{
	kernel->path = path_needs_points(&kernel->sim.options) ? &path_with_points : &plain_path;

	const int error = gallery_install(kernel) ?: design_install(kernel);

	for_each_cpu(cpu, &kernel->sim)
		kernel_cpu_of(cpu)->has_plain_path =
			kernel->path == &plain_path && rcu_has_membarrier();
	return error;
}

static void free_kernel(struct kernel *kernel)
{
	backend_free(kernel->oprofile.backend);
	registry_free(kernel);
	design_free(kernel);
	pmus_free(kernel);
	cgroups_free(kernel);
	accounts_free(kernel);
	machine_destroy(&kernel->sim);
}

static int start_first_task(struct perfsim_machine *machine)
{
	struct perfsim_task *task;

	return perfsim_cpu_enter(machine, 0) ?:
	       perfsim_task_fork(PERFSIM_OPTIONS(task_options, .comm = "main"), &task) ?:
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
	struct perfsim_machine *created;
	int error = machine_create(options, &sizes, &created);

	if (error)
		return error;

	struct kernel *kernel = kernel_of(created);

	init_kernel(kernel);
	error = choose_path(kernel);
	error = error ?: pmu_add(kernel, &software_pmu) ?: pmu_add(kernel, &clock_pmu) ?:
		pmu_add(kernel, &tracepoint_pmu) ?: hardware_register(created);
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

	/* Taking the machine apart is not one of the steps that a test is watching for. */
	machine->options.points = false;
	while (!list_is_empty(&kernel->events))
		event_abandon(cds_list_entry(kernel->events.prev, struct perfsim_event, node));
	unlock_and_reap(kernel);
	free_kernel(kernel);
	this_thread.sleeping_calls--;
	library_leave();
	return 0;
}
