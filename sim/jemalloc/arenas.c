/*
 * A jemalloc arena for each CPU that allocates, so that CPUs share neither locks nor cache lines.
 * Linux: the per-CPU slabs of mm/slub.c.
 */
#include "sim/compiler.h"

#include <jemalloc/jemalloc.h>
#include <perfsim/jemalloc.h>
#include <perfsim/machine.h>

/* Arena 0 is one of jemalloc's own, so here it means "none yet". */
static unsigned int arenas[PERFSIM_MAX_CPUS];

static unsigned int arena_of(int cpu)
{
	unsigned int arena = load_acquire(arenas[cpu]);
	size_t size = sizeof(arena);

	/* If two machines race here, both arenas work, and the later one is kept. */
	if (!arena && mallctl("arenas.create", &arena, &size, NULL, 0) == 0)
		store_release(arenas[cpu], arena);
	return arena;
}

/* No thread cache: one thread visits many CPUs, and would carry blocks between their arenas. */
static void *allocate(size_t bytes, size_t align, int cpu, void *data UNUSED)
{
	const int flags = MALLOCX_ZERO | MALLOCX_ALIGN(align) | MALLOCX_TCACHE_NONE;

	if (cpu < 0)
		return mallocx(bytes, flags);

	const unsigned int arena = arena_of(cpu);

	return arena ? mallocx(bytes, flags | MALLOCX_ARENA(arena)) : NULL;
}

static void release(void *block, void *data UNUSED)
{
	dallocx(block, MALLOCX_TCACHE_NONE);
}

const struct perfsim_allocator *perfsim_jemalloc(void)
{
	static const struct perfsim_allocator allocator = {
		.size = sizeof(allocator),
		.allocate = allocate,
		.release = release,
	};

	return &allocator;
}
