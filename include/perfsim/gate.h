/*
 * Task gating: a task switches off the events that watch it, so that only the regions which it
 * marks are measured. Linux has no such thing. docs/gating.md has the rules.
 *
 * On a machine with the option task_gating, perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE) gates
 * the current task, and PR_TASK_PERF_EVENTS_ENABLE lets it go.
 */
#ifndef PERFSIM_GATE_H
#define PERFSIM_GATE_H

#include <perfsim/event.h>

PERFSIM_BEGIN_DECLS

/**
 * Have the next exec of the task that @event watches gate that task, once. Like enable_on_exec, it
 * passes to the event's inherited copies. May sleep.
 *
 * @return 0, -EOPNOTSUPP without task_gating, -EINVAL if @event watches no task, or -EBADF.
 */
PERFSIM_API int perfsim_event_gate_after_exec(struct perfsim_event *event);

/** Whether @task is gated. Any context. */
PERFSIM_API bool perfsim_task_is_gated(const struct perfsim_task *task);

PERFSIM_END_DECLS

#endif
