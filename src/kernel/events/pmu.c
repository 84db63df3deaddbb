/*
 * A machine's PMU drivers, and finding the one for an event.
 * Linux: perf_pmu_register() and perf_init_event().
 */
#include "sim/alloc.h"
#include "sim/local.h"
#include "sim/options.h"
#include "sim/profile.h"
#include "src/kernel/events/breakpoint.h"
#include "src/kernel/events/probe_types.h"

#include <string.h>

#define GENERIC_TYPE_SHIFT 32
#define VECTOR_REGISTERS (~0ULL << 32)

int pmu_add(struct kernel *kernel, const struct perfsim_pmu *ops)
{
	struct pmu_table *table = &kernel->pmus;

	if (table->count == PERFSIM_MAX_PMUS)
		return refuse(ENOSPC, "a machine has at most %d PMUs", PERFSIM_MAX_PMUS);

	struct pmu *pmu =
		table->count < BOOT_PMUS ? &table->first[table->count] : sim_alloc(sizeof(*pmu));

	if (!pmu)
		return -ENOMEM;
	pmu->ops = *ops;
	pmu->bit = 1U << table->count;
	table->all[table->count++] = pmu;
	return 0;
}

void pmus_free(struct kernel *kernel)
{
	while (kernel->pmus.count) {
		const struct pmu *pmu = kernel->pmus.all[--kernel->pmus.count];

		if (pmu->ops.release)
			pmu->ops.release(pmu->ops.data);
		if (kernel->pmus.count >= BOOT_PMUS)
			sim_free(pmu);
	}
}

static bool has_type(const struct pmu_table *table, uint32_t type)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->all[i]->ops.type == type)
			return true;
	return false;
}

static const struct pmu *find_name(const struct pmu_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->all[i]->ops.name && !strcmp(table->all[i]->ops.name, name))
			return table->all[i];
	return NULL;
}

/* Ours for probes are the tracepoint PMU under other types. */
static bool is_for_probes(const struct pmu_table *table, const struct perfsim_pmu *ops)
{
	return type_is_probe(ops->type) && ops->add == find_name(table, "tracepoint")->ops.add;
}

/* A driver of the user's can take the place of ours for breakpoints or probes, which then has no
 * type. */
static void make_way(const struct pmu_table *table, const struct perfsim_pmu *ops)
{
	for (size_t i = 0; i < table->count; i++) {
		struct perfsim_pmu *own = &table->all[i]->ops;

		if ((own->add == breakpoint_pmu.add || is_for_probes(table, own)) && own->name &&
		    (ops->type == own->type || !strcmp(ops->name, own->name))) {
			own->name = NULL;
			own->type = UINT32_MAX;
		}
	}
}

int pmu_add_named(struct kernel *kernel, struct perfsim_pmu *ops)
{
	if (!ops->name || !*ops->name || strchr(ops->name, '/'))
		return refuse(EINVAL, "a PMU needs a name, with no slash in it");
	if (!ops->event_init || !ops->add || !ops->del)
		return refuse(EINVAL, "a PMU needs event_init, add and del");
	if (ops->type > INT32_MAX || ops->type == PERF_TYPE_HW_CACHE || ops->counter_bits > 64)
		return refuse(EINVAL, "the PMU's type or counter width is out of range");
	make_way(&kernel->pmus, ops);
	if (find_name(&kernel->pmus, ops->name) ||
	    (ops->type && has_type(&kernel->pmus, ops->type)))
		return refuse(EEXIST, "the name or the type of PMU %s is in use", ops->name);
	if (!ops->type)
		for (ops->type = PERF_TYPE_MAX; has_type(&kernel->pmus, ops->type);)
			ops->type++;
	return pmu_add(kernel, ops) ?: (int)ops->type;
}

int perfsim_pmu_register(struct perfsim_machine *machine, const struct perfsim_pmu *pmu)
{
	struct kernel *kernel = kernel_of(machine);
	struct perfsim_pmu ops;
	int result = options_copy(&ops, sizeof(ops), pmu) ?: kernel_enter(kernel);

	if (result)
		return result;
	result = pmu_add_named(kernel, &ops);
	kernel_leave(kernel);
	return result;
}

