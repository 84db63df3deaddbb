/*
 * Unmodified code on a machine. Link with perfsim::intercept, or pkg-config's perfsim-intercept,
 * and the process's own perf_event_open(), read(), mmap(), poll() and the rest reach the machine
 * that the test has created. docs/intercept.md lists the calls. Most tests need nothing from here.
 */
#ifndef PERFSIM_INTERCEPT_H
#define PERFSIM_INTERCEPT_H

#include <perfsim/event.h>

PERFSIM_BEGIN_DECLS

/**
 * The event behind @fd, for calls such as perfsim_event_emit() and perfsim_event_hits(). It lasts
 * until its last descriptor and mapping are gone: do not close it, or set its signal handler.
 * Any context.
 *
 * @return it, or NULL if @fd is not an event of a live machine.
 */
PERFSIM_API struct perfsim_event *perfsim_intercept_event(int fd);

/**
 * The task that stands for the real thread @id, or for the caller if that is 0. Switch to it to run
 * work in that thread. Any context.
 *
 * @return it, or NULL if the thread has ended, or was not started by a thread that ran a task.
 */
PERFSIM_API struct perfsim_task *perfsim_intercept_task(pid_t id);

/**
 * Send the threads that are on no CPU to @machine, or to the host if it is NULL. A machine that is
 * created while none is chosen becomes the choice, until it is destroyed. Any context.
 */
PERFSIM_API void perfsim_intercept_choose(const struct perfsim_machine *machine);

PERFSIM_END_DECLS

#endif
