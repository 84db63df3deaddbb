/*
 * Adding trace units to a machine, and showing them what its CPUs execute.
 * Linux: each driver's init call; the rest is hardware.
 */
#include "src/kernel/trace_unit/unit.h"

#include "src/kernel/events/aux.h"

#include <perfsim/work.h>

int perfsim_trace_unit_add(struct perfsim_machine *machine, enum perfsim_trace_unit unit)
{
	static const struct perfsim_pmu *const drivers[] = {
		[PERFSIM_INTEL_BTS] = &bts_pmu,
		[PERFSIM_INTEL_PT] = &pt_pmu,
		[PERFSIM_ARM_SPE] = &spe_pmu,
		[PERFSIM_CS_ETM] = &etm_pmu,
	};

	if ((unsigned int)unit >= ARRAY_SIZE(drivers))
		return refuse(EINVAL, "unknown trace unit %d", unit);
	return perfsim_pmu_register(machine, drivers[unit]);
}

int unit_check_type(struct perfsim_event *event)
{
	return event->attr.type == event->pmu->ops.type ? 0 : -ENOENT;
}

int unit_take_tracer(struct perfsim_event *event, enum branch_tracer tracer)
{
	const int error = branch_tracer_check(&event->kernel->sim, tracer);

	if (error)
		return error;
	branch_tracer_take(&event->kernel->sim, tracer);
	event->hw.config = tracer;
	return 0;
}

void unit_leave_tracer(struct perfsim_event *event)
{
	branch_tracer_leave(&event->kernel->sim, event->hw.config);
}

/* An event that ran out of room stays in for a moment, so that its deferred work disables it. */
int unit_add(struct perfsim_event *event)
{
	event->pmu->ops.start(event);
	return event->aux || event->must_disable ? 0 : -EAGAIN;
}

int unit_allocate(struct perfsim_aux_handle *handle, size_t size)
{
	handle->data = sim_alloc(size);
	return handle->data ? 0 : -ENOMEM;
}

void unit_free(struct perfsim_aux_handle *handle)
{
	sim_free(handle->data);
}

size_t unit_chunk_size(const struct perfsim_aux_handle *handle)
{
	size_t size = SIM_PAGE_SIZE;

	while (size < min_u64(handle->watermark, min_u64(handle->length, MAX_CHUNK_SIZE)))
		size *= 2;
	return size;
}

static void show_context(const struct event_context *context, const struct perfsim_op *op,
			 const struct perfsim_frame *frame)
{
	struct perfsim_event *event;

	cds_list_for_each_entry(event, &context->events, context_node) {
		struct aux_area *area = event->aux;

		if (!area || !area->driver->trace || event_excludes(event, frame))
			continue;
		area->in_driver = true;
		barrier();
		area->driver->trace(event, op, frame->kernel);
		barrier();
		area->in_driver = false;
	}
}

void units_show(const struct perfsim_op *ops, size_t count, const struct perfsim_frame *frame)
{
	struct kernel_cpu *cpu = this_cpu();

	cpu_use_begin(&cpu->sim);
	for (const struct perfsim_op *op = ops; op < ops + count; op++) {
		const uint8_t flags = irq_save(&cpu->sim);

		show_context(&cpu->events.context, op, frame);
		if (cpu->events.task_context)
			show_context(cpu->events.task_context, op, frame);
		irq_restore(&cpu->sim, flags);
	}
	cpu_use_end(&cpu->sim);
}

static struct perfsim_frame frame_at(const struct perfsim_op *op)
{
	struct cpu *cpu = this_thread.cpu;

	cpu_use_begin(cpu);

	struct perfsim_frame frame = *task_frame(cpu->current);

	cpu_use_end(cpu);
	frame.size = sizeof(frame);
	frame.ip = op->ip;
	return frame;
}

static int run_op(const struct perfsim_op *op, const struct perfsim_frame *frame)
{
	const bool missed = op->flags & PERFSIM_OP_MISS, loads = op->kind == PERFSIM_OP_LOAD;

	return perfsim_run(PERFSIM_OPTIONS(
		work, .instructions = 1, .frame = frame, .branches = op_is_branch(op),
		.branch_misses = op_is_branch(op) && missed, .loads = loads,
		.l1d_load_misses = loads && missed, .stores = op->kind == PERFSIM_OP_STORE));
}

int perfsim_execute(const struct perfsim_op *ops, size_t count)
{
	if (!this_thread.cpu)
		return cpu_missing(__func__);
	if (perfsim_current_context() != PERFSIM_TASK)
		return refuse(EINVAL, "ops are executed in task context");
	if (count && !ops)
		return refuse(EINVAL, "there is a count of ops, but no array");

	int error = 0;

	for (size_t i = 0; i < count && !error; i++)
		error = op_check(&ops[i]);
	for (size_t i = 0; i < count && !error; i++) {
		const struct perfsim_frame frame = frame_at(&ops[i]);

		units_show(&ops[i], 1, &frame);
		error = run_op(&ops[i], &frame);
	}
	return error;
}
