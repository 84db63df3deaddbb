/*
 * Making the machine that the options ask for.
 */
#include "src/run/machine.h"
#include "sim/work.h"
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/probes/probes.h"
#include "src/run/tasks/tasks.h"

#include <string.h>

#define OPEN_TO_ALL (-1)
#define LINUX_PARANOID 2
#define FUNCTION_SIZE 0x100

static bool program_sets_paranoid;
static long pt_type = -1, bts_type = -1;

static uint64_t read_clock(int id, void *unused UNUSED)
{
	return host_time(id);
}

static size_t read_user(uint64_t address, void *to, size_t size, void *unused UNUSED)
{
	const struct tracee *tracee = tracee_find(perfsim_task_tid(perfsim_current_task()));

	return tracee ? tracee_read_some(tracee, address, to, size) : 0;
}

/* A program that may do anything is told so, or it would skip what it is allowed to try. */
static int stage(struct perfsim_machine *machine, const struct run_options *options)
{
	int error = perfsim_machine_set(machine, PERFSIM_PARANOID,
					options->unprivileged ? options->paranoid : OPEN_TO_ALL);

	for (int cpu = 0; !error && cpu < PERFSIM_MAX_CPUS; cpu++)
		if (CPU_ISSET(cpu, &options->offline))
			error = perfsim_cpu_set_online(machine, cpu, false);
	if (!error && options->watchdog)
		error = perfsim_file_write(machine, "/proc/sys/kernel/nmi_watchdog", "1");
	for (size_t i = 0; !error && i < options->injection_count; i++)
		error = perfsim_inject_errors(machine, options->injections[i]);
	return error;
}

static int create(const struct run_options *options, struct perfsim_machine **machine)
{
	const enum perfsim_profile profile = options->profile;
	const bool has_shape = profile == PERFSIM_PROFILE_HYBRID ||
			       profile == PERFSIM_PROFILE_SPARSE || options->recording;

	*machine = NULL;
	return perfsim_machine_create(
		       PERFSIM_OPTIONS(
			       machine_options, .profile = profile, .hz = RUN_HZ,
			       .cpus = options->cpus
					       ?: has_shape ? 0
							    : cpus_of_host(),
			       .counters = options->counters, .least_period = options->least_period,
			       .no_rdpmc = !run_is_exact(), .linux_version = options->linux_version,
			       .task_gating = options->disabled, .recording = options->recording,
			       .read_clock = options->recording ? NULL : read_clock,
			       .map_ring = rings_allocate, .unmap_ring = rings_release),
		       machine)
		       ?: stage(*machine, options);
}

int run_prepare(const struct run_options *options)
{
	run_options = *options;

	const int error = create(options, &run_machine);

	if (error)
		perfsim_machine_destroy(run_machine);
	return error;
}

void machine_boot(void)
{
	perfsim_private_before_hotplug(cpus_prepare_hotplug);
	/* A recording brings tracepoints of its own, with the same names. */
	if (!run_options.recording) {
		run_check(perfsim_syscalls_register(run_machine));
		run_check(perfsim_kernel_tracepoints_register(run_machine));
	}
	if (run_options.intel) {
		pt_type = run_check(perfsim_trace_unit_add(run_machine, PERFSIM_INTEL_PT));
		bts_type = run_check(perfsim_trace_unit_add(run_machine, PERFSIM_INTEL_BTS));
	} else if (__builtin_cpu_is("amd")) {
		perfsim_private_widen_event_codes(run_machine);
	}
	run_check(
		perfsim_memory_on_user_read(perfsim_machine_memory(run_machine), read_user, NULL));
	run_check(perfsim_memory_add_symbol(perfsim_machine_memory(run_machine), "do_syscall_64",
					    in_kernel.ip, FUNCTION_SIZE));
	run_check(perfsim_private_host_probes(run_machine, &probe_host));
	run_check(perfsim_task_exit()); /* "main", whose id a real thread may have */
}

void machine_check_id(pid_t tid)
{
	if (perfsim_private_is_recorded(run_machine, tid))
		run_fail(EXIT_CANNOT_SUPERVISE,
			 "the host gave a thread the id %d, which a task of the recording has too",
			 tid);
}

bool machine_is_trace_unit(uint32_t type)
{
	return type == pt_type || type == bts_type;
}

/*
 * A program that changes user means to meet the limits of an unprivileged one. So it gets Linux's
 * default for perf_event_paranoid, unless it has set that itself.
 */
void machine_note_unprivileged(void)
{
	int level;

	if (!run_options.unprivileged && !program_sets_paranoid &&
	    !perfsim_machine_get(run_machine, PERFSIM_PARANOID, &level) && level == OPEN_TO_ALL)
		run_check(perfsim_machine_set(run_machine, PERFSIM_PARANOID, LINUX_PARANOID));
}

/* The writes by which the program changes what the supervisor keeps track of. */
static void enter_write(struct tracee *tracee)
{
	const struct sys_file *file = descriptor_find(tracee->tid, (int)tracee->call.args[0]);

	if (file && run_options.recording && !strcmp(file->path, "/sys/kernel/perfsim"))
		cpus_clear_others(tracee);
	tracee->call.sets_paranoid = file && strstr(file->path, "perf_event_paranoid");
}

static void leave_write(struct tracee *tracee)
{
	program_sets_paranoid |= tracee->call.sets_paranoid && tracee->call.result > 0;
}

const struct hook machine_hooks[] = {
	{ SYS_write, enter_write, leave_write },    { SYS_writev, enter_write, leave_write },
	{ SYS_pwrite64, enter_write, leave_write }, { SYS_pwritev, enter_write, leave_write },
	{ SYS_pwritev2, enter_write, leave_write }, { 0 },
};
