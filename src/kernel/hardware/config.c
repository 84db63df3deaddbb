/*
 * From an attr to an event code, and from events to counters.
 * Linux: x86_setup_perfctr() and perf_assign_events() in arch/x86/events/core.c.
 */
#include "src/kernel/hardware/driver.h"

static int look_up(const struct architecture *architecture, const struct perf_event_attr *attr)
{
	const uint8_t cache = attr->config, op = attr->config >> 8, result = attr->config >> 16;

	if (attr->type == PERF_TYPE_HARDWARE)
		return attr->config < PERF_COUNT_HW_MAX ? architecture->generic_codes[attr->config]
							: CODE_INVALID;
	if (cache >= PERF_COUNT_HW_CACHE_MAX || op >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return CODE_INVALID;
	return architecture->cache_codes[cache][op][result];
}

static int read_code(const struct architecture *architecture, const struct perf_event_attr *attr,
		     uint64_t *code)
{
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE) {
		*code = attr->config & architecture->raw_mask;
		return 0;
	}

	const char *kind = attr->type == PERF_TYPE_HARDWARE ? "hardware" : "cache";

	*code = look_up(architecture, attr);
	if (*code == CODE_INVALID)
		return refuse(EINVAL, "there is no %s event %#llx", kind, attr->config);
	if (!*code)
		return refuse(ENOENT, "this CPU cannot count the %s event %#llx", kind,
			      attr->config);
	return 0;
}

int hardware_read_attr(const struct architecture *architecture,
		       const struct perfsim_machine_options *options,
		       const struct perf_event_attr *attr, struct counter_request *request)
{
	const int error =
		architecture->check(options, attr) ?: read_code(architecture, attr, &request->code);

	if (error)
		return error;
	request->allowed = (1U << FIRST_FIXED_COUNTER) - 1;
	for (int fixed = 0; fixed < options->fixed_counters; fixed++)
		if (architecture->fixed_codes[fixed] == request->code)
			request->allowed |= 1U << (FIRST_FIXED_COUNTER + fixed);
	if (architecture->refine)
		architecture->refine(options, attr, request);
	for (size_t i = 0; i < options->constraint_count; i++)
		if (options->constraints[i].code == request->code)
			request->allowed &= (uint16_t)options->constraints[i].counters;
	return 0;
}

/* The events with the fewest choices choose first. Like Linux, it does not go back on a choice. */
bool hardware_assign(const uint32_t *allowed, size_t count, uint8_t *slots)
{
	uint32_t taken = 0;

	for (int choices = 0; choices <= COUNTER_SLOTS; choices++) {
		for (size_t i = 0; i < count; i++) {
			if (__builtin_popcount(allowed[i]) != choices)
				continue;
			if (!(allowed[i] & ~taken))
				return false;
			slots[i] = hardware_best_slot(allowed[i] & ~taken);
			taken |= 1U << slots[i];
		}
	}
	return true;
}
