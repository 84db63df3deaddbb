/*
 * Reading a caller's struct, which may be from an earlier or a later version of the library.
 * Linux: copy_struct_from_user().
 */
#ifndef SIM_OPTIONS_H
#define SIM_OPTIONS_H

#include "sim/error.h"

/**
 * Copy the caller's options @from, which start with their size and may be NULL, into @to.
 * Members that the caller does not know of are zero.
 *
 * @return 0, -EINVAL if the size is not set, or -E2BIG if a member that we do not know of is.
 */
int options_copy(void *to, size_t size, const void *from);

/* The same tests, for a struct that is used where it lies, and so must have @least bytes. */
int options_check(const void *options, size_t least, size_t size);

/* The size of a struct of @type that ends with @member. */
#define size_through(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#endif
