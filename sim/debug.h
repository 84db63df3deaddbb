/*
 * A CPU's debug registers. Each watches a few bytes, and traps when they are touched.
 */
#ifndef SIM_DEBUG_H
#define SIM_DEBUG_H

#include <perfsim/work.h>

/* As many as an Arm CPU has, for code and data together. An x86 CPU uses the first four. */
#define DEBUG_REGISTERS 10
#define X86_DEBUG_REGISTERS 4

struct debug_register {
	uint64_t address;
	uint8_t length;
	uint8_t kinds;		  /* HW_BREAKPOINT_R, _W and _X */
	void (*trap)(void *data); /* it runs with interrupts masked */
	void *data;
};

/*
 * For the supervisor of perfsim run, which lets the host's CPU do the watching. The first returns
 * what this CPU's register @number is set to, or NULL. The second takes the trap of each register
 * that has a bit in @set.
 */
PERFSIM_API const struct debug_register *perfsim_private_debug_register(unsigned int number);
PERFSIM_API void perfsim_private_debug_trap(uint32_t set);

#endif
