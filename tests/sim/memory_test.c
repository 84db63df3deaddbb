/*
 * Declared memory and symbols: what can be read, what is refused, and lookups during declarations.
 */
#include "sim/memory.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <string.h>

#define KERNEL PERFSIM_SPACE_KERNEL
#define USER PERFSIM_SPACE_USER

static struct perfsim_memory *memory;

TEST(reads_cross_neighbouring_ranges_but_not_gaps_or_spaces)
{
	char text[8];

	assert_ok(perfsim_memory_create(&memory));
	assert_ok(perfsim_memory_declare(memory, KERNEL, 0x1003, "de", 3));
	assert_ok(perfsim_memory_declare(memory, KERNEL, 0x1000, "abc", 3));
	assert_ok(perfsim_memory_declare(memory, USER, 0x1000, "user", 4));
	assert_ok(perfsim_memory_declare(memory, KERNEL, UINT64_MAX, "z", 1));

	ck_assert_int_eq(memory_read_string(memory, KERNEL, 0x1001, text, sizeof(text)), 4);
	ck_assert_str_eq(text, "bcde");
	ck_assert_int_eq(memory_read_string(memory, USER, 0x1000, text, 4), 3);
	ck_assert_str_eq(text, "use");
	assert_ok(memory_read(memory, KERNEL, 0x1002, text, 4));
	ck_assert_mem_eq(text, "cde", 4);

	ck_assert_int_eq(memory_read_string(memory, USER, 0x1000, text, 5), -EFAULT);
	ck_assert_int_eq(memory_read(memory, KERNEL, 0x1002, text, 5), -EFAULT);
	ck_assert_int_eq(memory_read(memory, KERNEL, 0xfff, text, 2), -EFAULT);
	ck_assert_int_eq(memory_read(memory, KERNEL, UINT64_MAX, text, 2), -EFAULT);
	ck_assert_int_eq(memory_read(NULL, KERNEL, 0x1000, text, 1), -EFAULT);
	perfsim_memory_destroy(memory);
}

/* It has a string at 0x2000, and gives two bytes at a time. */
static size_t read_user(uint64_t address, void *to, size_t size, void *text)
{
	const size_t skip = address - 0x2000, length = strlen(text) + 1;

	if (skip >= length)
		return 0;
	size = min_u64(min_u64(size, 2), length - skip);
	memcpy(to, (char *)text + skip, size);
	return size;
}

TEST(a_callback_supplies_the_user_memory_that_is_not_declared)
{
	char text[16];

	assert_ok(perfsim_memory_create(&memory));
	assert_ok(perfsim_memory_declare(memory, USER, 0x1ffe, "ab", 2));
	assert_ok(perfsim_memory_on_user_read(memory, read_user, "cdefg"));
	ck_assert_int_eq(memory_read_string(memory, USER, 0x1ffe, text, sizeof(text)), 7);
	ck_assert_str_eq(text, "abcdefg");
	ck_assert_int_eq(memory_read(memory, USER, 0x2000, text, 7), -EFAULT);
	ck_assert_int_eq(memory_read(memory, KERNEL, 0x2000, text, 1), -EFAULT);

	assert_ok(perfsim_memory_on_user_read(memory, NULL, NULL));
	ck_assert_int_eq(memory_read(memory, USER, 0x2000, text, 1), -EFAULT);
	ck_assert_int_eq(perfsim_memory_on_user_read(NULL, read_user, NULL), -EINVAL);
	perfsim_memory_destroy(memory);
}

TEST(bad_ranges_are_refused)
{
	assert_ok(perfsim_memory_create(&memory));
	assert_ok(perfsim_memory_declare(memory, USER, 10, "abc", 3));
	ck_assert_int_eq(perfsim_memory_declare(memory, USER, 12, "abc", 3), -EEXIST);
	ck_assert_int_eq(perfsim_memory_declare(memory, USER, 8, "abc", 3), -EEXIST);
	ck_assert_int_eq(perfsim_memory_declare(memory, USER, 0, "abc", 3), -EINVAL);
	ck_assert_int_eq(perfsim_memory_declare(memory, USER, 20, "abc", 0), -EINVAL);
	ck_assert_int_eq(perfsim_memory_declare(memory, USER, 20, NULL, 3), -EINVAL);
	ck_assert_int_eq(perfsim_memory_declare(memory, USER, UINT64_MAX, "abc", 2), -EINVAL);
	ck_assert_int_eq(perfsim_memory_declare(memory, USER + 1, 20, "abc", 3), -EINVAL);
	perfsim_memory_destroy(memory);
}

TEST(symbols_are_found_by_name_and_address)
{
	assert_ok(perfsim_memory_create(&memory));
	assert_ok(perfsim_memory_add_symbol(memory, "memcpy", 0x100, 0x10));
	assert_ok(perfsim_memory_add_symbol(memory, "__memcpy", 0x100, 0x10));
	ck_assert_int_eq(perfsim_memory_add_symbol(memory, "memcpy", 0x200, 1), -EEXIST);
	ck_assert_int_eq(perfsim_memory_add_symbol(memory, "inside", 0x10f, 1), -EEXIST);
	ck_assert_int_eq(perfsim_memory_add_symbol(memory, "", 0x200, 1), -EINVAL);

	ck_assert_uint_eq(memory_symbol_named(memory, "__memcpy)", 8)->start, 0x100);
	ck_assert_ptr_null(memory_symbol_named(memory, "memcpy", 5));
	ck_assert_str_eq(memory_symbol_at(memory, 0x10f)->name, "memcpy");
	ck_assert_ptr_null(memory_symbol_at(memory, 0x110));
	perfsim_memory_destroy(memory);
}

enum {
	RANGES = 1000
};

static void *declare_all(void *won)
{
	for (int i = 1; i <= RANGES; i++) {
		char byte = 0;

		*(int *)won += !perfsim_memory_declare(memory, USER, i, "x", 1);
		assert_that(!memory_read(memory, USER, i, &byte, 1) && byte == 'x');
	}
	return NULL;
}

TEST(of_two_threads_that_declare_a_range_one_wins)
{
	pthread_t thread;
	int won[2] = { 0 };

	assert_ok(perfsim_memory_create(&memory));
	ck_assert(!pthread_create(&thread, NULL, declare_all, &won[0]));
	declare_all(&won[1]);
	pthread_join(thread, NULL);
	ck_assert_int_eq(won[0] + won[1], RANGES);
	perfsim_memory_destroy(memory);
}

static int declare_one_of_each(void)
{
	int error = perfsim_memory_create(&memory);

	if (!error)
		error = perfsim_memory_declare(memory, USER, 1, "x", 1);
	if (!error)
		error = perfsim_memory_add_symbol(memory, "x", 1, 1);
	perfsim_memory_destroy(memory);
	return error;
}

TEST(running_out_of_memory_leaks_nothing)
{
	test_fail_each_allocation(declare_one_of_each);
}
