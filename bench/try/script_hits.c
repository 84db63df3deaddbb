/*
 * The hits of a script: of every size, in every context, and inside each other.
 */
#include "bench/try/script.h"

#include <inttypes.h>

#define FIXED_SIZE 16
#define FILLERS 64
#define MAX_DEPTH 4
#define FUNCTION 0xffffffff81000000
#define SYSCALL 0

static const struct perfsim_field fields[] = {
	{ "int", "value", 8, 4, 0, true },
	{ "__data_loc char[]", "text", 12, 4, 0, false },
};

static struct perfsim_tracepoint *fillers[FILLERS];

static void fire_one(void *unused);

/* Half way through its record, a hit may be interrupted, or fire again in its own context. */
static void fill(void *record, const void *args, size_t size)
{
	const uint32_t value = *(const uint32_t *)args;
	const uint32_t words[] = { value, (size - FIXED_SIZE) << 16 | FIXED_SIZE };
	char *text = (char *)record + FIXED_SIZE;

	memcpy((char *)record + sizeof(struct perfsim_trace_header), words, sizeof(words));
	if (script.depth < MAX_DEPTH && !pick(5)) {
		const int context = perfsim_current_context() + (int)pick(4);

		if (context == perfsim_current_context() || context > PERFSIM_NMI)
			fire_one(NULL);
		else
			perfsim_interrupt(context, fire_one, NULL);
	}
	for (size_t i = 0; i < size - FIXED_SIZE; i++)
		text[i] = (char)(i + 1 < size - FIXED_SIZE ? 'a' + (value + i) % 26 : 0);
}

static void define(const char *name, struct perfsim_tracepoint **tracepoint)
{
	cli_check(perfsim_tracepoint_define(
		&(struct perfsim_format){ "script", name, fields, ARRAY_SIZE(fields), NULL },
		tracepoint));
	cli_check(perfsim_tracepoint_register(script.machine, *tracepoint));
}

void script_define_tracepoints(void)
{
	for (int i = 0; i < SCRIPT_TRACEPOINTS; i++) {
		char name[32];

		for (int n = 0; i == SCRIPT_TRACEPOINTS - 1 && n < FILLERS; n++) {
			snprintf(name, sizeof(name), "filler%d", n);
			define(name, &fillers[n]);
		}
		snprintf(name, sizeof(name), "event%d", i);
		define(name, &script.tracepoints[i]);
		script.tracepoints[i]->fill = fill;
		snprintf(name, sizeof(name), "script:event%d", i);
		script.ids[i] = (int)cli_check(perfsim_tracepoint_find(script.machine, name));
	}
	cli_check(perfsim_syscalls_register(script.machine));
	script.syscall_id =
		(int)cli_check(perfsim_tracepoint_find(script.machine, "raw_syscalls:sys_enter"));
	cli_check(perfsim_memory_add_symbol(perfsim_machine_memory(script.machine), "function",
					    FUNCTION, 64));
	script.kprobe_id = (int)cli_check(perfsim_kprobe_add(
		script.machine, PERFSIM_OPTIONS(kprobe_options, .symbol = "function")));
}

void script_free_tracepoints(void)
{
	for (int i = 0; i < SCRIPT_TRACEPOINTS; i++)
		cli_check(perfsim_tracepoint_free(script.tracepoints[i]));
	for (int i = 0; i < FILLERS; i++)
		cli_check(perfsim_tracepoint_free(fillers[i]));
}

static size_t pick_size(void)
{
	if (pick(24))
		return FIXED_SIZE + 1 + pick(PICK_FROM(8, 8, 40, 200));
	switch (pick(4)) {
	case 0:
		return FIXED_SIZE - 1 - pick(2); /* a misuse */
	case 1:
		return PERFSIM_MAX_RECORD_SIZE - 1 + pick(3);
	default:
		return FIXED_SIZE + 1 + pick(PERFSIM_PAGE_SIZE);
	}
}

static void fire_one(void *unused UNUSED)
{
	const uint32_t value = pick(1000);
	const struct perfsim_tracepoint *tracepoint = script.tracepoints[pick_tracepoint()];

	script.depth++;
	switch (pick(16)) {
	case 0:
		perfsim_call_enter(PERFSIM_OPTIONS(call, .function = FUNCTION));
		break;
	case 1:
		if (script.depth == 1 && perfsim_current_context() == PERFSIM_TASK)
			perfsim_syscall_enter(SYSCALL,
					      (uint64_t[PERFSIM_SYSCALL_ARGUMENTS]){ value });
		break;
	case 2:
	case 3:
		perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, PICK_FROM(1, 1, 2, 7), value);
		break;
	default:
		perfsim_tracepoint_fire(tracepoint, &value, pick_size());
	}
	script.depth--;
}

/* A record's header shows each of these. */
static void fire_with_things_off(void *unused UNUSED)
{
	const uint64_t preempt = PICK_FROM(0, 1, 2, 14, 15, 16), migrate = PICK_FROM(0, 0, 1, 17);
	const bool bottom_halves = !pick(3), resched = !pick(3);

	for (uint64_t i = 0; i < preempt; i++)
		perfsim_preempt_disable();
	for (uint64_t i = 0; i < migrate; i++)
		perfsim_migrate_disable();
	if (bottom_halves)
		perfsim_bh_disable();
	perfsim_set_need_resched(resched);

	const bool masks = !pick(3) && !perfsim_irq_disable();

	fire_one(NULL);
	if (masks)
		perfsim_irq_enable();
	perfsim_set_need_resched(false);
	if (bottom_halves)
		perfsim_bh_enable();
	for (uint64_t i = 0; i < migrate; i++)
		perfsim_migrate_enable();
	for (uint64_t i = 0; i < preempt; i++)
		perfsim_preempt_enable();
}

void script_fire(void)
{
	const uint64_t count = PICK_FROM(1, 1, 1, 2, 5, 40);
	const enum perfsim_context context = pick(2) ? PERFSIM_TASK : pick(PERFSIM_NMI + 1);

	printf("fire %d hits in context %d\n", (int)count, context);
	for (uint64_t i = 0; i < count; i++) {
		perfsim_interrupt(context, pick(4) ? fire_one : fire_with_things_off, NULL);
		perfsim_delay(pick(100));
	}
}

static void probe(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size,
		  void *data)
{
	printf(" probe %d of %s sees %u in %zu bytes\n", *(const int *)data,
	       tracepoint->format->name, *(const uint32_t *)args, size);
}

void script_toggle_probe(void)
{
	static int numbers[SCRIPT_PROBES] = { 0, 1 };
	struct perfsim_tracepoint *tracepoint = script.tracepoints[pick_tracepoint()];
	int *number = &numbers[pick(SCRIPT_PROBES)];

	printf("add or remove probe %d of %s\n", *number, tracepoint->format->name);
	if (perfsim_probe_remove(script.machine, tracepoint, probe, number) && pick(2))
		cli_check(perfsim_probe_add(script.machine, tracepoint, probe, number));
}

static void consume(const struct perfsim_tracepoint *tracepoint, const void *record, size_t size,
		    void *data UNUSED)
{
	printf(" tracefs has %zu bytes of %s, with the hash %016" PRIx64 "\n", size,
	       tracepoint->format->name, script_hash(record, size));
}

void script_toggle_tracefs(void)
{
	char *name = cli_format("script:event%u", pick_tracepoint());

	printf("enable or disable %s in tracefs\n", name);
	if (pick(3))
		perfsim_tracefs_disable(script.machine, name);
	else
		perfsim_tracefs_enable(script.machine, name, consume, NULL);
	free(name);
}
