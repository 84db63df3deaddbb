/*
 * The files of tracefs by which probes are defined, as rows for the table of its top folder.
 */
#ifndef KERNEL_TRACE_DYNAMIC_FILES_H
#define KERNEL_TRACE_DYNAMIC_FILES_H

#include "src/kernel/fs/node.h"

/* A row's argument: the kinds of probe that its file is about. */
enum {
	KPROBES = 1 << 0,
	UPROBES = 1 << 1,
};

int probe_events_open(struct fs_file *file);
int probe_events_print(const struct fs_node *node, struct text *text);
int probe_events_write(const struct fs_node *node, const char *text, uint64_t position);
int probe_profile_print(const struct fs_node *node, struct text *text);

#define PROBE_EVENTS_FILE(name, exists, kinds)                                                     \
	{                                                                                          \
		name, exists, .is_private = true, .argument = (kinds), .read = probe_events_print, \
			      .write = probe_events_write, .open = probe_events_open,              \
			      .refuses_nul = true                                                  \
	}
#define PROBE_PROFILE_FILE(name, exists, kinds)                                                    \
	{                                                                                          \
		name, exists, .is_private = true, .argument = (kinds), .read = probe_profile_print \
	}

#define PROBE_FILES(exists)                                             \
	PROBE_EVENTS_FILE("dynamic_events", exists, KPROBES | UPROBES), \
		PROBE_EVENTS_FILE("kprobe_events", exists, KPROBES),    \
		PROBE_EVENTS_FILE("uprobe_events", exists, UPROBES),    \
		PROBE_PROFILE_FILE("kprobe_profile", exists, KPROBES),  \
		PROBE_PROFILE_FILE("uprobe_profile", exists, UPROBES)

#endif
