/*
 * Reaching the caller's memory. Linux: copy_from_user() and its neighbours.
 */
#include "src/kernel/sys/call.h"

#include <inttypes.h>

static int refuse_address(uint64_t address)
{
	return refuse(EFAULT, "the address %#" PRIx64 " is bad", address);
}

int copy_from_user(const struct sys_call *call, void *to, uint64_t address, size_t size)
{
	return !size || call->front->copy_in(call, to, address, size) == size
		       ? 0
		       : refuse_address(address);
}

int copy_to_user(const struct sys_call *call, uint64_t address, const void *from, size_t size)
{
	return size && call->front->copy_out(call, address, from, size) ? refuse_address(address)
									: 0;
}

/* A page at a time, since most strings end long before @size. */
ssize_t copy_string_from_user(const struct sys_call *call, char *to, uint64_t address, size_t size)
{
	for (size_t done = 0, piece; done < size; done += piece) {
		piece = min_u64(size - done, SIM_PAGE_SIZE - (address + done) % SIM_PAGE_SIZE);
		if (call->front->copy_in(call, to + done, address + done, piece) != piece)
			return -EFAULT;
		if (memchr(to + done, 0, piece))
			return (ssize_t)strlen(to);
	}
	return (ssize_t)size;
}
