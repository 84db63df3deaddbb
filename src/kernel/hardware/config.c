/*
 * From an attr to an event code, and the counters that can count it.
 * Linux: x86_setup_perfctr() and armpmu_map_event().
 */
#include "src/kernel/events/event.h"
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

static int find_code(const struct architecture *architecture, const struct perfsim_event *event,
		     uint64_t *code)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE) {
		*code = attr->config & (architecture->raw_mask | event->kernel->sim.wide_code_bits);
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

int hardware_read_code(const struct architecture *architecture, const struct perfsim_event *event,
		       struct counter_request *request)
{
	const struct perfsim_machine_options *options = &event->kernel->sim.options;
	const int error = find_code(architecture, event, &request->code);

	if (error)
		return error;
	request->allowed = GENERAL_COUNTERS;
	for (int fixed = 0; fixed < options->fixed_counters; fixed++)
		if (architecture->fixed_codes[fixed] == request->code)
			request->allowed |= 1U << (FIRST_FIXED_COUNTER + fixed);
	for (size_t i = 0; i < options->constraint_count; i++)
		if (options->constraints[i].code == request->code)
			request->allowed &= (uint16_t)options->constraints[i].counters;
	return 0;
}
