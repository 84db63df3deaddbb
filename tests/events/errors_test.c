/*
 * Injected errors, and the sweep of them, through the library's own calls.
 */
#include "tests/support/rig.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define ONLINE "/sys/devices/system/cpu/online"

static int open_and_close(void)
{
	struct perfsim_event *event = NULL;
	const int error =
		perfsim_event_open(perfsim_current_machine(), MARKS(), 0, -1, NULL, 0, &event);

	perfsim_event_close(event);
	return error;
}

static const struct {
	const char *when, *outcomes;
} whens[] = {
	{ "", "xxxxxxx" },
	{ ":when=2", ".x....." },
	{ ":when=3+", "..xxxxx" },
	{ ":when=2+3", ".x..x.." },
	{ ":when=2..4", ".xxx..." },
	{ ":when=2..4+", ".xxx..." },
	{ ":when=1..5+2", "x.x.x.." },
};

TEST_LOOP(when_counts_as_in_strace, ARRAY_SIZE(whens))
{
	char injection[64], outcomes[8] = "";

	snprintf(injection, sizeof(injection), "perf_event_open:error=EBUSY%s", whens[_i].when);
	assert_ok(perfsim_inject_errors(RIG(), injection));
	for (size_t i = 0; i < 7; i++)
		outcomes[i] = open_and_close() == -EBUSY ? 'x' : '.';
	ck_assert_str_eq(outcomes, whens[_i].outcomes);
	assert_ok(perfsim_inject_errors(perfsim_current_machine(), NULL));
	ck_assert_int_eq(open_and_close(), 0);
}

TEST(a_failed_call_does_nothing)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_event *event = open_self(MARK_SAMPLES(.wakeup_events = 1));
	struct perf_event_mmap_page *page;
	struct perf_event_attr *attr = MARKS();
	uint64_t count = 77;

	assert_ok(perfsim_inject_errors(machine, "mmap,read,ppoll:error=4:when=1"));
	assert_ok(perfsim_inject_errors(machine, "PERF_EVENT_IOC_DISABLE:error=EIO"));
	assert_ok(perfsim_inject_errors(machine, "perf_event_open:error=E2BIG"));
	ck_assert_int_eq(perfsim_event_map(event, 1, &page), -EINTR);
	ck_assert_int_eq(perfsim_event_peek(event), POLLHUP);
	assert_ok(perfsim_event_map(event, 1, &page));
	ck_assert_int_eq(perfsim_event_disable(event), -EIO);
	ck_assert_str_eq(perfsim_error(), "an error was injected into PERF_EVENT_IOC_DISABLE");
	assert_ok(perfsim_event_reset(event));
	mark_range(1, 1);
	ck_assert_int_eq(perfsim_event_poll(event, 0), -EINTR);
	ck_assert_int_eq(perfsim_event_poll(event, 0), POLLIN | POLLRDNORM);
	ck_assert(perfsim_event_read(event, &count, sizeof(count)) == -EINTR && count == 77);
	ck_assert_int_eq(perfsim_event_count(event), 1);
	ck_assert_int_eq(perfsim_event_open(machine, attr, 0, -1, NULL, 0, &event), -E2BIG);
	ck_assert_uint_eq(attr->size, 136);
}

TEST(a_file_is_chosen_by_its_path)
{
	struct perfsim_machine *machine = RIG();
	char text[8];

	assert_ok(perfsim_inject_errors(machine, "read:error=EIO"));
	ck_assert_int_eq(perfsim_file_read(machine, ONLINE, text, sizeof(text)), 2);
	assert_ok(perfsim_inject_errors(machine, "open:error=ENOENT:path=/proc"));
	assert_ok(perfsim_inject_errors(machine, "read:error=EWOULDBLOCK:path=/sys/devices"));
	ck_assert_int_eq(perfsim_file_read(machine, ONLINE, text, sizeof(text)), -EAGAIN);
	ck_assert_int_eq(perfsim_file_write(machine, "/proc/sys/kernel/perf_event_paranoid", "1"),
			 -ENOENT);
}

