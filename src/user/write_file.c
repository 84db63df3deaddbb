/*
 * Writing a report where fopen() would, but whole or not at all.
 */
#include "src/user/write_file.h"

#include "sim/cancel.h"
#include "sim/error.h"
#include "src/user/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Such a name can lead to a plain file, but one that its owner has open and goes on using. */
static bool names_a_descriptor(const char *path)
{
	static const char *const prefixes[] = { "/dev/std", "/dev/fd/", "/proc/" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

/*
 * It takes one write(), so commands that append at the same time lose nothing and do not mix.
 * A second is only for learning why the first fell short. Returns 0 or an errno.
 */
static int write_at_end(const char *path, const char *bytes, size_t size, int flags)
{
	const int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
	size_t done = 0;
	int error = 0;

	if (descriptor < 0)
		return errno;
	while (done < size && !error) {
		const ssize_t part = write(descriptor, bytes + done, size - done);

		if (part >= 0)
			done += part;
		else if (errno != EINTR)
			error = errno;
	}
	/* A pipe cannot be taken back, and says so. */
	if (error && done)
		(void)!ftruncate(descriptor, lseek(descriptor, 0, SEEK_CUR) - (off_t)done);
	if (close(descriptor) != 0 && !error)
		error = errno;
	return error;
}

int perfsim_private_write_file(const char *path, const void *bytes, size_t size, bool append)
{
	struct stat earlier;
	struct output out;
	int error;

	CANCEL_HELD();

	const bool exists = stat(path, &earlier) == 0;

	if (exists && (append || !S_ISREG(earlier.st_mode) || names_a_descriptor(path))) {
		error = write_at_end(path, bytes, size, append ? 0 : O_TRUNC);
		return error ? output_refuse(path, error) : 0;
	}
	/* A rename would replace a file that we may not write. */
	if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
		return output_refuse(path, errno);
	error = output_open(&out, path, 0666);
	/* Nothing can be made beside a file in a closed folder, or through a link to nothing. */
	if (error == (exists ? -EACCES : -ENOENT)) {
		error = write_at_end(path, bytes, size, O_CREAT | (append ? 0 : O_TRUNC));
		return error ? output_refuse(path, error) : 0;
	}
	if (error)
		return error;
	if (exists)
		output_keep_mode(&out, earlier.st_mode & ACCESSPERMS);
	out.is_only_new = append;
	output_bytes(&out, bytes, size);
	error = output_commit(&out);
	/* Another command has made the file meanwhile. */
	if (append && error == -EEXIST)
		return perfsim_private_write_file(path, bytes, size, append);
	return error;
}
