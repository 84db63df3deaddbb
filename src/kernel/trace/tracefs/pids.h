/*
 * set_event_pid and set_event_notrace_pid. Linux: struct trace_pid_list, and event_pid_write().
 */
#ifndef KERNEL_TRACE_TRACEFS_PIDS_H
#define KERNEL_TRACE_TRACEFS_PIDS_H

#include "sim/task.h"

/* A bit for each id, so that a fork can add one without memory, and an NMI can test one. */
struct pid_list {
	bool is_set; /* it stays so when the last of its tasks has gone */
	uint64_t *bits;
};

extern const struct instance_file event_pid_file, event_notrace_pid_file;

/* Any context. */
static inline bool pid_list_is_set(const struct pid_list *list)
{
	return load_acquire(list->is_set); /* pairs with store_pids(): then it has its bits */
}

static inline bool pid_list_has(const struct pid_list *list, uint32_t pid)
{
	return pid_list_is_set(list) && pid < MAX_TID &&
	       (READ_ONCE(list->bits[pid / 64]) >> pid % 64 & 1);
}

void pid_list_free(struct pid_list *list);

/* For the option event-fork. These take the registry's lock, if any instance has that on. */
void pids_follow_fork(const struct perfsim_task *parent, const struct perfsim_task *child);
void pids_follow_exit(const struct perfsim_task *task);

#endif
