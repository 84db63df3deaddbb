/*
 * What a tool knows of each trace unit.
 * Linux: the recording_init functions in tools/perf/arch/.
 */
#include "sim/compiler.h"
#include "sim/trace_unit/stream.h"

#include <perfsim/trace_unit.h>

#define READER(...) PERFSIM_OPTIONS(aux_reader_options, __VA_ARGS__)

static const struct perfsim_trace_unit_info units[] = {
	[PERFSIM_INTEL_BTS] = { "intel_bts", PERFSIM_ARCH_X86_64,
				READER(.rule = PERFSIM_WRAP_SEARCH,
				       .record_size = BTS_RECORD_SIZE) },
	[PERFSIM_INTEL_PT] = { "intel_pt", PERFSIM_ARCH_X86_64, READER(.rule = PERFSIM_WRAP_PT) },
	[PERFSIM_ARM_SPE] = { "arm_spe_0", PERFSIM_ARCH_AARCH64, READER(.rule = PERFSIM_WRAP_SPE) },
	[PERFSIM_CS_ETM] = { "cs_etm", PERFSIM_ARCH_AARCH64, READER(.rule = PERFSIM_WRAP_NONE) },
};

const struct perfsim_trace_unit_info *perfsim_trace_unit_at(int unit)
{
	return (unsigned int)unit < ARRAY_SIZE(units) ? &units[unit] : NULL;
}
