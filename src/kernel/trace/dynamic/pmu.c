/*
 * The kprobe and uprobe PMUs, whose events each bring a probe that has no name and no fetches.
 * Linux: perf_kprobe_event_init(), perf_kprobe_init() and create_local_trace_kprobe(), and their
 * twins for uprobes.
 */
#include "sim/alloc.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/probe_types.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/perf.h"

#include <limits.h>
#include <string.h>

#define MAX_SYMBOL_SIZE 512
#define IS_RETPROBE 1
#define COUNTER_SHIFT 32

/* @name gets the string that config1 points to, or NULL if there is none. */
static int take_name(const struct perf_event_attr *attr, size_t size, const char **name)
{
	*name = (const char *)(uintptr_t)attr->config1;
	if (attr->config1 == UNREADABLE_NAME)
		return refuse(EFAULT, "the address in config1 is bad");
	if (*name && strnlen(*name, size) == size)
		return refuse(E2BIG, "the name in config1 has more than %zu bytes", size - 1);
	if (*name && !**name)
		*name = NULL;
	return 0;
}

/* config2 is an offset from the symbol, or with no symbol an address. */
static int locate_kprobe(const struct kernel *kernel, const struct perf_event_attr *attr,
			 struct trace_probe *probe)
{
	probe->offset = probe->where ? (uint32_t)attr->config2 : attr->config2;
	return kprobe_locate(kernel, probe);
}

static int locate_uprobe(const struct kernel *kernel, const struct perf_event_attr *attr,
			 struct trace_probe *probe)
{
	if (!probe->where)
		return refuse(EINVAL, "a uprobe needs a path in config1");
	probe->place.offset = attr->config2;
	probe->place.counter = attr->config >> COUNTER_SHIFT;
	return uprobe_locate(kernel->registry, probe, NULL);
}

static int add_and_acquire(struct perfsim_event *event, const char *name)
{
	const struct perf_event_attr *attr = &event->attr;
	const bool is_user = attr->type == UPROBE_TYPE;
	struct kernel *kernel = event->kernel;
	struct trace_probe *probe =
		trace_probe_create(is_user, attr->config & IS_RETPROBE, name, 0);

	if (!probe)
		return -ENOMEM;

	int error = (is_user ? locate_uprobe : locate_kprobe)(kernel, attr, probe)
			    ?: trace_probe_add(kernel, probe, NULL);

	if (error) {
		sim_free(probe);
		return error;
	}
	error = tracepoint_acquire(event, registry_lookup(kernel->registry, probe->tracepoint));
	if (error)
		trace_probe_remove(kernel, probe);
	return error;
}

static int check_caller(const struct perfsim_event *event)
{
	const bool is_user = event->attr.type == UPROBE_TYPE;
	const struct kernel_task *caller = kernel_caller(event->kernel);

	if (!caller || (caller->credentials.capabilities &
			(PERFSIM_CAP_SYS_ADMIN | (is_user ? 0 : PERFSIM_CAP_PERFMON))))
		return 0;
	return refuse(EACCES, "an event of the %s PMU needs a capability", event->pmu->ops.name);
}

/* An inherited event shares its parent's probe. */
static int init(struct perfsim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct kernel *kernel = event->kernel;
	const char *name = NULL;
	int error = 0;

	if (attr->type != event->pmu->ops.type)
		return -ENOENT;
	if (event->root == event)
		error = check_caller(event) ?: pmu_refuse_branch_stack(event) ?:
			take_name(attr, attr->type == UPROBE_TYPE ? PATH_MAX : MAX_SYMBOL_SIZE, &name);
	error = error ?: mutex_lock(&kernel->sim, &kernel->registry->lock);
	if (error)
		return error;
	error = event->root == event ? add_and_acquire(event, name)
				     : tracepoint_acquire(event, event->root->hw.data);
	mutex_unlock(&kernel->sim, &kernel->registry->lock);
	return error;
}

static int add_pmu(struct kernel *kernel, const char *name, uint32_t type,
		   const struct perfsim_pmu_file *files)
{
	struct perfsim_pmu ops = tracepoint_pmu;

	ops.name = name;
	ops.type = type;
	ops.event_init = init;
	ops.files = files;
	return pmu_add(kernel, &ops);
}

int probe_pmus_add(struct kernel *kernel)
{
	static const struct perfsim_pmu_file files[] = {
		{ "format/ref_ctr_offset", "config:32-63\n" },
		{ "format/retprobe", "config:0\n" },
		{ 0 },
	};

	/* An older way of finding a hit's events goes by their config, and is older than these. */
	if (kernel->sim.options.design != PERFSIM_DESIGN_PERCPU)
		return 0;
	return add_pmu(kernel, "kprobe", KPROBE_TYPE, files + 1)
		       ?: add_pmu(kernel, "uprobe", UPROBE_TYPE, files);
}
