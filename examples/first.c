#undef NDEBUG /* the asserts are the test */
#include <assert.h>
#include <perfsim/perfsim.h>
#include <stdio.h>

PERFSIM_TRACEPOINT(net, rx, NULL, PERFSIM_INT(uint32_t, len), PERFSIM_STRING(dev));

int main(void)
{
	struct perfsim_machine *machine;
	struct perfsim_event *event;

	assert(perfsim_machine_create(NULL, &machine) == 0);
	const int id = perfsim_tracepoint_register(machine, &tracepoint_net_rx);
	struct perf_event_attr *attr = PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id);

	assert(perfsim_event_open(machine, attr, 0, -1, NULL, 0, &event) == 0);
	assert(perfsim_event_set_filter(event, "len > 100 && dev ~ \"eth*\"") == 0);
	trace_net_rx(1500, "eth0");
	trace_net_rx(64, "eth0");
	trace_net_rx(9000, "lo");
	assert(perfsim_event_count(event) == 1);
	puts("1 of 3 packets passed the filter");
	return perfsim_machine_destroy(machine);
}
