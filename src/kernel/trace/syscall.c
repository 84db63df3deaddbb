/*
 * The tracepoints at the entry and exit of system calls. All machines share their definitions.
 * Linux: kernel/trace/trace_syscalls.c and include/trace/events/syscalls.h.
 */
#include "src/kernel/trace/syscall.h"
#include "sim/text.h"
#include "src/kernel/trace/syscall_table.h"
#include "src/kernel/trace/tracepoint.h"

#include <perfsim/syscall.h>
#include <pthread.h>

#define MAX_ARGUMENTS PERFSIM_SYSCALL_ARGUMENTS

/* Room for every name, type and print fmt. The table is constant, so one test proves it enough. */
#define STRINGS_SIZE (128 << 10)

/* Every record has this shape. At exit, its one value is the result. */
struct syscall_record {
	struct perfsim_trace_header header;
	uint64_t number; /* a long in a raw record, and otherwise an int and a hole */
	uint64_t values[MAX_ARGUMENTS];
};

#define VALUES_OFFSET offsetof(struct syscall_record, values)

static const struct perfsim_field raw_entry_fields[] = {
	{ "long", "id", 8, 8, 0, true },
	{ "unsigned long[6]", "args", 16, 48, 6, false },
};
static const struct perfsim_field raw_exit_fields[] = {
	{ "long", "id", 8, 8, 0, true },
	{ "long", "ret", 16, 8, 0, true },
};
static const struct perfsim_field exit_fields[] = {
	{ "int", "__syscall_nr", 8, 4, 0, true },
	{ "long", "ret", 16, 8, 0, true },
};

static const struct perfsim_format raw_entry_format = {
	"raw_syscalls", "sys_enter", raw_entry_fields, ARRAY_SIZE(raw_entry_fields),
	"\"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)\", REC->id, REC->args[0], REC->args[1], "
	"REC->args[2], REC->args[3], REC->args[4], REC->args[5]"
};
static const struct perfsim_format raw_exit_format = { "raw_syscalls", "sys_exit", raw_exit_fields,
						       ARRAY_SIZE(raw_exit_fields),
						       "\"NR %ld = %ld\", REC->id, REC->ret" };

static struct perfsim_tracepoint raw_entry = { &raw_entry_format, tracepoint_copy_fields,
					       .flags = TRACEPOINT_ANY_USER };
static struct perfsim_tracepoint raw_exit = { &raw_exit_format, tracepoint_copy_fields,
					      .flags = TRACEPOINT_ANY_USER };

/* These are filled in once, on first use. Until then no tracepoint of theirs is enabled. */
static struct syscall {
	struct perfsim_tracepoint entry, exit;
	struct perfsim_format entry_format, exit_format;
	struct perfsim_field entry_fields[1 + MAX_ARGUMENTS];
} syscalls[SYSCALL_NUMBERS];
static struct perfsim_tracepoint *tracepoints[2 + 2 * SYSCALL_NUMBERS];
static size_t tracepoint_count;
static char strings[STRINGS_SIZE];

static void add(struct text *pool, const char *part)
{
	text_append(pool, part, strlen(part));
}

/* Add the string @prefix, followed by @part up to @end. */
static const char *keep(struct text *pool, const char *prefix, const char *part, const char *end)
{
	const char *kept = strings + pool->length;

	add(pool, prefix);
	text_append(pool, part, end - part);
	text_append(pool, "", 1);
	return kept;
}

/* Whatever its type, an argument is recorded as the whole register. Returns the field count. */
static size_t read_arguments(struct text *pool, const char *text, struct perfsim_field *fields)
{
	size_t count = 0;

	fields[0] = exit_fields[0];
	for (; *text != ')'; count++) {
		const char *end = text + strcspn(text, ",)");
		const char *space = memrchr(text, ' ', end - text);
		struct perfsim_field *field = &fields[1 + count];

		field->type = keep(pool, "", text, space);
		field->name = keep(pool, "", space + 1, end);
		field->offset = VALUES_OFFSET + count * sizeof(uint64_t);
		field->size = sizeof(uint64_t);
		text = end + strspn(end, ", ");
	}
	return 1 + count;
}

static const char *entry_print_fmt(struct text *pool, const struct perfsim_format *format)
{
	const char *kept = strings + pool->length;

	add(pool, "\"");
	for (size_t i = 1; i < format->field_count; i++) {
		add(pool, i > 1 ? ", " : "");
		add(pool, format->fields[i].name);
		add(pool, ": 0x%08lx");
	}
	add(pool, "\"");
	for (size_t i = 1; i < format->field_count; i++) {
		add(pool, ", ((unsigned long)(REC->");
		add(pool, format->fields[i].name);
		add(pool, "))");
	}
	text_append(pool, "", 1);
	return kept;
}

static void define(struct perfsim_tracepoint *tracepoint, const struct perfsim_format *format)
{
	tracepoint->format = format;
	tracepoint->fill = tracepoint_copy_fields;
	tracepoint->flags = TRACEPOINT_ANY_USER | TRACEPOINT_USER_FRAME | TRACEPOINT_SOUND;
	tracepoints[tracepoint_count++] = tracepoint;
}

