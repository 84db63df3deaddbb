/*
 * A machine's OProfile: its files, and its back end once that is set up.
 * Linux: drivers/oprofile/oprof.c.
 */
#ifndef KERNEL_OPROFILE_OPROFILE_H
#define KERNEL_OPROFILE_OPROFILE_H

#include "src/kernel/events/kernel.h"
#include "src/kernel/oprofile/backend.h"

struct oprofile {
	struct lock lock; /* for all of this; the events lock nests inside it */
	struct oprofile_arch arch;
	struct oprofile_files files;
	struct backend *backend; /* NULL until the first set-up */
	bool is_started;

	/* Hooks that release the counters, after a failed start and at stop. */
	void (*abandon)(struct backend *backend);
	void (*stop)(struct backend *backend);
};

/* Returns 0 or -ENOMEM. */
int oprofile_init(struct kernel *kernel);
void oprofile_free(struct kernel *kernel);

/* Bracket a public call. Returns 0, -ENODEV, -EDEADLK or -EOWNERDEAD. */
int oprofile_enter(struct kernel *kernel);
void oprofile_leave(struct kernel *kernel);

#endif
