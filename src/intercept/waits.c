/*
 * poll() and select(). The host's calls count a timeout down, which most of these hide.
 */
#include "src/intercept/call.h"

#include <poll.h>
#include <sys/select.h>
#include <sys/time.h>

#define SIGNAL_BYTES (_NSIG / 8)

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
