/*
 * Which counters a CPU has, what each event code is wired to, and rdpmc.
 * The codes are those of Intel's Skylake and of Arm's common events.
 * Linux has no counterpart: this is the hardware behind its MSRs.
 */
#include "sim/counter.h"
#include "sim/alloc.h"
#include "sim/profile.h"

#include <perfsim/work.h>

#define WORK(member) offsetof(struct perfsim_work, member)

struct wire {
	uint16_t code, source;
};

static const struct wire x86_wires[] = {
	{ 0x003c, WORK(cycles) },
	{ 0x00c0, WORK(instructions) },
	{ 0x01c0, WORK(instructions) },
	{ 0x013c, SOURCE_REFERENCE_CYCLES },
	{ 0x0300, SOURCE_REFERENCE_CYCLES },
	{ 0x00c4, WORK(branches) },
	{ 0x00c5, WORK(branch_misses) },
	{ 0x4f2e, WORK(cache_references) },
	{ 0x412e, WORK(cache_misses) },
	{ 0x019c, WORK(frontend_stalls) },
	{ 0x01a2, WORK(backend_stalls) },
	{ 0x81d0, WORK(loads) },
	{ 0x82d0, WORK(stores) },
	{ 0x0151, WORK(l1d_load_misses) },
	{ 0x0283, WORK(l1i_misses) },
	{ 0x01b7, WORK(llc_loads) },
	{ 0x20d1, WORK(llc_load_misses) },
	{ 0x01d3, WORK(llc_load_misses) }, /* there is one node, and it serves them all */
	{ 0x01bb, WORK(llc_stores) },
	{ 0x04b0, WORK(llc_store_misses) },
	{ 0x0e08, WORK(dtlb_load_misses) },
	{ 0x0e49, WORK(dtlb_store_misses) },
	{ 0x0e85, WORK(itlb_misses) },
	{ 0 },
};

static const struct wire arm_wires[] = {
	{ 0x11, WORK(cycles) },
	{ 0x08, WORK(instructions) },
	{ 0x1d, SOURCE_REFERENCE_CYCLES },
	{ 0x12, WORK(branches) },
	{ 0x21, WORK(branches) },
	{ 0x10, WORK(branch_misses) },
	{ 0x22, WORK(branch_misses) },
	{ 0x32, WORK(cache_references) },
	{ 0x33, WORK(cache_misses) },
	{ 0x23, WORK(frontend_stalls) },
	{ 0x24, WORK(backend_stalls) },
	{ 0x04, WORK(loads) },
	{ 0x06, WORK(loads) },
	{ 0x25, WORK(loads) },
	{ 0x07, WORK(stores) },
	{ 0x03, WORK(l1d_load_misses) },
	{ 0x01, WORK(l1i_misses) },
	{ 0x36, WORK(llc_loads) },
	{ 0x37, WORK(llc_load_misses) },
	{ 0x05, WORK(dtlb_load_misses) },
	{ 0x02, WORK(itlb_misses) },
	{ 0 },
};

uint16_t counter_source(const struct perfsim_machine_options *options, uint64_t code)
{
	const struct wire *wire = profile_is_arm(options) ? arm_wires : x86_wires;

	while (wire->code && wire->code != code)
		wire++;
	return wire->source;
}

uint32_t counters_present(const struct perfsim_machine_options *options, bool small)
{
	const uint32_t general = (1U << (small ? options->small_counters : options->counters)) - 1;

	return general | ((1U << options->fixed_counters) - 1) << FIRST_FIXED_COUNTER;
}

int counters_power_on(struct perfsim_machine *machine, enum perfsim_context context,
		      perfsim_handler_fn *handler)
{
	struct counter_banks *none = NULL;

	if (load_acquire(machine->counters))
		return 0;

	struct counter_banks *banks =
		sim_alloc(sizeof(*banks) + machine->cpu_count * sizeof(banks->of_cpu[0]));

	if (!banks)
		return -ENOMEM;
	banks->context = context;
	for (struct counter_bank *bank = banks->of_cpu; bank < banks->of_cpu + machine->cpu_count;
	     bank++)
		bank->interrupt = (struct irq_work){ .handler = handler, .data = bank };
	if (!__atomic_compare_exchange_n(&machine->counters, &none, banks, false, __ATOMIC_RELEASE,
					 __ATOMIC_ACQUIRE))
		sim_free(banks);
	return 0;
}

int perfsim_rdpmc(uint32_t counter, uint64_t *value)
{
	if (!value)
		return refuse_null("the place for the value");

	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(__func__);

	const struct perfsim_machine_options *options = &cpu->machine->options;
	const uint32_t number = counter & ~RDPMC_FIXED;
	const uint32_t slot = counter & RDPMC_FIXED ? FIRST_FIXED_COUNTER + number : number;

	if (options->no_rdpmc)
		return refuse(EPERM, "this machine does not allow rdpmc");
	if (number >= FIRST_FIXED_COUNTER ||
	    !(counters_present(options, profile_is_small_core(options, cpu->number)) & 1U << slot))
		return refuse(EINVAL, "CPU %d has no counter %#x", cpu->number, counter);

	cpu_use_begin(cpu);

	const struct counter_bank *bank = counter_bank(cpu);

	*value = bank ? counter_value(&bank->counters[slot]) & bank->counters[slot].mask : 0;
	cpu_use_end(cpu);
	return 0;
}

int perfsim_counters_in_use(void)
{
	if (!this_thread.cpu)
		return cpu_missing(__func__);

	const struct counter_bank *bank = counter_bank(this_thread.cpu);

	return bank ? __builtin_popcount(READ_ONCE(bank->taken) & ~(1U << BRANCH_STORE)) : 0;
}
