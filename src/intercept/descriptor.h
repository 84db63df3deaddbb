/*
 * The descriptors that name the machine's files. Linux: struct fdtable.
 */
#ifndef INTERCEPT_DESCRIPTOR_H
#define INTERCEPT_DESCRIPTOR_H

#include "src/kernel/sys/front.h"

#include <dirent.h>

/* For struct sys_front. */
struct sys_file *descriptor_lookup(const struct sys_call *call, pid_t tid, int fd);
long descriptor_install(struct sys_call *call, struct sys_file *file, bool close_on_exec);
void descriptor_show(struct sys_file *file, bool is_ready);
void descriptor_release(struct sys_file *file);

/* It takes no lock, so that the host's descriptors pay nothing. */
bool descriptor_is_ours(int fd);

/* Whether a process that this one was forked from opened @file. */
bool descriptor_is_inherited(const struct sys_file *file);

/* Where readdir() leaves the entry of the open folder @fd, or NULL if that is the host's. */
struct dirent *descriptor_entry(int fd);

/* The call @number is about to be made, or has given @result. Some close or copy descriptors. */
void descriptors_before(long number, const uint64_t *args);
long descriptors_after(long number, const uint64_t *args, long result);

#endif
