/*
 * Interrupts: entering and leaving a context, and delivering the work that waits for one.
 * Linux: irq_enter(), nmi_enter(), __do_softirq() and irq_work_run().
 */
#include "sim/cancel.h"
#include "sim/frontend.h"
#include "sim/machine.h"
#include "sim/wait.h"

enum {
	WORK_QUEUED = 1,
	WORK_RUNNING = 2, /* added once for each CPU that is running it */
};

static const uint8_t entry_flags[CONTEXT_COUNT] = {
	[PERFSIM_SOFTIRQ] = CPU_IN_SOFTIRQ,
	[PERFSIM_HARDIRQ] = CPU_IN_HARDIRQ | CPU_MASKED,
	[PERFSIM_NMI] = CPU_IN_NMI | CPU_IN_HARDIRQ | CPU_MASKED,
};

/* The flags that keep each context out. */
static const uint8_t blocking_flags[CONTEXT_COUNT] = {
	[PERFSIM_TASK] = CPU_IN_SOFTIRQ | CPU_IN_HARDIRQ,
	[PERFSIM_SOFTIRQ] = CPU_IN_SOFTIRQ | CPU_MASKED | CPU_BH_OFF,
	[PERFSIM_HARDIRQ] = CPU_MASKED,
	[PERFSIM_NMI] = CPU_IN_NMI,
};

static bool allows(const struct cpu *cpu, enum perfsim_context context)
{
	return !(cpu->flags & blocking_flags[context]);
}

/* Run @handler, and mend whatever it leaves disabled, so that one mistake is reported once. */
static void run_balanced(struct cpu *cpu, perfsim_handler_fn *handler, void *data)
{
	const uint32_t preempt_depth = cpu->preempt_depth, bh_depth = cpu->bh_depth;
	const uint8_t flags = cpu->flags;

	handler(data);
	if (cpu->preempt_depth == preempt_depth && cpu->bh_depth == bh_depth && cpu->flags == flags)
		return;
	error_report_misuse("unbalanced", "an interrupt handler returned with %s changed",
			    cpu->preempt_depth != preempt_depth ? "preemption" : "masking");
	cpu->preempt_depth = preempt_depth;
	cpu->bh_depth = bh_depth;
	cpu_set_flags(cpu, flags);
}

void irq_run(struct cpu *cpu, enum perfsim_context context, perfsim_handler_fn *handler, void *data)
{
	const uint8_t flags = cpu->flags, interrupted = cpu->context;

	CANCEL_HELD();
	/* The flags go first and come back last, so that they always keep this context out. */
	cpu_set_flags(cpu, flags | entry_flags[context]);
	cpu->context = context;
	point(cpu->machine, "irq.enter", NULL, context, interrupted);
	run_balanced(cpu, handler, data);
	point(cpu->machine, "irq.exit", NULL, context, interrupted);
	barrier();
	cpu->context = interrupted;
	cpu_set_flags(cpu, flags);
}

static void call_handler(void *data)
{
	const struct irq_work *work = data;
	struct cpu *cpu = this_thread.cpu;
	const struct irq_tracer *tracer = load_acquire(cpu->machine->irq_tracer);

	if (unlikely(tracer))
		tracer->handle(cpu, work->handler, work->data);
	else
		work->handler(work->data);
}

