/*
 * poll() and select(), and any wait in a search. The host's calls count a timeout down, which most
 * of these hide.
 */
#include "src/intercept/call.h"

#include <poll.h>
#include <string.h>
#include <sys/select.h>
#include <sys/time.h>

#define SIGNAL_BYTES (_NSIG / 8)

static const struct timespec at_once;

/* Ask the host, with no effect that the call itself will not repeat. An error ends a wait too. */
static bool is_ready(const void *data)
{
	const struct sys_call *call = data;
	const uint64_t *args = call->host_args;
	struct timespec now = at_once;
	fd_set sets[3];

	if (call->host_number == SYS_ppoll)
		return REAL(syscall, SYS_ppoll, args[0], args[1], &now, NULL, 0L) != 0;
	if (call->host_number != SYS_pselect6)
		return REAL(syscall, SYS_ppoll, &(struct pollfd){ (int)args[0], POLLIN, 0 }, 1L,
			    &now, NULL, 0L) != 0;
	if ((uint32_t)args[0] > FD_SETSIZE)
		return true;
	memset(sets, 0, sizeof(sets));
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		if (args[1 + i])
			call->front->copy_in(call, &sets[i], args[1 + i],
					     round_up((uint32_t)args[0], 64) / 8);
	return REAL(syscall, SYS_pselect6, args[0], &sets[0], &sets[1], &sets[2], &now, NULL) != 0;
}

void wait_in_search(struct sys_call *call)
{
	const int number = call->host_number;
	const int index = number == SYS_ppoll ? 2 : number == SYS_pselect6 ? 4 : 3;
	uint64_t *timeout = &call->host_args[index];
	struct timespec time = { 1, 0 };

	if (number == SYS_epoll_pwait) {
		if ((int)*timeout && perfsim_private_wait(is_ready, call, (int)*timeout > 0))
			*timeout = 0;
	} else if (number == SYS_ppoll || number == SYS_pselect6 || number == SYS_epoll_pwait2) {
		if (*timeout)
			call->front->copy_in(call, &time, *timeout, sizeof(time));
		if ((time.tv_sec || time.tv_nsec) &&
		    perfsim_private_wait(is_ready, call, *timeout != 0))
			*timeout = call->front->lend(call, &at_once, sizeof(at_once));
	}
}

static bool try_poll(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
		     const sigset_t *mask, long *result)
{
	struct timespec left = timeout ? *timeout : (struct timespec){ 0 };

	return call_try(CANCELLABLE, SYS_ppoll,
			ARGS((uintptr_t)entries, count, timeout ? (uintptr_t)&left : 0,
			     (uintptr_t)mask, SIGNAL_BYTES),
			result);
}

INTERCEPT(int, poll, struct pollfd *entries, nfds_t count, int ms)
{
	const struct timespec timeout = { ms / 1000, ms % 1000 * 1000000L };
	long result;

	return (int)(try_poll(entries, count, ms < 0 ? NULL : &timeout, NULL, &result)
			     ? result
			     : REAL(poll, entries, count, ms));
}

INTERCEPT(int, ppoll, struct pollfd *entries, nfds_t count, const struct timespec *timeout,
	  const sigset_t *mask)
{
	long result;

	return (int)(try_poll(entries, count, timeout, mask, &result)
			     ? result
			     : REAL(ppoll, entries, count, timeout, mask));
}

INTERCEPT(int, __poll_chk, struct pollfd *entries, nfds_t count, int ms, size_t room)
{
	if (count > room / sizeof(*entries))
		__chk_fail();
	return our_poll(entries, count, ms);
}

INTERCEPT(int, __ppoll_chk, struct pollfd *entries, nfds_t count, const struct timespec *timeout,
	  const sigset_t *mask, size_t room)
{
	if (count > room / sizeof(*entries))
		__chk_fail();
	return our_ppoll(entries, count, timeout, mask);
}

static bool try_select(int count, fd_set *in, fd_set *out, fd_set *urgent, struct timespec *left,
		       const sigset_t *mask, long *result)
{
	const uint64_t signals[] = { (uintptr_t)mask, SIGNAL_BYTES };

	return call_try(CANCELLABLE, SYS_pselect6,
			ARGS(count, (uintptr_t)in, (uintptr_t)out, (uintptr_t)urgent,
			     (uintptr_t)left, (uintptr_t)signals),
			result);
}

INTERCEPT(int, pselect, int count, fd_set *in, fd_set *out, fd_set *urgent,
	  const struct timespec *timeout, const sigset_t *mask)
{
	struct timespec left = timeout ? *timeout : (struct timespec){ 0 };
	long result;

	return (int)(try_select(count, in, out, urgent, timeout ? &left : NULL, mask, &result)
			     ? result
			     : REAL(pselect, count, in, out, urgent, timeout, mask));
}

INTERCEPT(int, select, int count, fd_set *in, fd_set *out, fd_set *urgent, struct timeval *timeout)
{
	struct timespec left = { 0 };
	long result;

	if (timeout)
		left = (struct timespec){ timeout->tv_sec + timeout->tv_usec / 1000000,
					  timeout->tv_usec % 1000000 * 1000 };
	if (!try_select(count, in, out, urgent, timeout ? &left : NULL, NULL, &result))
		return (int)REAL(select, count, in, out, urgent, timeout);
	if (timeout)
		TIMESPEC_TO_TIMEVAL(timeout, &left);
	return (int)result;
}
