/*
 * set_event_pid and set_event_notrace_pid. Linux: struct trace_pid_list, and event_pid_write().
 */
#ifndef KERNEL_TRACE_TRACEFS_PIDS_H
#define KERNEL_TRACE_TRACEFS_PIDS_H

#include "sim/index.h"
#include "sim/task.h"

#define PIDS_IN_BLOCK 4096

/* A bit for each of some ids. It lasts as long as its list, so that an NMI can test one. */
struct pid_block {
	struct index_node node;
	uint64_t bits[PIDS_IN_BLOCK / 64];
};

struct pid_list {
	bool is_set; /* it stays so when the last of its tasks has gone */
	struct index blocks;
};

extern const struct instance_file event_pid_file, event_notrace_pid_file;

/* These two may be called in any context. */
static inline bool pid_list_is_set(const struct pid_list *list)
{
	return load_acquire(list->is_set); /* pairs with store_pids(): then it has its bits */
}

bool pid_list_has(const struct pid_list *list, uint32_t pid);

void pid_list_free(struct pid_list *list);

/* For the option event-fork. These take the registry's lock, if any instance has that on. */
void pids_follow_fork(const struct perfsim_task *parent, const struct perfsim_task *child);
void pids_follow_exit(const struct perfsim_task *task);

#endif