static void push(struct cpu *cpu, enum perfsim_context context, struct irq_work *work)
{
	struct irq_work **newest = &cpu->irqs.newest[context];

	work->next = READ_ONCE(*newest);
	while (!__atomic_compare_exchange_n(newest, &work->next, work, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		continue;
	/* Pairs with run_queue(), which clears the bit before it takes the list. */
	__atomic_or_fetch(&cpu->pending, 1U << context, __ATOMIC_SEQ_CST);
}

bool irq_work_queue(struct cpu *cpu, enum perfsim_context context, struct irq_work *work)
{
	if (__atomic_fetch_or(&work->state, WORK_QUEUED, __ATOMIC_ACQ_REL) & WORK_QUEUED)
		return false;
	push(cpu, context, work);
	return true;
}

static bool is_idle(const void *work)
{
	return !load_acquire(((const struct irq_work *)work)->state);
}

void irq_work_sync(const struct irq_work *work)
{
	wait_until(is_idle, work, "deferred work");
}

/* Reverse the list from @newest, but keep each stretch of `newest_first` work as it is. */
static struct irq_work *in_running_order(struct irq_work *newest)
{
	struct irq_work *first = NULL, **stretch_end = &first, *next;

	for (struct irq_work *work = newest; work; work = next) {
		struct irq_work **place = work->newest_first ? stretch_end : &first;

		next = work->next;
		work->next = *place;
		*place = work;
		stretch_end = work->newest_first ? &work->next : &first;
	}
	return first;
}

/* Run all that is queued for the context that @data, the CPU, has just entered. */
static void run_queue(void *data)
{
	struct cpu *cpu = data;
	struct irq_work *newest, *next;

	__atomic_and_fetch(&cpu->pending, ~(1U << cpu->context), __ATOMIC_SEQ_CST);
	newest = __atomic_exchange_n(&cpu->irqs.newest[cpu->context], NULL, __ATOMIC_ACQUIRE);
	for (struct irq_work *work = in_running_order(newest); work; work = next) {
		next = work->next;
		/* From here it can be queued again, by its own handler too. */
		__atomic_add_fetch(&work->state, WORK_RUNNING - WORK_QUEUED, __ATOMIC_ACQ_REL);
		run_balanced(cpu, call_handler, work);
		__atomic_sub_fetch(&work->state, WORK_RUNNING, __ATOMIC_RELEASE);
	}
}

static bool deliver_one(struct cpu *cpu)
{
	const uint32_t pending = load_acquire(cpu->pending);

	/* A call comes first: until it is settled, another thread may be running as this CPU. */
	if ((pending & PENDING_CALL) && cpu_call_settle(cpu))
		return true;
	for (enum perfsim_context context = PERFSIM_NMI; context > PERFSIM_TASK; context--) {
		if ((pending & 1U << context) && allows(cpu, context)) {
			irq_run(cpu, context, run_queue, cpu);
			return true;
		}
	}
	return false;
}

void irq_deliver(struct cpu *cpu)
{
	if (unlikely(READ_ONCE(cpu->pending) & PENDING_FENCE))
		cmm_smp_mb(); /* pairs with the posting of a call in cpu_visit() */
	while (deliver_one(cpu))
		continue;
	if (READ_ONCE(cpu->pending) & PENDING_RESUME)
		frontend_try_resume();
}

static int wait_in_line(struct cpu *cpu, enum perfsim_context context, perfsim_handler_fn *handler,
			void *data)
{
	if (context == PERFSIM_NMI && READ_ONCE(cpu->irqs.newest[PERFSIM_NMI]))
		return refuse(EBUSY, "an NMI is latched already");
	for (size_t i = 0; i < ARRAY_SIZE(cpu->irqs.spare); i++) {
		struct irq_work *work = &cpu->irqs.spare[i];
		uint32_t idle = 0;

		if (__atomic_compare_exchange_n(&work->state, &idle, WORK_QUEUED, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			work->handler = handler;
			work->data = data;
			push(cpu, context, work);
			return 1;
		}
	}
	return refuse(EBUSY, "%d handlers are waiting on CPU %d already",
		      PERFSIM_MAX_WAITING_HANDLERS, cpu->number);
}

int irq_raise(struct cpu *cpu, enum perfsim_context context, perfsim_handler_fn *handler,
	      void *data)
{
	if ((unsigned int)context >= CONTEXT_COUNT || !handler)
		return refuse(EINVAL, "an interrupt needs a context and a handler");
	if (context == PERFSIM_TASK) {
		if (!allows(cpu, context))
			return refuse(EINVAL, "task context cannot run inside an interrupt");

		CANCEL_HELD();
		handler(data);
		return 0;
	}

	const struct irq_tracer *tracer = load_acquire(cpu->machine->irq_tracer);

	if (unlikely(tracer) && context == PERFSIM_SOFTIRQ)
		tracer->softirq_raised(cpu);
	if (!allows(cpu, context))
		return wait_in_line(cpu, context, handler, data);
	irq_run(cpu, context, call_handler, &(struct irq_work){ .handler = handler, .data = data });
	cpu_poll(cpu);
	return 0;
}

int perfsim_interrupt(enum perfsim_context context, perfsim_handler_fn *handler, void *data)
{
	if (!this_thread.cpu)
		return cpu_missing(__func__);
	library_enter();

	const int result = irq_raise(this_thread.cpu, context, handler, data);

	library_leave();
	return result;
}

struct remote_interrupt {
	enum perfsim_context context;
	perfsim_handler_fn *handler;
	void *data;
	int result;
};

static void raise_here(void *data)
{
	struct remote_interrupt *remote = data;

	remote->result = irq_raise(this_thread.cpu, remote->context, remote->handler, remote->data);
}

int perfsim_interrupt_cpu(struct perfsim_machine *machine, int cpu, enum perfsim_context context,
			  perfsim_handler_fn *handler, void *data)
{
	struct remote_interrupt remote = { context, handler, data, 0 };
	const int error = machine_check_usable(machine) ?: machine_check_cpu(machine, cpu);

	if (error)
		return error;
	if (context == PERFSIM_TASK || (unsigned int)context >= CONTEXT_COUNT || !handler)
		return refuse(EINVAL,
			      "an interrupt needs a handler, and a context other than task");

	/* A softirq may have interrupted a call of its own CPU, and would wait for ever. */
	library_enter();
	if (this_thread.cpu &&
	    (this_thread.cpu != this_thread.home ||
	     (this_thread.cpu->flags & (CPU_MASKED | CPU_IN_SOFTIRQ)) || cpu_is_serving()))
		remote.result = misuse(
			EDEADLK, "sleep-in-atomic",
			"a call to another CPU was made in an interrupt, with them masked, or from within one");
	else
		cpu_visit(machine_cpu(machine, cpu), clock_of_caller(machine), raise_here, &remote);
	library_leave();
	return remote.result;
}
