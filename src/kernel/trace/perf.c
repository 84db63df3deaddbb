/*
 * The tracepoint PMU: perf events on tracepoints.
 * Linux: perf_tracepoint in kernel/events/core.c, and kernel/trace/trace_event_perf.c.
 */
#include "src/kernel/trace/perf.h"
#include "sim/alloc.h"
#include "sim/linux.h"
#include "src/kernel/events/sample.h"
#include "src/kernel/events/software.h"
#include "src/kernel/filter/filter.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/hit.h"
#include "src/kernel/trace/probe.h"
#include "src/kernel/trace/registry.h"
#include "src/kernel/trace/syscall.h"

static int lock_registry(struct kernel *kernel)
{
	return mutex_lock(&kernel->sim, &kernel->registry->lock);
}

static void unlock_registry(struct kernel *kernel)
{
	mutex_unlock(&kernel->sim, &kernel->registry->lock);
}

/* A hit that found the probe before it was removed may still be using the lists and buffers. */
static void await_readers(struct kernel *kernel)
{
	rcu_synchronize(&kernel->sim);
}

const struct perf_hooks default_perf_hooks = {
	.unlock_after_refusal = unlock_registry,
	.lock_to_close = lock_registry,
	.unlock_after_close = unlock_registry,
	.await_readers = await_readers,
};

/* The probe goes on last, so that a hit need test no pointer. */
static int set_up(struct kernel *kernel, struct trace_call *call)
{
	struct registry *registry = kernel->registry;
	const size_t cpus = kernel->sim.cpu_count;
	struct perfsim_event **lists = sim_alloc_array(cpus, sizeof(*lists));

	if (!lists)
		return -ENOMEM;
	if (!registry->buffer_users) {
		registry->buffers = sim_alloc_array(cpus * CONTEXT_COUNT, TRACE_BUFFER_SIZE);
		if (!registry->buffers) {
			sim_free(lists);
			return -ENOMEM;
		}
		for (size_t cpu = 0; cpu < cpus; cpu++)
			kernel_cpu(kernel, (int)cpu)->buffers =
				registry->buffers + cpu * CONTEXT_COUNT * TRACE_BUFFER_SIZE;
		point(&kernel->sim, "buffers.allocated", registry->buffers, 0, 0);
	}
	registry->buffer_users++;
	call->lists = lists;
	for (size_t cpu = 0; call->tracepoint->slot < NEAR_SLOTS && cpu < cpus; cpu++)
		kernel_cpu(kernel, (int)cpu)->near_lists[call->tracepoint->slot] = &lists[cpu];
	point(&kernel->sim, "lists.allocated", lists, call->id, 0);
	syscall_note_perf_probe(registry, call, 1);
	probe_attach(call, &call->perf_probe);
	point(&kernel->sim, "probe.added", call, call->id, 1);
	return 0;
}

/* Raw data shows the kernel's memory, except the arguments of a task's own system calls. */
static int check_access(const struct perfsim_event *event, const struct trace_call *call)
{
	if (event->root != event || event->in_kernel ||
	    !(event->attr.sample_type & PERF_SAMPLE_RAW))
		return 0;
	if (event->hw.task && (call->tracepoint->flags & TRACEPOINT_ANY_USER))
		return 0;
	return access_check(event->kernel, ACCESS_RAW_TRACEPOINTS);
}

/* A system call's samples show where the task made it. */
static const struct perfsim_frame *frame_of(const struct trace_call *call)
{
	if (call->tracepoint->flags & TRACEPOINT_USER_FRAME)
		return &this_thread.cpu->current->user_frame;
	return &call->site;
}

void tracepoint_overflow(struct perfsim_event *event, const void *record, uint32_t size,
			 uint64_t count, const struct perfsim_frame *frame)
{
	struct perfsim_overflow overflow = { .frame = frame ?: frame_of(event->hw.data),
					     .period = count,
					     .raw = record,
					     .raw_size = size };

	software_sample(this_cpu(), event, count, &overflow);
}

/* Linux takes only events that are bound to this CPU, and does not ask whether they are enabled. */
void tracepoint_count_for(const struct perfsim_task *target, const struct trace_call *call,
			  const void *record, uint32_t size, uint64_t count)
{
	struct kernel_cpu *cpu = this_cpu();
	struct event_context *context = load_acquire(kernel_task_of(target)->context);
	const uint8_t flags = spin_lock_irqsave(&context->lock);
	struct perfsim_event *event;

	cds_list_for_each_entry(event, &context->events, context_node) {
		if (event->hw.data != call || event->hw.cpu != cpu->sim.number ||
		    event->attr.sigtrap || event->excludes_site || target->gated)
			continue;

		const struct perfsim_filter *filter = load_acquire(event->filter);
		struct perfsim_hits *tally = event_tally(event, cpu->sim.number);

		if (filter && !filter_match(filter, record, size, &cpu->filter_env)) {
			local_add(&tally->filtered, 1);
			continue;
		}
		local_add(&event->count, count);
		local_add(&tally->counted, 1);
		local_add(&tally->unsampled, event->is_sampling); /* it is not scheduled in */
	}
	spin_unlock_irqrestore(&context->lock, flags);
}

