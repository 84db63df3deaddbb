/*
 * Following a path, one name at a time. Linux: link_path_walk().
 */
#ifndef KERNEL_SYS_WALK_H
#define KERNEL_SYS_WALK_H

#include "src/kernel/sys/file.h"

struct walk {
	const struct sys_call *call;
	struct perfsim_machine *machine;

	/* Where it has got to: an absolute path with no dots, in which only the last is a link. */
	char path[PATH_MAX];
	bool needs_folder;   /* a slash came after the last name */
	uint8_t last_dots;   /* 1 or 2 if the last name was "." or "..", and otherwise 0 */
	bool is_beyond_host; /* it has been where the host could not follow the caller's words */

	/* If the path is /proc/PID/fd/N or /proc/self/cwd, and walk_follow() found ours there. */
	bool is_own_link;
	struct sys_file *file; /* the first of those; the walk's owner must put it */

	size_t length;
	dev_t device;
	int links;  /* followed by this walk_start(), or by this walk_follow() */
	char *rest; /* what is still to be walked, at the end of @names */
	char names[PATH_MAX];
};

/* Walk the absolute path at @walk->rest. Returns 0, an errno, or PASS if it is too long. */
long walk_start(struct walk *walk);

/* If it has stopped at a link, set *@was_link and go on until it has not. Returns the same. */
long walk_follow(struct walk *walk, bool *was_link);

#endif
