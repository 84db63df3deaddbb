/*
 * The layout of a tracepoint's record, and its text form: a tracefs "format" file.
 */
#ifndef PERFSIM_FORMAT_H
#define PERFSIM_FORMAT_H

#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/** The largest record that reaches a perf event, header and dynamic data included. */
#define PERFSIM_MAX_RECORD_SIZE 8188

/** The first eight bytes of every record. The library fills them in. */
struct perfsim_trace_header {
	uint16_t common_type; /**< the tracepoint's id on the machine */
	uint8_t common_flags;
	uint8_t common_preempt_count;
	int32_t common_pid;
};

/** One field of a record. */
struct perfsim_field {
	/**
	 * The type as the kernel spells it, which decides how a filter treats the field: "u32",
	 * "char[16]", "const char *", "__data_loc char[]", "__rel_loc char[]".
	 */
	const char *type;
	const char *name;
	uint32_t offset; /**< from the start of the record, header included */
	uint32_t size;	 /**< in bytes */
	uint32_t length; /**< the number of elements in a fixed array, otherwise 0 */
	bool is_signed;
};

/** A tracepoint's name and record layout. */
struct perfsim_format {
	const char *system;
	const char *name;
	const struct perfsim_field *fields; /**< those after the header */
	size_t field_count;
	/** What follows "print fmt: " in the file, or NULL to print every field as name=value. */
	const char *print_fmt;
};

PERFSIM_END_DECLS

#endif
