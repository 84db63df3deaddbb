/*
 * Noticing that a file of code is written to by a process that the supervisor does not trace.
 *
 * The host queues a notice before the write returns, so a thread that has heard of the write, which
 * takes a system call, runs no stale code.
 */
#include "src/run/translate/rewrites.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

static int notices = -1;
static struct watched {
	int id;
	ino_t inode;
} * watched;
static size_t watched_count;

/*
 * Packages replace a file, and never write into it. To leave theirs out spares most runs the
 * milliseconds that the host takes to close an inotify descriptor.
 */
static bool is_installed(const char *path)
{
	return !strncmp(path, "/usr/lib", strlen("/usr/lib")) ||
	       !strncmp(path, "/lib", strlen("/lib"));
}

bool rewrites_watch(const char *path, ino_t inode)
{
	if (is_installed(path))
		return true;
	for (size_t i = 0; i < watched_count; i++)
		if (watched[i].inode == inode)
			return true;
	if (notices < 0)
		notices = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	/* A write through a shared mapping gives no notice until the file is closed. */
	const int id = inotify_add_watch(notices, path, IN_MODIFY | IN_CLOSE_WRITE | IN_ONESHOT);

	if (id < 0)
		return false;
	watched = run_grown(watched, watched_count, sizeof(*watched));
	watched[watched_count++] = (struct watched){ id, inode };
	return true;
}

/* Any notice ends its watch, also that of a deleted file, whose inode may be used again. */
bool rewrites_next(ino_t *inode)
{
	struct inotify_event notice;

	while (watched_count && read(notices, &notice, sizeof(notice)) == sizeof(notice)) {
		for (size_t i = 0; i < watched_count; i++) {
			if (watched[i].id == notice.wd) {
				*inode = watched[i].inode;
				watched[i] = watched[--watched_count];
				return true;
			}
		}
	}
	return false;
}
