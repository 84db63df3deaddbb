/*
 * What libperfsim-intercept hears from the library, since it shares a process with the test. It is
 * no part of the public API: the two libraries are built and installed together.
 */
#ifndef SIM_FRONTEND_H
#define SIM_FRONTEND_H

#include <perfsim/machine.h>
#include <perfsim/task.h>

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
	/* The task that stands for this real thread, whose machine lasts until the unpin; or NULL.
	 */
	struct perfsim_task *(*pin_task)(void);
	void (*unpin_task)(void);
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

/* The task that stands for this real thread, if it has one on @machine; or NULL. */
struct perfsim_task *frontend_task_on(const struct perfsim_machine *machine);

/* For a @call from a thread on no CPU: run @function as its task, or report that it has none. */
int frontend_as_thread(const char *call, perfsim_handler_fn *function, void *data);

/* Make the resume() call that this thread is due, unless it is in the middle of something. */
void frontend_try_resume(void);

#endif
