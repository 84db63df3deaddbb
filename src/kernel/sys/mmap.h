/*
 * Mapping a ring, and what can be done to the mapping. Linux: mm/mmap.c and perf_mmap_vmops.
 */
#ifndef KERNEL_SYS_MMAP_H
#define KERNEL_SYS_MMAP_H

#include "src/kernel/sys/file.h"

call_rule sys_mmap, sys_munmap, sys_mremap, sys_mprotect, sys_madvise, sys_msync;

#endif
