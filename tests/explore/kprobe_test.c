/*
 * kprobes and modules come and go, under every schedule, while another CPU fires them.
 */
#include "tests/explore/expect.h"

#define FUNCTION 0xffffffff81200000

static int id;
static struct perfsim_event *event;
static struct perfsim_tracepoint *owned;

static void open_on_cpu(int cpu)
{
	PERFSIM_EXPECT_OK(perfsim_event_open(
		perfsim_current_machine(), PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id),
		-1, cpu, NULL, 0, &event));
}

static void add_probe(bool on_return, int cpu)
{
	static const struct perfsim_fetch fetch = { .source = PERFSIM_FETCH_COMM };
	struct perfsim_machine *machine = perfsim_current_machine();

	PERFSIM_EXPECT_OK(
		perfsim_memory_add_symbol(perfsim_machine_memory(machine), "f", FUNCTION, 1));
	id = perfsim_kprobe_add(machine, PERFSIM_OPTIONS(kprobe_options, .symbol = "f",
							 .on_return = on_return, .fetches = &fetch,
							 .fetch_count = 1));
	open_on_cpu(cpu);
}

static void add_kretprobe(void *data UNUSED)
{
	add_probe(true, 1);
}

static void call(void *data UNUSED)
{
	struct perfsim_call *made = PERFSIM_OPTIONS(call, .function = FUNCTION);

	PERFSIM_EXPECT_OK(perfsim_call_enter(made));
	PERFSIM_EXPECT_OK(perfsim_call_return(made, 0));
}

static void close_and_remove(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_event_close(event));
	PERFSIM_EXPECT_OK(perfsim_kprobe_remove(perfsim_current_machine(), id));
}

TEST(a_kretprobe_can_go_at_any_step_of_a_call)
{
	assert_passes(perfsim_explore(
		SCENARIO(.setup = add_kretprobe, .bodies = { close_and_remove, call }),
		EXHAUSTIVE(.preemptions = quick_or_full(1, 3)), &report));
}

static void add_kprobe(void *data UNUSED)
{
	add_probe(false, 0);
}

static void check_each_call_is_counted_or_missed(void *missed)
{
	struct perfsim_kprobe_counts counts;

	PERFSIM_EXPECT_OK(perfsim_kprobe_read(perfsim_current_machine(), id, &counts));
	PERFSIM_EXPECT(counts.hits + counts.missed_recursion == 2);
	PERFSIM_EXPECT(perfsim_event_count(event) == (int64_t)counts.hits);
	*(uint64_t *)missed += counts.missed_recursion;
}

TEST(a_call_from_an_nmi_is_counted_or_missed_wherever_it_lands)
{
	uint64_t missed = 0;

	assert_passes(perfsim_sweep(SWEEP(.setup = add_kprobe, .body = call, .handler = call,
					  .check = check_each_call_is_counted_or_missed,
					  .stride = quick_or_full(23, 1), .data = &missed),
				    &report));
	assert_that(missed > 0 && missed < report.runs);
}

static void load_module(void *data UNUSED)
{
	PERFSIM_EXPECT_OK(perfsim_tracepoint_define(
		&(struct perfsim_format){ .system = "disk", .name = "read" }, &owned));
	PERFSIM_EXPECT_OK(perfsim_module_load(perfsim_current_machine(), "disk", &owned, 1));
	event = NULL;
}

static void try_to_open(void *data UNUSED)
{
	const int error = perfsim_event_open(
		perfsim_current_machine(), PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 1),
		-1, 1, NULL, 0, &event);

	PERFSIM_EXPECT(!error || error == -EINVAL);
}

static void try_to_unload(void *result)
{
	*(int *)result = perfsim_module_unload(perfsim_current_machine(), "disk");
}

static void check_one_won(void *result)
{
	PERFSIM_EXPECT(*(int *)result == (event ? -EWOULDBLOCK : 0));
	if (event) {
		PERFSIM_EXPECT_OK(perfsim_event_close(event));
		PERFSIM_EXPECT_OK(perfsim_module_unload(perfsim_current_machine(), "disk"));
	}
	PERFSIM_EXPECT_OK(perfsim_tracepoint_free(owned));
}

TEST(of_an_unload_and_an_open_exactly_one_succeeds)
{
	int unloaded;

	assert_passes(perfsim_explore(SCENARIO(.setup = load_module,
					       .bodies = { try_to_unload, try_to_open },
					       .check = check_one_won, .data = &unloaded),
				      EXHAUSTIVE(), &report));
}
