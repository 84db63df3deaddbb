/*
 * Matching an access against the debug registers, and the exception that follows.
 * Linux: exc_debug() on x86.
 */
#include "sim/debug.h"
#include "sim/machine.h"

#include <linux/hw_breakpoint.h>

static bool matches(const struct debug_register *reg, uint64_t address, size_t size,
		    unsigned int kinds)
{
	if (!reg || !(reg->kinds & kinds))
		return false;
	if (reg->kinds == HW_BREAKPOINT_X)
		return address == reg->address;
	return address - reg->address < reg->length || reg->address - address < size;
}

static void take_traps(const struct cpu *cpu, uint32_t set)
{
	rcu_read_begin(cpu->machine);
	for (; set; set &= set - 1) {
		const struct debug_register *reg = cpu->debug[__builtin_ctz(set)];

		if (reg)
			reg->trap(reg->data);
	}
	rcu_read_end(cpu->machine);
}

int perfsim_touch(uint64_t addr, size_t size, unsigned int kinds)
{
	struct cpu *cpu = this_thread.cpu;
	uint32_t set = 0;

	if (!cpu)
		return cpu_missing(__func__);
	if (!size || !kinds || kinds > HW_BREAKPOINT_X)
		return refuse(EINVAL,
			      "an access has a size, and is HW_BREAKPOINT_R, _W, _RW or _X");
	cpu_use_begin(cpu);

	const uint8_t flags = irq_save(cpu);

	for (unsigned int i = 0; i < DEBUG_REGISTERS; i++)
		set |= (uint32_t)matches(cpu->debug[i], addr, size, kinds) << i;
	take_traps(cpu, set);
	irq_restore(cpu, flags);
	cpu_use_end(cpu);
	return 0;
}

const struct debug_register *perfsim_private_debug_register(unsigned int number)
{
	return this_thread.cpu->debug[number];
}

void perfsim_private_debug_trap(uint32_t set)
{
	struct cpu *cpu = this_thread.cpu;

	cpu_use_begin(cpu);

	const uint8_t flags = irq_save(cpu);

	take_traps(cpu, set);
	irq_restore(cpu, flags);
	cpu_use_end(cpu);
}
