/*
 * The simulated address space: which addresses can be read, and which have a kernel symbol.
 *
 * Records hold simulated addresses. The library follows one only into a range declared here, so a
 * bad pointer is unreadable rather than fatal. Declarations last as long as the object. They may be
 * made from any thread, outside interrupts, while other threads and NMIs look things up.
 */
#ifndef PERFSIM_MEMORY_H
#define PERFSIM_MEMORY_H

#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/** The most declared ranges in each space, and the most symbols. */
#define PERFSIM_MAX_RANGES 4194304

struct perfsim_memory;

enum perfsim_space {
	PERFSIM_SPACE_KERNEL,
	PERFSIM_SPACE_USER, /**< one for all tasks; a filter reads it with ".ustring" */
};

/**
 * Make an empty address space, for filters that run without a machine. A machine has its own.
 *
 * @return 0, -EINVAL if @memory is NULL, or -ENOMEM.
 */
PERFSIM_API int perfsim_memory_create(struct perfsim_memory **memory);

/** Free @memory, which may be NULL. Nothing may be using it. */
PERFSIM_API void perfsim_memory_destroy(struct perfsim_memory *memory);

/**
 * Make the @size bytes at @bytes readable at @address of @space. They are not copied: they stay the
 * caller's, who may change them, and must last as long as @memory is used.
 *
 * @return 0, -EEXIST if the range overlaps another of that space, -ENOSPC, -ENOMEM, or -EINVAL if
 *         it is empty, includes address 0, wraps around, or an argument is NULL or unknown.
 */
PERFSIM_API int perfsim_memory_declare(struct perfsim_memory *memory, enum perfsim_space space,
				       uint64_t address, const void *bytes, size_t size);

/**
 * Copy up to @size bytes at user @address of the current task to @to. Any context.
 *
 * @return how many it copied: 0 if @address is unreadable.
 */
typedef size_t perfsim_read_user_fn(uint64_t address, void *to, size_t size, void *data);

/**
 * Have @read supply the user memory that is not declared, or none if it is NULL. Nothing may be
 * using @memory meanwhile.
 *
 * @return 0, or -EINVAL if @memory is NULL.
 */
PERFSIM_API int perfsim_memory_on_user_read(struct perfsim_memory *memory,
					    perfsim_read_user_fn *read, void *data);

/**
 * Give the @size bytes at kernel address @start a @name, which is copied. They need not be
 * readable. Two names for exactly the same bytes are aliases.
 *
 * @return 0, -EEXIST if the name is taken or the range partly overlaps another symbol, -ENOSPC,
 *         -ENOMEM, or -EINVAL if either is empty, or the range includes address 0 or wraps around.
 */
PERFSIM_API int perfsim_memory_add_symbol(struct perfsim_memory *memory, const char *name,
					  uint64_t start, uint64_t size);

PERFSIM_END_DECLS

#endif
