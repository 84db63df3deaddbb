/*
 * The layout of a perf.data file, which src/user writes and src/kernel/playback reads.
 * Linux: tools/perf/Documentation/perf.data-file-format.txt.
 */
#ifndef SIM_PERF_FILE_H
#define SIM_PERF_FILE_H

#include <stdint.h>

#define DATA_MAGIC 0x32454c4946524550 /* "PERFILE2", which also tells the byte order */
#define DATA_FEATURE_WORDS 4

/* How the section with the tracepoints' formats starts. A version string follows. */
#define DATA_TRACING_MAGIC "\x17\x08\x44tracing"

struct data_section {
	uint64_t offset, size;
};

/* In pipe form it ends after its size, and records stand in for the sections. */
struct data_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_entry_size;
	struct data_section attrs, records, unused;
	uint64_t features[DATA_FEATURE_WORDS];
};

/* The bits of the optional sections. */
enum data_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_EVENT_DESC = 12,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
};

enum data_record_type {
	RECORD_USER_TYPE_START = 64, /* from here up they are perf's own, and not a kernel's */
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

#endif
