/*
 * The table of designs, giving one to a machine, and the account of its masking.
 */
#include "src/kernel/history/design.h"
#include "sim/alloc.h"
#include "src/kernel/history/postfix.h"
#include "src/kernel/trace/registry.h"

#include <string.h>

static const struct {
	const char *name;
	const struct design *design;
} designs[] = {
	[PERFSIM_DESIGN_PERCPU] = { "percpu", NULL },
	[PERFSIM_DESIGN_WALK] = { "walk", &walk_design },
	[PERFSIM_DESIGN_HASH] = { "hash", &hash_design },
	[PERFSIM_DESIGN_SINGLE] = { "single", &single_design },
	[PERFSIM_DESIGN_UNMASKED] = { "unmasked", &unmasked_design },
};

const char *perfsim_design_name(int design)
{
	return (size_t)design < ARRAY_SIZE(designs) ? designs[design].name : NULL;
}

int perfsim_design_find(const char *name)
{
	for (int design = 0; name && perfsim_design_name(design); design++)
		if (strcmp(designs[design].name, name) == 0)
			return design;
	return refuse(
		ENOENT,
		"no design is called '%.60s': they are walk, hash, single, unmasked and percpu",
		name ?: "");
}

int design_install(struct kernel *kernel)
{
	const struct perfsim_machine_options *options = &kernel->sim.options;

	if (!perfsim_design_name((int)options->design))
		return refuse(EINVAL, "no design has the number %d", options->design);

	const struct design *design = designs[options->design].design;

	if (!design)
		return 0;
	if (options->fault)
		return refuse(EINVAL, "a fault can be built only into the design percpu");

	struct design_state *state = sim_alloc_aligned(
		sizeof(*state) + kernel->sim.cpu_count * sizeof(struct design_cpu), CACHE_LINE);

	if (!state)
		return -ENOMEM;

	const struct path *own = path_needs_points(options) ? design->with_points : design->plain;
	struct path *path = &state->path;

	*path = *kernel->path;
	path->hit = own->hit;
	path->fire = own->fire;
	path->software_hit = own->software_hit;
	path->list = own->list;
	kernel->path = path;
	kernel->path_data = state;
	kernel->registry->hooks.acquiring = design->acquiring;
	kernel->registry->hooks.adopt_filter = postfix_adopt;
	return 0;
}

int perfsim_machine_masking(const struct perfsim_machine *machine, int cpu,
			    struct perfsim_masking *masking)
{
	if (!machine || !masking)
		return refuse_null("the machine, or the place for the account,");

	const struct design_state *state = kernel_of(machine)->path_data;

	if (cpu != -1 && machine_check_possible(machine, cpu))
		return -EINVAL;
	*masking = (struct perfsim_masking){ 0 };
	for (int i = 0; state && i < machine->cpu_count; i++) {
		const struct perfsim_masking *own = &state->cpus[i].masking;

		if (cpu != -1 && cpu != i)
			continue;
		masking->sections += READ_ONCE(own->sections);
		masking->held_back += READ_ONCE(own->held_back);
		masking->total_ns += READ_ONCE(own->total_ns);
		masking->longest_ns = max_u64(masking->longest_ns, READ_ONCE(own->longest_ns));
	}
	return 0;
}
