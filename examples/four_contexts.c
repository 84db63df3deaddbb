/* Fire one tracepoint from each context, and read the kernel's records from the ring. */
#undef NDEBUG /* the asserts are the test */
#include <assert.h>
#include <perfsim/perfsim.h>
#include <stdio.h>

PERFSIM_TRACEPOINT(demo, hello, NULL, PERFSIM_INT(int, context));

static void fire(void *unused)
{
	(void)unused;
	trace_demo_hello(perfsim_current_context());
}

int main(void)
{
	static const char *const names[] = { "task", "softirq", "hardirq", "NMI" };
	static const uint8_t linux_flags[] = { 0x00, 0x10, 0x09, 0x49 };
	struct perfsim_machine *machine;
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
	struct perfsim_reader reader;
	struct perfsim_sample sample;

	assert(perfsim_machine_create(NULL, &machine) == 0);

	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW,
			     .config =
				     perfsim_tracepoint_register(machine, &tracepoint_demo_hello));

	assert(perfsim_event_open(machine, attr, 0, -1, NULL, 0, &event) == 0);
	assert(perfsim_event_map(event, 1, &page) == 0);
	assert(perfsim_reader_init(&reader, page, attr, 0) == 0);

	for (enum perfsim_context context = PERFSIM_TASK; context <= PERFSIM_NMI; context++) {
		assert(perfsim_interrupt(context, fire, NULL) == 0);
		assert(perfsim_reader_next_sample(&reader, &sample) == 1);

		const struct trace_demo_hello_record *record = sample.raw;

		printf("%-8s common_flags=0x%02x\n", names[record->context],
		       record->header.common_flags);
		assert(record->header.common_flags == linux_flags[context]);
	}
	return perfsim_machine_destroy(machine);
}
