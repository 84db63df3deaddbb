/*
 * Probes that are defined by lines of text or by an attr, through the API; and a fuzzer for lines.
 * tests/linux/probes/run/lines.c compares the parser's answers with Linux's.
 */
#include "sim/text.h"
#include "src/kernel/sys/probes.h"
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACING "/sys/kernel/tracing/"
#define EVENTS TRACING "dynamic_events"
#define PROGRAM SOURCE_DIR "/CMakeLists.txt" /* any file will do, since none of it is run */
#define FUNCTION 0xffffffff81200000
#define FIRST_ENTRY 0xffffffff81400000 /* __x64_sys_read */
#define TEXT_SIZE 16384

static struct perfsim_machine *machine;

static void start(void)
{
	static const char word[] = "word";

	machine = RIG();

	struct perfsim_memory *memory = perfsim_machine_memory(machine);

	assert_ok(perfsim_memory_add_symbol(memory, "work", FUNCTION, 0x100));
	assert_ok(perfsim_memory_declare(memory, PERFSIM_SPACE_USER, 0x1000, word, sizeof(word)));
}

static const char *read_into(char text[TEXT_SIZE], const char *path)
{
	assert_that(assert_ok(perfsim_file_read(machine, path, text, TEXT_SIZE)) < TEXT_SIZE);
	return text;
}

static const char *text_of(const char *path)
{
	static char text[TEXT_SIZE];

	return read_into(text, path);
}

static void call(uint64_t function, const char *file, uint64_t offset)
{
	struct perfsim_call *made =
		PERFSIM_OPTIONS(call, .function = function, .arguments = { 0x1000, 7 },
				.file = file, .offset = offset);

	assert_ok(perfsim_call_enter(made));
	assert_ok(perfsim_call_return(made, 9));
}

static struct perfsim_event *open_probe(const char *name)
{
	return open_self(PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT,
				      .config = assert_ok(perfsim_tracepoint_find(machine, name))));
}

TEST(a_uprobe_fires_for_calls_at_its_offset_in_its_file)
{
	start();
	assert_ok(perfsim_file_append(machine, TRACING "uprobe_events",
				      "p:in " PROGRAM ":16 word=+0($stack):string\n"
				      "r:out " PROGRAM ":16 result=$retval:s32\n"));

	struct perfsim_event *in = open_probe("uprobes:in"), *out = open_probe("uprobes:out");

	assert_ok(perfsim_event_set_filter(out, "result == 9 && __probe_func == 0x400010"));
	call(0x400010, PROGRAM, 16);
	call(0x500010, SOURCE_DIR "/./CMakeLists.txt", 16);
	call(0x400020, PROGRAM, 32);
	call(0x400010, SOURCE_DIR "/README.md", 16);
	call(16, NULL, 0);
	assert_count(in, 2);
	assert_count(out, 1);
	ck_assert_int_eq(perfsim_call_enter(PERFSIM_OPTIONS(call, .file = "/no/such")), -ENOENT);
}

TEST(trace_shows_a_probes_place_and_fetches)
{
	start();
	assert_ok(perfsim_file_append(machine, EVENTS,
				      "p:in work word=+0($arg1):ustring bad=+0($arg2):string "
				      "bytes=+0($arg1):char[2] low=$arg2:b2@1/8 at=%ip:symbol\n"
				      "r:out " PROGRAM ":16 $retval\n"));
	assert_ok(perfsim_file_write(machine, TRACING "events/enable", "1"));
	call(FUNCTION, NULL, 0);
	call(0x400010, PROGRAM, 16);
	assert_contains(text_of(TRACING "trace"),
			": in: (work+0x0/0x100) word=\"word\" bad=(fault) bytes={'w','o'} low=3 "
			"at=work+0x1/0x100\n");
	assert_contains(text_of(TRACING "trace"), ": out: (0x0 <- 0x400010) arg1=0x9\n");
}

