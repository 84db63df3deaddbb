/*
 * What the rule of each call has to work with. calls.c has the table of them.
 *
 * A rule returns the call's result, or PASS to leave the call to the host. Memory here comes from
 * malloc(), since an open file can outlive its machine.
 */
#ifndef KERNEL_SYS_CALL_H
#define KERNEL_SYS_CALL_H

#include "sim/error.h"
#include "src/kernel/sys/front.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PASS LONG_MIN

typedef long call_rule(struct sys_call *call);

/* For a call whose first argument is a descriptor of ours. */
typedef long file_rule(struct sys_call *call, struct sys_file *file);

/* Have the caller ask the host. */
#define HOST(call, name, ...)                 \
	(call)->front->host(call, SYS_##name, \
			    (const uint64_t[PERFSIM_SYSCALL_ARGUMENTS]){ __VA_ARGS__ })

/* These two return 0 or -EFAULT. */
int copy_from_user(const struct sys_call *call, void *to, uint64_t address, size_t size);
int copy_to_user(const struct sys_call *call, uint64_t address, const void *from, size_t size);

/* Returns the string's length, @size if it is longer than fits, or -EFAULT. */
ssize_t copy_string_from_user(const struct sys_call *call, char *to, uint64_t address, size_t size);

/* Whether the range is in the user's half of the address space, mapped or not. */
static inline bool is_user_range(uint64_t address, uint64_t size)
{
	return address + size >= address && address + size <= INT64_MAX;
}

static inline pid_t caller_tid(const struct sys_call *call)
{
	return call->tid ?: gettid();
}

#endif
