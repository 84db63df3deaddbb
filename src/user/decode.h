/*
 * Facts about records that both the decoder and the perf.data writer need.
 */
#ifndef USER_DECODE_H
#define USER_DECODE_H

#include "sim/perf_file.h"

#include <linux/perf_event.h>

/* What sample_id_all appends to a record that is not a sample: one word for each. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

#endif
