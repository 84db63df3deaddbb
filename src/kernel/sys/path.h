/*
 * Which file a call names. Linux: fs/namei.c.
 */
#ifndef KERNEL_SYS_PATH_H
#define KERNEL_SYS_PATH_H

#include "src/kernel/fs/node.h"
#include "src/kernel/sys/file.h"

/* Which of a call's arguments name the file. */
enum path_form {
	BY_PATH = 1,
	BY_FD,
	BY_FD_AND_PATH,
};

/* What they name, if that is the machine's to say. Linux: struct nameidata. */
struct target {
	int error;
	bool has_folder;   /* with -ENOENT: only the last name is missing */
	bool is_empty;	   /* the path is "", which has an error unless the call allows that */
	bool needs_folder; /* the path ends with a slash */
	uint8_t last_dots; /* 1 or 2 if its last name is "." or ".." */
	bool is_link;	   /* the last name is a link, and the rest is about where that leads */
	bool is_own_link;  /* that link is /proc/PID/fd/N or the like, whose text is @path */

	struct sys_machine *machine; /* pinned, if there is a node */
	struct fs_node node;	     /* its kind is NULL if the target is an open file */
	const char *path;
	mode_t mode;
	long magic;
};

/* @rest is the arguments after those that name the file. */
typedef long path_rule(struct sys_call *call, const struct target *target, const uint64_t *rest);

/* How a call names a file, and what it does there. */
struct path_use {
	enum path_form form;
	path_rule *rule;
	bool stops_at_link; /* if the last name is one, whatever the call's flags */
	uint8_t first;	    /* the argument at which the naming starts */
};

/* Find the target of @call. Returns what the rule does, or PASS if the target is the host's. */
long path_apply(struct sys_call *call, const struct path_use *use);

#endif
