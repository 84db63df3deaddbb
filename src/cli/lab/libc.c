/*
 * The parts of libc that an answer gets from us: those that touch memory, which are checked and
 * stepped like its own code, those that allocate or sleep, and those that would end the process.
 */
#include "src/cli/lab/run.h"

#include <string.h>

/* What malloc() leaves in a block: the same in every run, and no use as a number or a pointer. */
#define JUNK 0xa5

/* A copy of more than a word is two steps, so that it can be caught half done. */
static size_t first_half(size_t size)
{
	return size <= sizeof(uint64_t) ? size : size / 2;
}

static void copy_at_once(char *to, const char *from, size_t size)
{
	const struct access read = {
		.address = from, .size = size, .reads = true, .is_bytes = true
	};
	const struct access write = {
		.address = to, .size = size, .writes = true, .is_bytes = true
	};

	if (!size)
		return;

	const bool reads_shared = call_prepare(&read), writes_shared = call_prepare(&write);
	const uint64_t before = access_value(&write);

	if (reads_shared)
		call_report(&read, 0);
	memmove(to, from, size);
	if (writes_shared)
		call_report(&write, before);
}

static void check_whole(const void *start, size_t size, bool writes)
{
	if (size && this_call())
		memory_check(&(struct access){ .address = start, .size = size, .writes = writes });
}

static void *copy(char *to, const char *from, size_t size)
{
	const size_t half = first_half(size);

	if (!size)
		return to;
	check_whole(from, size, false);
	check_whole(to, size, true);
	if (to > from && to < from + size) {
		copy_at_once(to + half, from + half, size - half);
		copy_at_once(to, from, half);
	} else {
		copy_at_once(to, from, half);
		copy_at_once(to + half, from + half, size - half);
	}
	return to;
}

static void *fill(void *start, int byte, size_t size)
{
	const struct access write = {
		.address = start, .size = size, .writes = true, .is_bytes = true
	};

	if (!size)
		return start;

	const bool is_shared = call_prepare(&write);
	const uint64_t before = access_value(&write);

	memset(start, byte, size);
	if (is_shared)
		call_report(&write, before);
	return start;
}

/* The offset of the first @byte, or @most. Nothing after it is read. */
static size_t scan(const char *start, int byte, size_t most)
{
	size_t length = 0;

	for (; length < most; length++) {
		check_whole(start + length, 1, false);
		if (start[length] == (char)byte)
			break;
	}
	lab_reads(start, length + (length < most));
	return length;
}

static int compare_strings(const char *first, const char *second, size_t most)
{
	size_t length = 0;

	for (bool goes_on = true; goes_on && length < most; length++) {
		check_whole(first + length, 1, false);
		check_whole(second + length, 1, false);
		goes_on = first[length] && first[length] == second[length];
	}
	lab_reads(first, length);
	lab_reads(second, length);
	return length ? memcmp(first, second, length) : 0;
}

static char *duplicate(const char *text, size_t most)
{
	const size_t length = scan(text, '\0', most);

	return copy(memory_allocate(length + 1, 0), text, length);
}

GIVEN(void *, memcpy, (void *to, const void *from, size_t size))
{
	GIVEN_ENTER();
	return copy(to, from, size);
}

GIVEN(void *, memmove, (void *to, const void *from, size_t size))
{
	GIVEN_ENTER();
	return copy(to, from, size);
}

GIVEN(void *, memset, (void *start, int byte, size_t size))
{
	GIVEN_ENTER();
	return fill(start, byte, size);
}

GIVEN(int, memcmp, (const void *first, const void *second, size_t size))
{
	GIVEN_ENTER();
	lab_reads(first, size);
	lab_reads(second, size);
	return size ? memcmp(first, second, size) : 0;
}

GIVEN(const void *, memchr, (const char *start, int byte, size_t size))
{
	GIVEN_ENTER();

	const size_t offset = scan(start, byte, size);

	return offset < size ? start + offset : NULL;
}

GIVEN(size_t, strlen, (const char *text))
{
	GIVEN_ENTER();
	return scan(text, '\0', SIZE_MAX);
}

GIVEN(size_t, strnlen, (const char *text, size_t most))
{
	GIVEN_ENTER();
	return scan(text, '\0', most);
}

GIVEN(int, strcmp, (const char *first, const char *second))
{
	GIVEN_ENTER();
	return compare_strings(first, second, SIZE_MAX);
}

GIVEN(int, strncmp, (const char *first, const char *second, size_t most))
{
	GIVEN_ENTER();
	return compare_strings(first, second, most);
}

GIVEN(char *, strcpy, (char *to, const char *from))
{
	GIVEN_ENTER();
	return copy(to, from, scan(from, '\0', SIZE_MAX) + 1);
}

GIVEN(char *, strncpy, (char *to, const char *from, size_t size))
{
	GIVEN_ENTER();

	const size_t length = scan(from, '\0', size);

	fill(to + length, 0, size - length);
	return copy(to, from, length);
}

GIVEN(char *, strdup, (const char *text))
{
	GIVEN_ENTER();
	return duplicate(text, SIZE_MAX);
}

GIVEN(char *, strndup, (const char *text, size_t most))
{
	GIVEN_ENTER();
	return duplicate(text, most);
}

GIVEN(void *, malloc, (size_t size))
{
	GIVEN_ENTER();
	return memory_allocate(size, JUNK);
}

GIVEN(void *, calloc, (size_t count, size_t size))
{
	GIVEN_ENTER();
	return memory_allocate(size && count > SIZE_MAX / size ? SIZE_MAX : count * size, 0);
}

GIVEN(void *, realloc, (void *old, size_t size))
{
	GIVEN_ENTER();

	const size_t old_size = old ? memory_size(old) : 0;
	void *block = copy(memory_allocate(size, JUNK), old, old_size < size ? old_size : size);

	memory_free(old);
	return block;
}

GIVEN(void, free, (void *block))
{
	GIVEN_ENTER();
	memory_free(block);
}

/* No time passes. Others can run, as they can at any step. */
#define SLEEPS(name)                            \
	GIVEN(int, name, (void))                \
	{                                       \
		GIVEN_ENTER();                  \
		kernel_might_sleep(#name "()"); \
		call_step();                    \
		return 0;                       \
	}

SLEEPS(sleep)
SLEEPS(usleep)
SLEEPS(nanosleep)
SLEEPS(sched_yield)

#define EXITS(name)                                                                              \
	GIVEN(void, name, (int status))                                                          \
	{                                                                                        \
		GIVEN_ENTER();                                                                   \
		fail_at_line("exit", 0,                                                          \
			     "calls %s(%d). Your functions must return to their caller.", #name, \
			     status);                                                            \
	}

EXITS(exit)
EXITS(_exit)
EXITS(_Exit)
EXITS(quick_exit)

GIVEN(void, abort, (void))
{
	GIVEN_ENTER();
	fail_at_line("crash", 0, "calls abort().");
}

GIVEN(void, __assert_fail, (const char *condition))
{
	GIVEN_ENTER();
	fail_at_line("crash", 0, "asserts %s, which is false.", condition);
}

GIVEN(void, __stack_chk_fail, (void))
{
	GIVEN_ENTER();
	fail_at_line("crash", 0, "ends a function that has written past the end of a local array.");
}