static struct perf_event_attr attr_of(const char *pmu, const char *name, uint64_t offset)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", pmu);
	return *PERFSIM_ATTR(.type = atoi(text_of(path)), .config1 = (uintptr_t)name,
			     .config2 = offset);
}

TEST(a_probe_in_the_group_syscalls_is_printed_as_a_probe)
{
	start();
	assert_ok(perfsim_file_append(machine, EVENTS, "p:syscalls/in work count=$arg2:u8"));
	assert_ok(perfsim_file_write(machine, TRACING "events/syscalls/in/enable", "1"));
	assert_ok(perfsim_file_write(machine, TRACING "options/context-info", "0"));
	call(FUNCTION, NULL, 0);
	ck_assert_str_eq(text_of(TRACING "trace_pipe"), "in: (work+0x0/0x100) count=7\n");
}

TEST(an_event_of_a_probe_pmu_brings_its_own_probe)
{
	start();

	struct perf_event_attr kernel = attr_of("kprobe", "work", 0);
	struct perf_event_attr user = attr_of("uprobe", PROGRAM, 16);
	struct perfsim_event *entries = open_self(&kernel), *in_file = open_self(&user);

	call(FUNCTION, NULL, 0);
	call(FUNCTION, NULL, 0);
	call(0x400010, PROGRAM, 16);
	assert_count(entries, 2);
	assert_count(in_file, 1);
	ck_assert_str_eq(text_of(EVENTS), "");

	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, PERFSIM_CAP_PERFMON));
	ck_assert_int_eq(try_open(&kernel, 0, -1, NULL, 0), 0);
	ck_assert_int_eq(try_open(&user, 0, -1, NULL, 0), -EACCES);
}

static int define_and_open(void)
{
	struct perf_event_attr attr =
		*PERFSIM_ATTR(.type = KPROBE_TYPE, .config1 = (uintptr_t) "work");
	struct perfsim_event *event;
	int error = perfsim_machine_create(NULL, &machine);

	if (error)
		return error;
	error = perfsim_memory_add_symbol(perfsim_machine_memory(machine), "work", FUNCTION, 0x100)
			?: perfsim_file_append(machine, EVENTS, "r:a work $retval\np " PROGRAM ":1")
			?: perfsim_event_open(machine, &attr, 0, -1, NULL, 0, &event);
	assert_ok(perfsim_machine_destroy(machine));
	return error;
}

TEST(a_lack_of_memory_leaks_no_probe)
{
	test_fail_each_allocation(define_and_open);
}

#define PICK(...)                                                   \
	((const char *const[]){ __VA_ARGS__ })[test_random(&seed) % \
					       ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ }))]

static uint64_t seed;

static void add_fetch(struct text *text)
{
	const int depth = (int)(test_random(&seed) % 3 * (test_random(&seed) % 16 ? 1 : 7));

	text_printf(text, " %s", PICK("", "", "", "a=", "b=", "arg1="));
	for (int i = 0; i < depth; i++)
		text_printf(text, "%s(", PICK("+0", "+0", "-8", "+u0", "+0x7fffffff"));
	text_printf(text, "%s%.*s%s",
		    PICK("%di", "%di", "%si", "%orig_ax", "$stack", "$stack3", "$arg1", "$arg9",
			 "$arg*", "$retval", "$comm", "@0x1000", "@work+4", "@+8", "\\-5",
			 "\\\"text\"", "regs->di", "filename"),
		    depth, "))))))))))))))",
		    PICK("", "", "", ":u8", ":s64", ":char", ":string", ":ustring", ":symbol",
			 ":symstr", ":b3@2/16", ":x32[64]", ":string[3]", ":%pd", ":%pD"));
}

