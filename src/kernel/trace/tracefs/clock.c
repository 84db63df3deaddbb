/*
 * trace_clock. Linux: kernel/trace/trace_clock.c.
 */
#include "src/kernel/trace/tracefs/clock.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/file.h"

#define MAX_WRITE 64
#define USER_HZ 100

/* No event is stamped earlier than one that any CPU has written before it. */
static uint64_t read_global(struct cpu *cpu, void *data)
{
	uint64_t *latest = &((struct instance *)data)->tracing->latest_time;
	const uint64_t now = clock_stamp(cpu);
	uint64_t seen = READ_ONCE(*latest);

	while (seen < now && !__atomic_compare_exchange_n(latest, &seen, now, true,
							  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
	return max_u64(seen, now);
}

static uint64_t read_counter(struct cpu *cpu UNUSED, void *data)
{
	return __atomic_add_fetch(&((struct instance *)data)->tracing->counter, 1,
				  __ATOMIC_RELAXED);
}

static uint64_t read_uptime(struct cpu *cpu, void *data UNUSED)
{
	return clock_stamp(cpu) / (NS_PER_SECOND / USER_HZ);
}

/* As a perf event's clockid does, these tell the virtual time unless the machine has another. */
static uint64_t read_posix(const struct cpu *cpu, clockid_t id)
{
	return cpu->clock.stamps_records ? clock_now(cpu) : clock_read_host(cpu->machine, id);
}

static uint64_t read_mono(struct cpu *cpu, void *data UNUSED)
{
	return read_posix(cpu, CLOCK_MONOTONIC);
}

static uint64_t read_mono_raw(struct cpu *cpu, void *data UNUSED)
{
	return read_posix(cpu, CLOCK_MONOTONIC_RAW);
}

static uint64_t read_boot(struct cpu *cpu, void *data UNUSED)
{
	return read_posix(cpu, CLOCK_BOOTTIME);
}

static uint64_t read_tai(struct cpu *cpu, void *data UNUSED)
{
	return read_posix(cpu, CLOCK_TAI);
}

/* Where the host's counter is not the machine's, a cycle takes a nanosecond. */
static uint64_t read_tsc(struct cpu *cpu, void *data UNUSED)
{
	return cpu->clock.cycles.factor ? cycles_read() : clock_stamp(cpu);
}

const struct trace_clock trace_clocks[] = {
	{ "local", NULL, true },
	{ "global", read_global, true },
	{ "counter", read_counter, false },
	{ "uptime", read_uptime, false },
	{ "perf", NULL, true },
	{ "mono", read_mono, true },
	{ "mono_raw", read_mono_raw, true },
	{ "boot", read_boot, true },
	{ "tai", read_tai, true },
	{ "x86-tsc", read_tsc, false },
};

static int show_clocks(struct instance *instance, const struct fs_node *node UNUSED,
		       struct text *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(trace_clocks); i++)
		text_printf(text, instance->clock == &trace_clocks[i] ? "[%s]%c" : "%s%c",
			    trace_clocks[i].name, i + 1 < ARRAY_SIZE(trace_clocks) ? ' ' : '\n');
	return 0;
}

/* Times of two clocks cannot be compared, so the buffer is emptied. */
static int store_clock(struct instance *instance, const struct fs_node *node UNUSED,
		       const char *text, size_t size)
{
	for (size_t i = 0; size < MAX_WRITE && i < ARRAY_SIZE(trace_clocks); i++) {
		if (!says(text, trace_clocks[i].name))
			continue;
		instance->clock = &trace_clocks[i];
		ftrace_buffer_set_clock(instance->buffer, instance->clock->read);
		buffer_reset_both(instance);
		return 0;
	}
	return refuse(EINVAL, "trace_clock takes one of the names that it lists");
}

const struct instance_file trace_clock_file = { .show = show_clocks, .store = store_clock };