int tracepoint_acquire(struct perfsim_event *event, struct trace_call *call)
{
	struct kernel *kernel = event->kernel;
	int error = check_access(event, call);

	if (!error && !call->perf_users)
		error = uprobes_admit(kernel->registry, call, true);
	if (!error && kernel->registry->hooks.acquiring)
		kernel->registry->hooks.acquiring(call, event);
	if (!error && !call->perf_users)
		error = set_up(kernel, call);
	if (error)
		return error;
	call->perf_users++;
	point(&kernel->sim, "tracepoint.acquired", call->tracepoint, call->id, call->perf_users);
	event->hw.data = call;
	if (event->root == event)
		uprobes_changed(kernel->registry, call);
	if (call->tracepoint->flags & TRACEPOINT_USER_FRAME)
		event->template_use = TEMPLATE_IS_UNUSED;
	/* Linux looks only at exclude_kernel here. */
	event->excludes_site =
		event->attr.exclude_kernel && !(call->tracepoint->flags & TRACEPOINT_USER_FRAME);
	return 0;
}

static int tracepoint_init(struct perfsim_event *event)
{
	struct kernel *kernel = event->kernel;
	int error =
		event->attr.type != PERF_TYPE_TRACEPOINT ? -ENOENT : pmu_refuse_branch_stack(event);

	error = error ?: lock_registry(kernel);
	if (error)
		return error;

	struct trace_call *call = registry_find_id(kernel->registry, event->attr.config);

	error = call ? tracepoint_acquire(event, call)
		     : refuse(EINVAL, "no tracepoint has the id %llu", event->attr.config);
	unlock_registry(kernel);
	return error;
}

/* Undo set_up(), for the tracepoint's last event. */
static void take_down(struct kernel *kernel, struct trace_call *call)
{
	struct registry *registry = kernel->registry;

	probe_detach(call, &call->perf_probe);
	syscall_note_perf_probe(kernel->registry, call, -1);
	point(&kernel->sim, "probe.removed", call, call->id, 1);
	registry->hooks.await_readers(kernel);
	point(&kernel->sim, "lists.freeing", call->lists, call->id, 0);
	sim_free(call->lists);
	if (!--registry->buffer_users) {
		point(&kernel->sim, "buffers.freeing", registry->buffers, 0, 0);
		sim_free(registry->buffers);
	}
}

static void tracepoint_destroy(struct perfsim_event *event)
{
	struct kernel *kernel = event->kernel;
	struct trace_call *call = event->hw.data;

	if (kernel->registry->hooks.lock_to_close(kernel))
		return;

	const uint32_t users = --call->perf_users;

	point(&kernel->sim, "tracepoint.released", call, call->id, users);
	if (event->root == event)
		uprobes_changed(kernel->registry, call);
	if (!users)
		take_down(kernel, call);
	if (!users && !call->id)
		trace_probe_remove(kernel, call->trace_probes);
	kernel->registry->hooks.unlock_after_close(kernel);
}

static int tracepoint_add(struct perfsim_event *event)
{
	const struct trace_call *call = event->hw.data;

	if (READ_ONCE(event->template_use))
		sample_prepare(&event->template, event,
			       &(struct perfsim_overflow){ .frame = &call->site, .period = 1 });
	software_list_add(event, tracepoint_source(this_cpu(), call, call->tracepoint->slot));
	return 0;
}

/* Under the registry's lock. Returns 0, -EEXIST, or an error of perfsim_filter_compile(). */
static int compile_filter(struct perfsim_event *event, const char *text)
{
	const struct trace_call *call = event->hw.data;
	const struct perfsim_machine *machine = &event->kernel->sim;
	const struct perf_hooks *hooks = &event->kernel->registry->hooks;
	struct perfsim_event *child;
	struct perfsim_filter *filter;

	if (event->filter)
		return refuse(EEXIST, "the event has a filter already, and keeps it for good");

	int error =
		perfsim_filter_compile(call->tracepoint->format, text,
				       PERFSIM_OPTIONS(filter_options, .memory = machine->memory,
						       .cpus = machine->cpu_count,
						       .linux_version = machine->version->name),
				       &filter, NULL);

	if (error)
		return error;
	error = hooks->adopt_filter ? hooks->adopt_filter(filter) : 0;
	if (error) {
		perfsim_filter_free(filter);
		return error;
	}
	/* Pairs with event_wants(). The filter lasts until a grace period after the event. */
	store_release(event->filter, filter);
	cds_list_for_each_entry(child, &event->children, child_node)
		store_release(child->filter, filter);
	return 0;
}

static int tracepoint_set_filter(struct perfsim_event *event, const char *text)
{
	struct kernel *kernel = event->kernel;
	int error = lock_registry(kernel);

	if (error)
		return error;
	error = compile_filter(event, text);
	if (error)
		kernel->registry->hooks.unlock_after_refusal(kernel);
	else
		unlock_registry(kernel);
	return error;
}

const struct perfsim_pmu tracepoint_pmu = {
	.size = sizeof(struct perfsim_pmu),
	.name = "tracepoint",
	.type = PERF_TYPE_TRACEPOINT,
	.flags = PERFSIM_PMU_SOFTWARE,
	.event_init = tracepoint_init,
	.event_destroy = tracepoint_destroy,
	.add = tracepoint_add,
	.del = software_list_del,
	.stop = software_stop,
	.start = software_start,
	.set_filter = tracepoint_set_filter,
};
