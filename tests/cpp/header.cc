/*
 * <perfsim/perfsim.hpp> and <perfsim/gtest.hpp>: who owns what, and what a failure says.
 */
#include <gtest/gtest-spi.h>
#include <perfsim/gtest.hpp>

PERFSIM_TRACEPOINT(net, rx, nullptr, PERFSIM_INT(uint32_t, len));

using namespace perfsim;
using testing::HasSubstr;

struct Cpp : testing::Test {
	void SetUp() override
	{
		FailOnMisuse();
	}

	void TearDown() override
	{
		EXPECT_EQ(perfsim_live_blocks(), 0U);
	}
};

static Event open_ring(const Machine &machine)
{
	Event event(machine, machine.attr_of(tracepoint_net_rx, PERF_SAMPLE_TID | PERF_SAMPLE_RAW));

	event.map(1);
	return event;
}

static int errno_of(const std::function<void()> &step)
{
	try {
		step();
	} catch (const std::system_error &error) {
		return error.code().value();
	}
	return 0;
}

TEST_F(Cpp, AnEventKeepsItsMachineAndASampleItsRecord)
{
	Event event = open_ring(Machine());

	trace_net_rx(7);
	trace_net_rx(8);

	const std::vector<Sample> samples = event.ring().read();

	EXPECT_EQ(event.ring().summary(), "");
	event = Event();
	EXPECT_EQ(perfsim_live_blocks(), 0U);
	ASSERT_EQ(samples.size(), 2U);
	EXPECT_EQ(samples[1].raw_as<trace_net_rx_record>().len, 8U);
	EXPECT_EQ(errno_of([&] { samples[1].raw_as<perf_event_attr>(); }), EBADMSG);
}

TEST_F(Cpp, AnEventIsUnmappedAndClosedAtTheEndOfItsScope)
{
	const Machine machine;
	{
		Event event = open_ring(machine);

		event.map(1);
		EXPECT_EQ(errno_of([&] { event.map(2); }), EINVAL);
		EXPECT_TRUE(perfsim_tracepoint_enabled(&tracepoint_net_rx));
	}
	EXPECT_FALSE(perfsim_tracepoint_enabled(&tracepoint_net_rx));
}

TEST_F(Cpp, OptionsReachCCallsAndErrorsAreThrown)
{
	Options<perfsim_machine_options> options;
	Options<perfsim_work> work;

	options.cpus = -4;
	EXPECT_EQ(errno_of([&] { const Machine machine(options); }), EINVAL);
	options.cpus = 4;

	const Machine machine(options);

	work.ns = 25;
	check(perfsim_run(work));
	EXPECT_EQ(perfsim_machine_cpus(machine), 4);
	EXPECT_EQ(perfsim_now(), PERFSIM_BOOT_TIME + 25);
	EXPECT_EQ(errno_of([&] { const Event event(machine, {}, 4242); }), ESRCH);
	EXPECT_EQ(errno_of([] { Event().ring().peek(); }), EINVAL);
}

TEST_F(Cpp, AMatcherThatFailsPrintsTheRingAndConsumesNothing)
{
	const Event event = open_ring(Machine());
	const std::string printed = (trace_net_rx(7), testing::PrintToString(event.ring()));

	EXPECT_THAT(printed, HasSubstr("SAMPLE"));
	EXPECT_NONFATAL_FAILURE(EXPECT_THAT(event.ring(), HasRecords("LOST(1)")), printed);
	EXPECT_NONFATAL_FAILURE(EXPECT_THAT(event.ring(), HasSamples(testing::IsEmpty())), printed);
	EXPECT_NONFATAL_FAILURE(EXPECT_THAT(event, HasCount(2)), printed);
	EXPECT_THAT(event.ring(), HasRecords("SAMPLE"));
	EXPECT_NONFATAL_FAILURE(perfsim_preempt_enable(), "misuse unbalanced");
}

TEST_F(Cpp, ASearchFindsARaceBetweenLambdas)
{
	Scenario scenario;
	int total = 0, setups = 0, teardowns = 0;
	const auto add = [&] {
		const int seen = total;

		perfsim_pass_point("added", &total, 0, 0);
		total = seen + 1;
	};

	scenario.setup = [&] {
		total = 0;
		setups++;
	};
	scenario.bodies = { add, add };
	scenario.check = [&] {
		if (total != 2)
			throw std::runtime_error("an addition was lost");
	};
	scenario.teardown = [&] { teardowns++; };

	const Report report = scenario.explore();

	EXPECT_NONFATAL_FAILURE(EXPECT_THAT(report, Passes()), "an addition was lost");
	EXPECT_EQ(teardowns, setups);
	EXPECT_EQ(errno_of([&] { scenario.sweep(); }), EINVAL);

	perfsim_sweep_options points = {};

	points.points = true;
	scenario.bodies = { add };
	scenario.interrupts = { { add } };
	EXPECT_STREQ(scenario.sweep(points).message, "an addition was lost");
	scenario.bodies.resize(PERFSIM_MAX_BODIES + 1);
	EXPECT_EQ(errno_of([&] { scenario.explore(); }), EINVAL);
}

TEST_F(Cpp, AnEventOfAFailedRunIsLeftToItsMachine)
{
	Scenario scenario;
	Event event;

	scenario.setup = [&] { event = open_ring(Machine::current()); };
	scenario.bodies = { [&] { check(perfsim_event_set_filter(event, "size > 1")); } };
	EXPECT_THAT(scenario.explore().message, HasSubstr("Field not found"));
}
