/*
 * One event of a buffer as a line of text. Linux: kernel/trace/trace_output.c.
 */
#include "src/kernel/trace/tracefs/print.h"
#include "sim/alloc.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/tracefs/clock.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/record.h"
#include "src/kernel/trace/tracefs/tasks.h"

#include <inttypes.h>
#include <string.h>

/* The two bits of CPU_NEED_RESCHED. */
#define THREAD_RESCHED 0x04
#define PREEMPT_RESCHED 0x20

/* A print fmt is parsed when its first record is printed, and then kept. */
struct printer {
	struct index_node node;
	struct format_printer *parsed;
};

static struct printer *find_printer(const struct tracing *tracing, uint16_t id)
{
	return index_entry(index_find(&tracing->printers, id), struct printer, node);
}

static struct format_printer *get_printer(const struct instance *instance,
					  const struct trace_call *call)
{
	struct printer *printer = find_printer(instance->tracing, call->id);

	if (printer)
		return printer->parsed;
	printer = sim_alloc(sizeof(*printer));
	if (!printer || format_printer_create(call->tracepoint->format,
					      instance->kernel->sim.memory, &printer->parsed)) {
		sim_free(printer);
		return NULL;
	}
	index_add(&instance->tracing->printers, &printer->node, call->id);
	return printer->parsed;
}

void printer_forget(struct tracing *tracing, uint16_t id)
{
	struct printer *printer = find_printer(tracing, id);

	if (!printer)
		return;
	index_remove(&tracing->printers, &printer->node);
	format_printer_free(printer->parsed);
	sim_free(printer);
}

void print_seconds(struct text *text, uint64_t ns)
{
	const uint64_t us = (ns + 500) / 1000;

	text_printf(text, "%5" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000);
}

/* The four @letters are for neither of two flags, the @first, the @second, and both. */
static char letter_for(uint8_t flags, uint8_t first, uint8_t second, const char *letters)
{
	return letters[(flags & first ? 1 : 0) + (flags & second ? 2 : 0)];
}

static char context_of(uint8_t flags)
{
	if (flags & CPU_IN_NMI)
		return flags & CPU_IN_HARDIRQ ? 'Z' : 'z';
	return letter_for(flags, CPU_IN_SOFTIRQ, CPU_IN_HARDIRQ, ".shH");
}

/* The five letters that the head of `trace` explains. */
static void print_flags(struct text *text, const struct perfsim_trace_header *header)
{
	static const char depths[] = ".123456789abcdef";
	const uint8_t flags = header->common_flags, counts = header->common_preempt_count;

	text_printf(text, "%c%c%c%c%c", letter_for(flags, CPU_BH_OFF, CPU_MASKED, ".bdD"),
		    letter_for(flags, THREAD_RESCHED, PREEMPT_RESCHED, ".npN"), context_of(flags),
		    depths[counts & 15], depths[counts >> 4]);
}

static void print_context(const struct instance *instance, struct text *text, int cpu,
			  const struct perfsim_trace_header *header, uint64_t time)
{
	const pid_t tid = header->common_pid;
	const struct perfsim_task *task = tid ? recorded_task(instance->tracing, tid) : NULL;
	char name[PERFSIM_COMM_SIZE];

	text_printf(text, "%16s-%-7d ",
		    task  ? recorded_name(task, name)
		    : tid ? "<...>"
			  : "<idle>",
		    tid);
	if ((instance->options & OPTION_RECORD_TGID) && task)
		text_printf(text, "(%7d) ", task->pid);
	else if (instance->options & OPTION_RECORD_TGID)
		text_printf(text, "(-------) ");
	text_printf(text, "[%03d] ", cpu);
	if (instance->options & OPTION_IRQ_INFO)
		print_flags(text, header);
	text_printf(text, " ");
	if (instance->clock->counts_ns)
		print_seconds(text, time);
	else
		text_printf(text, "%12" PRIu64, time);
	text_printf(text, ": ");
}

static const char *marker_text(const struct ftrace_event *event)
{
	return (const char *)event->data + offsetof(struct marker_record, text);
}

static void print_marker(uint32_t options, struct text *text, const struct ftrace_event *event)
{
	text_printf(text, MARKER_FUNCTION);
	if (options & OPTION_SYM_OFFSET)
		text_printf(text, "+0x0/%#x", SITE_SIZE);
	if (options & OPTION_SYM_ADDR)
		text_printf(text, " <%016llx>", MARKER_IP);
	text_printf(text, ": %s", marker_text(event));
}

