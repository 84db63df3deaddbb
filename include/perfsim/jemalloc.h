/*
 * An allocator with a jemalloc arena for each busy CPU. It is a library of its own: link with
 * perfsim::jemalloc, or pkg-config's perfsim-jemalloc. The program's malloc stays as it was.
 *
 * Sanitizers and valgrind cannot see its blocks, and ThreadSanitizer aborts at fork with it.
 */
#ifndef PERFSIM_JEMALLOC_H
#define PERFSIM_JEMALLOC_H

#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/**
 * The allocator, for perfsim_set_allocator(). CPU n's arena (about 100 KiB) is made when it first
 * allocates, and then serves CPU n of every machine for the life of the process.
 */
PERFSIM_API const struct perfsim_allocator *perfsim_jemalloc(void);

PERFSIM_END_DECLS

#endif
