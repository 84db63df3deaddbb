/*
 * Modules that own tracepoints. Linux: trace_module_notify() and trace_event_try_get_ref().
 *
 * Linux counts references as they are taken. Here they are counted from the users themselves,
 * under the lock that every user comes and goes by, so there is no count to leak.
 */
#include "src/kernel/trace/module.h"
#include "sim/alloc.h"
#include "src/kernel/trace/registry.h"

#include <perfsim/module.h>

struct module {
	struct index_node node;
	char name[PERFSIM_MAX_MODULE_NAME + 1];
	size_t count;
	struct perfsim_tracepoint *tracepoints[];
};

static uint64_t key_of(const char *name)
{
	return index_hash(0, name, strlen(name));
}

static struct module *find(const struct registry *registry, const char *name)
{
	index_for_each_with(module, &registry->modules, key_of(name), struct module, node)
		if (!strcmp(module->name, name))
			return module;
	return NULL;
}

static int enter(struct kernel *kernel, const char *name)
{
	if (!name || !*name || strnlen(name, PERFSIM_MAX_MODULE_NAME + 1) > PERFSIM_MAX_MODULE_NAME)
		return refuse(EINVAL, "a module's name has 1 to %d bytes", PERFSIM_MAX_MODULE_NAME);
	return registry_enter(kernel);
}

static int load(struct kernel *kernel, const char *name,
		struct perfsim_tracepoint *const *tracepoints, size_t count)
{
	if (find(kernel->registry, name))
		return refuse(EEXIST, "the module %s is loaded already", name);
	if (kernel->registry->modules.count == PERFSIM_MAX_MODULES)
		return refuse(ENOSPC, "a machine has at most %d modules", PERFSIM_MAX_MODULES);
	if (count > PERFSIM_MAX_TRACEPOINTS || (count && !tracepoints))
		return refuse(EINVAL, "a module needs a table of at most %d tracepoints",
			      PERFSIM_MAX_TRACEPOINTS);

	struct module *module = sim_alloc(sizeof(*module) + count * sizeof(*tracepoints));

	if (!module)
		return -ENOMEM;
	memcpy(module->name, name, strlen(name));
	for (; module->count < count; module->count++) {
		const int id = registry_add_owned(kernel, tracepoints[module->count]);

		if (id < 0) {
			registry_remove_owned(kernel, module->tracepoints, module->count);
			sim_free(module);
			return id;
		}
		module->tracepoints[module->count] = tracepoints[module->count];
	}
	index_add(&kernel->registry->modules, &module->node, key_of(name));
	return 0;
}

int perfsim_module_load(struct perfsim_machine *machine, const char *name,
			struct perfsim_tracepoint *const *tracepoints, size_t count)
{
	struct kernel *kernel = kernel_of(machine);
	int error = enter(kernel, name);

	if (error)
		return error;
	error = load(kernel, name, tracepoints, count);
	registry_leave(kernel);
	return error;
}

static int count_references(struct registry *registry, const char *name)
{
	const struct module *module = find(registry, name);
	int references = 0;

	if (!module)
		return refuse(ENOENT, "no module called %s is loaded", name);
	for (size_t i = 0; i < module->count; i++)
		references +=
			registry_count_users(registry_lookup(registry, module->tracepoints[i]));
	return references;
}

int perfsim_module_references(struct perfsim_machine *machine, const char *name)
{
	struct kernel *kernel = kernel_of(machine);
	int result = enter(kernel, name);

	if (result)
		return result;
	result = count_references(kernel->registry, name);
	registry_leave(kernel);
	return result;
}

static int unload(struct kernel *kernel, const char *name)
{
	const int references = count_references(kernel->registry, name);
	struct module *module = find(kernel->registry, name);

	if (!module)
		return references;
	if (references)
		return refuse(EWOULDBLOCK, "the module %s is in use; its references: %d", name,
			      references);
	index_remove(&kernel->registry->modules, &module->node);
	registry_remove_owned(kernel, module->tracepoints, module->count);
	sim_free(module);
	return 0;
}

int perfsim_module_unload(struct perfsim_machine *machine, const char *name)
{
	struct kernel *kernel = kernel_of(machine);
	int error = enter(kernel, name);

	if (error)
		return error;
	error = unload(kernel, name);
	registry_leave(kernel);
	return error;
}

void modules_free(struct registry *registry)
{
	index_for_each_safe(module, &registry->modules, struct module, node)
		sim_free(module);
}
