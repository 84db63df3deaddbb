/*
 * Who may do what: the paranoid levels, capabilities, and the allowance of locked memory.
 * Linux: perf_allow_kernel() and its neighbours, and the accounting in perf_mmap().
 */
#ifndef KERNEL_EVENTS_ACCESS_H
#define KERNEL_EVENTS_ACCESS_H

#include "sim/index.h"

#include <perfsim/task.h>

struct kernel;
struct kernel_task;
struct locked_pages;

/* One user's share of perf_event_mlock_kb. */
struct account {
	uid_t uid;
	uint64_t pages;
	struct index_node node;
};

struct credentials {
	struct account *account;
	unsigned int capabilities;
	uint64_t
		*process_pages; /* beyond the user's share: own_pages of the process's first task */
	uint64_t own_pages;
};

enum access {
	ACCESS_ANYTHING,
	ACCESS_KERNEL,
	ACCESS_WHOLE_CPU,
	ACCESS_RAW_TRACEPOINTS,
	ACCESS_NAMESPACES,
};

void credentials_init(struct kernel_task *task, const struct kernel_task *parent);
void accounts_free(struct kernel *kernel);

/* Whether the calling task may change the machine's settings through their files. */
bool access_is_administrator(const struct perfsim_machine *machine);

/* These are about the calling task, and need the events lock. Each returns 0, -EACCES or -EPERM. */
int access_check(const struct kernel *kernel, enum access access);
int access_check_task(const struct kernel *kernel, const struct perfsim_task *target);
int pages_lock(const struct kernel *kernel, uint64_t pages, struct locked_pages *locked);
void pages_unlock(const struct locked_pages *locked);

#endif
