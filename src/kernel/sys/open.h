/*
 * The calls that name a file. Linux: fs/open.c, fs/stat.c and fs/statfs.c.
 */
#ifndef KERNEL_SYS_OPEN_H
#define KERNEL_SYS_OPEN_H

#include "src/kernel/sys/path.h"

path_rule sys_open, sys_openat2, sys_creat, sys_stat, sys_lstat, sys_fstatat, sys_statx, sys_statfs,
	sys_access, sys_faccessat2, sys_readlink, sys_chdir, sys_getxattr, sys_listxattr, sys_mkdir,
	sys_unlink, sys_rmdir, sys_unlinkat, sys_mknod, sys_truncate, sys_utimensat, sys_fchownat,
	sys_deny, sys_forbid;
call_rule sys_getcwd, sys_leave_folder, sys_rename, sys_renameat, sys_mount, sys_fsopen;

#endif
