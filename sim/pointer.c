/*
 * Asking the host whether a caller's pointer can be followed. Linux: what copy_from_user() finds.
 */
#include "sim/pointer.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LEAST_HOST_PAGE 4096

/* Linux's numbers, which older headers lack. */
enum touch {
	TOUCH_READ = 22,  /* MADV_POPULATE_READ */
	TOUCH_WRITE = 23, /* MADV_POPULATE_WRITE */
};

/* It wakes nobody, and either compares the word with something or adds 0 to it. */
static bool word_faults(uintptr_t address, enum touch touch)
{
	const uintptr_t word = address & ~(sizeof(uint32_t) - 1);

	return syscall(SYS_futex, word,
		       touch == TOUCH_READ ? FUTEX_CMP_REQUEUE_PRIVATE : FUTEX_WAKE_OP_PRIVATE, 0,
		       0, word, FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0 &&
	       errno == EFAULT;
}

/*
 * madvise() goes first, since valgrind blames futex() for a word that is not initialised. But its
 * refusal can also mean that the host is older than Linux 5.14, so futex() has the last word.
 */
static bool can_touch(uintptr_t address, enum touch touch)
{
	void *page = (void *)(address & -(uintptr_t)getpagesize());
	const int saved_errno = errno;
	const bool can = !madvise(page, 1, touch) || !word_faults(address, touch);

	errno = saved_errno;
	return can;
}

static bool can_touch_all(uintptr_t first, size_t size, enum touch touch)
{
	const uintptr_t last = first + size - 1;

	return first && can_touch(first, touch) &&
	       (first / LEAST_HOST_PAGE == last / LEAST_HOST_PAGE || can_touch(last, touch));
}

bool pointer_is_readable(const void *pointer, size_t size)
{
	return can_touch_all((uintptr_t)pointer, size, TOUCH_READ);
}

bool pointer_is_writable(void *pointer, size_t size)
{
	return can_touch_all((uintptr_t)pointer, size, TOUCH_WRITE);
}

bool pointer_is_string(const char *text, size_t size)
{
	while (size) {
		const size_t piece =
			min_u64(size, LEAST_HOST_PAGE - (uintptr_t)text % LEAST_HOST_PAGE);

		if (!pointer_is_readable(text, 1))
			return false;
		if (strnlen(text, piece) < piece)
			break;
		text += piece;
		size -= piece;
	}
	return true;
}
