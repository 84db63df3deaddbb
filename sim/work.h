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
struct perfsim_machine;

/* Whether @event is a core's raw event that only the raw counts of work can move; and its code. */
PERFSIM_API bool perfsim_private_is_raw_only(const struct perfsim_event *event, uint64_t *code);

/*
 * Give the x86 cores' event codes the 12 bits of AMD's, so that a tool which has taken its names
 * from an AMD host's cpuid can open each event that it lists. Call it before any event is opened.
 */
PERFSIM_API void perfsim_private_widen_event_codes(struct perfsim_machine *machine);

#endif