static void define_call(struct text *pool, struct syscall *call, const char *prototype)
{
	const char *open = strchr(prototype, '(');
	struct perfsim_format *entry = &call->entry_format;

	entry->system = "syscalls";
	entry->name = keep(pool, "sys_enter_", prototype, open);
	entry->fields = call->entry_fields;
	entry->field_count = read_arguments(pool, open + 1, call->entry_fields);
	entry->print_fmt = entry_print_fmt(pool, entry);
	call->exit_format =
		(struct perfsim_format){ "syscalls", keep(pool, "sys_exit_", prototype, open),
					 exit_fields, ARRAY_SIZE(exit_fields),
					 "\"0x%lx\", REC->ret" };
	define(&call->entry, entry);
	define(&call->exit, &call->exit_format);
}

static void define_all(void)
{
	struct text pool = { .buffer = strings, .size = sizeof(strings) };

	tracepoints[tracepoint_count++] = &raw_entry;
	tracepoints[tracepoint_count++] = &raw_exit;
	for (size_t number = 0; number < SYSCALL_NUMBERS; number++)
		if (syscall_prototypes[number])
			define_call(&pool, &syscalls[number], syscall_prototypes[number]);
}

int perfsim_syscalls_register(struct perfsim_machine *machine)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct kernel *kernel = kernel_of(machine);
	int error = registry_enter(kernel);

	if (error)
		return error;
	pthread_once(&once, define_all);
	error = registry_add_all(kernel, tracepoints, tracepoint_count);
	registry_leave(kernel);
	return error;
}

static const struct syscall *find(int number)
{
	return (unsigned int)number < SYSCALL_NUMBERS ? &syscalls[number] : NULL;
}

static void fire(const struct perfsim_tracepoint *tracepoint, uint64_t number, const void *values,
		 size_t count)
{
	struct syscall_record record = { .number = number };

	memcpy(record.values, values, count * sizeof(uint64_t));
	perfsim_tracepoint_hit(tracepoint, &record, VALUES_OFFSET + count * sizeof(uint64_t));
}

/* Another machine's thread may have enabled it. Pairs with probe_attach(), after define_all(). */
static bool is_enabled(const struct perfsim_tracepoint *tracepoint)
{
	return load_acquire(tracepoint->enabled);
}

/* In Linux all named entries share one probe on the raw one's tracepoint, and so do the exits. */
void syscall_note_perf_probe(struct registry *registry, const struct trace_call *call, int change)
{
	const struct perfsim_tracepoint *tracepoint = call->tracepoint;
	const uintptr_t offset = (uintptr_t)tracepoint - (uintptr_t)syscalls;
	const bool is_named = offset < sizeof(syscalls);
	const bool is_entry =
		is_named ? offset % sizeof(*syscalls) == offsetof(struct syscall, entry)
			 : tracepoint == &raw_entry;
	struct syscall_order *order = is_entry ? &registry->at_entry : &registry->at_exit;

	if (is_named) {
		if (!order->named_probes)
			WRITE_ONCE(order->raw_is_last, false);
		order->named_probes += change;
	} else if (is_entry || tracepoint == &raw_exit) {
		WRITE_ONCE(order->raw_is_last, order->named_probes > 0);
	}
}

static bool raw_is_last(bool at_entry)
{
	const struct cpu *cpu = this_thread.cpu;
	const struct registry *registry = cpu ? kernel_of(cpu->machine)->registry : NULL;

	return registry &&
	       READ_ONCE((at_entry ? &registry->at_entry : &registry->at_exit)->raw_is_last);
}

void perfsim_syscall_enter(int number, const uint64_t arguments[PERFSIM_SYSCALL_ARGUMENTS])
{
	const struct syscall *call = find(number);
	const bool has_raw = is_enabled(&raw_entry), is_last = has_raw && raw_is_last(true);

	if (has_raw && !is_last)
		fire(&raw_entry, number, arguments, MAX_ARGUMENTS);
	if (call && is_enabled(&call->entry))
		fire(&call->entry, number, arguments, call->entry_format.field_count - 1);
	if (is_last)
		fire(&raw_entry, number, arguments, MAX_ARGUMENTS);
}

void perfsim_syscall_exit(int number, int64_t result)
{
	const struct syscall *call = find(number);
	const bool has_raw = is_enabled(&raw_exit), is_last = has_raw && raw_is_last(false);

	if (has_raw && !is_last)
		fire(&raw_exit, number, &result, 1);
	if (call && is_enabled(&call->exit))
		fire(&call->exit, number, &result, 1);
	if (is_last)
		fire(&raw_exit, number, &result, 1);
}

bool perfsim_syscall_enabled(int number)
{
	const struct syscall *call = find(number);

	return is_enabled(&raw_entry) || is_enabled(&raw_exit) ||
	       (call && (is_enabled(&call->entry) || is_enabled(&call->exit)));
}
