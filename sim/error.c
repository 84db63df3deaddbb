/*
 * Failing with a reason, and reporting misuse. Linux: WARN_ON().
 */
#include "sim/error.h"
#include "sim/cancel.h"
#include "sim/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define REASON_SIZE 256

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

	CANCEL_HELD();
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
