/*
 * Making a system call in this process, by way of the machine: the table that sys/ is given, and
 * the way in and out. Linux: do_syscall_64().
 */
#include "src/intercept/call.h"
#include "sim/cancel.h"
#include "src/intercept/descriptor.h"
#include "src/intercept/guest.h"
#include "src/intercept/rings.h"
#include "src/intercept/signals.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

struct call {
	struct sys_call sys;
	uint64_t lent[SYS_MAX_LENT / sizeof(uint64_t)];
};

struct sys_process this_process;
static __thread const struct sys_call *current;

/*
 * The host copies, and so finds a bad pointer. Under an emulator or a filter that has no such call
 * the pointer is trusted. A string is read past its end, which a sanitizer must not see.
 */
__attribute__((no_sanitize("address", "thread"))) static size_t copy(void *to, const void *from,
								     size_t size)
{
	const long done = REAL(syscall, SYS_process_vm_readv, gettid(), &(struct iovec){ to, size },
			       1L, &(struct iovec){ (void *)from, size }, 1L, 0L);

	if (done >= 0 || errno == EFAULT || !to || !from)
		return done < 0 ? 0 : done;
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return size;
}

static size_t copy_in(const struct sys_call *call UNUSED, void *to, uint64_t address, size_t size)
{
	return copy(to, (const void *)address, size);
}

static int copy_out(const struct sys_call *call UNUSED, uint64_t address, const void *from,
		    size_t size)
{
	return copy((void *)address, from, size) == size ? 0 : -EFAULT;
}

static uint64_t lend(struct sys_call *sys, const void *bytes, size_t size)
{
	struct call *call = container_of(sys, struct call, sys);

	return size > sizeof(call->lent) ? 0 : (uintptr_t)memcpy(call->lent, bytes, size);
}

static long ask_host(struct sys_call *call UNUSED, int number,
		     const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS])
{
	return kernel_result(
		REAL(syscall, number, args[0], args[1], args[2], args[3], args[4], args[5]));
}

static const struct sys_front front = {
	.copy_in = copy_in,
	.copy_out = copy_out,
	.lend = lend,
	.host = ask_host,
	.pin = guest_pin,
	.unpin = guest_unpin,
	.lookup = descriptor_lookup,
	.install = descriptor_install,
	.show = descriptor_show,
	.release = descriptor_release,
	.map = rings_map,
	.can_signal = signals_can_reach,
	.signal = signals_queue,
};

void call_forget(void)
{
	current = NULL;
}

bool call_is_in(int number)
{
	return current && (number == -1 || current->number == number);
}

/* A handler runs only when sys/ is done, so it may jump away, or destroy the machine. */
static void in_kernel(struct sys_call *call, void (*part)(struct sys_call *call))
{
	const struct sys_call *outer = current;
	const int state = cancel_hold();

	current = call;
	part(call);
	current = outer;
	cancel_restore(state);
}

static void abandon(void *data)
{
	struct sys_call *call = data;

	call->result = -EINTR;
	in_kernel(call, perfsim_private_leave);
}

/* As libc does it: a thread can be cancelled at any time while it is in the host's kernel. */
NOINLINE static void wait_in_host(struct sys_call *call)
{
	int type;

	pthread_cleanup_push(abandon, call);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	call->result = ask_host(call, call->host_number, call->host_args);
	pthread_setcanceltype(type, NULL);
	pthread_cleanup_pop(false);
}

bool call_try(enum cancellation cancellation, int number,
	      const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS], long *result)
{
	const int saved_errno = errno;
	struct call call;
	struct sys_call *sys = &call.sys;
	bool is_ours = false;

	if (cancellation == CANCELLABLE)
		pthread_testcancel();
	sys->deadline = sys->must_repeat = false;
	do {
		*sys = (struct sys_call){ &front, &this_process, .number = number,
					  .is_repeat = sys->must_repeat,
					  .deadline = sys->deadline };
		memcpy(sys->args, args, sizeof(sys->args));
		in_kernel(sys, perfsim_private_enter);
		if (!sys->is_answered)
			wait_in_search(sys);
		is_ours |= sys->is_answered || sys->finish ||
			   memcmp(sys->host_args, args, sizeof(sys->args)) != 0;
		if (sys->is_answered || !is_ours)
			break;
		if (cancellation == CANCELLABLE && sys->finish)
			wait_in_host(sys);
		else
			sys->result = ask_host(sys, sys->host_number, sys->host_args);
		if (sys->finish)
			in_kernel(sys, perfsim_private_leave);
	} while (sys->must_repeat);
	signals_catch_up();
	errno = saved_errno;
	if (is_ours)
		*result = libc_result(sys->result);
	return is_ours;
}
