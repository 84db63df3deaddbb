/*
 * A context switch and interrupts, with tracepoints laid out as Linux's are, so that tools that
 * know those can read these. Linux: include/trace/events/sched.h, irq.h and nmi.h.
 */
#include "src/cli/workloads/kernel.h"

#include <stdio.h>

enum {
	DEFAULT_PRIORITY = 120,
	SWITCH_NS = 1500,
	NMI_NS = 800,
	HANDLER_NS = 2000,
	SOFTIRQ_NS = 9000,
};

#define SCHEDULE_ADDRESS 0xffffffff81000800
#define NMI_HANDLER_ADDRESS ((void *)0xffffffff81001000)

#define SOFTIRQ_PRINT_FMT                                                                 \
	"\"vec=%u [action=%s]\", REC->vec, __print_symbolic(REC->vec, { 1, \"TIMER\" }, " \
	"{ 3, \"NET_RX\" }, { 4, \"BLOCK\" })"

/* clang-format off */
PERFSIM_TRACEPOINT(sched, sched_switch,
		   "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> "
		   "next_comm=%s next_pid=%d next_prio=%d\", "
		   "REC->prev_comm, REC->prev_pid, REC->prev_prio, "
		   "__print_symbolic(REC->prev_state, "
		   "{ 0, \"R\" }, { 1, \"S\" }, { 2, \"D\" }, { 16, \"X\" }), "
		   "REC->next_comm, REC->next_pid, REC->next_prio",
		   PERFSIM_ARRAY(char, prev_comm, 16),
		   PERFSIM_INT(pid_t, prev_pid),
		   PERFSIM_INT(int, prev_prio),
		   PERFSIM_INT(long, prev_state),
		   PERFSIM_ARRAY(char, next_comm, 16),
		   PERFSIM_INT(pid_t, next_pid),
		   PERFSIM_INT(int, next_prio));

PERFSIM_TRACEPOINT(irq, irq_handler_entry, NULL, PERFSIM_INT(int, irq), PERFSIM_STRING(name));

PERFSIM_TRACEPOINT(irq, irq_handler_exit,
		   "\"irq=%d ret=%s\", REC->irq, "
		   "__print_symbolic(REC->ret, { 0, \"unhandled\" }, { 1, \"handled\" })",
		   PERFSIM_INT(int, irq),
		   PERFSIM_INT(int, ret));

PERFSIM_TRACEPOINT(irq, softirq_raise, SOFTIRQ_PRINT_FMT, PERFSIM_INT(unsigned int, vec));
PERFSIM_TRACEPOINT(irq, softirq_entry, SOFTIRQ_PRINT_FMT, PERFSIM_INT(unsigned int, vec));
PERFSIM_TRACEPOINT(irq, softirq_exit, SOFTIRQ_PRINT_FMT, PERFSIM_INT(unsigned int, vec));

typedef int64_t s64;

/* Not %ps: perf would look the address up among the symbols of the host's kernel. */
PERFSIM_TRACEPOINT(nmi, nmi_handler,
		   "\"%p() delta_ns: %lld handled: %d\", REC->handler, REC->delta_ns, REC->handled",
		   PERFSIM_INT(void *, handler),
		   PERFSIM_INT(s64, delta_ns),
		   PERFSIM_INT(int, handled));
/* clang-format on */

struct perfsim_machine *kernel_boot(struct perfsim_machine_options *options)
{
	static struct perfsim_tracepoint *const tracepoints[] = {
		&tracepoint_sched_sched_switch,	  &tracepoint_irq_irq_handler_entry,
		&tracepoint_irq_irq_handler_exit, &tracepoint_irq_softirq_raise,
		&tracepoint_irq_softirq_entry,	  &tracepoint_irq_softirq_exit,
		&tracepoint_nmi_nmi_handler,
	};
	struct perfsim_machine *machine;

	if (options->profile == PERFSIM_PROFILE_HYBRID ||
	    options->profile == PERFSIM_PROFILE_SPARSE)
		options->cpus = 0; /* their layout is what they are for */
	cli_check(perfsim_machine_create(options, &machine));
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++)
		cli_check(perfsim_tracepoint_register(machine, tracepoints[i]));
	return machine;
}

void kernel_enter_cpu(int nth)
{
	struct perfsim_machine *machine = perfsim_current_machine();
	int cpu = 0;

	while (cpu < perfsim_machine_cpus(machine) &&
	       (!perfsim_cpu_is_online(machine, cpu) || nth--))
		cpu++;
	cli_check(perfsim_cpu_enter(machine, cpu));
}

void kernel_switch_to(struct perfsim_task *next, enum task_state state)
{
	const struct perfsim_task *previous = perfsim_current_task();
	char idle_name[PERFSIM_COMM_SIZE];

	snprintf(idle_name, sizeof(idle_name), "swapper/%hu", (uint16_t)perfsim_current_cpu());
	cli_check(perfsim_run(PERFSIM_OPTIONS(
		work, .ns = SWITCH_NS, .instructions = SWITCH_NS / 2,
		.frame = PERFSIM_OPTIONS(frame, .ip = SCHEDULE_ADDRESS, .kernel = true))));
	cli_check(perfsim_irq_disable());
	trace_sched_sched_switch(perfsim_task_comm(previous), perfsim_task_tid(previous),
				 DEFAULT_PRIORITY, state,
				 next ? perfsim_task_comm(next) : idle_name,
				 next ? perfsim_task_tid(next) : 0, DEFAULT_PRIORITY);
	cli_check(perfsim_irq_enable());
	if (state == TASK_DEAD)
		cli_check(perfsim_task_exit());
	if (next || state != TASK_DEAD)
		cli_check(state == TASK_RUNNABLE ? perfsim_task_switch(next)
						 : perfsim_task_block(next));
}

struct interrupt {
	const struct device *device;
	bool with_nmi;
};

static void handle_nmi(void *data UNUSED)
{
	cli_check(perfsim_delay(NMI_NS));
	trace_nmi_nmi_handler(NMI_HANDLER_ADDRESS, NMI_NS, true);
}

static void handle_softirq(void *data)
{
	const struct interrupt *interrupt = data;

	trace_irq_softirq_entry(interrupt->device->softirq);
	cli_check(perfsim_delay(SOFTIRQ_NS));
	trace_irq_softirq_exit(interrupt->device->softirq);
}

static void handle_irq(void *data)
{
	const struct interrupt *interrupt = data;
	const struct device *device = interrupt->device;

	trace_irq_irq_handler_entry(device->irq, device->name);
	if (interrupt->with_nmi)
		cli_check(perfsim_interrupt(PERFSIM_NMI, handle_nmi, NULL));
	cli_check(perfsim_delay(HANDLER_NS));
	trace_irq_softirq_raise(device->softirq);
	cli_check(perfsim_interrupt(PERFSIM_SOFTIRQ, handle_softirq, data));
	trace_irq_irq_handler_exit(device->irq, true);
}

void kernel_interrupt(const struct device *device, bool with_nmi)
{
	struct interrupt interrupt = { device, with_nmi };

	cli_check(perfsim_interrupt(PERFSIM_HARDIRQ, handle_irq, &interrupt));
}
