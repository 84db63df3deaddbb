/*
 * A machine's OProfile: its files, and its back end once that is set up.
 * Linux: drivers/oprofile/oprof.c.
 */
#ifndef KERNEL_OPROFILE_OPROFILE_H
#define KERNEL_OPROFILE_OPROFILE_H

#include "sim/lock.h"
#include "src/kernel/oprofile/backend.h"

struct kernel;

struct oprofile {
	struct lock lock; /* for all of this; the events lock nests inside it */
	struct oprofile_arch arch;
	struct oprofile_files files;
	struct backend *backend; /* NULL until the first set-up */
	bool is_started;
};

void oprofile_init(struct kernel *kernel);

/* Bracket a public call. Returns 0, -ENODEV, -EDEADLK or -EOWNERDEAD. */
int oprofile_enter(struct kernel *kernel);
void oprofile_leave(struct kernel *kernel);

/* The steps that a path can replace: cleaning up after a failed start, and stopping. */
static inline void step_abandon_profile(struct backend *backend)
{
	backend_stop(backend);
}

static inline void step_stop_profile(struct backend *backend)
{
	backend_stop(backend);
}

#endif
