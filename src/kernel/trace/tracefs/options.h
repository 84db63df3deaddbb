/*
 * trace_options, and the folder options/. Linux: TRACE_FLAGS and set_tracer_flag().
 */
#ifndef KERNEL_TRACE_TRACEFS_OPTIONS_H
#define KERNEL_TRACE_TRACEFS_OPTIONS_H

#include "src/kernel/fs/node.h"

struct instance;

/* Those that change anything here. Each is the bit of its line in trace_options. */
enum option {
	OPTION_SYM_OFFSET = 1 << 1,
	OPTION_SYM_ADDR = 1 << 2,
	OPTION_VERBOSE = 1 << 3,
	OPTION_RAW = 1 << 4,
	OPTION_BLOCK = 1 << 7,
	OPTION_TRACE_PRINTK = 1 << 9,
	OPTION_ANNOTATE = 1 << 10,
	OPTION_MSG_ONLY = 1 << 13,
	OPTION_CONTEXT_INFO = 1 << 14,
	OPTION_RECORD_CMD = 1 << 16,
	OPTION_RECORD_TGID = 1 << 17,
	OPTION_OVERWRITE = 1 << 18,
	OPTION_DISABLE_ON_FREE = 1 << 19,
	OPTION_IRQ_INFO = 1 << 20,
	OPTION_MARKERS = 1 << 21,
	OPTION_EVENT_FORK = 1 << 22,
	OPTION_PAUSE_ON_TRACE = 1 << 24,

	/* About what is never printed here: a caller, trace_printk(), and a host address. */
	OPTION_PRINT_PARENT = 1 << 0,
	OPTION_PRINTK_DEST = 1 << 23,
	OPTION_HASH_PTR = 1 << 25,
};

#define DEFAULT_OPTIONS                                                                      \
	(OPTION_PRINT_PARENT | OPTION_TRACE_PRINTK | OPTION_ANNOTATE | OPTION_CONTEXT_INFO | \
	 OPTION_RECORD_CMD | OPTION_OVERWRITE | OPTION_IRQ_INFO | OPTION_MARKERS |           \
	 OPTION_PRINTK_DEST | OPTION_HASH_PTR)
#define UNINHERITED_OPTIONS (OPTION_EVENT_FORK | OPTION_PRINTK_DEST)

extern const struct instance_file trace_options_file;

/* @instance is being removed, so its options must cease to matter. It needs the registry's lock. */
void options_give_up(struct instance *instance);

int options_list(const struct fs_node *folder, fs_child_fn *visit, void *data);

#endif
