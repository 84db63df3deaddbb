/*
 * Giving up, when the supervisor itself cannot go on.
 */
#include "src/run/supervisor.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
	char text[1024];

	vsnprintf(text, sizeof(text), format, arguments);
	fprintf(stderr, "perfsim run: %s\n", text);
}

void run_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void run_fail(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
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

/* Its room is the next power of two. */
void *run_grown(void *array, size_t count, size_t item_size)
{
	return count & (count - 1) ? array
				   : run_allocated(reallocarray(array, count * 2 ?: 1, item_size));
}
