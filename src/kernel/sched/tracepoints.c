/*
 * The formats of the tracepoints that the kernel fires by itself. trace.c and irq_trace.c fire
 * them. Linux: include/trace/events/sched.h, irq.h and nmi.h.
 */
#include "src/kernel/sched/tracepoints.h"
#include "src/kernel/sched/irq_trace.h"
#include "src/kernel/sched/trace.h"
#include "src/kernel/trace/tracepoint.h"

/* clang-format off */
#define COMM(name, offset) { "char[16]", name, offset, PERFSIM_COMM_SIZE, PERFSIM_COMM_SIZE, false }
#define PID(name, offset) { "pid_t", name, offset, 4, 0, true }
#define INT(name, offset) { "int", name, offset, 4, 0, true }
#define STRING(name, offset) { "__data_loc char[]", name, offset, 4, 0, false }

#define FIELDS(...) ((const struct perfsim_field[]){ __VA_ARGS__ })
#define DEFINE(system, name, print_fmt, ...)						\
	{ .format = &(const struct perfsim_format){ system, name, FIELDS(__VA_ARGS__),	\
		  sizeof(FIELDS(__VA_ARGS__)) / sizeof(struct perfsim_field), print_fmt },	\
	  .fill = tracepoint_copy_fields, .flags = TRACEPOINT_SOUND }

/* The bit above those of the states, which says that a task was preempted in the kernel. */
#define PREEMPTED "(((0x00000000 | 0x00000001 | 0x00000002 | 0x00000004 | 0x00000008 | " \
		  "0x00000010 | 0x00000020 | 0x00000040) + 1) << 1)"
#define STATE "REC->prev_state & (" PREEMPTED " - 1)"

#define WAKEUP(name)									\
	DEFINE("sched", name,								\
	       "\"comm=%s pid=%d prio=%d target_cpu=%03d\", "				\
	       "REC->comm, REC->pid, REC->prio, REC->target_cpu",			\
	       COMM("comm", 8), PID("pid", 24), INT("prio", 28), INT("target_cpu", 32))

#define SOFTIRQ(name)									\
	DEFINE("irq", name,								\
	       "\"vec=%u [action=%s]\", REC->vec, __print_symbolic(REC->vec, "		\
	       "{ 0, \"HI\" }, { 1, \"TIMER\" }, { 2, \"NET_TX\" }, { 3, \"NET_RX\" }, "	\
	       "{ 4, \"BLOCK\" }, { 5, \"IRQ_POLL\" }, { 6, \"TASKLET\" }, "		\
	       "{ 7, \"SCHED\" }, { 8, \"HRTIMER\" }, { 9, \"RCU\" })",			\
	       { "unsigned int", "vec", 8, 4, 0, false })

