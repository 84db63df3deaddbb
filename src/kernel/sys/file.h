/*
 * An open file's life. Linux: fs/file_table.c.
 */
#ifndef KERNEL_SYS_FILE_H
#define KERNEL_SYS_FILE_H

#include "src/kernel/fs/node.h"
#include "src/kernel/sys/call.h"
#include "src/kernel/sys/errors.h"

/* What a file or folder has that an event does not. */
struct open_node {
	struct fs_file file;
	struct sys_file *owner;
};

/* A file with one reference and no descriptor, on the pinned @machine; or NULL. */
struct sys_file *file_create(const struct sys_call *call, struct sys_machine *machine,
			     const char *path);

/* Open @node as @file, with all of open()'s @flags. Returns 0 or an errno. */
int file_open_node(struct sys_file *file, const struct fs_node *node, int flags);

/* Whether what poll() says of @file can change. */
static inline bool file_can_wait(const struct sys_file *file)
{
	return file->event || file->opened->file.node.kind->stream;
}

/* Returns -EBADF if @file was opened with O_PATH, which only names it; or else 0. */
int file_check_opened(const struct sys_file *file);

/* The same, and also unless it was opened for reading, or for writing if the call @writes. */
int file_check_mode(const struct sys_file *file, bool writes);

/* Give the caller a descriptor for @file. Returns it, or an errno. */
long file_install(struct sys_call *call, struct sys_file *file, bool close_on_exec);

/* A reference to the file of the caller's @fd, or NULL if that is not one of ours. */
struct sys_file *file_get(const struct sys_call *call, uint64_t fd);
#define file_put perfsim_private_put

/* Bracket a use of the file's machine. Returns 0, or -ENODEV once that is out of reach. */
int file_pin(const struct sys_file *file);
void file_unpin(const struct sys_file *file);

/* poll() without waiting, which uses up an event's wakeup. */
int file_poll(struct sys_file *file);

/* The error that is injected into this @call on @file, or 0. events/ injects an event's own. */
int file_should_fail(const struct sys_file *file, enum failing_call call);

/* What the host calls the caller's @fd, which may be AT_FDCWD. Returns the length, or -1. */
ssize_t caller_link(const struct sys_call *call, int fd, char *name, size_t size);

bool caller_has_spare_fd(const struct sys_call *call);

#endif
