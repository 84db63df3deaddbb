/*
 * The tracepoints of system calls. Sizes and modes are those that Linux 6.12 gives.
 */
#include "tests/support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	LSEEK = 8,
	GETPPID = 110,
	NO_SUCH_CALL = 400,
	TRACEPOINTS = 2 + 2 * 358
};

static const uint64_t seek[] = { -1, -5, 0x1234567800000002, 4, 5, 6 };
static struct perfsim_machine *machine;

static void start(void)
{
	machine = RIG();
	assert_ok(perfsim_syscalls_register(machine));
	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = 0x401000)));
}

#define SAMPLES_OF(name, ...)                                                             \
	PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT,                                        \
		     .config = assert_ok(perfsim_tracepoint_find(machine, name)),         \
		     .sample_period = 1, .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_RAW, \
		     __VA_ARGS__)

static const struct {
	const char *name, *text;
	int number;
	uint32_t raw_size;
	uint16_t mode;
} cases[] = {
	{ "syscalls:sys_enter_lseek",
	  "fd: 0xffffffffffffffff, offset: 0xfffffffffffffffb, whence: 0x1234567800000002", LSEEK,
	  44, PERF_RECORD_MISC_USER },
	{ "syscalls:sys_exit_lseek", "0xfffffffffffffff7", LSEEK, 28, PERF_RECORD_MISC_USER },
	{ "syscalls:sys_enter_getppid", "", GETPPID, 20, PERF_RECORD_MISC_USER },
	{ "raw_syscalls:sys_enter",
	  "NR 8 (ffffffffffffffff, fffffffffffffffb, 1234567800000002, 4, 5, 6)", LSEEK, 68,
	  PERF_RECORD_MISC_KERNEL },
	{ "raw_syscalls:sys_exit", "NR 400 = -9", NO_SUCH_CALL, 28, PERF_RECORD_MISC_KERNEL },
	{ "raw_syscalls:sys_exit", "NR -1 = -9", -1, 28, PERF_RECORD_MISC_KERNEL },
};

static void call(int number)
{
	perfsim_syscall_enter(number, seek);
	perfsim_syscall_exit(number, -EBADF);
}

/* Any named entry that is on already holds the place of them all. */
TEST_LOOP(the_raw_or_the_named_fires_first_by_which_kind_was_enabled_first, 2)
{
	start();
	if (_i)
		open_self(SAMPLES_OF("syscalls:sys_enter_getppid"));

	struct perf_event_attr *attr = SAMPLES_OF("raw_syscalls:sys_enter");
	struct perfsim_event *raw = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(raw, 1);

	assert_ok(perfsim_event_set_output(open_self(SAMPLES_OF("syscalls:sys_enter_lseek")), raw));
	call(LSEEK);
	ck_assert_uint_eq(take_record(page, attr).raw_size, _i ? 44 : 68);
	ck_assert_uint_eq(take_record(page, attr).raw_size, _i ? 68 : 44);
}

TEST_LOOP(a_call_gives_one_record, ARRAY_SIZE(cases))
{
	struct perfsim_tracepoint *tracepoint;
	char text[128];

	start();
	assert_that(!perfsim_syscall_enabled(cases[_i].number));

	struct perf_event_attr *attr = SAMPLES_OF(cases[_i].name);
	struct perfsim_event *event = open_self(attr);
	struct perfsim_event *user = open_self(SAMPLES_OF(cases[_i].name, .exclude_kernel = 1));
	struct perf_event_mmap_page *page = map_pages(event, 1);
	const bool in_user_mode = cases[_i].mode == PERF_RECORD_MISC_USER;

	assert_that(perfsim_syscall_enabled(cases[_i].number));
	call(cases[_i].number);

	const struct perfsim_sample sample = take_record(page, attr);

	assert_count(event, 1);
	assert_count(user, in_user_mode);
	ck_assert_uint_eq(sample.header.misc, cases[_i].mode);
	ck_assert_int_eq(sample.ip == 0x401000, in_user_mode);
	ck_assert_uint_eq(sample.raw_size, cases[_i].raw_size);
	assert_ok(perfsim_tracepoint_next(machine, (int)attr->config - 1, &tracepoint));
	assert_ok(perfsim_format_print_record(tracepoint->format, sample.raw, sample.raw_size, text,
					      sizeof(text)));
	ck_assert_str_eq(text, cases[_i].text);
}

