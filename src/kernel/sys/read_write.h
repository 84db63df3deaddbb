/*
 * Reading, writing and seeking, whatever the kind of file. Linux: fs/read_write.c.
 */
#ifndef KERNEL_SYS_READ_WRITE_H
#define KERNEL_SYS_READ_WRITE_H

#include "src/kernel/sys/file.h"

/* How one of the ten calls that read or write takes its arguments. */
enum transfer_form {
	WRITES = 1 << 0,
	PIECES = 1 << 1,  /* an array of struct iovec, and its length */
	OFFSET = 1 << 2,  /* in place of the file's position */
	OPTIONS = 1 << 3, /* RWF_ flags; and an offset of -1 means the file's position */
};

long sys_transfer(struct sys_call *call, struct sys_file *file, unsigned int form);
file_rule sys_lseek, sys_fsync, sys_ftruncate, sys_fallocate, sys_fadvise;

/* sendfile() and tee(); and copy_file_range(), whose second file is one argument later. */
call_rule sys_sendfile, sys_copy_file_range;

#endif
