/*
 * Recordings and images, as stock perf reads them.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <perfsim/perf_data.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	TRACEPOINT = 9,
	CODE = 0x400000,
	PID = 5000000, /* no host has it, so perf cannot look for files in another's namespace */
};

#define COMMON (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

static const struct perfsim_field field = { "int", "status", 8, 4, 0, true };
static const struct perfsim_format format = { "app", "reply", &field, 1, NULL };
static const struct perf_event_attr cycles = { .sample_type = COMMON,
					       .sample_id_all = 1,
					       .sample_period = 1 };
static const struct perf_event_attr reply = { .type = PERF_TYPE_TRACEPOINT,
					      .config = TRACEPOINT,
					      .sample_period = 1,
					      .sample_type = COMMON | PERF_SAMPLE_RAW,
					      .sample_id_all = 1 };

static int add(struct perfsim_data *data, const struct perf_event_attr *attr, uint64_t id)
{
	return perfsim_data_add_event(data, PERFSIM_OPTIONS(data_event, .attr = attr,
							    .name = attr->type ? NULL : "cycles",
							    .ids = (uint64_t[]){ id + 10, id },
							    .id_count = 2, .format = &format));
}

static struct perfsim_data *start(const char *path)
{
	struct perfsim_data *data;

	assert_ok(perfsim_data_create(path, PERFSIM_OPTIONS(data_options, .cpus = 2), &data));
	assert_ok(add(data, &cycles, 1));
	assert_ok(add(data, &reply, 2));
	return data;
}

/* With a @common_type, the sample has a payload. */
static int write_sample(struct perfsim_data *data, uint64_t id, uint64_t ip, uint16_t common_type)
{
	const struct {
		struct perf_event_header header;
		uint64_t id, ip;
		uint32_t pid, tid;
		uint64_t time;
		uint32_t raw_size;
		struct perfsim_trace_header trace;
		int status;
	} sample = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, common_type ? 56 : 40 },
		     id,
		     ip,
		     PID,
		     PID,
		     1000,
		     12,
		     { .common_type = common_type },
		     -404 };

	return perfsim_data_write(data, &sample.header);
}

static void record(const char *path, enum perfsim_arch arch)
{
	const struct perfsim_symbol symbols[] = { { "hot", CODE, 32 }, { "cold", CODE + 32, 31 } };
	struct perfsim_data *data = start(path);

	assert_ok(perfsim_image_write(
		"program", PERFSIM_OPTIONS(image, .arch = arch, .address = CODE, .code_size = 63,
					   .symbols = symbols, .symbol_count = 2)));
	assert_ok(perfsim_data_write_comm(data, PID, PID, "a-very-long-task-name"));
	assert_ok(perfsim_data_write_mmap(
		data, PERFSIM_OPTIONS(data_mapping, .pid = PID, .start = CODE, .length = 4096,
				      .offset = PERFSIM_IMAGE_CODE_OFFSET, .path = "./program")));
	assert_ok(write_sample(data, 11, CODE + 40, 0));
	assert_ok(write_sample(data, 2, CODE + 1, TRACEPOINT));
	assert_ok(perfsim_data_commit(data));
}

TEST_LOOP(stock_perf_names_the_task_the_events_and_the_functions, 2)
{
	test_need_perf();
	test_enter_scratch_folder();
	record("perf.data", _i);
	ck_assert_str_eq(test_shell(0, "perf script -i perf.data -F hw:comm,event,ip,sym "
				       "-F trace:event,trace,ip,sym 2>errors | xargs"),
			 "a-very-long-tas cycles: 400028 cold app:reply: status=-404 400001 hot\n");
}

TEST(a_link_to_nothing_is_refused_and_kept)
{
	struct perfsim_data *data;

	test_enter_scratch_folder();
	test_shell(0, "ln -s gone perf.data");
	ck_assert_int_eq(
		perfsim_data_create("perf.data", PERFSIM_OPTIONS(data_options, .cpus = 2), &data),
		-ENOENT);
	assert_contains(perfsim_error(), "a link to nothing");
	ck_assert_str_eq(test_shell(0, "ls -A; readlink perf.data"), "perf.data\ngone\n");
}

TEST(the_same_calls_give_the_same_bytes)
{
	test_enter_scratch_folder();
	record("first", PERFSIM_ARCH_X86_64);
	record("second", PERFSIM_ARCH_X86_64);
	test_shell(0, "cmp first second");
}

