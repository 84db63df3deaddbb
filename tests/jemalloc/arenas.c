/*
 * The jemalloc allocator: an arena for each CPU, beside the program's own malloc.
 */
#include "tests/support/test.h"

#include <dlfcn.h>
#include <perfsim/jemalloc.h>
#include <perfsim/machine.h>
#include <string.h>

/* Looked up, since linking with jemalloc would make it this program's malloc. */
static unsigned int ask(const char *name, void *block)
{
	int (*mallctl)(const char *, void *, size_t *, void *, size_t) =
		dlsym(RTLD_DEFAULT, "mallctl");
	unsigned int answer;
	size_t size = sizeof(answer);

	ck_assert_int_eq(
		mallctl(name, &answer, &size, block ? &block : NULL, block ? sizeof(block) : 0), 0);
	return answer;
}

static unsigned int arena_for(int cpu)
{
	const struct perfsim_allocator *allocator = perfsim_jemalloc();
	static const char zeros[100];
	void *block = allocator->allocate(sizeof(zeros), 256, cpu, allocator->data);

	ck_assert(block && (uintptr_t)block % 256 == 0);
	ck_assert_mem_eq(block, zeros, sizeof(zeros));
	memset(block, 1, sizeof(zeros));

	const unsigned int arena = ask("arenas.lookup", block);

	allocator->release(block, allocator->data);
	return arena;
}

TEST(each_busy_cpu_has_one_arena)
{
	const unsigned int before = ask("arenas.narenas", NULL);

	ck_assert_uint_lt(arena_for(-1), before);
	ck_assert_uint_eq(arena_for(PERFSIM_MAX_CPUS - 1), before);
	ck_assert_uint_eq(arena_for(0), before + 1);
	ck_assert_uint_eq(arena_for(PERFSIM_MAX_CPUS - 1), before);
}

TEST(idle_cpus_and_later_machines_make_no_arena)
{
	const unsigned int before = ask("arenas.narenas", NULL);

	assert_ok(perfsim_set_allocator(perfsim_jemalloc()));
	for (int round = 0; round < 3; round++) {
		struct perfsim_machine *machine;

		assert_ok(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 64),
						 &machine));
		assert_ok(perfsim_machine_destroy(machine));
	}
	ck_assert_uint_le(ask("arenas.narenas", NULL), before + 1);
}

TEST(the_programs_malloc_is_left_alone)
{
	Dl_info owner;

	ck_assert(dladdr(dlsym(RTLD_DEFAULT, "malloc"), &owner));
	ck_assert_ptr_nonnull(strstr(owner.dli_fname, "libc.so"));
}
