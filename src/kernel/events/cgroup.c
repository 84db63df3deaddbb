/*
 * Cgroups, and the CPU-wide events that count only while one of a cgroup's tasks runs.
 * Linux: the perf_event controller, perf_cgroup_match() and perf_cgroup_switch().
 */
#include "sim/alloc.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/group_sched.h"
#include "src/kernel/events/sideband.h"

#include <stdio.h>
#include <string.h>

void cgroups_init(struct kernel *kernel)
{
	kernel->cgroups.root = (struct cgroup){ .id = PERFSIM_ROOT_CGROUP, .path = "" };
}

void cgroups_free(struct kernel *kernel)
{
	index_for_each_safe(cgroup, &kernel->cgroups.by_id, struct cgroup, by_id)
		sim_free(cgroup);
}

const struct cgroup *cgroup_find(const struct kernel *kernel, int id)
{
	if (id == PERFSIM_ROOT_CGROUP)
		return &kernel->cgroups.root;

	const struct index_node *node = index_find(&kernel->cgroups.by_id, (uint64_t)id);

	if (!node)
		error_explain("there is no cgroup %d", id);
	return index_entry(node, struct cgroup, by_id);
}

bool cgroup_contains(const struct cgroup *outer, const struct cgroup *inner)
{
	while (inner && inner != outer)
		inner = inner->parent;
	return inner;
}

static int create(struct kernel *kernel, int parent_id, const char *name)
{
	const struct cgroup *parent = cgroup_find(kernel, parent_id);
	struct cgroups *cgroups = &kernel->cgroups;
	char path[MAX_PATH_SIZE];

	if (!parent)
		return -ENOENT;
	if (!name || !*name || strpbrk(name, "/\n"))
		return refuse(EINVAL, "a cgroup's name is not empty, and has no slash or newline");
	if (snprintf(path, sizeof(path), "%s/%s", parent->path, name) >= (int)sizeof(path))
		return refuse(ENAMETOOLONG, "a cgroup's path is shorter than %zu bytes",
			      sizeof(path));

	const size_t size = strlen(path) + 1;
	const uint64_t key = index_hash(0, path, size);

	index_for_each_with(other, &cgroups->by_path, key, struct cgroup, by_path)
		if (!strcmp(other->path, path))
			return refuse(EEXIST, "there is a cgroup %s already", path);
	if (cgroups->by_id.count == PERFSIM_MAX_CGROUPS)
		return refuse(EAGAIN, "a machine has at most %d cgroups", PERFSIM_MAX_CGROUPS);

	struct cgroup *cgroup = sim_alloc(sizeof(*cgroup) + size);

	if (!cgroup)
		return -ENOMEM;
	cgroup->id = PERFSIM_ROOT_CGROUP + 1 + (int)cgroups->by_id.count;
	cgroup->parent = parent;
	cgroup->path = memcpy(cgroup + 1, path, size);
	index_add(&cgroups->by_id, &cgroup->by_id, cgroup->id);
	index_add(&cgroups->by_path, &cgroup->by_path, key);
	if (kernel_caller(kernel))
		sideband_cgroup(this_cpu(), cgroup);
	return cgroup->id;
}

int perfsim_cgroup_create(struct perfsim_machine *machine, int parent, const char *name)
{
	struct kernel *kernel = kernel_of(machine);
	int result = kernel_enter(kernel);

	if (result)
		return result;
	result = create(kernel, parent, name);
	kernel_leave(kernel);
	return result;
}

void cgroup_switch(struct kernel_cpu *cpu)
{
	struct cpu_events *events = &cpu->events;
	const struct cgroup *cgroup = kernel_task_of(cpu->sim.current)->cgroup;
	struct perfsim_event *event;

	if (!events->cgroup_events || events->cgroup == cgroup) {
		events->cgroup = cgroup;
		return;
	}
	cpu_events_stamp(cpu);
	groups_out(cpu, CPU_PINNED, ALL_PMUS);
	events->cgroup = cgroup;
	cds_list_for_each_entry(event, &events->context.events, context_node)
		if (event->cgroup)
			stopwatch_set(&event->cgroup_watch, cgroup_contains(event->cgroup, cgroup),
				      events->now);
	groups_in(cpu, CPU_PINNED, ALL_PMUS);
}