struct perfsim_tracepoint own_tracepoints[OWN_TRACEPOINTS] = {
	[SCHED_SWITCH] = DEFINE("sched", "sched_switch",
		"\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> "
		"next_comm=%s next_pid=%d next_prio=%d\", "
		"REC->prev_comm, REC->prev_pid, REC->prev_prio, "
		"(" STATE ") ? __print_flags(" STATE ", \"|\", "
		"{ 0x00000001, \"S\" }, { 0x00000002, \"D\" }, { 0x00000004, \"T\" }, "
		"{ 0x00000008, \"t\" }, { 0x00000010, \"X\" }, { 0x00000020, \"Z\" }, "
		"{ 0x00000040, \"P\" }, { 0x00000080, \"I\" }) : \"R\", "
		"REC->prev_state & " PREEMPTED " ? \"+\" : \"\", "
		"REC->next_comm, REC->next_pid, REC->next_prio",
		COMM("prev_comm", 8), PID("prev_pid", 24), INT("prev_prio", 28),
		{ "long", "prev_state", 32, 8, 0, true },
		COMM("next_comm", 40), PID("next_pid", 56), INT("next_prio", 60)),
	[SCHED_WAKING] = WAKEUP("sched_waking"),
	[SCHED_WAKEUP] = WAKEUP("sched_wakeup"),
	[SCHED_WAKEUP_NEW] = WAKEUP("sched_wakeup_new"),
	[SCHED_MIGRATE_TASK] = DEFINE("sched", "sched_migrate_task",
		"\"comm=%s pid=%d prio=%d orig_cpu=%d dest_cpu=%d\", "
		"REC->comm, REC->pid, REC->prio, REC->orig_cpu, REC->dest_cpu",
		COMM("comm", 8), PID("pid", 24), INT("prio", 28), INT("orig_cpu", 32),
		INT("dest_cpu", 36)),
	[SCHED_STAT_RUNTIME] = DEFINE("sched", "sched_stat_runtime",
		"\"comm=%s pid=%d runtime=%Lu [ns]\", "
		"REC->comm, REC->pid, (unsigned long long)REC->runtime",
		COMM("comm", 8), PID("pid", 24), { "u64", "runtime", 32, 8, 0, false }),
	[SCHED_PROCESS_FORK] = DEFINE("sched", "sched_process_fork",
		"\"comm=%s pid=%d child_comm=%s child_pid=%d\", "
		"REC->parent_comm, REC->parent_pid, REC->child_comm, REC->child_pid",
		COMM("parent_comm", 8), PID("parent_pid", 24), COMM("child_comm", 28),
		PID("child_pid", 44)),
	[SCHED_PROCESS_EXEC] = DEFINE("sched", "sched_process_exec",
		"\"filename=%s pid=%d old_pid=%d\", __get_str(filename), REC->pid, REC->old_pid",
		STRING("filename", 8), PID("pid", 12), PID("old_pid", 16)),
	[SCHED_PROCESS_EXIT] = DEFINE("sched", "sched_process_exit",
		"\"comm=%s pid=%d prio=%d\", REC->comm, REC->pid, REC->prio",
		COMM("comm", 8), PID("pid", 24), INT("prio", 28)),

	[IRQ_HANDLER_ENTRY] = DEFINE("irq", "irq_handler_entry",
		"\"irq=%d name=%s\", REC->irq, __get_str(name)",
		INT("irq", 8), STRING("name", 12)),
	[IRQ_HANDLER_EXIT] = DEFINE("irq", "irq_handler_exit",
		"\"irq=%d ret=%s\", REC->irq, REC->ret ? \"handled\" : \"unhandled\"",
		INT("irq", 8), INT("ret", 12)),
	[SOFTIRQ_RAISE] = SOFTIRQ("softirq_raise"),
	[SOFTIRQ_ENTRY] = SOFTIRQ("softirq_entry"),
	[SOFTIRQ_EXIT] = SOFTIRQ("softirq_exit"),

	[NMI_HANDLER] = DEFINE("nmi", "nmi_handler",
		"\"%ps() delta_ns: %lld handled: %d\", REC->handler, REC->delta_ns, REC->handled",
		{ "void *", "handler", 8, 8, 0, false }, { "s64", "delta_ns", 16, 8, 0, true },
		INT("handled", 24)),
};
/* clang-format on */

void own_fire(struct hit hit, uint32_t depth)
{
	struct cpu *cpu = this_thread.cpu;

	if (!perfsim_tracepoint_enabled(hit.tracepoint))
		return;
	cpu->preempt_depth += depth;
	tracepoint_fire(&hit);
	cpu->preempt_depth -= depth;
}

uint32_t own_put_string(void *record, char *text, size_t room, const char *string)
{
	const size_t length = strnlen(string, room - 1);

	memcpy(text, string, length);
	text[length] = '\0';
	return (uint32_t)((length + 1) << 16 | (size_t)(text - (char *)record));
}

static int add_all(struct kernel *kernel)
{
	struct perfsim_tracepoint *all[OWN_TRACEPOINTS];

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		all[i] = &own_tracepoints[i];

	struct sched_trace *trace = kernel->sched_trace ?: sched_trace_create(kernel);
	int error = trace ? irq_trace_name_handlers(kernel) : -ENOMEM;

	error = error ?: registry_add_all(kernel, all, ARRAY_SIZE(all));
	if (error) {
		if (!kernel->sched_trace)
			sched_trace_free(trace);
		return error;
	}
	sched_trace_start(trace);
	irq_trace_start(kernel);
	return 0;
}

int perfsim_kernel_tracepoints_register(struct perfsim_machine *machine)
{
	struct kernel *kernel = kernel_of(machine);
	int error = registry_enter(kernel);

	if (error)
		return error;
	error = add_all(kernel);
	registry_leave(kernel);
	return error;
}
