/*
 * Finding libc's own definitions.
 */
#include "src/user/intercept/libc.h"

#include <dlfcn.h>

#define NAME_CALL(name) #name,

void *libc_find(enum real_call call)
{
	static const char *const names[] = { REAL_CALLS(NAME_CALL) };
	static void *found[REAL_CALL_COUNT];

	if (unlikely(!READ_ONCE(found[call])))
		WRITE_ONCE(found[call], dlsym(RTLD_NEXT, names[call]));
	return READ_ONCE(found[call]);
}

/* dlsym() is not for signal handlers, so only constructors that run before this one need it. */
__attribute__((constructor)) static void find_all(void)
{
	for (enum real_call call = 0; call < REAL_CALL_COUNT; call++)
		libc_find(call);
}
