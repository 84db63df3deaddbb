/*
 * The kernel functions that a machine under real programs has, and the names and types of their
 * parameters. Linux: its BTF.
 */
#ifndef KERNEL_TRACE_DYNAMIC_PROTOTYPE_H
#define KERNEL_TRACE_DYNAMIC_PROTOTYPE_H

#include "sim/memory.h"

/* Each has a place of one size, and they lie together: first the calls' entries, by number. */
#define FUNCTIONS_TEXT 0xffffffff81400000ULL
#define FUNCTION_SIZE 0x100
#define FUNCTION_PLACES 512

/* Each starts with an endbr64, and a probe on its entry goes after that. */
#define ENDBR_SIZE 4

#define ENTRY_PREFIX "__x64_sys_"
#define PLAIN_ENTRY_PREFIX "__do_sys_" /* the first name of an entry that takes no arguments */

/* A parameter, a result or a member. A list of them ends with one that has no name. */
struct variable {
	const char *name;
	const char *type;		/* of a fetch */
	uint16_t offset;		/* of a member */
	const struct variable *members; /* of the struct that it points to, or NULL */
	bool points_to_chars;
};

struct prototype {
	struct variable result; /* with no type if it is void */
	struct variable parameters[5];
};

/* That of the function called @name, or NULL. */
const struct prototype *prototype_of(const struct perfsim_memory *memory, const char *name);

/* The one of @list that is called @name, or NULL. */
const struct variable *variable_named(const struct variable *list, const char *name);

#endif
