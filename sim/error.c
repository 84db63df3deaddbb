/*
 * Failing with a reason, reporting misuse, and reading a caller's options.
 * Linux: WARN_ON() and copy_struct_from_user().
 */
#include "sim/error.h"
#include "sim/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
	REASON_SIZE = 256,
	MAX_OPTIONS_SIZE = 4096
};

static __thread char reason[REASON_SIZE];
static __thread uint32_t reasons_given;

static perfsim_misuse_fn *misuse_handler;
static void *misuse_data;
static uint64_t misuse_count;

const char *perfsim_version(void)
{
	return PERFSIM_BUILD_VERSION;
}

const char *perfsim_error(void)
{
	return reason;
}

PRINTF(1, 0) static void set_reason(const char *format, va_list arguments)
{
	char text[REASON_SIZE];

	vsnprintf(text, sizeof(text), format, arguments);
	memcpy(reason, text, strlen(text) + 1);
	reasons_given++;
}

uint32_t error_mark(void)
{
	return reasons_given;
}

void error_explain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_reason(format, arguments);
	va_end(arguments);
}

void error_report_misuse(const char *name, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_reason(format, arguments);
	va_end(arguments);

	if (this_thread.scheduler) {
		this_thread.scheduler->misused(name, reason);
		return;
	}
	__atomic_add_fetch(&misuse_count, 1, __ATOMIC_RELAXED);
	if (misuse_handler)
		misuse_handler(&(struct perfsim_misuse){ name, reason }, misuse_data);
}

void perfsim_set_misuse_handler(perfsim_misuse_fn *handler, void *data)
{
	misuse_handler = handler;
	misuse_data = data;
}

uint64_t perfsim_misuse_count(void)
{
	return READ_ONCE(misuse_count);
}

int options_copy(void *to, size_t size, const void *from)
{
	const size_t given = from ? *(const size_t *)from : 0;

	if (from && (given < sizeof(size_t) || given > MAX_OPTIONS_SIZE))
		return refuse(EINVAL, "the options' size is %zu: set it to the size of the struct",
			      given);
	for (size_t at = size; at < given; at++)
		if (((const char *)from)[at])
			return refuse(E2BIG, "an option is set that this version does not have");

	memset(to, 0, size);
	if (from)
		memcpy(to, from, min_u64(size, given));
	return 0;
}
