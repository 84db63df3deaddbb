/*
 * Giving up, when the supervisor itself cannot go on.
 */
#include "src/run/supervisor.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void run_fail(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("perfsim run: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	_exit(status);
}

long run_check(long result)
{
	if (result < 0)
		run_fail(EXIT_CANNOT_SUPERVISE, "%s", perfsim_error());
	return result;
}

void *run_allocated(void *block)
{
	if (!block)
		run_fail(EXIT_CANNOT_SUPERVISE, "out of memory");
	return block;
}
