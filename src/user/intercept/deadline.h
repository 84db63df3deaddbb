/*
 * What is left of a timeout, for a wait that has to go round again. It is the host's time.
 */
#ifndef INTERCEPT_DEADLINE_H
#define INTERCEPT_DEADLINE_H

#include <stdbool.h>
#include <time.h>

#define NS_PER_S 1000000000L

struct deadline {
	bool is_set;
	struct timespec start, timeout, left;
};

/* A NULL @timeout is for ever. */
static inline struct deadline deadline_after(const struct timespec *timeout)
{
	struct deadline deadline = { .is_set = timeout != NULL };

	if (timeout) {
		deadline.left = deadline.timeout = *timeout;
		clock_gettime(CLOCK_MONOTONIC, &deadline.start);
	}
	return deadline;
}

/* So is a negative @ms. */
static inline struct deadline deadline_after_ms(int ms)
{
	return deadline_after(ms < 0 ? NULL
				     : &(struct timespec){ ms / 1000, ms % 1000 * 1000000L });
}

static inline const struct timespec *deadline_left(const struct deadline *deadline)
{
	return deadline->is_set ? &deadline->left : NULL;
}

/* Take away the time that has passed. */
static inline void deadline_update(struct deadline *deadline)
{
	struct timespec now;

	if (!deadline->is_set)
		return;
	clock_gettime(CLOCK_MONOTONIC, &now);

	const long passed = (now.tv_sec - deadline->start.tv_sec) * NS_PER_S + now.tv_nsec -
			    deadline->start.tv_nsec;
	struct timespec left = { deadline->timeout.tv_sec - passed / NS_PER_S,
				 deadline->timeout.tv_nsec - passed % NS_PER_S };

	if (left.tv_nsec < 0)
		left = (struct timespec){ left.tv_sec - 1, left.tv_nsec + NS_PER_S };
	deadline->left = left.tv_sec < 0 ? (struct timespec){ 0 } : left;
}

#endif
