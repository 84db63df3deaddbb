/*
 * Intel's ways of following branches. They share hardware, so a machine uses one at a time.
 * Linux: x86_add_exclusive().
 */
#ifndef SIM_BRANCH_TRACER_H
#define SIM_BRANCH_TRACER_H

struct perfsim_machine;

enum branch_tracer {
	TRACER_NONE,
	TRACER_BRANCH_STACK,   /* the last branch records */
	TRACER_BRANCH_SAMPLES, /* a sample of every branch, which can be had beside a branch stack
				*/
	TRACER_BTS,
	TRACER_PT,
	TRACER_KINDS,
};

/* Whether an event may use @tracer now: 0 or -EBUSY. The lock on opening holds until it is taken.
 */
int branch_tracer_check(const struct perfsim_machine *machine, enum branch_tracer tracer);

/* Count one more user of @tracer, and one less. Any thread. */
void branch_tracer_take(struct perfsim_machine *machine, enum branch_tracer tracer);
void branch_tracer_leave(struct perfsim_machine *machine, enum branch_tracer tracer);

#endif
