/*
 * One CPU: its context, what it has masked, and the thread that runs it.
 * Linux: preempt_count(), local_irq_save() and the rest of asm/preempt.h and irqflags.h.
 */
#ifndef SIM_CPU_H
#define SIM_CPU_H

#include "sim/call.h"
#include "sim/clock.h"
#include "sim/debug.h"
#include "sim/error.h"
#include "sim/irq.h"
#include "sim/thread.h"

/* The CPU's state, in the bits that a trace record's common_flags has for it. */
enum cpu_flag {
	CPU_MASKED = 0x01,
	CPU_NEED_RESCHED = 0x24,
	CPU_IN_HARDIRQ = 0x08,
	CPU_IN_SOFTIRQ = 0x10,
	CPU_IN_NMI = 0x40,
	CPU_BH_OFF = 0x80,
};

struct cpu {
	/*
	 * Only the thread that is running as this CPU changes these. An interrupt puts back what
	 * it found, so the code that it interrupts needs no atomic instruction.
	 */
	uint8_t flags;
	uint8_t context;
	uint8_t resched; /* CPU_NEED_RESCHED or 0; apart from flags, as it outlasts an interrupt */
	uint32_t preempt_depth;
	uint32_t bh_depth;
	struct perfsim_task *current;

	uint32_t pending; /* enum pending: any thread sets a bit, and this CPU clears it */
	int number;
	struct perfsim_machine *machine;
	struct clock clock;

	bool online;
	struct thread *owner; /* changes under call.gate */
	struct perfsim_task *idle;
	uint32_t point_depth; /* of points in progress, where the user's code can run */
	struct cpu_call call;
	struct irq_queues irqs;
	const struct debug_register *debug[DEBUG_REGISTERS]; /* NULL while one is free */
};

void cpu_init(struct cpu *cpu, struct perfsim_machine *machine, int number);

/* Returns 0, or reports the misuse if a call that is stopped at a point needs this thread's CPU. */
int cpu_check_may_leave(void);

/* Make this thread the owner of @cpu. It is not running as it yet. Returns 0, -EBUSY or -ENODEV. */
int cpu_claim(struct cpu *cpu);

/* Give up this thread's CPU, if it has one, and run as @claimed, which may be NULL. */
void cpu_move_to(struct cpu *claimed);

static inline void cpu_disown(void)
{
	cpu_move_to(NULL);
}

/* Returns 0, or -EBUSY for a CPU that a thread owns. */
int cpu_set_online(struct cpu *cpu, bool online);

/* Report that @call needs a CPU, and evaluate to -ENXIO. */
#define cpu_missing(call) \
	misuse(ENXIO, "no-cpu", "%s needs a CPU: call perfsim_cpu_enter() on this thread", call)

/* Why @cpu cannot sleep, as in "with interrupts masked", or NULL if it can. */
const char *cpu_atomic_reason(const struct cpu *cpu);

/* The same for this thread, which may be on no CPU, or in a read section. */
const char *cannot_sleep_reason(void);

/* Returns 0 if this thread may sleep, or reports the misuse and returns -EDEADLK. */
int might_sleep(void);

/* Take whatever is pending and allowed. Interrupts land here, and nowhere else. */
ALWAYS_INLINE void cpu_poll(struct cpu *cpu)
{
	barrier();
	if (unlikely(load_acquire(cpu->pending)))
		irq_deliver(cpu);
	barrier();
}

/* Bracket every use of this thread's @cpu. The other side is in cpu_visit(). */
ALWAYS_INLINE void cpu_use_begin(struct cpu *cpu)
{
	add_release(this_thread.inside, 1);
	cpu_poll(cpu);
}

ALWAYS_INLINE void cpu_use_end(struct cpu *cpu)
{
	cpu_poll(cpu);
	/* Pairs with can_borrow(): a borrower sees all that we did to the CPU. */
	add_release(this_thread.inside, -1);
}

/* The same for a thread that may be on no CPU, or end up on another. */
void library_enter(void);
void library_leave(void);

/* Inside those, bracket a call that may sleep. The thread cannot be cancelled meanwhile. */
void sleeping_call_begin(void);
void sleeping_call_end(void);

ALWAYS_INLINE void cpu_set_flags(struct cpu *cpu, uint8_t flags)
{
	barrier();
	WRITE_ONCE(cpu->flags, flags);
	barrier();
}

ALWAYS_INLINE uint8_t irq_save(struct cpu *cpu)
{
	const uint8_t flags = cpu->flags;

	cpu_set_flags(cpu, flags | CPU_MASKED);
	return flags;
}

ALWAYS_INLINE void irq_restore(struct cpu *cpu, uint8_t flags)
{
	cpu_set_flags(cpu, flags);
	cpu_poll(cpu);
}

ALWAYS_INLINE void preempt_disable(struct cpu *cpu)
{
	cpu->preempt_depth++;
	barrier();
}

ALWAYS_INLINE void preempt_enable(struct cpu *cpu)
{
	barrier();
	cpu->preempt_depth--;
}

#endif