static uint64_t register_in(const struct ftrace_event *event, const struct perfsim_field *field)
{
	uint64_t value;

	memcpy(&value, (const char *)event->data + field->offset, sizeof(value));
	return value;
}

/* Linux shows these as calls and results, and leaves their print fmt to tools. */
static void print_syscall(uint32_t options, struct text *text, const struct perfsim_format *format,
			  const struct ftrace_event *event)
{
	const char *call = strchr(format->name + strlen("sys_"), '_') + 1;

	if (!strncmp(format->name, "sys_exit_", strlen("sys_exit_"))) {
		text_printf(text, "sys_%s -> 0x%" PRIx64 "\n", call,
			    register_in(event, &format->fields[1]));
		return;
	}
	text_printf(text, "sys_%s(", call);
	for (size_t i = 1; i < format->field_count; i++) {
		const struct perfsim_field *field = &format->fields[i];

		text_printf(text, "%s", i > 1 ? ", " : "");
		if (options & OPTION_VERBOSE)
			text_printf(text, "%s ", field->type);
		text_printf(text, "%s: %" PRIx64, field->name, register_in(event, field));
	}
	text_printf(text, ")\n");
}

bool is_syscall_event(const struct perfsim_tracepoint *tracepoint)
{
	return (tracepoint->flags & (TRACEPOINT_SOUND | TRACEPOINT_KPROBE)) == TRACEPOINT_SOUND &&
	       !strcmp(tracepoint->format->system, "syscalls");
}

static int print_record(const struct instance *instance, struct text *text,
			const struct trace_call *call, const struct ftrace_event *event)
{
	if (is_syscall_event(call->tracepoint)) {
		print_syscall(instance->options, text, call->tracepoint->format, event);
		return 0;
	}
	text_printf(text, "%s: ", call->tracepoint->format->name);
	if (call->trace_probes) {
		trace_probe_print(text, instance->kernel, call, event->data, event->size);
		text_printf(text, "\n");
		return 0;
	}

	struct format_printer *printer = get_printer(instance, call);
	const int error =
		printer ? format_printer_print(printer, event->data, event->size, text) : -ENOMEM;

	if (error && error != -ENOMEM)
		text_printf(text, "[%s]", perfsim_error());
	text_printf(text, "\n");
	return error == -ENOMEM ? error : 0;
}

void print_loss(struct text *text, int cpu, const struct ftrace_event *event)
{
	if (event->lost == FTRACE_LOST_SOME)
		text_printf(text, "CPU:%d [LOST EVENTS]\n", cpu);
	else if (event->lost)
		text_printf(text, "CPU:%d [LOST %" PRIu64 " EVENTS]\n", cpu, event->lost);
}

static void print_raw(uint32_t options, struct text *text, int cpu,
		      const struct perfsim_trace_header *header, const struct ftrace_event *event)
{
	if (options & OPTION_CONTEXT_INFO)
		text_printf(text, "%d %d %" PRIu64 " ", header->common_pid, cpu, event->time);
	if (header->common_type == MARKER_ID)
		text_printf(text, "# %llx %s", MARKER_IP, marker_text(event));
	else
		text_printf(text, "type: %d\n", header->common_type);
}

int print_event(struct instance *instance, struct text *text, int cpu,
		const struct ftrace_event *event)
{
	const uint32_t options = instance->options;
	struct perfsim_trace_header header;

	memcpy(&header, event->data, sizeof(header));

	const bool is_marker = header.common_type == MARKER_ID;
	const struct trace_call *call =
		registry_find_id(instance->kernel->registry, header.common_type);

	if (is_marker && (options & OPTION_TRACE_PRINTK) && (options & OPTION_MSG_ONLY)) {
		text_printf(text, "%s", marker_text(event));
		return 0;
	}
	if (options & OPTION_RAW) {
		print_raw(options, text, cpu, &header, event);
		return 0;
	}
	if (options & OPTION_CONTEXT_INFO)
		print_context(instance, text, cpu, &header, event->time);
	if (is_marker)
		print_marker(options, text, event);
	else if (!call)
		text_printf(text, "Unknown type %d\n", header.common_type);
	return call ? print_record(instance, text, call, event) : 0;
}
