#include <gtest/gtest.h>
#include <perfsim/perfsim.h>
#include <string>

PERFSIM_TRACEPOINT(net, rx, nullptr, PERFSIM_INT(uint32_t, len), PERFSIM_STRING(dev));

/* A machine with one sampling event, whose ring has one page. */
struct Ring : testing::Test {
	perfsim_machine *machine = nullptr;
	perfsim_event *event = nullptr;
	perf_event_mmap_page *page = nullptr;
	perf_event_attr attr = {};

	void SetUp() override
	{
		perfsim_set_misuse_handler([](const perfsim_misuse *misuse,
					      void *) { ADD_FAILURE() << misuse->message; },
					   nullptr);
		ASSERT_EQ(perfsim_machine_create(nullptr, &machine), 0) << perfsim_error();
		attr.size = sizeof(attr);
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = perfsim_tracepoint_register(machine, &tracepoint_net_rx);
		attr.sample_period = 1;
		attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		ASSERT_EQ(perfsim_event_open(machine, &attr, 0, -1, nullptr, 0, &event), 0)
			<< perfsim_error();
		ASSERT_EQ(perfsim_event_map(event, 1, &page), 0) << perfsim_error();
	}

	void TearDown() override
	{
		perfsim_machine_destroy(machine);
	}

	/* The ring as text, from perfsim_ring_summary() or perfsim_ring_print(). */
	std::string show(decltype(perfsim_ring_print) render) const
	{
		char text[4096] = "";

		render(page, &attr, text, sizeof(text));
		return text;
	}
};

TEST_F(Ring, SaysHowManyRecordsItLost)
{
	for (int i = 0; i < 200; i++)
		trace_net_rx(1500, "eth0");
	page->data_tail = page->data_head;
	trace_net_rx(64, "lo");
	EXPECT_EQ(show(perfsim_ring_summary), "LOST(30) SAMPLE") << show(perfsim_ring_print);
}
