/*
 * Which file a call names. Linux: fs/namei.c.
 */
#ifndef KERNEL_SYS_PATH_H
#define KERNEL_SYS_PATH_H

#include "src/kernel/fs/node.h"
#include "src/kernel/sys/file.h"

/* Which of a call's first arguments name the file. */
enum path_form {
	BY_PATH = 1,
	BY_FD,
	BY_FD_AND_PATH,
};

/* What they name, if that is the machine's to say. Linux: struct nameidata. */
struct target {
	int error;
	bool has_folder; /* with -ENOENT: only the last name is missing */
	bool is_empty;	 /* the path is "", which has an error unless the call allows that */
	bool is_link;	 /* the path is /proc/PID/fd/N, and the rest is about that file */

	struct sys_machine *machine; /* pinned, if there is a node */
	struct fs_node node;	     /* its kind is NULL if the target is an open file */
	const char *path;
	mode_t mode;
	long magic;
};

/* @rest is the arguments after those that name the file. */
typedef long path_rule(struct sys_call *call, const struct target *target, const uint64_t *rest);

/* Find the target of @call. Returns what @rule does, or PASS if the target is the host's. */
long path_apply(struct sys_call *call, enum path_form form, path_rule *rule);

#endif
