/*
 * The facts about the units' streams that a tool must know as well as the hardware does.
 * Linux: include/linux/coresight-pmu.h, of which tools/ has a copy.
 */
#ifndef SIM_TRACE_UNIT_STREAM_H
#define SIM_TRACE_UNIT_STREAM_H

#include <stdint.h>

#define BTS_RECORD_SIZE 24
#define ETM_TRACE_IDS 48

static inline uint8_t etm_trace_id(unsigned int cpu)
{
	return 0x10 + 2 * (cpu % ETM_TRACE_IDS);
}

#endif
