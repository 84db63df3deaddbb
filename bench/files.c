/*
 * Reading a whole file.
 */
#include "bench/report.h"

#include <errno.h>

char *file_read(const char *path, size_t limit, size_t *length)
{
	char *text = cli_allocated(calloc(limit + 2, 1));
	FILE *file = fopen(path, "r");

	*length = file ? fread(text, 1, limit + 1, file) : 0;
	bench_require(file && !ferror(file), "cannot read %s: %s", path, strerror(errno));
	bench_require(*length <= limit, "%s: longer than %zu bytes", path, limit);
	fclose(file);
	return text;
}
