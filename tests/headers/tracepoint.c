/*
 * A tracepoint with each kind of field, in the part of C that is also C++.
 */
#undef NDEBUG
#include <assert.h>
#include <perfsim/perfsim.h>
#include <string.h>

PERFSIM_TRACEPOINT(net, rx, NULL, PERFSIM_INT(uint32_t, len), PERFSIM_ARRAY(uint8_t, mac, 2),
		   PERFSIM_ARRAY(char, kind, 4), PERFSIM_STRING(dev));

static int hits;

static void check_record(const struct perfsim_tracepoint *tracepoint, const void *bytes,
			 size_t size, void *data)
{
	const struct trace_net_rx_record *record = (const struct trace_net_rx_record *)bytes;

	assert(tracepoint == &tracepoint_net_rx && size >= sizeof(*record) + sizeof("eth0"));
	assert(record->len == 1500 && record->mac[1] == 9 && !strcmp(record->kind, "ip"));
	++*(int *)data;
}

int main(void)
{
	const uint8_t mac[] = { 8, 9 };
	struct perfsim_machine *machine;

	assert(perfsim_machine_create(NULL, &machine) == 0);
	assert(perfsim_tracepoint_register(machine, &tracepoint_net_rx) > 0);
	assert(perfsim_tracefs_enable(machine, "net:rx", check_record, &hits) == 0);
	assert(perfsim_tracefs_write_filter(machine, "net:rx", "dev == \"eth0\"") == 0);
	trace_net_rx(1500, mac, "ip", "eth0");
	trace_net_rx(64, mac, "arp", "lo");
	assert(hits == 1);
	return perfsim_machine_destroy(machine);
}
