/*
 * Reading a whole file, and replacing one so that it is never seen half written.
 */
#include "bench/report.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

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

void file_write(const char *path, void (*write)(FILE *file, const void *data), const void *data)
{
	struct stat status;
	const bool in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
	char *temporary = NULL;

	bench_require(asprintf(&temporary, "%s.%d.tmp", path, getpid()) > 0, "out of memory");

	FILE *file = in_place ? fopen(path, "w") : fopen(temporary, "wx");

	bench_require(file, "cannot write %s: %s", path, strerror(errno));
	write(file, data);

	const bool failed = ferror(file);

	if (fclose(file) != 0 || failed || (!in_place && rename(temporary, path) != 0)) {
		const int error = errno;

		unlink(temporary);
		cli_fail("cannot write %s: %s", path, strerror(error));
	}
	free(temporary);
}
