/*
 * Keeping pthread_cancel() from ending a thread half way through a call.
 * Linux: a task is killed only on its way back to user space, or in a wait that allows it.
 *
 * A sleeping call holds cancellation off from its start to its end, and so does each interrupt and
 * named point. Code outside those needs a hold of its own before it reaches a cancellation point of
 * libc. The only way out of the middle of a call is wait_cancellable(), in wait.h.
 */
#ifndef SIM_CANCEL_H
#define SIM_CANCEL_H

#include <pthread.h>

/* Returns the state to put back. Holds nest. */
static inline int cancel_hold(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

/* A request that came meanwhile waits for the thread's next cancellation point. */
static inline void cancel_restore(int state)
{
	if (state != PTHREAD_CANCEL_DISABLE)
		pthread_setcancelstate(state, NULL);
}

static inline void cancel_restore_from(const int *state)
{
	cancel_restore(*state);
}

/* Hold cancellation off until the end of the enclosing block. */
#define CANCEL_HELD() \
	const int held_state __attribute__((cleanup(cancel_restore_from), unused)) = cancel_hold()

#endif