TEST(a_bad_injection_is_refused_and_changes_nothing)
{
	static const char *const bad[] = {
		"",
		"read",
		"red:error=EIO",
		"read readv:error=EIO",
		"read,:error=EIO",
		"read:error=EWHAT",
		"read:error=?",
		"read:error=0",
		"read:error=4096",
		"read:error=4x",
		"read:retval=1",
		"read:error=EIO:when=0",
		"read:error=EIO:when=3..2",
		"read:error=EIO:when=1+0",
		"read:error=EIO:when=",
		"read:error=EIO:error=EIO",
		"read:error=EIO:path=relative",
		"openat:error=EIO:path=/etc/passwd",
		"perf_event_open,mmap:error=EIO:path=/sys",
		"perf_event_open:error=EIO:",
	};
	struct perfsim_machine *machine = RIG();

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(perfsim_inject_errors(machine, bad[i]) == -EINVAL, "%s", bad[i]);
	for (int i = 0; i < PERFSIM_MAX_ERROR_RULES; i++)
		assert_ok(perfsim_inject_errors(machine, "read:error=EIO"));
	ck_assert_int_eq(perfsim_inject_errors(machine, "all:error=EIO"), -ENOSPC);
	ck_assert_int_eq(open_and_close(), 0);
}

static void use_an_event(void *leaks)
{
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;

	if (perfsim_event_open(perfsim_current_machine(), SOFTWARE(DUMMY), 0, -1, NULL, 0, &event))
		return;
	if (!perfsim_event_map(event, 1, &page)) {
		if ((perfsim_event_enable(event) || perfsim_event_disable(event)) &&
		    *(bool *)leaks) {
			perfsim_event_close(event);
			return;
		}
		perfsim_event_munmap(event, page);
	}
	perfsim_event_close(event);
}

static void do_nothing(void *unused UNUSED)
{
}

TEST(a_sweep_finds_what_an_error_path_leaves_open)
{
	bool leaks = false;
	const struct perfsim_sweep_options *options =
		PERFSIM_OPTIONS(sweep_options, .body = use_an_event, .data = &leaks);
	struct perfsim_report report;

	ck_assert_int_eq(perfsim_sweep_errors(options, NULL, &report), 0);
	ck_assert(report.complete && report.runs == 4);
	leaks = true;
	ck_assert_int_eq(perfsim_sweep_errors(options, "mmap", &report), 0);
	ck_assert_int_eq(perfsim_sweep_errors(options, NULL, &report), 1);
	ck_assert_str_eq(report.token, "ioctl:error=EINVAL:when=1");
	ck_assert_str_eq(
		report.message,
		"after PERF_EVENT_IOC_ENABLE failed, 0 more descriptors and 1 more mapping stayed open");

	ck_assert_int_eq(perfsim_sweep_errors(options, "read:when=1", &report), -EINVAL);
	ck_assert_int_eq(perfsim_sweep_errors(PERFSIM_OPTIONS(sweep_options, .body = do_nothing),
					      NULL, &report),
			 -ENODATA);
}

static void inject_for_later(void *unused UNUSED)
{
	assert_ok(perfsim_inject_errors(perfsim_current_machine(), "read,mmap:error=EIO:when=9"));
}

TEST(a_sweep_counts_its_own_calls_beside_the_injections_of_its_test)
{
	bool leaks = true;
	const struct perfsim_sweep_options *options = PERFSIM_OPTIONS(
		sweep_options, .setup = inject_for_later, .body = use_an_event, .data = &leaks);
	struct perfsim_report report;

	ck_assert_int_eq(perfsim_sweep_errors(options, NULL, &report), 1);
	ck_assert_str_eq(report.token, "ioctl:error=EINVAL:when=1");
}
