/*
 * A gallery of real faults. Each is built into the kernel of a machine whose options name it, and
 * has a scenario in which a search can find it. Today's kernel is the same code without the fault.
 */
#ifndef PERFSIM_GALLERY_H
#define PERFSIM_GALLERY_H

#include <perfsim/explore.h>

PERFSIM_BEGIN_DECLS

/** The library owns these. Each text is a sentence or two, with no line break. */
struct perfsim_fault {
	const char *name; /**< such as "no-grace-period" */
	const char *mistake;
	const char *scenario; /**< what the CPUs do in the search */
	const char *mend;     /**< how to fix it */
};

/** Fault @index, from 0, or NULL after the last. */
PERFSIM_API const struct perfsim_fault *perfsim_fault_at(size_t index);

/**
 * perfsim_explore() for the scenario of the fault @name, on the kernel that has it or, if @mended,
 * on today's. To watch it happen, give @search the report's token and an observer.
 *
 * @return as perfsim_explore(); -EINVAL if there is no such fault.
 */
PERFSIM_API int perfsim_fault_explore(const char *name, bool mended,
				      const struct perfsim_search *search,
				      struct perfsim_report *report);

PERFSIM_END_DECLS

#endif
