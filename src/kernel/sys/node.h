/*
 * A machine's file or folder, once it is open. Linux: fs/seq_file.c and fs/readdir.c.
 */
#ifndef KERNEL_SYS_NODE_H
#define KERNEL_SYS_NODE_H

#include "src/kernel/sys/file.h"

/* These three need the machine pinned. The first two return a number of bytes, or an errno. */
long node_read(const struct sys_call *call, struct sys_file *file, uint64_t address, size_t size,
	       uint64_t position);
long node_write(const struct sys_call *call, struct sys_file *file, uint64_t address, size_t size,
		uint64_t position);
int node_poll(const struct sys_file *file);

file_rule sys_getdents64;

/* What stat() shows. */
off_t node_size(mode_t mode, long magic);
ino_t node_inode(const char *folder, const char *name);

#endif
