/*
 * The folder events/. Linux: kernel/trace/trace_events.c.
 */
#ifndef KERNEL_TRACE_TRACEFS_EVENTS_H
#define KERNEL_TRACE_TRACEFS_EVENTS_H

#include "src/kernel/fs/node.h"

/* Its fixed children, and those that are systems. */
extern const struct fs_kind in_events[];
int events_list(const struct fs_node *folder, fs_child_fn *visit, void *data);
int events_find(struct fs_node *node, const char *name);

/* available_events. */
int events_print_names(const struct fs_node *node, struct text *text);

#endif
