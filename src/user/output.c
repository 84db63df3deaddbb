/*
 * A file that appears whole or not at all: it has no name until it is whole, so a process that
 * dies, however it does, leaves nothing behind.
 * Linux: tools/perf/util/data.c.
 */
#include "src/user/output.h"

#include "sim/cancel.h"
#include "sim/error.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(struct output *out, bool succeeded)
{
	if (!succeeded && !out->error)
		out->error = errno ?: EIO;
}

int output_refuse(const char *path, int error)
{
	return refuse(error, "cannot write '%.160s': %s", path, strerror(error));
}

int output_status(const struct output *out)
{
	return out->error ? output_refuse(out->path, out->error) : 0;
}

/* The path of @name in the target's folder. */
static void path_beside(struct output *out, const char *name, char path[PATH_MAX])
{
	const int folder = (int)(strrchr(out->path, '/') + 1 - out->path);

	if (snprintf(path, PATH_MAX, "%.*s%s", folder, out->path, name) >= PATH_MAX && !out->error)
		out->error = ENAMETOOLONG;
}

/* A descriptor, or -1 and errno. */
static int open_unnamed(struct output *out, mode_t mode)
{
	char folder[PATH_MAX];

	path_beside(out, "", folder);

	const int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);

	/* Some file systems, such as NFS, have no such files. The bytes then wait in memory. */
	if (descriptor < 0 && errno == EOPNOTSUPP)
		return memfd_create("perfsim-output", MFD_CLOEXEC);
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
	*out = (struct output){ .mode = mode };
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
	out->is_device = !S_ISREG(status.st_mode);

	const int descriptor =
		out->is_device ? open(path, O_WRONLY | O_CLOEXEC) : open_unnamed(out, mode);

	out->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	check(out, out->file);
	if (!out->file && descriptor >= 0)
		close(descriptor);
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

/* Give the file the new name @path. It fails on a file in memory, and where /proc is missing. */
static bool link_as(const struct output *out, const char *path)
{
	char self[48];

	snprintf(self, sizeof(self), "/proc/thread-self/fd/%d", fileno(out->file));
	return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Returns whether it made the file @path, whole or not. */
static bool copy_as(struct output *out, const char *path)
{
	const int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, out->mode);

	check(out, copy >= 0);
	if (copy < 0)
		return false;
	if (out->has_exact_mode)
		(void)fchmod(copy, out->mode);
	for (off_t done = 0; (uint64_t)done < out->size && !out->error;)
		check(out, sendfile(copy, fileno(out->file), &done, out->size - done) > 0);
	check(out, fsync(copy) == 0);
	check(out, close(copy) == 0);
	return true;
}

/*
 * No call links a file over another, so it needs a second name for a moment. Signals wait until
 * that is gone. SIGKILL does not, so the name is one that a user will see.
 */
static void replace_target(struct output *out)
{
	char name[32], path[PATH_MAX];
	unsigned int random = 0;
	sigset_t all, before;

	check(out, getentropy(&random, sizeof(random)) == 0);
	snprintf(name, sizeof(name), "perfsim-%08x.tmp", random);
	path_beside(out, name, path);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if (!out->error && (link_as(out, path) || copy_as(out, path))) {
		if (!out->error && out->is_only_new && access(out->path, F_OK) == 0)
			out->error = EEXIST;
		check(out, out->error || rename(path, out->path) == 0);
		if (out->error)
			unlink(path);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int output_commit(struct output *out)
{
	CANCEL_HELD();
	check(out, fflush(out->file) == 0);
	if (!out->is_device) {
		/* Some file systems find that they are full only now. */
		check(out, out->error || fsync(fileno(out->file)) == 0);
		if (!out->error && !link_as(out, out->path))
			replace_target(out);
	}
	/* A plain file is whole and named by now, whatever closing it says. */
	check(out, fclose(out->file) == 0 || !out->is_device);
	return output_status(out);
}

void output_keep_mode(struct output *out, mode_t mode)
{
	out->mode = mode;
	out->has_exact_mode = true;
	(void)fchmod(fileno(out->file), mode); /* some file systems have no modes */
}

void output_discard(struct output *out)
{
	CANCEL_HELD();
	fclose(out->file);
}
