/*
 * OProfile's counters, as pinned in-kernel perf events on each CPU.
 * Linux: op_perf_setup(), op_perf_start(), op_perf_stop() and op_overflow_handler().
 */
#include "src/kernel/oprofile/backend.h"
#include "sim/alloc.h"

void backend_overflow(struct perfsim_event *event, const struct perfsim_overflow *overflow,
		      void *data)
{
	struct backend *backend = data;
	const struct perfsim_task *task = perfsim_current_task();
	const int number = perfsim_current_cpu();
	struct backend_cpu *cpu = &backend->cpus[number];
	int counter = 0;

	while (counter < backend->arch.counters && READ_ONCE(cpu->events[counter]) != event)
		counter++;
	if (counter == backend->arch.counters) {
		error_report_misuse("stray-overflow",
				    "an overflow on CPU %d belongs to none of OProfile's counters",
				    number);
		return;
	}

	struct perfsim_oprofile_sample sample = { .ip = overflow->frame->ip,
						  .pid = perfsim_task_pid(task),
						  .tid = perfsim_task_tid(task),
						  .cpu = number,
						  .counter = counter,
						  .kernel = overflow->frame->kernel };

	sample.depth = backend->arch.backtrace(overflow->frame, sample.callers, backend->depth);
	sample_buffer_put(&cpu->buffer, &sample);
}

static int read_files(struct backend *backend, const struct oprofile_files *files)
{
	backend->depth = files->backtrace_depth;
	for (int counter = 0; counter < backend->arch.counters; counter++) {
		const struct counter_files *folder = &files->counters[counter];

		if (!folder->enabled)
			continue;
		if (!folder->count)
			return refuse(EINVAL,
				      "OProfile's counter %d is enabled, but its count is 0",
				      counter);
		backend->attrs[counter] =
			*PERFSIM_ATTR(.type = PERF_TYPE_RAW, .config = folder->event,
				      .sample_period = folder->count, .pinned = 1, .disabled = 1);
	}
	return 0;
}

int backend_setup(struct perfsim_machine *machine, const struct oprofile_arch *arch,
		  const struct oprofile_files *files, struct backend **created)
{
	const int cpus = perfsim_machine_cpus(machine);
	struct backend *backend = sim_alloc(sizeof(*backend) + cpus * sizeof(backend->cpus[0]));

	if (!backend)
		return -ENOMEM;
	backend->machine = machine;
	backend->arch = *arch;
	backend->cpu_count = cpus;

	int error = read_files(backend, files);

	for (int cpu = 0; !error && cpu < cpus; cpu++)
		error = sample_buffer_init(&backend->cpus[cpu].buffer, files->cpu_buffer_size,
					   backend->depth);
	if (error)
		backend_free(backend);
	else
		*created = backend;
	return error;
}

void backend_free(struct backend *backend)
{
	for (int cpu = 0; backend && cpu < backend->cpu_count; cpu++)
		sample_buffer_free(&backend->cpus[cpu].buffer);
	sim_free(backend);
}

/* The slot is cleared last, so that the counter's final overflow still finds its number. */
static void release(struct perfsim_event **slot)
{
	perfsim_event_close(*slot);
	WRITE_ONCE(*slot, NULL);
}

static int start_counter(struct backend *backend, int cpu, int counter)
{
	struct perfsim_event **slot = &backend->cpus[cpu].events[counter], *event;

	/* Unplugging a CPU turns its counters off for good. */
	if (*slot && perfsim_event_get_state(*slot) == PERFSIM_EVENT_OFF)
		release(slot);
	if (*slot || !backend->attrs[counter].size)
		return 0;

	int error = perfsim_counter_create(backend->machine, &backend->attrs[counter], NULL, cpu,
					   backend_overflow, backend, &event);

	if (error)
		return error;
	/* It is enabled only once it has its slot, for the same reason as in release(). */
	WRITE_ONCE(*slot, event);
	error = perfsim_event_enable(event);
	if (!error && perfsim_event_get_state(event) != PERFSIM_EVENT_ACTIVE)
		return refuse(EBUSY, "CPU %d has no counter free for OProfile's counter %d", cpu,
			      counter);
	return error;
}

int backend_start(struct backend *backend)
{
	for (int cpu = 0; cpu < backend->cpu_count; cpu++) {
		for (int counter = 0; counter < backend->arch.counters; counter++) {
			const int error = perfsim_cpu_is_online(backend->machine, cpu)
						  ? start_counter(backend, cpu, counter)
						  : 0;

			if (error)
				return error;
		}
	}
	return 0;
}

void backend_stop_cpu(struct backend *backend, int cpu)
{
	for (int counter = 0; counter < backend->arch.counters; counter++)
		release(&backend->cpus[cpu].events[counter]);
}

void backend_stop(struct backend *backend)
{
	for (int cpu = 0; cpu < backend->cpu_count; cpu++)
		backend_stop_cpu(backend, cpu);
}
