/*
 * What the supervisor of perfsim run needs to know before a thread runs. It is no part of the
 * public API. The caller is on a CPU, and is the only thread that uses the machine.
 */
#ifndef SIM_WORK_H
#define SIM_WORK_H

#include <perfsim/work.h>

/* Whether @work would run in user mode with no overflow and no timer, even at its very end. */
PERFSIM_API bool perfsim_private_is_quiet(const struct perfsim_work *work);

/* Whether any event holds a counter of this CPU, or its branch trace store. */
PERFSIM_API bool perfsim_private_is_counting(void);

struct perfsim_event;

/* Whether @event is a core's raw event that only the raw counts of work can move; and its code. */
PERFSIM_API bool perfsim_private_is_raw_only(const struct perfsim_event *event, uint64_t *code);

#endif
