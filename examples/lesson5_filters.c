/* Two events watch one tracepoint through different filters. See docs/lessons/5-filters.md. */
#include "lesson.h"

PERFSIM_TRACEPOINT(net, packet, NULL, PERFSIM_INT(uint32_t, len), PERFSIM_STRING(dev));

static void set_filter(struct perfsim_event *event, int number, const char *filter)
{
	if (perfsim_event_set_filter(event, filter) == 0) {
		note("Event %d gets the filter: %s", number, filter);
		return;
	}
	note("Event %d refuses '%s': %s", number, filter, perfsim_error());
	mistake("The tool ignores the error, and carries on as if this filter were set.");
}

static void receive(uint32_t len, const char *dev)
{
	note("A packet arrives with len=%u dev=%s.", len, dev);
	trace_net_packet(len, dev);
}

static void run(void)
{
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(machine_options, .cpus = 1));
	const int id = must(perfsim_tracepoint_register(machine, &tracepoint_net_packet));
	struct perf_event_attr *attr = PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id);
	struct perfsim_event *first, *second;

	must(perfsim_event_open(machine, attr, -1, 0, NULL, 0, &first));
	must(perfsim_event_open(machine, attr, -1, 0, NULL, 0, &second));

	set_filter(first, 1, trying("typo") ? "length > 100" : "len > 100");
	if (trying("twice"))
		set_filter(first, 1, "len > 5000");
	set_filter(second, 2,
		   trying("precedence") ? "dev == \"lo\" || dev == \"eth0\" && len < 100"
					: "dev ~ \"eth*\" && len > 100");

	receive(1500, "eth0");
	receive(64, "eth0");
	receive(9000, "lo");

	note("Event 1 has counted %" PRId64 ", and event 2 has counted %" PRId64 ".",
	     must(perfsim_event_count(first)), must(perfsim_event_count(second)));
	shut_down(machine);
}

LESSON(5, .title = "Filters", .run = run,
       .framing =
	       "A filter is a condition on a record's fields, which the kernel compiles once and "
	       "attaches to one event. It reads the finished record, so it saves the count and the "
	       "sample, but not the work of building. Each event on the list has its own say.",
       .question =
	       "event 1 has the filter len > 100, and event 2 has dev ~ \"eth*\" && len > 100. Of 1500 "
	       "bytes on eth0, 64 on eth0 and 9000 on lo, what does each count? How many records are built?",
       .focus = "hit.begin record.filled event.filtered event.counted",
       .variations = { { "typo", "the first filter names a field that does not exist." },
		       { "twice", "event 1 is given a second, stricter filter." },
		       { "precedence", "the second filter mixes || and && without brackets." } });
