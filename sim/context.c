/*
 * What a caller can switch off on its CPU: preemption, migration, bottom halves and interrupts.
 * Linux: preempt_disable(), migrate_disable(), local_bh_disable() and local_irq_disable().
 */
#include "sim/machine.h"

/* Apply @change to this thread's CPU. */
static int on_this_cpu(const char *call, int (*change)(struct cpu *cpu, int by), int by)
{
	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(call);
	cpu_use_begin(cpu);

	const int result = change(cpu, by);

	cpu_use_end(cpu);
	return result;
}

static int nest(uint32_t *depth, int by, const char *what)
{
	if (by < 0 && !*depth)
		return misuse(EINVAL, "unbalanced", "%s was enabled more often than disabled",
			      what);
	*depth += by;
	return 0;
}

static int change_preemption(struct cpu *cpu, int by)
{
	return nest(&cpu->preempt_depth, by, "preemption");
}

static int change_migration(struct cpu *cpu, int by)
{
	return nest(&cpu->current->migrate_depth, by, "migration");
}

static int change_bottom_halves(struct cpu *cpu, int by)
{
	const int error = nest(&cpu->bh_depth, by, "softirq handling");

	/* Linux keeps preemption off for the softirqs that waited, and records show it. */
	preempt_disable(cpu);
	irq_restore(cpu, (cpu->flags & ~CPU_BH_OFF) | (cpu->bh_depth ? CPU_BH_OFF : 0));
	preempt_enable(cpu);
	return error;
}

static int change_mask(struct cpu *cpu, int by)
{
	if (by > 0)
		return irq_save(cpu) & CPU_MASKED;
	if (cpu->context >= PERFSIM_HARDIRQ)
		return misuse(EINVAL, "unbalanced", "an interrupt handler unmasked interrupts");
	irq_restore(cpu, cpu->flags & ~CPU_MASKED);
	return 0;
}

static int change_resched(struct cpu *cpu, int pending)
{
	cpu->resched = pending ? CPU_NEED_RESCHED : 0;
	return 0;
}

static int read_context(struct cpu *cpu, int by UNUSED)
{
	return cpu->context;
}

int perfsim_preempt_disable(void)
{
	return on_this_cpu(__func__, change_preemption, +1);
}

int perfsim_preempt_enable(void)
{
	return on_this_cpu(__func__, change_preemption, -1);
}

int perfsim_migrate_disable(void)
{
	return on_this_cpu(__func__, change_migration, +1);
}

int perfsim_migrate_enable(void)
{
	return on_this_cpu(__func__, change_migration, -1);
}

int perfsim_bh_disable(void)
{
	return on_this_cpu(__func__, change_bottom_halves, +1);
}

int perfsim_bh_enable(void)
{
	return on_this_cpu(__func__, change_bottom_halves, -1);
}

int perfsim_irq_disable(void)
{
	return on_this_cpu(__func__, change_mask, +1);
}

int perfsim_irq_enable(void)
{
	return on_this_cpu(__func__, change_mask, -1);
}

int perfsim_set_need_resched(bool pending)
{
	return on_this_cpu(__func__, change_resched, pending);
}

int perfsim_current_context(void)
{
	return on_this_cpu(__func__, read_context, 0);
}
