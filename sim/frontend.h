/*
 * What libperfsim-intercept needs besides the public API, in order to stand where the system call
 * boundary does. It is no part of that API: the two libraries are built and installed together.
 */
#ifndef SIM_FRONTEND_H
#define SIM_FRONTEND_H

#include <perfsim/machine.h>

struct frontend {
	/* Returns 0 or -ENOMEM. */
	int (*created)(struct perfsim_machine *machine);
	/* Called when @machine goes, perhaps twice. If @is_whole, calls to it can still finish. */
	void (*ended)(const struct perfsim_machine *machine, bool is_whole);
	/* Zeroed pages for a ring, or NULL to leave it to the library. */
	void *(*map_ring)(size_t length);
	/* Returns whether @memory came from map_ring(). */
	bool (*unmap_ring)(const void *memory);
	/* The thread is back in its task's own code, and may make any call. */
	void (*resume)(void);
	/* Brackets the library's own reading of the host's files. */
	void (*use_host)(bool wanted);
};

struct frontend_services {
	/* Have this thread call resume() as soon as it can. Any context. */
	void (*request_resume)(void);
	/* Set perfsim_error(). */
	void (*explain)(const char *reason);
};

/* Use @given for the rest of the process. Call it before there is any machine. */
PERFSIM_API const struct frontend_services *perfsim_private_attach(const struct frontend *given);

extern const struct frontend *frontend; /* or NULL */

/* Make the resume() call that this thread is due, unless it is in the middle of something. */
void frontend_try_resume(void);

#endif
