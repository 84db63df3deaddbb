/*
 * The layout of a tracepoint's record, and its text form: a tracefs "format" file.
 */
#ifndef PERFSIM_FORMAT_H
#define PERFSIM_FORMAT_H

#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/** The largest record that reaches a perf event, header and dynamic data included. */
#define PERFSIM_MAX_RECORD_SIZE 8188

/** The longest format file that is read, in bytes. */
#define PERFSIM_MAX_FORMAT_SIZE 262144

/** The most fields in a record, not counting its header. */
#define PERFSIM_MAX_FIELDS 1024

/** The longest name of a system, tracepoint, field or type (up to its brackets), in bytes. */
#define PERFSIM_MAX_NAME_LENGTH 255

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
	uint32_t length; /**< of a fixed array, in elements; otherwise, or if unknown, 0 */
	bool is_signed;
};

/** A tracepoint's name and record layout. */
struct perfsim_format {
	const char *system;
	const char *name;
	const struct perfsim_field *fields; /**< those after the header's four */
	size_t field_count;
	/** What follows "print fmt: " in the file, or NULL to print every field as name=value. */
	const char *print_fmt;
};

/**
 * Read the @length bytes of a tracefs format file, which does not itself name its @system.
 * Release *@out with perfsim_format_free(). Any thread, but not from a signal handler.
 *
 * Line endings, indentation, blank lines and a byte order mark make no difference. The file's id
 * is dropped, since each machine gives its own. The print fmt is kept as it is, valid or not.
 * The fields remember how the file spelled them, so another kernel's file prints back as it was.
 *
 * @return 0, -EINVAL if the text is cut short or malformed, -E2BIG past a limit above, or -ENOMEM.
 */
PERFSIM_API int perfsim_format_parse(const char *system, const char *text, size_t length,
				     struct perfsim_format **out);

/** Release what perfsim_format_parse() gave. @format may be NULL. */
PERFSIM_API void perfsim_format_free(struct perfsim_format *format);

/**
 * Write the format file that tracefs would show for the tracepoint @id, by snprintf()'s rules.
 *
 * @return the length of the whole text, or -EINVAL or -E2BIG if @format or @id is not valid.
 */
PERFSIM_API ssize_t perfsim_format_print(const struct perfsim_format *format, int id, char *buffer,
					 size_t size);

/**
 * The field called @name, which may be one of the header's, or NULL. Of two with that name it is
 * the later, as in a filter. Any context.
 */
PERFSIM_API const struct perfsim_field *perfsim_format_field(const struct perfsim_format *format,
							     const char *name);

/**
 * Write @record, which starts with its header, as `perf script` shows it, by snprintf()'s rules.
 * If libtraceevent cannot safely follow the print fmt, every field is written as name=value.
 * Any thread, but not from a signal handler.
 *
 * @return the length of the whole text, -EBADMSG if a field lies outside the record, -EINVAL or
 *         -E2BIG if @format is not valid, or -ENOMEM.
 */
PERFSIM_API ssize_t perfsim_format_print_record(const struct perfsim_format *format,
						const void *record, size_t record_size,
						char *buffer, size_t size);

PERFSIM_END_DECLS

#endif
