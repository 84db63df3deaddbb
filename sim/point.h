/*
 * Named points. One mechanism serves the observer, the injector and the scheduler.
 * Linux has no counterpart; its fault injection comes nearest.
 */
#ifndef SIM_POINT_H
#define SIM_POINT_H

#include "sim/thread.h"

struct injection {
	uint32_t state;
	enum perfsim_context context;
	uint64_t passes_left;
	const char *name;
	perfsim_handler_fn *handler;
	void *data;
};

struct points {
	perfsim_observer_fn *observer;
	void *observer_data;
	uint32_t waiting;
	struct injection injections[PERFSIM_MAX_INJECTIONS];
};

/* Pass a point of a machine that has them. The caller is inside the library. */
void point_pass(struct perfsim_machine *machine, const char *name, const void *object, uint64_t a,
		uint64_t b);

/* Report an injection that is still waiting. */
void points_check_used(const struct perfsim_machine *machine);

#endif
