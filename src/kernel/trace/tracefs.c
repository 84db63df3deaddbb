/*
 * Tracing as tracefs does it, with a callback in place of the buffer: enabling tracepoints, and the
 * probe that filters their records. tracefs/ has the files themselves.
 * Linux: kernel/trace/trace_events.c, and the generated trace_event_raw_event_NAME().
 */
#include "src/kernel/filter/filter.h"
#include "src/kernel/trace/hit.h"
#include "src/kernel/trace/probe.h"
#include "src/kernel/trace/registry.h"

static void on_hit(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size,
		   void *data)
{
	const struct trace_call *call = data;
	struct kernel_cpu *cpu = this_cpu();
	bool *in_callback = &cpu->in_tracefs[cpu->sim.context];
	union {
		struct perfsim_trace_header header;
		uint64_t words[TRACE_BUFFER_SIZE / sizeof(uint64_t)];
	} record;

	/* Like the trace buffer, this drops a hit from inside another in the same context. */
	if (size > PERFSIM_MAX_RECORD_SIZE || *in_callback)
		return;
	*in_callback = true;

	memset(&record, 0, padded_size(size));
	write_header(&record.header, &cpu->sim, call->id, cpu->sim.flags);
	record.header.common_preempt_count--; /* unlike perf, it leaves out the hit's own */
	tracepoint->fill(&record, args, size);

	/* Pairs with publish(). The hit's read section keeps the filter from being freed. */
	const struct perfsim_filter *filter = load_acquire(call->file.current.filter);

	point(cpu->sim.machine, "tracefs.filter_read", filter, call->id, 0);
	if (!filter || filter_match(filter, &record, size, &cpu->filter_env))
		call->file.callback(tracepoint, &record, size, call->file.data);
	*in_callback = false;
}

struct trace_call *tracefs_next(const struct registry *registry, const char *name,
				const struct trace_call *call)
{
	const size_t length = strcspn(name, ":");

	if (!name[length])
		return registry_next_in(registry, name, length, call ? call->id : 0);
	return call ? NULL : registry_find_name(registry, name, length, name + length + 1);
}

int tracefs_enter(struct kernel *kernel, const char *name)
{
	const int error = name ? registry_enter(kernel) : refuse(EINVAL, "the name is NULL");

	if (error || tracefs_next(kernel->registry, name, NULL))
		return error;
	registry_leave(kernel);
	return refuse(ENOENT, "there is no tracepoint or subsystem '%s'", name);
}

static bool is_enabled(const struct trace_call *call)
{
	return call->file_probe.function;
}

static int enable(struct kernel *kernel, const char *name, perfsim_record_fn *callback, void *data)
{
	for_each_named(call, kernel->registry, name)
		if (is_enabled(call) &&
		    (call->file.callback != callback || call->file.data != data))
			return refuse(EBUSY, "%s is enabled with another callback",
				      call->tracepoint->format->name);

	for_each_named(call, kernel->registry, name) {
		if (is_enabled(call))
			continue;
		call->file.callback = callback;
		call->file.data = data;
		call->file_probe = (struct probe){ .function = on_hit, .data = call };
		probe_attach(call, &call->file_probe);
		point(&kernel->sim, "probe.added", call, call->id, 0);
	}
	return 0;
}

int perfsim_tracefs_enable(struct perfsim_machine *machine, const char *name,
			   perfsim_record_fn *callback, void *data)
{
	struct kernel *kernel = kernel_of(machine);
	int error = callback ? tracefs_enter(kernel, name)
			     : refuse(EINVAL, "the records need a callback to go to");

	if (error)
		return error;
	error = enable(kernel, name, callback, data);
	registry_leave(kernel);
	return error;
}

void tracefs_detach(struct trace_call *call)
{
	if (is_enabled(call))
		probe_detach(call, &call->file_probe);
}

int perfsim_tracefs_disable(struct perfsim_machine *machine, const char *name)
{
	struct kernel *kernel = kernel_of(machine);
	const int error = tracefs_enter(kernel, name);

	if (error)
		return error;
	for_each_named(call, kernel->registry, name) {
		tracefs_detach(call);
		if (is_enabled(call))
			point(machine, "probe.removed", call, call->id, 0);
	}
	/* Until then a hit may be in the probe, which must stay whole. */
	rcu_synchronize(machine);
	for_each_named(call, kernel->registry, name)
		call->file_probe.function = NULL;
	registry_leave(kernel);
	return 0;
}
