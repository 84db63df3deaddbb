/*
 * What probes need of a front end that runs real programs. It is mostly the work of Linux's
 * kernel/events/uprobes.c, which finds files and puts breakpoints in their code.
 */
#ifndef KERNEL_TRACE_DYNAMIC_HOST_H
#define KERNEL_TRACE_DYNAMIC_HOST_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Where a uprobe is. */
struct uprobe_place {
	dev_t device;
	ino_t inode;
	uint64_t offset;
	uint64_t counter; /* the offset of a short that counts its probes, or 0 */
};

/* A struct file and what it points to, as far as the types "%pD" and "%pd" read them. */
struct kernel_file {
	char others[0x48];
	uint64_t to_dentry;
	struct kernel_dentry {
		char others[0x28];
		uint64_t to_name;
	} dentry;
	char name[NAME_MAX + 1];
};

/* Its first two functions are called under the registry's lock. */
struct probe_host {
	/* stat() for the current task. The device and inode are those that its hits will have. */
	int (*find_file)(const char *path, struct stat *status);
	/* Whether a probe can be put at @place: 0 or an errno. */
	int (*admit)(const struct uprobe_place *place);
	/* The address of a struct kernel_file for the current task's @fd, or 0 if it is closed. */
	uint64_t (*find_open_file)(int fd);
	/* It grows whenever the probes that are enabled, or the tasks that they watch, change. */
	uint64_t changes;
};

static inline bool uprobe_places_match(const struct uprobe_place *a, const struct uprobe_place *b)
{
	return a->device == b->device && a->inode == b->inode && a->offset == b->offset;
}

#endif
