/*
 * Addresses that cannot be followed, given to the ioctls that take one.
 */
#include "tests/support/rig.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static struct perfsim_event *event;

static int ioctl_with(unsigned long request, const void *pointer)
{
	return perfsim_event_ioctl(event, request, (uintptr_t)pointer);
}

static void open_event(void)
{
#ifdef EMULATED
	test_skip("qemu-user's madvise() takes any address");
#endif
	RIG();
	event = open_self(MARK_SAMPLES());
}

TEST(a_number_in_place_of_a_pointer_is_refused)
{
	static const uintptr_t numbers[] = { 0, 3, 100000, UINTPTR_MAX - 3 };

	open_event();
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		const void *number = (const void *)numbers[i];

		ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_PERIOD, number), -EFAULT);
		ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_ID, number), -EFAULT);
		ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_SET_FILTER, number), -EFAULT);
		ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_MODIFY_ATTRIBUTES, number), -EFAULT);
		ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_SET_OUTPUT, number), -EBADF);
	}
}

TEST(an_argument_may_reach_the_end_of_its_mapping_and_no_further)
{
	static const char filter[] = "value == 1";
	const size_t page = getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end = pages + page;

	open_event();
	mprotect(end, page, PROT_NONE);
	ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_ID, end - 7), -EFAULT);
	assert_ok(ioctl_with(PERF_EVENT_IOC_ID, end - 8));
	ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_PERIOD, end - 7), -EFAULT);
	assert_ok(ioctl_with(PERF_EVENT_IOC_PERIOD, end - 8));

	memset(pages, ' ', page);
	ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_SET_FILTER, end - 10), -EFAULT);
	memcpy(end - sizeof(filter), filter, sizeof(filter));
	mprotect(pages, page, PROT_READ);
	assert_ok(ioctl_with(PERF_EVENT_IOC_SET_FILTER, end - sizeof(filter)));
	ck_assert_int_eq(ioctl_with(PERF_EVENT_IOC_ID, pages), -EFAULT);
	munmap(pages, 2 * page);
}