static void damage(char *line, size_t size)
{
	static const char bytes[] = " \t\r\n#:/.=+-()[]@$%\\\"*>019axu\x80\xff";
	const size_t length = strlen(line), at = test_random(&seed) % length;
	const size_t span = 1 + test_random(&seed) % (length - at);

	switch (test_random(&seed) % 4) {
	case 0:
		memmove(line + at, line + at + 1, length - at);
		break;
	case 1:
		for (int i = test_random(&seed) % 8 ? 1 : 200; i-- && strlen(line) + span < size;)
			memmove(line + at + span, line + at, strlen(line + at) + 1);
		break;
	default:
		line[at] = bytes[test_random(&seed) % (sizeof(bytes) - 1)];
	}
}

static void make_line(char *line, size_t size)
{
	struct text text = text_start(line, size);

	text_printf(&text, "%s %s", PICK("p", "r", "p:a", "p:t/e", "r:t/e", "r5:t/", "-:t/e"),
		    PICK("work", "vfs_read", "__x64_sys_read", "do_sys_openat2%return",
			 "_text+0x400000", "0xffffffff81200000", "module:work", (PROGRAM ":16"),
			 (PROGRAM ":0x10(8)")));
	for (int i = (int)(test_random(&seed) % 3); i--;)
		add_fetch(&text);
	for (int i = (int)(test_random(&seed) % 4) - 1; i-- > 0;)
		damage(line, size);
}

static int find_file(const char *path, struct stat *status)
{
	return stat(path, status) ? -errno : 0;
}

static int admit(const struct uprobe_place *place UNUSED)
{
	return 0;
}

/* An entry has three lines, whatever was in the command. */
static void check_log(void)
{
	const char *command = strchr(text_of(TRACING "error_log"), '\n');

	if (command) {
		const size_t length = strcspn(++command, "\n");
		const char *mark = command + length + 1 + strspn(command + length + 1, " ");

		assert_that(!strncmp(command, "  Command: ", 11) && !strcmp(mark, "^\n"));
	}
	assert_ok(perfsim_file_write(machine, TRACING "error_log", ""));
}

/* Every probe fires, and its record is printed. */
static void fire_all(void)
{
	char start[64];

	perfsim_file_write(machine, TRACING "events/enable",
			   "1"); /* some offset may be too large */
	call(FUNCTION, NULL, 0);
	call(FIRST_ENTRY, NULL, 0);
	call(0x400010, PROGRAM, 16);
	assert_ok(perfsim_file_write(machine, TRACING "events/enable", "0"));
	assert_ok(perfsim_file_read(machine, TRACING "trace", start, sizeof(start)));
	assert_ok(perfsim_file_write(machine, TRACING "trace", ""));
}

/* The second round has the functions of a machine that runs real programs, and their parameters. */
TEST_LOOP(any_line_is_refused_with_no_effect_or_is_listed_so_that_it_can_be_written_again, 2)
{
	static struct probe_host host = { .find_file = find_file, .admit = admit };
	static char line[4096], before[TEXT_SIZE], listed[TEXT_SIZE];
	int accepted = 0, refused = 0;

	start();
	if (_i)
		assert_ok(perfsim_private_host_probes(machine, &host));
	assert_ok(perfsim_file_write(machine, TRACING "buffer_size_kb", "16"));
	seed = 1 + _i;
	for (int round = 0; round < 10000; round++) {
		make_line(line, sizeof(line));
		read_into(before, EVENTS);

		const int error = perfsim_file_append(machine, EVENTS, line);

		read_into(listed, EVENTS);
		check_log();
		accepted += !error;
		refused += !!error;
		if (error && !strchr(line, '\n') && strcmp(before, listed) != 0)
			ck_abort_msg("'%s' was refused, but had an effect", line);
		if (error || (round % 4 && strlen(listed) < 1000))
			continue;
		if (strlen(listed) <= 4096 && (perfsim_file_write(machine, EVENTS, listed) ||
					       strcmp(text_of(EVENTS), listed) != 0))
			ck_abort_msg("'%s' is not taken back: %s", listed, perfsim_error());
		fire_all();
		assert_ok(perfsim_file_write(machine, EVENTS, ""));
	}
	ck_assert_int_gt(accepted, 500);
	ck_assert_int_gt(refused, 500);
}
