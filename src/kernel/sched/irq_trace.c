/*
 * Where interrupts fire their tracepoints: around each handler of the user's, and the PMU's.
 * Linux: __handle_irq_event_percpu(), handle_softirqs(), __raise_softirq_irqoff() and nmi_handle().
 */
#include "src/kernel/sched/irq_trace.h"
#include "src/kernel/events/wakeup.h"
#include "src/kernel/hardware/driver.h"
#include "src/kernel/sched/tracepoints.h"

enum {
	TASKLET_SOFTIRQ = 6, /* the vector in which Linux runs a function that a driver gives it */
	SYMBOL_SIZE = 0x100,
};

/* Who interrupts. Only Arm's PMU does so by an IRQ. */
static const struct device {
	uint32_t irq;
	const char *name;
	uint64_t nmi_handler;
	const char *symbol;
} pmu = { 23, "arm-pmu", 0xffffffff810f0000, "perf_event_nmi_handler" },
  injector = { 24, "perfsim", 0xffffffff810f0000 + SYMBOL_SIZE, "perfsim_nmi_handler" };

static void fire_softirq(enum own_tracepoint which)
{
	const struct irq_record record = { .number = TASKLET_SOFTIRQ };

	own_fire(own_hit(which, &record, offsetof(struct irq_record, name_or_result)), 0);
}

static void softirq_raised(struct cpu *cpu)
{
	const uint8_t flags = irq_save(cpu);

	fire_softirq(SOFTIRQ_RAISE);
	irq_restore(cpu, flags);
}

static void handle_irq(const struct device *device, perfsim_handler_fn *handler, void *data)
{
	struct irq_record record = { .number = device->irq };

	record.name_or_result =
		own_put_string(&record, record.text, sizeof(record.text), device->name);
	own_fire(own_hit(IRQ_HANDLER_ENTRY, &record, own_size_with(record.name_or_result)), 0);
	handler(data);
	record.name_or_result = true;
	own_fire(own_hit(IRQ_HANDLER_EXIT, &record, offsetof(struct irq_record, text)), 0);
}

static void handle_nmi(const struct device *device, perfsim_handler_fn *handler, void *data)
{
	const uint64_t start = clock_now(this_thread.cpu);

	handler(data);

	const struct nmi_record record = { .handler = device->nmi_handler,
					   .delta_ns =
						   (int64_t)(clock_now(this_thread.cpu) - start),
					   .handled = true };

	own_fire(own_hit(NMI_HANDLER, &record, sizeof(record)), 0);
}

/* On x86 the timer and deferred work have vectors of their own, and are no device's IRQ. */
static bool has_own_vector(const struct cpu *cpu, perfsim_handler_fn *handler)
{
	return handler == cpu->clock.interrupt.handler || handler == event_run_work;
}

static void handle(struct cpu *cpu, perfsim_handler_fn *handler, void *data)
{
	const struct device *device = handler == hardware_interrupt ? &pmu : &injector;

	if (has_own_vector(cpu, handler)) {
		handler(data);
	} else if (cpu->context == PERFSIM_NMI) {
		handle_nmi(device, handler, data);
	} else if (cpu->context == PERFSIM_HARDIRQ) {
		handle_irq(device, handler, data);
	} else {
		fire_softirq(SOFTIRQ_ENTRY);
		handler(data);
		fire_softirq(SOFTIRQ_EXIT);
	}
}

/* If the name or the place is taken, a record shows what is there, or an address. */
static int name_handler(struct kernel *kernel, const struct device *device)
{
	const int error = perfsim_memory_add_symbol(kernel->sim.memory, device->symbol,
						    device->nmi_handler, SYMBOL_SIZE);

	return error == -EEXIST ? 0 : error;
}

int irq_trace_name_handlers(struct kernel *kernel)
{
	return name_handler(kernel, &pmu) ?: name_handler(kernel, &injector);
}

void irq_trace_start(struct kernel *kernel)
{
	static const struct irq_tracer tracer = { handle, softirq_raised };

	store_release(kernel->sim.irq_tracer, &tracer);
}