TEST(only_the_call_that_is_named_counts)
{
	start();

	struct perfsim_event *event = open_self(SAMPLES_OF("syscalls:sys_enter_lseek"));

	assert_ok(perfsim_event_set_filter(event, "__syscall_nr == 8 && whence & 2"));
	for (int number = -2; number < 600; number++)
		call(number);
	assert_count(event, 1);
}

TEST(anyone_may_read_the_calls_of_their_own_task)
{
	start();
	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, 1));
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	assert_ok(try_open(SAMPLES_OF("syscalls:sys_exit_mseal"), 0, -1, NULL, 0));
	assert_ok(try_open(SAMPLES_OF("raw_syscalls:sys_enter"), 0, -1, NULL, 0));
	ck_assert_int_eq(try_open(SAMPLES_OF("test:mark"), 0, -1, NULL, 0), -EPERM);
}

TEST(a_name_that_is_taken_registers_none)
{
	const struct perfsim_format format = { .system = "syscalls", .name = "sys_exit_mseal" };
	struct perfsim_tracepoint *impostor, *found;

	machine = RIG();
	assert_ok(perfsim_tracepoint_define(&format, &impostor));
	ck_assert_int_eq(perfsim_tracepoint_register(machine, impostor), 2);
	ck_assert_int_eq(perfsim_syscalls_register(machine), -EEXIST);
	ck_assert_int_eq(perfsim_tracepoint_next(machine, 2, &found), 0);
	assert_ok(perfsim_tracepoint_unregister(machine, impostor));
	assert_ok(perfsim_tracepoint_free(impostor));
	assert_ok(perfsim_syscalls_register(machine));
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "syscalls:sys_exit_mseal"),
			 1 + TRACEPOINTS);
}

TEST(every_format_is_sound)
{
	struct perfsim_tracepoint *tracepoint;
	int id = MARK_ID;

	start();
	for (int i = 0; i < TRACEPOINTS; i++) {
		id = perfsim_tracepoint_next(machine, id, &tracepoint);
		assert_ok(perfsim_format_print(tracepoint->format, id, NULL, 0));
	}
	ck_assert_str_eq(tracepoint->format->name, "sys_exit_mseal");
}

TEST(every_format_file_is_the_kernels)
{
	const char *folder = getenv("PERFSIM_LINUX_FORMATS");
	struct perfsim_tracepoint *tracepoint;
	char path[4096], real[4096], ours[4096];
	int compared = 0;

	if (!folder)
		test_skip("PERFSIM_LINUX_FORMATS does not name a copy of tracefs's events folder");
	start();
	for (int id = MARK_ID; (id = perfsim_tracepoint_next(machine, id, &tracepoint));
	     compared++) {
		const struct perfsim_format *format = tracepoint->format;

		snprintf(path, sizeof(path), "%s/%s/%s/format", folder, format->system,
			 format->name);

		FILE *file = fopen(path, "r");

		ck_assert_msg(file, "there is no %s", path);
		real[fread(real, 1, sizeof(real) - 1, file)] = '\0';
		fclose(file);
		assert_ok(perfsim_format_print(
			format, (int)strtol(strstr(real, "ID:") + strlen("ID:"), NULL, 10), ours,
			sizeof(ours)));
		ck_assert_str_eq(ours, real);
	}
	ck_assert_int_eq(compared, TRACEPOINTS);
}
