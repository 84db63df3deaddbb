/*
 * OProfile's states: set up, started and stopped; and what it needs from the architecture.
 * Linux: oprofile_setup(), oprofile_start(), oprofile_stop() and oprofile_arch_init().
 */
#include "src/kernel/oprofile/oprofile.h"
#include "sim/alloc.h"

#define DEFAULT_CPU_BUFFER_SIZE 8192

static uint32_t copy_callers(const struct perfsim_frame *frame, uint64_t *callers, uint32_t depth)
{
	uint32_t count = 0;

	for (; count < depth && count < frame->caller_count; count++)
		callers[count] = frame->callers[count];
	return count;
}

int oprofile_init(struct kernel *kernel)
{
	struct oprofile *oprofile = sim_alloc(sizeof(*oprofile));

	if (!oprofile)
		return -ENOMEM;
	oprofile->lock.name = "oprofile";
	oprofile->arch = (struct oprofile_arch){ kernel->sim.options.counters, copy_callers };
	oprofile->files.cpu_buffer_size = DEFAULT_CPU_BUFFER_SIZE;
	oprofile->abandon = oprofile->stop = backend_stop;
	kernel->oprofile = oprofile;
	return 0;
}

void oprofile_free(struct kernel *kernel)
{
	if (kernel->oprofile)
		backend_free(kernel->oprofile->backend);
	sim_free(kernel->oprofile);
}

int oprofile_enter(struct kernel *kernel)
{
	if (!kernel)
		return refuse_null("the machine");
	if (!kernel->oprofile->arch.counters)
		return refuse(ENODEV, "OProfile needs hardware counters, and the machine has none");
	return machine_enter(&kernel->sim, &kernel->oprofile->lock);
}

void oprofile_leave(struct kernel *kernel)
{
	machine_leave(&kernel->sim, &kernel->oprofile->lock);
}

static int with_lock(struct perfsim_machine *machine, int (*action)(struct kernel *kernel))
{
	struct kernel *kernel = kernel_of(machine);
	int result = oprofile_enter(kernel);

	if (result)
		return result;
	result = action(kernel);
	oprofile_leave(kernel);
	return result;
}

static int count_counters(struct kernel *kernel)
{
	return kernel->oprofile->arch.counters;
}

int perfsim_oprofile_counters(struct perfsim_machine *machine)
{
	return with_lock(machine, count_counters);
}

static int set_up(struct kernel *kernel)
{
	struct oprofile *oprofile = kernel->oprofile;
	struct backend *before = oprofile->backend;

	if (oprofile->is_started)
		return refuse(EBUSY, "OProfile is started: stop it before setting it up again");

	const int error =
		backend_setup(&kernel->sim, &oprofile->arch, &oprofile->files, &oprofile->backend);

	if (!error)
		backend_free(before);
	return error;
}

int perfsim_oprofile_setup(struct perfsim_machine *machine)
{
	return with_lock(machine, set_up);
}

static int start(struct kernel *kernel)
{
	struct oprofile *oprofile = kernel->oprofile;

	if (!oprofile->backend)
		return refuse(EINVAL, "OProfile must be set up before it is started");

	const int error = backend_start(oprofile->backend);

	if (error)
		oprofile->abandon(oprofile->backend);
	oprofile->is_started = !error;
	return error;
}

int perfsim_oprofile_start(struct perfsim_machine *machine)
{
	return with_lock(machine, start);
}

static int stop(struct kernel *kernel)
{
	struct oprofile *oprofile = kernel->oprofile;

	if (oprofile->is_started)
		oprofile->stop(oprofile->backend);
	oprofile->is_started = false;
	return 0;
}

int perfsim_oprofile_stop(struct perfsim_machine *machine)
{
	return with_lock(machine, stop);
}

int perfsim_oprofile_next(struct perfsim_machine *machine, struct perfsim_oprofile_sample *sample)
{
	if (!sample)
		return refuse_null("the place for the sample");

	struct kernel *kernel = kernel_of(machine);
	int result = oprofile_enter(kernel);

	if (result)
		return result;

	struct backend *backend = kernel->oprofile->backend;

	for (int cpu = 0; !result && backend && cpu < backend->cpu_count; cpu++)
		result = sample_buffer_take(&backend->cpus[cpu].buffer, sample);
	oprofile_leave(kernel);
	return result;
}
