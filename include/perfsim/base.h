/*
 * What every part of the library shares: the version, errors, misuse reports and the allocator.
 *
 * Functions return 0 or a count, or a negative errno, and perfsim_error() then says why.
 * NULL in place of an object, a name or the place for a result is an error: -EBADF for an event,
 * -EFAULT where Linux would give that, and otherwise -EINVAL. Calls that can return no error need
 * not check, and nor do those that a driver makes on the event that it was given.
 *
 * perfsim_event_poll() and perfsim_wait_until() are cancellation points, and no other call is.
 * None is safe with asynchronous cancellation. docs/limits.md has the rules for callbacks.
 *
 * A struct that you allocate stays valid in later versions, in one of three ways. It starts with
 * its own size, and 0 is each member's default; or it ends in reserved words, which you leave 0;
 * or it never changes. A struct that only the library allocates may gain members at its end.
 * A member that is set, but which this version of the library does not have, gives -E2BIG.
 */
#ifndef PERFSIM_BASE_H
#define PERFSIM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* clang-format off */
#ifdef __cplusplus
#define PERFSIM_BEGIN_DECLS extern "C" {
#define PERFSIM_END_DECLS }
#else
#define PERFSIM_BEGIN_DECLS
#define PERFSIM_END_DECLS
#endif
/* clang-format on */

#define PERFSIM_API __attribute__((visibility("default")))

/**
 * A pointer to a temporary struct perfsim_@type with its size filled in. C only.
 *
 *     perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 4), &machine);
 */
#define PERFSIM_OPTIONS(type, ...) \
	(&(struct perfsim_##type){ .size = sizeof(struct perfsim_##type), __VA_ARGS__ })

PERFSIM_BEGIN_DECLS

/** The library's version, as "MAJOR.MINOR.PATCH". */
PERFSIM_API const char *perfsim_version(void);

/**
 * Why this thread's last failed call failed, in one line. It lasts until the next failure.
 * The errno is the one that Linux gives; the words are ours, and may change.
 */
PERFSIM_API const char *perfsim_error(void);

/** A broken rule, which a real kernel would answer with a warning or a hang. */
struct perfsim_misuse {
	const char *name;    /**< stable, such as "sleep-in-atomic"; docs/misuse.md lists them */
	const char *message; /**< what was done, in one line */
};

/** Runs in the misuse's thread and context. If it returns, the bad call does nothing. */
typedef void perfsim_misuse_fn(const struct perfsim_misuse *misuse, void *data);

/** Report misuse to @handler, or with NULL only count it. Call it before threads start. */
PERFSIM_API void perfsim_set_misuse_handler(perfsim_misuse_fn *handler, void *data);

/** The number of misuses in this process so far, with or without a handler. */
PERFSIM_API uint64_t perfsim_misuse_count(void);

/** Where the library gets its memory. Both functions are called from any thread. */
struct perfsim_allocator {
	size_t size;
	/** Zeroed memory at a multiple of @align, or NULL. @cpu is the caller's, or -1. */
	void *(*allocate)(size_t bytes, size_t align, int cpu, void *data);
	void (*release)(void *block, void *data);
	void *data;
};

/**
 * Use @allocator from now on, or the process's malloc if it is NULL.
 *
 * @return 0, -EBUSY while any block of the present allocator is live, or -EINVAL.
 */
PERFSIM_API int perfsim_set_allocator(const struct perfsim_allocator *allocator);

/** The number of blocks that the library holds. It is 0 once every object has been destroyed. */
PERFSIM_API size_t perfsim_live_blocks(void);

PERFSIM_END_DECLS

#endif
