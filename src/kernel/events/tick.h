/*
 * The tick, which runs only while one of a CPU's events needs it.
 */
#ifndef KERNEL_EVENTS_TICK_H
#define KERNEL_EVENTS_TICK_H

struct kernel_cpu;

/* Have the next tick look at the events of this thread's @cpu. Interrupts are masked. */
void tick_request(struct kernel_cpu *cpu);
void tick_init(struct kernel_cpu *cpu);

#endif
