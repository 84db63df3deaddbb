/*
 * Reading a caller's struct, which may be from an earlier or a later version of the library.
 * Linux: copy_struct_from_user().
 */
#include "sim/options.h"

#include <string.h>

#define MAX_OPTIONS_SIZE 4096

int options_check(const void *options, size_t least, size_t size)
{
	const size_t given = *(const size_t *)options;

	if (given < least || given > MAX_OPTIONS_SIZE)
		return refuse(EINVAL, "the options' size is %zu: set it to the size of the struct",
			      given);
	for (size_t at = size; at < given; at++)
		if (((const char *)options)[at])
			return refuse(E2BIG, "an option is set that this version does not have");
	return 0;
}

int options_copy(void *to, size_t size, const void *from)
{
	const int error = from ? options_check(from, sizeof(size_t), size) : 0;

	if (error)
		return error;
	memset(to, 0, size);
	if (from)
		memcpy(to, from, min_u64(size, *(const size_t *)from));
	return 0;
}
