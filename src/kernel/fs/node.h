/*
 * A machine's files, as a tree of nodes. A subsystem describes its own in constant tables, and a
 * node is made at each lookup, so a machine stores nothing for them and they are never stale.
 * Linux: struct inode_operations and struct file_operations, as kernfs and eventfs use them.
 */
#ifndef KERNEL_FS_NODE_H
#define KERNEL_FS_NODE_H

#include "sim/error.h"
#include "sim/text.h"

#include <perfsim/machine.h>

#define FS_MAX_WRITE 4096 /* bytes that one write takes */

/* One file or folder. A child starts as a copy of its folder, and so knows what that is about. */
struct fs_node {
	const struct fs_kind *kind;
	struct perfsim_machine *machine;
	const void *object; /* these three mean what the kind wants them to */
	long number, part;
};

/* One open() of a node. Linux: struct file. */
struct fs_file {
	struct fs_node node; /* as it was found then */
	int flags;	     /* that open() was given, with O_NONBLOCK as it is now */
	bool is_brief; /* it is closed after this read, so a stream gives only what is whole */
	void *state;   /* the kind's own, from open() until release() */
	/* NULL, or how a stream says whether it can be read. Any context, one at a time. */
	void (*show)(struct fs_file *file, bool is_ready);
};

enum fs_wait {
	FS_WAIT_TO_POLL,
	FS_WAIT_TO_READ,
	FS_WAIT_TO_SPLICE,
};

/* A file whose bytes are used up by being read, such as trace_pipe. */
struct fs_stream {
	/* Returns how many bytes it has put in @to, or -EAGAIN if there are none yet. */
	ssize_t (*take)(struct fs_file *file, char *to, size_t size);
	/* Whether such a @wait is over. It calls show(), and if it is not, again once it is. */
	bool (*is_ready)(struct fs_file *file, enum fs_wait wait);
	/* NULL, or the same as take() for splice(), which takes only whole pages. */
	ssize_t (*take_pages)(struct fs_file *file, char *to, size_t size);
	/* NULL, or what to do when one of its descriptors is closed. */
	void (*flush)(struct fs_file *file);
};

/* Gets one child, perhaps under a lock, so it must not call the library. Not 0 ends the list. */
typedef int fs_child_fn(const char *name, const struct fs_node *child, void *data);

/* What a kind of node does. Each function takes its own locks, and returns 0 or an errno. */
struct fs_kind {
	const char *name; /* in a table of children, which ends with a row that has none */
	bool (*exists)(const struct fs_node *node); /* NULL if it always does */
	bool is_unlisted;			    /* only a lookup finds it */
	bool is_for_anyone;			    /* writing it needs no privilege */
	bool is_private;			    /* reading it needs privilege too */
	bool refuses_late; /* with privilege it can be opened to write, and each write fails */
	bool lists_children_last; /* after what its readdir() gives */
	bool is_read_once;	  /* a read that is not from the start gives nothing */
	bool refuses_nul;	  /* in a line, where others take it as the end of the text */
	long argument;		  /* for functions that several rows share */
	const void *table;	  /* likewise */

	/* A file has a constant text, or a function that prints it. */
	const char *text;
	int (*read)(const struct fs_node *node, struct text *text);
	int (*write)(const struct fs_node *node, const char *text, uint64_t position);

	/* Optional. open() sees flags such as O_TRUNC. A machine's end comes with no release(). */
	int (*open)(struct fs_file *file);
	void (*release)(struct fs_file *file);
	/* In place of write(), for what is not lines of text. Returns how many bytes it took. */
	ssize_t (*put)(const struct fs_node *node, const char *bytes, size_t size);
	const struct fs_stream *stream; /* in place of read() */

	/* A folder has fixed children, children that come and go, or both. */
	const struct fs_kind *children;
	int (*readdir)(const struct fs_node *folder, fs_child_fn *visit, void *data);
	/* Turn @node into its child @name. Without this, a lookup searches what readdir() gives. */
	int (*lookup)(struct fs_node *node, const char *name);
	int (*mkdir)(const struct fs_node *folder, const char *name);
	int (*rmdir)(const struct fs_node *folder, const char *name);
};

static inline bool fs_has_text(const struct fs_node *node)
{
	return node->kind->text || node->kind->read;
}

static inline bool fs_is_readable(const struct fs_node *node)
{
	return fs_has_text(node) || node->kind->stream;
}

static inline bool fs_is_writable(const struct fs_node *node)
{
	return node->kind->write || node->kind->put;
}

static inline bool fs_is_folder(const struct fs_node *node)
{
	return !fs_is_readable(node) && !fs_is_writable(node);
}

/* Its type and permissions, as stat() gives them. */
mode_t fs_mode(const struct fs_node *node);

/* Turn @node into what is at the relative @path, which has no dots. Or -ENOENT or -ENOTDIR. */
int fs_lookup(struct fs_node *node, const char *path);
int fs_readdir(const struct fs_node *folder, fs_child_fn *visit, void *data);

/* Whether open() with @flags is allowed. Returns 0, -EEXIST, -ENOTDIR, -EISDIR or -EACCES. */
int fs_may_open(const struct fs_node *node, int flags, bool is_privileged);

/* Open @file, whose node and flags are allowed. Returns 0 or an errno. */
int fs_open(struct fs_file *file);
void fs_release(struct fs_file *file);

/* Whether it was opened as a shell's > does it, and not >>. */
bool fs_is_opened_afresh(const struct fs_file *file);

int fs_read(const struct fs_node *file, struct text *text);
int fs_write(const struct fs_node *file, const char *text, uint64_t position);

/* What poll() says of @file. */
int fs_poll(struct fs_file *file);

/* For a readdir(): give @count children of @kind, named @prefix and their number. */
int fs_list_numbered(const struct fs_node *folder, const struct fs_kind *kind, const char *prefix,
		     int count, fs_child_fn *visit, void *data);

/* For a write(): read one number, as a sysctl does. Returns 0 or -EINVAL. */
int fs_parse_int(const struct fs_node *file, const char *text, int *value);

/* For a read(): print one number, or the CPUs for which @test holds, as in "0-1,4". Returns 0. */
int fs_print_number(struct text *text, long number);
int fs_print_cpus(struct text *text, const struct fs_node *node,
		  bool (*test)(const struct fs_node *node, int cpu));

#endif
