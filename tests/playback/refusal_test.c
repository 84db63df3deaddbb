/*
 * A recording that cannot be played is refused by its cause.
 */
#include "sim/perf_file.h"
#include "tests/playback/recordings.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <perfsim/perfsim.h>
#include <stdio.h>
#include <string.h>

static union {
	char bytes[1 << 17];
	struct data_header header;
} file;
static size_t size;

static void load(const char *path)
{
	FILE *stream = fopen(path, "r");

	ck_assert_ptr_nonnull(stream);
	size = fread(file.bytes, 1, sizeof(file), stream);
	ck_assert(feof(stream));
	fclose(stream);
}

static int try_path(const char *path)
{
	struct perfsim_machine *machine = NULL;
	const int error = perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .recording = path), &machine);

	perfsim_machine_destroy(machine);
	return error;
}

static int try_first(size_t length)
{
	FILE *stream = fopen("bad.data", "w");

	assert_that(stream && fwrite(file.bytes, 1, length, stream) == length && !fclose(stream));
	return try_path("bad.data");
}

#define assert_refused(call, error, words)               \
	do {                                             \
		ck_assert_int_eq(call, -(error));        \
		assert_contains(perfsim_error(), words); \
	} while (0)

TEST(a_file_that_is_cut_anywhere_says_so)
{
	test_enter_scratch_folder();
	load(WIDE);
	assert_refused(try_first(0), EBADMSG, "bad.data: it is empty");
	for (size_t length = 1; length < size; length += length < 200 ? 1 : 397)
		assert_refused(try_first(length), EBADMSG, "bad.data: it is cut short");
	assert_refused(try_first(size - 1), EBADMSG, "cut short");
	ck_assert_int_eq(try_first(size), 0);
	file.header.records.size = 0;
	assert_refused(try_first(size), EBADMSG, "perf record is killed");
}

/* Nothing in a pipe's bytes says where it should end, so a cut between two records is not seen. */
TEST(a_pipe_that_is_cut_inside_a_record_says_so)
{
	test_enter_scratch_folder();
	load(RECORDINGS "task.pipe");
	assert_refused(try_first(16), EBADMSG, "cut short: it ends before its first event");
	for (size_t length = 1; length < size; length += 202)
		assert_refused(try_first(length), EBADMSG, "cut short");
}

static struct perf_event_header *first_record(uint32_t type)
{
	struct perf_event_header *record;

	load(WIDE);
	for (record = (void *)(file.bytes + file.header.records.offset); record->type != type;)
		record = (void *)((char *)record + record->size);
	return record;
}

TEST(damage_is_named)
{
	test_enter_scratch_folder();
	first_record(PERF_RECORD_SAMPLE)->size = 0;
	assert_refused(try_first(size), EBADMSG, "has a size of 0");
	memset(first_record(PERF_RECORD_SAMPLE) + 1, 0x77, 1);
	assert_refused(try_first(size), EBADMSG, "has the id 119, which no event has");
	first_record(PERF_RECORD_EXIT)->type = PERF_RECORD_MMAP2;
	assert_refused(try_first(size), EBADMSG, "does not have the fields of its type, 10");

	load(WIDE);
	file.header.attr_entry_size = 7;
	assert_refused(try_first(size), EBADMSG, "each takes 7");
	load(WIDE);
	file.header.attrs.offset = UINT64_MAX;
	assert_refused(try_first(size), EBADMSG, "far outside the file");
	load(WIDE);
	memset(memmem(file.bytes, size, "offset:8;\tsize:16", 17), 'x', 6);
	assert_refused(try_first(size), EBADMSG, "the format of tracepoint");
	load(WIDE);
	memset(memmem(file.bytes, size, "\nID: ", 5), ' ', 1);
	assert_refused(try_first(size), EBADMSG, "no format for tracepoint");
}

TEST(other_kinds_of_file_are_named)
{
	test_enter_scratch_folder();
	assert_refused(try_path(RECORDINGS "zstd.data"), EOPNOTSUPP, "compressed with zstd");
	test_shell(0, "gzip <'%s' >packed && truncate -s 3G huge", WIDE);
	assert_refused(try_path("packed"), EOPNOTSUPP, "compressed with gzip");
	assert_refused(try_path("huge"), EFBIG, "at most 2147483648 bytes");
	assert_refused(try_path("/dev/zero"), EBADMSG, "not a perf.data file");
	assert_refused(try_path("."), EOPNOTSUPP, "--threads");
	assert_refused(try_path("none"), ENOENT, "none: No such file");
	load(WIDE);
	file.header.magic = __builtin_bswap64(file.header.magic);
	assert_refused(try_first(size), EOPNOTSUPP, "big-endian");
}

TEST(the_machine_must_fit)
{
	struct perfsim_machine *machine;

	assert_refused(
		perfsim_machine_create(
			PERFSIM_OPTIONS(machine_options, .recording = WIDE, .cpus = 2), &machine),
		EINVAL, "it is from 3 CPUs");
	assert_refused(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .recording = WIDE,
							      .clock = PERFSIM_CLOCK_HOST),
					      &machine),
		       EINVAL, "virtual clock");
}
