/*
 * What libperfsim-intercept hears from the library, since it shares a process with the test. It is
 * no part of the public API: the two libraries are built and installed together.
 */
#ifndef SIM_FRONTEND_H
#define SIM_FRONTEND_H

#include <perfsim/machine.h>

struct frontend {
	/* Returns 0 or -ENOMEM. */
	int (*created)(struct perfsim_machine *machine);
	/* Called when @machine goes, perhaps twice. If @is_whole, calls to it can still finish. */
	void (*ended)(const struct perfsim_machine *machine, bool is_whole);
	/* Zeroed, shared pages for a ring, or NULL to leave it to the library. */
	void *(*map_ring)(size_t length);
	/* Returns whether @memory came from map_ring(). */
	bool (*unmap_ring)(const void *memory);
	/* The thread is back in its task's own code, and may make any call. */
	void (*resume)(void);
	/* Brackets the library's own reading of the host's files. */
	void (*use_host)(bool wanted);
};

/* Use @given for the rest of the process. Call it before there is any machine. */
PERFSIM_API void perfsim_private_attach(const struct frontend *given);

/* Have this thread call resume() as soon as it can. Any context. */
PERFSIM_API void perfsim_private_request_resume(void);

extern const struct frontend *frontend; /* or NULL */

static inline void frontend_use_host(bool wanted)
{
	if (frontend)
		frontend->use_host(wanted);
}

/* Make the resume() call that this thread is due, unless it is in the middle of something. */
void frontend_try_resume(void);

#endif