int perfsim_pmu_find(struct perfsim_machine *machine, const char *name)
{
	if (!name)
		return refuse_null("the PMU's name");

	struct kernel *kernel = kernel_of(machine);
	int result = kernel_enter(kernel);

	if (result)
		return result;

	const struct pmu *pmu = find_name(&kernel->pmus, name);

	result = pmu ? (int)pmu->ops.type : refuse(ENOENT, "there is no PMU called %s", name);
	kernel_leave(kernel);
	return result;
}

int pmu_refuse_branch_stack(const struct perfsim_event *event)
{
	if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		return refuse(EOPNOTSUPP, "this event's PMU records no branches");
	return 0;
}

/* What the core refuses on behalf of a driver that has taken @event. */
static int check_abilities(const struct perfsim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const unsigned int flags = event->pmu->ops.flags;

	if (!(flags & PERFSIM_PMU_BRANCH_STACK) && pmu_refuse_branch_stack(event))
		return -EOPNOTSUPP;
	if ((attr->sample_regs_user | attr->sample_regs_intr) & VECTOR_REGISTERS &&
	    attr_has_vector_registers(event->kernel))
		return refuse(EOPNOTSUPP, "vector registers are not sampled");
	if ((flags & PERFSIM_PMU_NO_EXCLUDE) &&
	    (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv || attr->exclude_idle ||
	     attr->exclude_host || attr->exclude_guest))
		return refuse(EINVAL, "this event's PMU cannot exclude anything");
	return 0;
}

int pmu_answer(const struct pmu *pmu, int result, uint32_t mark, const char *about)
{
	if (result > 0)
		return refuse(EINVAL, "the driver %s returned %d, not 0 or a negative errno",
			      pmu->ops.name, result);
	if (result && error_mark() == mark)
		error_explain("the driver %s refused the %s: %s", pmu->ops.name, about,
			      strerror(-result));
	return result;
}

/* On x86 the page of any event shows how wide the CPU's counters are, with rdpmc or without. */
static uint16_t default_pmc_width(const struct perfsim_machine_options *options)
{
	return options->counters && !profile_is_arm(options) ? options->counter_bits : 0;
}

static int offer(struct perfsim_event *event, const struct pmu *pmu)
{
	event->offers_rdpmc = pmu->ops.counter_bits;
	event->pmc_width = pmu->ops.counter_bits ?: default_pmc_width(&event->kernel->sim.options);
	event->pmu = pmu;
	event->hw.pmu_data = pmu->ops.data;

	const uint32_t mark = error_mark();
	const int result = pmu->ops.event_init(event);
	/* ENOENT only passes the event on to the next driver. */
	const int error = result == -ENOENT ? result : pmu_answer(pmu, result, mark, "event");

	if (error)
		event->pmu = NULL;
	return error ?: check_abilities(event);
}

int pmu_take_event(struct perfsim_event *event)
{
	const struct pmu_table *table = &event->kernel->pmus;
	struct perf_event_attr *attr = &event->attr;
	uint32_t type = attr->type, named = 0;

	if (event->root != event)
		return offer(event, event->root->pmu);

	const int first_answer = table->asked_first ? offer(event, table->asked_first) : -ENOENT;

	if (first_answer != -ENOENT)
		return first_answer;

	/* A generic hardware event is for the PMU in the top of its config, or else the CPU's. */
	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) {
		named = attr->config >> GENERIC_TYPE_SHIFT;
		attr->config = (uint32_t)attr->config;
		type = named ?: PERF_TYPE_RAW;
	}

	/* If no PMU has the type, each is asked whether it will take the event all the same. */
	const bool is_known = has_type(table, type);

	for (size_t i = 0; i < table->count; i++) {
		const struct pmu *pmu = table->all[i];

		if (is_known && pmu->ops.type != type)
			continue;
		if (is_known && named && named != PERF_TYPE_RAW &&
		    !(pmu->ops.flags & PERFSIM_PMU_EXTENDED_TYPE))
			continue;

		const int error = offer(event, pmu);

		if (error != -ENOENT)
			return error;
	}
	return refuse(ENOENT, "no PMU here has an event of type %u with config %#llx", attr->type,
		      attr->config);
}

struct perfsim_hw_event *perfsim_event_hw(struct perfsim_event *event)
{
	return &event->hw;
}

struct perfsim_event *perfsim_event_next_member(const struct perfsim_event *event,
						const struct perfsim_event *member)
{
	if (event->leader == event)
		return NULL;
	return member ? group_next(event->leader, member) : event->leader;
}

void perfsim_event_add_count(struct perfsim_event *event, uint64_t delta)
{
	local_add(&event->count, delta);
}