TEST(stock_perf_opens_an_empty_recording)
{
	test_need_perf();
	test_enter_scratch_folder();
	assert_ok(perfsim_data_commit(start("perf.data")));
	ck_assert_str_eq(test_shell(0, "perf script -i perf.data"), "");
	assert_contains(test_shell(0, "perf evlist -i perf.data"), "cycles\napp:reply\n");
}

TEST(what_perf_could_not_read_is_refused)
{
	struct perfsim_data *data = start("/dev/null");
	struct perf_event_attr attr = cycles;

	ck_assert_int_eq(add(data, &cycles, 2), -EINVAL);
	attr.sample_id_all = 0;
	ck_assert_int_eq(add(data, &attr, 3), -EINVAL);
	attr = cycles;
	attr.sample_type = PERF_SAMPLE_IP;
	ck_assert_int_eq(add(data, &attr, 3), -EINVAL);
	ck_assert_int_eq(perfsim_data_add_event(data, PERFSIM_OPTIONS(data_event, .attr = &reply)),
			 -EINVAL);
	ck_assert_int_eq(write_sample(data, 3, CODE, 0), -EBADMSG);
	ck_assert_int_eq(write_sample(data, 2, CODE, 0), -EBADMSG);
	ck_assert_int_eq(write_sample(data, 2, CODE, TRACEPOINT + 1), -EBADMSG);
	assert_ok(add(data, &cycles, 3)); /* a refused record is not the first */
	assert_ok(write_sample(data, 1, CODE, 0));
	ck_assert_int_eq(add(data, &cycles, 4), -EBUSY);
	perfsim_data_discard(data);
}

TEST(a_recording_stays_in_the_folder_where_it_began)
{
	test_enter_scratch_folder();
	test_shell(0, "mkdir other");

	struct perfsim_data *data = start("perf.data");

	ck_assert_int_eq(chdir("other"), 0);
	assert_ok(perfsim_data_commit(data));
	ck_assert_int_eq(chdir(".."), 0);
	ck_assert_str_eq(test_shell(0, "find . -type f"), "./perf.data\n");
}

/* The disk fills in the attrs, in the records, or in the last sections. */
TEST_LOOP(a_failed_write_leaves_the_earlier_file_whole, 3)
{
	static const rlim_t limits[] = { 200, 5000, 8600 };
	struct rlimit before;

	test_enter_scratch_folder();
	test_shell(0, "echo earlier >perf.data");
	test_sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = SIG_IGN });

	struct perfsim_data *data = start("perf.data");

	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limits[_i], before.rlim_max });
	for (int i = 0; i < 200; i++)
		write_sample(data, 1, CODE, 0);

	const ssize_t result = perfsim_data_commit(data);

	setrlimit(RLIMIT_FSIZE, &before);
	ck_assert_int_eq(result, -EFBIG);
	assert_contains(perfsim_error(), "perf.data");
	ck_assert_str_eq(test_shell(0, "ls -A; cat perf.data"), "perf.data\nearlier\n");
}

TEST(only_a_plain_file_is_replaced)
{
	struct perfsim_data *data;

	test_enter_scratch_folder();
	test_shell(0, "mkfifo pipe && touch target && ln -s target link");
	ck_assert_int_eq(perfsim_data_create("pipe", NULL, &data), -ESPIPE);
	ck_assert_int_eq(perfsim_data_create(".", NULL, &data), -EISDIR);
	ck_assert_int_eq(perfsim_data_create("missing/file", NULL, &data), -ENOENT);
	assert_ok(perfsim_data_commit(start("link")));
	perfsim_data_discard(start("discarded"));
	ck_assert_str_eq(test_shell(0, "test -L link && test -s target && ls -A"),
			 "link\npipe\ntarget\n");
}

TEST(a_symbol_outside_its_image_is_refused)
{
	const struct perfsim_symbol symbol = { "late", CODE + 8, 9 };

	ck_assert_int_eq(
		perfsim_image_write("/dev/null",
				    PERFSIM_OPTIONS(image, .address = CODE, .code_size = 16,
						    .symbols = &symbol, .symbol_count = 1)),
		-EINVAL);
	assert_contains(perfsim_error(), "late");
}

static int declare_events(void)
{
	struct perfsim_data *data = NULL;
	const int error = perfsim_data_create("/dev/null", NULL, &data) ?: add(data, &reply, 1);

	perfsim_data_discard(data);
	return error;
}

TEST(each_allocation_can_fail)
{
	test_fail_each_allocation(declare_events);
}
