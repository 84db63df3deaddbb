/*
 * A file that appears whole or not at all: written beside its target, then renamed over it.
 * Linux: tools/perf/util/data.c.
 */
#include "src/user/output.h"

#include "sim/cancel.h"
#include "sim/error.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(struct output *out, bool succeeded)
{
	if (!succeeded && !out->error)
		out->error = errno ?: EIO;
}

int output_status(const struct output *out)
{
	if (!out->error)
		return 0;
	return refuse(out->error, "cannot write '%.160s': %s", out->path, strerror(out->error));
}

/* A descriptor, or -1 and errno. */
static int open_temporary(struct output *out, mode_t mode)
{
	const char *slash = strrchr(out->path, '/');
	const int folder = slash ? (int)(slash + 1 - out->path) : 0;
	char name[PATH_MAX];
	unsigned int random;

	if (getentropy(&random, sizeof(random)) != 0)
		return -1;
	if (snprintf(name, sizeof(name), "%.*s.perfsim-%08x", folder, out->path, random) >=
	    PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}

	const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (descriptor >= 0)
		memcpy(out->temporary, name, sizeof(name));
	return descriptor;
}

/* For a file that does not exist yet: the program may be in another folder when it commits. */
static void set_absolute_path(struct output *out, const char *path)
{
	char folder[PATH_MAX] = "";

	check(out, *path == '/' || getcwd(folder, sizeof(folder)));
	if (snprintf(out->path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) >= PATH_MAX)
		out->error = ENAMETOOLONG;
}

int output_open(struct output *out, const char *path, mode_t mode)
{
	struct stat status = { .st_mode = S_IFREG };

	CANCEL_HELD();
	*out = (struct output){ 0 };
	if (!path || !*path)
		return refuse(EINVAL, "the file to write has no name");
	/* Follow links, so that the rename replaces their target and not the link. */
	if (!realpath(path, out->path)) {
		check(out, errno == ENOENT);
		set_absolute_path(out, path);
	}
	if (stat(path, &status) != 0 && lstat(path, &status) == 0)
		return refuse(ENOENT, "cannot write '%.160s': it is a link to nothing", path);
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		return refuse(ESPIPE, "cannot write '%.160s': it is a pipe or a socket", path);
	if (out->error)
		return output_status(out);

	/* A device, such as /dev/null, must not be renamed over. */
	const int descriptor = S_ISREG(status.st_mode) ? open_temporary(out, mode)
						       : open(path, O_WRONLY | O_CLOEXEC);

	out->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	check(out, out->file);
	if (!out->file && descriptor >= 0) {
		close(descriptor);
		output_discard(out);
	}
	return output_status(out);
}

void output_bytes(struct output *out, const void *bytes, size_t size)
{
	CANCEL_HELD();
	if (size && !out->error)
		check(out, fwrite_unlocked(bytes, size, 1, out->file) == 1);
	out->size += size;
}

void output_zeros(struct output *out, size_t size)
{
	static const char zeros[512];

	for (size_t part; size; size -= part) {
		part = min_u64(size, sizeof(zeros));
		output_bytes(out, zeros, part);
	}
}

void output_u32(struct output *out, uint32_t value)
{
	output_bytes(out, &value, sizeof(value));
}

void output_u64(struct output *out, uint64_t value)
{
	output_bytes(out, &value, sizeof(value));
}

void output_string(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text) + 1);
}

void output_patch(struct output *out, uint64_t offset, const void *bytes, size_t size)
{
	CANCEL_HELD();
	check(out, fflush(out->file) == 0);
	if (!out->error)
		check(out, pwrite(fileno(out->file), bytes, size, (off_t)offset) == (ssize_t)size);
}

int output_commit(struct output *out)
{
	CANCEL_HELD();
	check(out, fflush(out->file) == 0);
	/* Some file systems find that they are full only now. */
	if (*out->temporary && !out->error)
		check(out, fsync(fileno(out->file)) == 0);
	check(out, fclose(out->file) == 0);
	out->file = NULL;
	if (*out->temporary && !out->error)
		check(out, rename(out->temporary, out->path) == 0);
	if (out->error)
		output_discard(out);
	return output_status(out);
}

void output_discard(struct output *out)
{
	CANCEL_HELD();
	if (out->file)
		fclose(out->file);
	if (*out->temporary)
		unlink(out->temporary);
}
