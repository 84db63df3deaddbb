#include <perfsim/gtest.hpp>

PERFSIM_TRACEPOINT(net, rx, nullptr, PERFSIM_INT(uint32_t, len), PERFSIM_STRING(dev));

using namespace perfsim;

TEST(Ring, SaysHowManyRecordsItLost)
{
	FailOnMisuse();

	const Machine machine;
	Event event(machine,
		    machine.attr_of(tracepoint_net_rx, PERF_SAMPLE_TID | PERF_SAMPLE_TIME));
	const Ring &ring = event.map(1);

	for (int i = 0; i < 200; i++)
		trace_net_rx(1500, "eth0");
	EXPECT_EQ(ring.read().size(), 170U);
	trace_net_rx(64, "lo");
	EXPECT_THAT(ring, HasRecords("LOST(30) SAMPLE"));
	EXPECT_THAT(ring,
		    HasSamples(testing::Each(testing::Field(&Sample::tid, PERFSIM_FIRST_PID))));
	EXPECT_THAT(event, HasCount(201));
}

TEST(Ring, KeepsASampleFromAnNmiWhereverItLands)
{
	Scenario scenario;
	Event event;

	scenario.setup = [&] {
		event = Event(Machine::current(),
			      Machine::current().attr_of(tracepoint_net_rx, PERF_SAMPLE_RAW));
		event.map(1);
	};
	scenario.bodies = { [] { trace_net_rx(1500, "eth0"); } };
	scenario.interrupts = { { [] { trace_net_rx(64, "lo"); }, PERFSIM_NMI } };
	scenario.check = [&] {
		if (event.ring().summary() != "SAMPLE*2")
			throw std::runtime_error(testing::PrintToString(event.ring()));
	};
	EXPECT_THAT(scenario.explore(), Passes());
}
