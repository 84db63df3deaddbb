/*
 * Where interrupts fire their tracepoints.
 */
#ifndef KERNEL_SCHED_IRQ_TRACE_H
#define KERNEL_SCHED_IRQ_TRACE_H

#include "src/kernel/events/kernel.h"

/* Declare the symbols that nmi_handler shows. Returns 0, -ENOSPC or -ENOMEM. */
int irq_trace_name_handlers(struct kernel *kernel);

/* Due once the tracepoints are registered. */
void irq_trace_start(struct kernel *kernel);

#endif
