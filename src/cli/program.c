/*
 * A workload's program file, in which stock perf looks up the names of its functions.
 *
 * Its path goes into the recording. So that the bytes repeat and perf finds the file from any
 * folder, the path depends neither on the working folder nor on where the recording goes.
 */
#include "src/cli/program.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anybody can make names in the temporary folder, so one that is there already must be ours. */
static void make_own_folder(const char *path)
{
	struct stat status;

	if ((mkdir(path, 0755) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
		cli_fail("cannot create '%s' for the workload's program: %s", path,
			 strerror(errno));
	if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 022))
		cli_fail("'%s' is not a folder that only you can write to: set TMPDIR", path);
}

const char *program_write(const struct workload *workload, enum perfsim_arch arch)
{
	static char path[PATH_MAX];
	const char *temporary = getenv("TMPDIR");
	struct perfsim_image image = *workload_image(workload, arch);

	if (!temporary || *temporary != '/')
		temporary = P_tmpdir;
	if (strlen(temporary) > sizeof(path) / 2)
		cli_fail("TMPDIR is too long");

	const int length = snprintf(path, sizeof(path), "%s/perfsim-%s-%u", temporary,
				    arch == PERFSIM_ARCH_AARCH64 ? "aarch64" : "x86_64", geteuid());

	make_own_folder(path);
	snprintf(path + length, sizeof(path) - length, "/%s", workload->name);
	image.arch = arch;
	cli_check(perfsim_image_write(path, &image));
	return path;
}
