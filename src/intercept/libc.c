/*
 * Finding libc's own definitions.
 */
#include "src/intercept/libc.h"

#include <dlfcn.h>

extern struct libc_symbol *__start_libc_symbols[], *__stop_libc_symbols[];

BEFORE_TSAN libc_fn *libc_find(struct libc_symbol *symbol)
{
	if (unlikely(!READ_ONCE(symbol->function)))
		WRITE_ONCE(symbol->function, dlsym(RTLD_NEXT, symbol->name));
	return READ_ONCE(symbol->function);
}

/* dlsym() is not for signal handlers, so only constructors that run before this one need it. */
__attribute__((constructor)) static void find_all(void)
{
	for (struct libc_symbol **each = __start_libc_symbols; each < __stop_libc_symbols; each++)
		libc_find(*each);
}
