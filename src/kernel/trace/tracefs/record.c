/*
 * Writing to an instance's buffer: a tracepoint's hit, or a line from trace_marker.
 * Linux: the generated trace_event_raw_event_NAME(), and tracing_mark_write().
 */
#include "src/kernel/trace/tracefs/record.h"
#include "src/kernel/filter/filter.h"
#include "src/kernel/ftrace_ring/write.h"
#include "src/kernel/trace/hit.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/tasks.h"

/* Most records fit in this much, which is cleared without a call. */
#define SMALL_RECORD 64

/* The ring aligns a record to 4 bytes, and a fill function needs 8. So it is built here first. */
union record {
	struct perfsim_trace_header header;
	char bytes[FTRACE_MAX_EVENT];
	uint64_t alignment;
};

static bool skips_task(const struct instance *instance, pid_t tid)
{
	return (pid_list_is_set(&instance->pids) && !pid_list_has(&instance->pids, tid)) ||
	       pid_list_has(&instance->no_pids, tid);
}

static pid_t pid_at(const union record *record, size_t offset)
{
	return (pid_t)filter_load((const uint8_t *)record->bytes + offset, sizeof(pid_t));
}

/* A switch or a wakeup is about two tasks, and is left out only if both are. */
static NOINLINE bool is_chosen(const struct instance_event *event, const struct cpu *cpu,
			       const union record *record)
{
	const struct instance *instance = event->instance;
	const struct pid_list *pids = &instance->pids, *no_pids = &instance->no_pids;
	const pid_t own = record->header.common_pid;

	if (READ_ONCE(instance->cpus[cpu->number].is_masked))
		return false;
	if (!event->next_pid_at)
		return !skips_task(instance, own) ||
		       (event->woken_pid_at &&
			!skips_task(instance, pid_at(record, event->woken_pid_at)));

	const pid_t next = pid_at(record, event->next_pid_at);

	return !(pid_list_has(no_pids, own) && pid_list_has(no_pids, next)) &&
	       (!pid_list_is_set(pids) || pid_list_has(pids, own) || pid_list_has(pids, next));
}

/* Build the record, ask the filters, and write it. Any context, inside a hit. */
ALWAYS_INLINE void record_hit(bool points, const struct perfsim_tracepoint *tracepoint,
			      const void *args, size_t size, const struct instance_event *event)
{
	const struct instance *instance = event->instance;
	struct kernel_cpu *cpu = this_cpu();
	bool *is_building = &cpu->in_tracefs[cpu->sim.context];
	struct ftrace_write write;
	union record record;

	if (unlikely(size > sizeof(record) || *is_building))
		return;
	*is_building = true;
	memset(&record, 0, SMALL_RECORD);
	if (unlikely(size > SMALL_RECORD))
		memset(&record, 0, size);
	write_header(&record.header, &cpu->sim, event->call->id, cpu->sim.flags);
	record.header.common_preempt_count -= event->hidden_depth;
	tracepoint->fill(&record, args, size);
	*is_building = false;

	/* Pairs with publish(). The hit's read section keeps the filter from being freed. */
	const struct perfsim_filter *filter = load_acquire(event->file->current.filter);

	point_if(points, "tracefs.filter_read", filter, event->call->id, 0);
	if ((unlikely(READ_ONCE(instance->is_choosy)) && !is_chosen(event, &cpu->sim, &record)) ||
	    (filter && !filter_match(filter, &record, size, &cpu->filter_env)))
		return;

	/* Pairs with swap_buffers(). */
	char *room =
		ftrace_reserve(points, load_acquire(instance->buffer), &cpu->sim, size, &write);

	if (unlikely(!room))
		return;
	if (likely(copy_is_short(size)))
		copy_short(room, record.bytes, size);
	else
		memcpy(room, &record, size);
	note_task(instance, cpu->sim.current);
	ftrace_commit(points, &write);
}

static void plain_probe(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size,
			void *data)
{
	record_hit(false, tracepoint, args, size, data);
}

static void probe_with_points(const struct perfsim_tracepoint *tracepoint, const void *args,
			      size_t size, void *data)
{
	record_hit(true, tracepoint, args, size, data);
}

perfsim_probe_fn *record_probe_for(const struct kernel *kernel)
{
	return path_needs_points(&kernel->sim.options) ? probe_with_points : plain_probe;
}

static const struct perfsim_field marker_fields[] = {
	{ "unsigned long", "ip", offsetof(struct marker_record, ip), sizeof(uint64_t), 0, false },
	{ "char[]", "buf", offsetof(struct marker_record, text), 0, 0, false },
};

const struct perfsim_format marker_format = { "ftrace", "print", marker_fields,
					      ARRAY_SIZE(marker_fields),
					      "\"%ps: %s\", (void *)REC->ip, REC->buf" };

/* A marker has room for a newline and a NUL, and for the word that Linux writes after a fault. */
#define MARKER_OVERHEAD (sizeof(struct marker_record) + 2)
#define LEAST_MARKER (sizeof("<faulted>") - 1)

struct marking {
	const struct instance *instance;
	const char *text;
	size_t length;
	bool is_written;
};

static void write_marker(void *data)
{
	struct marking *marking = data;
	const struct instance *instance = marking->instance;
	const struct cpu *cpu = this_thread.cpu;
	union record record = { .bytes = { 0 } };
	char *text = record.bytes + offsetof(struct marker_record, text);

	if (instance->cpus[cpu->number].is_masked)
		return;
	write_header(&record.header, cpu, MARKER_ID, cpu->flags);
	memcpy(record.bytes + offsetof(struct marker_record, ip), &(uint64_t){ MARKER_IP },
	       sizeof(uint64_t));
	memcpy(text, marking->text, marking->length);
	if (!marking->length || text[marking->length - 1] != '\n')
		text[marking->length] = '\n';
	/* Linux saves names only while some event is enabled. */
	if (instance->tracing->enabled_events)
		note_task(instance, cpu->current);
	marking->is_written =
		ftrace_write(instance->buffer, &record,
			     MARKER_OVERHEAD + max_u64(marking->length, LEAST_MARKER));
}

/* A text that is too long for one event is cut, and the writer comes back with the rest. */
static int store_marker(struct instance *instance, const struct fs_node *node UNUSED,
			const char *text, size_t size)
{
	struct marking marking = { instance, text,
				   min_u64(size, FTRACE_MAX_EVENT - MARKER_OVERHEAD), false };
	struct perfsim_machine *machine = &instance->kernel->sim;
	int error = instance->options & OPTION_MARKERS
			    ? buffer_allocate(instance)
			    : refuse(EINVAL, "the option markers is off");

	if (error)
		return error;
	if (machine_this_cpu(machine))
		write_marker(&marking);
	else if (frontend_task_on(machine))
		error = machine->visit_task(frontend_task_on(machine), write_marker, &marking);
	else
		cpu_visit(machine_cpu(machine, 0), 0, write_marker, &marking);
	if (!error && !marking.is_written)
		return refuse(EBADF, "the buffer is off, full, or masked on this CPU");
	return error ?: (int)marking.length;
}

const struct instance_file trace_marker_file = { .store = store_marker };
