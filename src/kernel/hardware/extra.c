/*
 * The registers beside an Intel core's counters, which some raw events fill from config1: the terms
 * offcore_rsp, ldlat and frontend. Events that want one value share a register.
 * Linux: x86_pmu_extra_regs() and intel_shared_regs_constraints().
 */
#include "sim/profile.h"
#include "src/kernel/events/event.h"
#include "src/kernel/hardware/driver.h"

enum core {
	SKYLAKE = 1 << 0,
	BIG = 1 << 1,
	SMALL = 1 << 2
};

static const struct {
	uint8_t cores;
	uint16_t code; /* the event and its umask */
	enum extra_kind kind;
	uint64_t valid;
} users[] = {
	{ SKYLAKE, 0x01b7, EXTRA_OFFCORE, 0x3fffff8fff },
	{ SKYLAKE, 0x01bb, EXTRA_OFFCORE, 0x3fffff8fff },
	{ SKYLAKE | BIG, 0x01cd, EXTRA_LATENCY, 0xffff },
	{ SKYLAKE, 0x01c6, EXTRA_FRONTEND, 0x7fff17 },
	{ BIG, 0x012a, EXTRA_OFFCORE, 0x3fffffffff },
	{ BIG, 0x012b, EXTRA_OFFCORE, 0x3fffffffff },
	{ BIG, 0x01c6, EXTRA_FRONTEND, 0x7fff1f },
	{ BIG, 0x40ad, EXTRA_FRONTEND, 0x7 },
	{ BIG, 0x04c2, EXTRA_FRONTEND, 0x8 },
	{ SMALL, 0x01b7, EXTRA_OFFCORE, 0x3fffffffff },
	{ SMALL, 0x02b7, EXTRA_OFFCORE, 0x3fffffffff },
	{ SMALL, 0x05d0, EXTRA_LATENCY, 0xffff },
};

int extra_read(const struct perfsim_event *event, struct counter_request *request)
{
	const enum core core = !profile_is_recent_intel(&event->kernel->sim.options) ? SKYLAKE
			       : request->is_for_small_core			     ? SMALL
										     : BIG;

	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		if (!(users[i].cores & core) || users[i].code != (uint16_t)request->code)
			continue;
		if (event->attr.config1 & ~users[i].valid)
			return refuse(EINVAL, "config1 of event %#x has only the bits %#llx",
				      users[i].code, (unsigned long long)users[i].valid);
		request->extra_kind = users[i].kind;
		request->extra_value = event->attr.config1;
	}
	return 0;
}

static bool shares_with_earlier(const struct placing *events, size_t index)
{
	const struct counter_request *request = events[index].request;

	for (size_t i = 0; i < index; i++)
		if (events[i].request->extra_kind == request->extra_kind &&
		    events[i].request->extra_value == request->extra_value)
			return true;
	return false;
}

bool extra_fit(const struct placing *events, size_t count)
{
	int left[] = { [EXTRA_OFFCORE] = 2, [EXTRA_LATENCY] = 1, [EXTRA_FRONTEND] = 1 };

	for (size_t i = 0; i < count; i++) {
		const enum extra_kind kind = events[i].request->extra_kind;

		if (kind && !shares_with_earlier(events, i) && !left[kind]--)
			return false;
	}
	return true;
}
