/*
 * A jemalloc arena for each CPU that allocates, so that CPUs share neither locks nor cache lines.
 * Linux: the per-CPU slabs of mm/slub.c.
 */
#include "sim/compiler.h"

#include <jemalloc/jemalloc.h>
#include <perfsim/jemalloc.h>
#include <perfsim/machine.h>
#include <stdio.h>

/*
 * By default jemalloc will not cut a small slab from a free run over 64 times its size. What a
 * large machine frees is one such run, so the next would fault in new pages. There is no setting
 * for one arena, and a program's own malloc_conf or MALLOC_CONF overrides this.
 */
PERFSIM_API const char *malloc_conf = "lg_extent_max_active_fit:40";

/* Arena 0 is one of jemalloc's own, so here it means "none yet". */
static unsigned int arenas[PERFSIM_MAX_CPUS];

/* jemalloc gives a free run of over 8 MiB back at once, and the next machine faults it in again. */
static void let_all_runs_decay(unsigned int arena)
{
	size_t never = PTRDIFF_MAX;
	char name[48];

	snprintf(name, sizeof(name), "arena.%u.oversize_threshold", arena);
	mallctl(name, NULL, NULL, &never, sizeof(never));
}

/*
 * The first block of each size starts a page. A hit uses ten blocks of as many sizes, which would
 * all compete for one set of the cache. So the first of each size is taken, and never touched.
 */
static void stagger_sizes(unsigned int arena)
{
	for (size_t size = 1; size < SIM_PAGE_SIZE / 2; size = nallocx(size, 0) + 1)
		if (!mallocx(size, MALLOCX_TCACHE_NONE | MALLOCX_ARENA(arena)))
			return;
}

static unsigned int arena_of(int cpu)
{
	unsigned int arena = load_acquire(arenas[cpu]);
	size_t size = sizeof(arena);

	/* If two machines race here, both arenas work, and the later one is kept. */
	if (!arena && mallctl("arenas.create", &arena, &size, NULL, 0) == 0) {
		let_all_runs_decay(arena);
		stagger_sizes(arena);
		store_release(arenas[cpu], arena);
	}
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
