/*
 * Two buffers for each CPU, one for NMIs and one for all else, so a hit must mask interrupts.
 * Linux: perf_trace_buf_prepare() and perf_trace_buf_submit(), until May 2010.
 */
#ifndef KERNEL_HISTORY_DESIGNS_MASKED_H
#define KERNEL_HISTORY_DESIGNS_MASKED_H

#include "sim/local.h"
#include "src/kernel/history/design.h"
#include "src/kernel/trace/registry.h"

static inline void *nmi_or_other_buffer(const struct variant *variant UNUSED,
					struct kernel_cpu *cpu)
{
	return cpu->buffers + (cpu->sim.context == PERFSIM_NMI ? TRACE_BUFFER_SIZE : 0);
}

/* Only the hit that found interrupts allowed keeps the account, so nothing can nest in it. */
static inline uint8_t mask_hit(const struct variant *variant, struct kernel_cpu *cpu)
{
	const uint8_t flags = irq_save(&cpu->sim);

	if (unlikely(cpu->sim.machine->options.time_masking) && !(flags & CPU_MASKED))
		design_cpu(cpu)->masked_since = clock_now(&cpu->sim);
	if (!(flags & CPU_MASKED))
		hit_point(variant, "hit.masked", NULL, 0, 0);
	return flags;
}

static inline void unmask_hit(const struct variant *variant, struct kernel_cpu *cpu, uint8_t flags)
{
	if (flags & CPU_MASKED)
		return;
	hit_point(variant, "hit.unmasking", NULL, 0, 0);

	struct design_cpu *own = design_cpu(cpu);
	const uint32_t pending = READ_ONCE(cpu->sim.pending);

	local_add(&own->masking.sections, 1);
	if (unlikely(pending) &&
	    ((pending & PENDING_HARDIRQ) ||
	     ((pending & PENDING_SOFTIRQ) && !(flags & (CPU_IN_SOFTIRQ | CPU_BH_OFF)))))
		local_add(&own->masking.held_back, 1);
	if (unlikely(cpu->sim.machine->options.time_masking)) {
		const uint64_t ns = clock_now(&cpu->sim) - own->masked_since;

		local_add(&own->masking.total_ns, ns);
		WRITE_ONCE(own->masking.longest_ns, max_u64(own->masking.longest_ns, ns));
	}
	irq_restore(&cpu->sim, flags);
}

#define MASKED_HIT .mask = mask_hit, .unmask = unmask_hit, .buffer = nmi_or_other_buffer

#endif
