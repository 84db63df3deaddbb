/*
 * Named points: the steps of each algorithm, for a test to watch or to interrupt.
 *
 * Only a machine created with .points passes them. docs/points.md lists them.
 */
#ifndef PERFSIM_POINT_H
#define PERFSIM_POINT_H

#include <perfsim/cpu.h>

PERFSIM_BEGIN_DECLS

/** The most injections that can wait on one machine. */
#define PERFSIM_MAX_INJECTIONS 16

/** One pass of a point. */
struct perfsim_point {
	const char *name;   /**< such as "ring.reserved" */
	const void *object; /**< what the step touches; compare it, but do not follow it */
	uint64_t a, b;	    /**< two values, whose meaning depends on the point */
	int cpu;	    /**< -1 for a thread that is on no CPU of the machine */
	enum perfsim_context context;
	bool is_yours; /**< it came from perfsim_pass_point(), whatever its name */
};

/** Runs at the point, on its thread. Points that the observer itself passes are not reported. */
typedef void perfsim_observer_fn(const struct perfsim_point *point, void *data);

/**
 * Report every point of @machine to @observer, or to nobody if it is NULL.
 * Call it while no other thread uses the machine.
 *
 * @return 0, or -EOPNOTSUPP on a machine without points.
 */
PERFSIM_API int perfsim_observe(struct perfsim_machine *machine, perfsim_observer_fn *observer,
				void *data);

/**
 * At the @nth pass of the point @name from now on, counting from 1 over all CPUs, call
 * perfsim_interrupt(@context, @handler, @data) there. @name must last until then. Any context.
 *
 * An injection that is still waiting when its machine is destroyed is the misuse
 * "injection-unused", so that a test cannot pass because of a misspelt name.
 *
 * @return 0, -EINVAL, -EBUSY if too many are waiting, or -EOPNOTSUPP on a machine without points.
 */
PERFSIM_API int perfsim_inject_at(struct perfsim_machine *machine, const char *name, uint64_t nth,
				  enum perfsim_context context, perfsim_handler_fn *handler,
				  void *data);

/** Withdraw the injections that are still waiting. Any context. @return how many there were. */
PERFSIM_API int perfsim_inject_cancel(struct perfsim_machine *machine);

/**
 * Pass a point of your own on this CPU. It does nothing on no CPU, or without points. A search's
 * report may show @name, so that must last until the run ends. NULL is "unnamed".
 */
PERFSIM_API void perfsim_pass_point(const char *name, const void *object, uint64_t a, uint64_t b);

PERFSIM_END_DECLS

#endif
