/*
 * Event filters by themselves: compile a string as Linux 6.12 would, match records, explain.
 * docs/filters.md describes the language. A compiled filter never changes, so threads may share it.
 */
#ifndef PERFSIM_FILTER_H
#define PERFSIM_FILTER_H

#include <perfsim/format.h>
#include <perfsim/memory.h>

PERFSIM_BEGIN_DECLS

/** The longest filter, in bytes, without its terminator. */
#define PERFSIM_MAX_FILTER_LENGTH 4095

struct perfsim_filter;

struct perfsim_filter_options {
	size_t size;
	const struct perfsim_memory *memory; /**< symbols for ".function", read while compiling */
	int cpus;		   /**< possible CPUs, for CPUS{}: up to 8192, and 4 by default */
	const char *linux_version; /**< whose syntax: "5.10", "6.1", or "6.12" by default */
};

/** Why a filter was refused. */
struct perfsim_filter_error {
	int error; /**< the positive errno that Linux gives */
	int caret; /**< the byte that tracefs puts its '^' under, or -1 if it shows none */
	/**
	 * Linux's words: what follows "parse_error: ", or "Error: (0)" where there is no caret.
	 * Static. NULL if the text was never parsed, as when it is too long.
	 */
	const char *message;
	char hint[240]; /**< our guess at the cause, where Linux's words do not name it, or "" */
	uint64_t reserved[4];
};

/** What a filter can see besides the record. */
struct perfsim_filter_env {
	int cpu;
	const char *comm;		     /**< 16 bytes, padded with NULs; NULL for no name */
	const struct perfsim_memory *memory; /**< where pointer fields lead; may be NULL */
};

/**
 * Compile @text against the fields of @format, as PERF_EVENT_IOC_SET_FILTER does. Neither is needed
 * afterwards. @options and @error may be NULL. Not from an interrupt: it allocates.
 *
 * @return 0, -ENOMEM, -EFAULT if @text is NULL, or Linux's answer: -ENOENT for an unclosed '(',
 *         -ESRCH for an unclosed quote, -EPERM for a stray ')' or other text out of place, and
 *         -EINVAL for the rest. Bad options or a malformed field are -EINVAL too.
 */
PERFSIM_API int perfsim_filter_compile(const struct perfsim_format *format, const char *text,
				       const struct perfsim_filter_options *options,
				       struct perfsim_filter **filter,
				       struct perfsim_filter_error *error);

/**
 * Test the @size bytes at @record, which start with the header and need no alignment. Nothing
 * outside them is read. A NULL @env is CPU 0 with no name and no memory. Any context.
 *
 * @return 1 if it passes, 0 if not, or -EINVAL if it is shorter than the format's fixed fields.
 */
PERFSIM_API int perfsim_filter_match(const struct perfsim_filter *filter, const void *record,
				     size_t size, const struct perfsim_filter_env *env);

/**
 * Write the compiled program, one test a line, for people to read.
 *
 * @return the length of the whole text, as snprintf() does, or -EINVAL.
 */
PERFSIM_API ssize_t perfsim_filter_explain(const struct perfsim_filter *filter, char *buffer,
					   size_t size);

/**
 * Write one line for each place where Linux accepts @filter but it cannot mean what was typed.
 *
 * @return as perfsim_filter_explain(): 0 if there is nothing to warn of.
 */
PERFSIM_API ssize_t perfsim_filter_warnings(const struct perfsim_filter *filter, char *buffer,
					    size_t size);

/** Free @filter, which may be NULL. */
PERFSIM_API void perfsim_filter_free(struct perfsim_filter *filter);

PERFSIM_END_DECLS

#endif
