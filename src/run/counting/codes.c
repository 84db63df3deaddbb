/*
 * Intel's raw events that have no member in struct perfsim_work, and what each counts of a program.
 */
#include "sim/profile.h"
#include "sim/work.h"
#include "src/run/counting/counting.h"

#include <inttypes.h>
#include <search.h>

#define RAW_CODE_BITS 0xff84ffff /* the event, umask, edge, inv and cmask */

/* The umasks of BR_INST_RETIRED. One means otherwise since Ice Lake. */
static const struct {
	uint16_t code;
	enum branch_kind on_skylake, on_recent;
} branch_codes[BRANCH_CODES] = {
	{ 0x01c4, BRANCH_CONDITIONAL, BRANCH_CONDITIONAL_TAKEN },
	{ 0x11c4, BRANCH_CONDITIONAL, BRANCH_CONDITIONAL },
	{ 0x02c4, BRANCH_CALL, BRANCH_CALL },
	{ 0x04c4, BRANCH_ANY, BRANCH_ANY },
	{ 0x08c4, BRANCH_RETURN, BRANCH_RETURN },
	{ 0x10c4, BRANCH_NOT_TAKEN, BRANCH_NOT_TAKEN },
	{ 0x20c4, BRANCH_TAKEN, BRANCH_TAKEN },
};

static enum branch_kind kind_at(size_t index)
{
	return profile_is_recent_intel(perfsim_private_options(run_machine))
		       ? branch_codes[index].on_recent
		       : branch_codes[index].on_skylake;
}

/* Returns BRANCH_KINDS if @code is none of them. */
static enum branch_kind kind_of(uint64_t code)
{
	for (size_t i = 0; i < BRANCH_CODES; i++)
		if (branch_codes[i].code == code)
			return kind_at(i);
	return BRANCH_KINDS;
}

void codes_describe(struct perfsim_raw_count raw[BRANCH_CODES], const uint64_t of[BRANCH_KINDS])
{
	for (size_t i = 0; i < BRANCH_CODES; i++)
		raw[i] = (struct perfsim_raw_count){ branch_codes[i].code, of[kind_at(i)] };
}

bool codes_need_log(uint64_t config)
{
	const enum branch_kind kind = kind_of(config & RAW_CODE_BITS);

	return kind > BRANCH_CONDITIONAL && kind < BRANCH_KINDS;
}

static int compare_codes(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

void codes_check(const struct perfsim_event *event)
{
	static void *named;
	uint64_t code;

	if (!perfsim_private_is_raw_only(event, &code) || kind_of(code) != BRANCH_KINDS ||
	    code == CODE_ITLB_LOADS || tfind((void *)code, &named, compare_codes))
		return;
	run_allocated(tsearch((void *)code, &named, compare_codes));
	run_warn("the raw event %#" PRIx64 " is not simulated, and counts 0%s", code,
		 run_options.intel || run_options.profile == PERFSIM_PROFILE_ARM
			 ? ""
			 : "; if it was chosen for the host's CPU, use --intel");
}
