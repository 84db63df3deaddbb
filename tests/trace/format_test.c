/*
 * Format files: parsing them, printing them, and printing records by them.
 */
#include "src/kernel/trace/format.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEADING                                                                        \
	"name: request\nID: 42\nformat:\n"                                             \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

static const char file[] =
	HEADING "\tfield:const char *const * argv;\toffset:8;\tsize:8;\tsigned:0;\n"
		"\tfield:char comm[8];\toffset:16;\tsize:8;\tsigned:0;\n"
		"\tfield:u16 ports[2];\toffset:24;\tsize:4;\tsigned:0;\n"
		"\tfield:__data_loc char[] path;\toffset:28;\tsize:4;\tsigned:0;\n"
		"\tfield:__rel_loc u8 key[];\toffset:32;\tsize:4;\tsigned:0;\n"
		"\tfield:s8 delta;\toffset:36;\tsize:1;\tsigned:1;\n"
		"\nprint fmt: \"%s opens %s\", REC->comm, __get_str(path)\n";

static const struct request {
	struct perfsim_trace_header header;
	uint64_t argv;
	char comm[8];
	uint16_t ports[2];
	uint32_t path, key;
	int8_t delta;
	char data[11];
} request = { { .common_type = 42 }, 0x1000,	  "cat", { 80, 443 },
	      5 << 16 | 37,	     2 << 16 | 6, -3,	 "/etc\0\xab\xcd" };

#define EVERY_FIELD(ports) "argv=0x1000 comm=cat ports=" ports " path=/etc key=ab cd delta=-3"

static struct perfsim_format *parse(const char *text)
{
	struct perfsim_format *format;

	assert_ok(perfsim_format_parse("app", text, strlen(text), &format));
	return format;
}

static void assert_reads_as(const char *text, const char *wanted)
{
	struct perfsim_format *format = parse(text);
	char printed[2048];

	ck_assert_int_eq(perfsim_format_print(format, 42, printed, sizeof(printed)),
			 strlen(wanted));
	ck_assert_str_eq(printed, wanted);
	perfsim_format_free(format);
}

static void assert_refused(const char *text, size_t length, int error, const char *cause)
{
	struct perfsim_format *format = NULL;
	const int result = perfsim_format_parse("app", text, length, &format);

	ck_assert_msg(result == -error && !format && strstr(perfsim_error(), cause),
		      "%d (%s) for: %.*s", result, perfsim_error(), (int)min_u64(length, 600),
		      text);
}

TEST(fields_have_the_kernels_types)
{
	struct perfsim_format *format = parse(file);
	const struct perfsim_field *ports = perfsim_format_field(format, "ports");

	ck_assert_str_eq(format->system, "app");
	ck_assert_str_eq(format->name, "request");
	ck_assert_uint_eq(format->field_count, 6);
	ck_assert_str_eq(ports->type, "u16[2]");
	ck_assert(ports->offset == 24 && ports->size == 4 && ports->length == 2);
	ck_assert_str_eq(perfsim_format_field(format, "path")->type, "__data_loc char[]");
	ck_assert_str_eq(perfsim_format_field(format, "key")->type, "__rel_loc u8[]");
	ck_assert(perfsim_format_field(format, "delta")->is_signed);
	ck_assert_uint_eq(perfsim_format_field(format, "common_pid")->offset, 4);
	ck_assert_ptr_null(perfsim_format_field(format, "port"));
	ck_assert_uint_eq(format_fixed_size(format), 40);
	perfsim_format_free(format);
}

static const struct {
	const char *start, *tab, *newline;
} savings[] = {
	{ "", "\t", "\n" },
	{ "", "\t", "\r\n" },
	{ "", "\t", "\r" },
	{ "", "        ", "\n" },
	{ "", "", "\n" },
	{ "\n\n", "\t", "\n\n" },
	{ "\xef\xbb\xbf", " ", "\r\n" },
	{ "    ", "\t", " \n  " },
};

TEST_LOOP(a_file_reads_the_same_however_it_was_saved, ARRAY_SIZE(savings))
{
	char saved[2048];
	char *end = stpcpy(saved, savings[_i].start);

	for (const char *at = file; *at; at++)
		end = stpcpy(end, *at == '\t'	? savings[_i].tab
				  : *at == '\n' ? savings[_i].newline
						: (char[]){ *at, 0 });
	assert_reads_as(saved, file);
}

TEST(a_file_cut_short_is_refused)
{
	for (size_t length = 0; file[length - !!length] != '"'; length++)
		assert_refused(file, length, EINVAL, "cut short");
}

TEST(a_print_fmt_is_kept_whatever_it_says)
{
	assert_reads_as(HEADING "\nprint fmt: \"%d, ({ 1 /\n",
			HEADING "\nprint fmt: \"%d, ({ 1 /\n");
	assert_reads_as(HEADING "\r\nprint fmt: \"a\r\nb\"", HEADING "\nprint fmt: \"a\nb\"\n");
}

#define FIELD(declaration, size)                                   \
	HEADING "\tfield:" declaration ";\toffset:8;\tsize:" #size \
		";\tsigned:0;\n\nprint fmt: \"\"\n"

static const struct {
	const char *text;
	int error;
	const char *cause;
} bad_files[] = {
	{ "$ cat format\n" HEADING, EINVAL, "line 1 of the format: expected 'name:'" },
	{ "name: a b\nID: 1\n", EINVAL, "a name of letters" },
	{ "name: a\nID: 1\nformat:\nprint fmt: \"\"\n", EINVAL, "common_" },
	{ FIELD("lonely", 4), EINVAL, "line 9" },
	{ FIELD("int a[", 4), EINVAL, "line 9" },
	{ FIELD("int \"a\"", 4), EINVAL, "line 9" },
	{ FIELD("int a", -4), EINVAL, "line 9" },
	{ FIELD("int a]", 4), EINVAL, "line 9" },
	{ FIELD("int; a", 4), EINVAL, "line 9" },
	{ FIELD("[4] a", 4), EINVAL, "line 9" },
	{ FIELD("int a[\1]", 4), EINVAL, "line 9" },
	{ FIELD("__data_loc char[] a", 2), EINVAL, "size 4" },
	{ FIELD("char a[8181]", 8181), E2BIG, "8188" },
	{ FIELD("int a", 4) HEADING, EINVAL, "another line: 'name: request'" },
};

TEST(a_bad_file_is_refused_with_its_cause)
{
	char *huge = calloc(1, PERFSIM_MAX_FORMAT_SIZE + 1);
	char *end = stpcpy(huge, HEADING);

	for (size_t i = 0; i < ARRAY_SIZE(bad_files); i++)
		assert_refused(bad_files[i].text, strlen(bad_files[i].text), bad_files[i].error,
			       bad_files[i].cause);
	assert_refused("n\0a\0m\0e\0", 8, EINVAL, "UTF-16");
	for (int i = 0; i <= PERFSIM_MAX_FIELDS; i++)
		end += sprintf(end, "field:u8 f%d;offset:8;size:1;signed:0;\n", i);
	assert_refused(huge, end - huge, E2BIG, "1024 fields");
	assert_refused(huge, PERFSIM_MAX_FORMAT_SIZE + 1, E2BIG, "limit");
	free(huge);
}

static const struct {
	struct perfsim_field field;
	const char *cause;
} slips[] = {
	{ { "int", "b", .offset = 12 }, "size 0" },
	{ { "int[3]", "b", .offset = 12, .size = 8, .length = 3 }, "equal elements" },
	{ { "int", "a", .offset = 12, .size = 4 }, "two fields" },
	{ { "int", "common_pid", .offset = 12, .size = 4 }, "two fields" },
	{ { "__data_loc char[]", "b", .offset = 12, .size = 8 }, "size 4" },
	{ { "typeof(a[0])", "b", .offset = 12, .size = 4 }, "parentheses" },
};

TEST_LOOP(a_slip_in_a_table_is_refused, ARRAY_SIZE(slips))
{
	const struct perfsim_field fields[] = { { "int", "a", .offset = 8, .size = 4 },
						slips[_i].field };

	ck_assert_int_eq(format_check(&(struct perfsim_format){ "a", "b", fields, 2, NULL }),
			 -EINVAL);
	ck_assert_ptr_nonnull(strstr(perfsim_error(), slips[_i].cause));
}

TEST(a_table_is_written_as_linux_6_12_would)
{
	const struct perfsim_field field = { "char[NAME_LENGTH]", "common_name", 8, 16, 16, false };
	char printed[1024];

	assert_ok(
		perfsim_format_print(&(struct perfsim_format){ "a", "request", &field, 1, "\"\"" },
				     42, printed, sizeof(printed)));
	ck_assert_str_eq(printed, FIELD("char common_name[16]", 16));
}

TEST(users_text_cannot_break_the_file)
{
	struct perfsim_field field = { "int", "a", .offset = 8, .size = 4 };
	struct perfsim_format format = { "xhci-hcd", "9p_request", &field, 1, "\"\"" };
	const char **const places[] = { &format.system, &format.name, &field.type, &field.name };
	const char *const bad[] = { "", "a\nID: 7", "a;", "../a", "a:b", "a\"", "a]", NULL };

	assert_ok(format_check(&format));
	for (size_t place = 0; place < ARRAY_SIZE(places); place++) {
		const char *const good = *places[place];

		for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
			*places[place] = bad[i];
			ck_assert_int_eq(perfsim_format_print(&format, 1, NULL, 0), -EINVAL);
		}
		*places[place] = good;
	}
	ck_assert_int_eq(perfsim_format_print(&format, 65536, NULL, 0), -EINVAL);
	format.print_fmt = "\"\"\nname: other";
	ck_assert_int_eq(format_check(&format), -EINVAL);
}

static const char *printed_by(const char *print_fmt)
{
	struct perfsim_format *parsed = parse(file);
	struct perfsim_format format = *parsed;
	static char line[256];

	format.print_fmt = print_fmt;
	assert_ok(perfsim_format_print_record(&format, &request, sizeof(request), line,
					      sizeof(line)));
	perfsim_format_free(parsed);
	return line;
}

static void assert_prints(const char *print_fmt, const char *wanted)
{
	ck_assert_str_eq(printed_by(print_fmt), wanted);
}

/* libtraceevent 1.7 writes an array in the first way, and 1.8 in the kernel's. */
static void assert_prints_every_field(const char *print_fmt)
{
	const char *line = printed_by(print_fmt);

	ck_assert_msg(!strcmp(line, EVERY_FIELD("80 443")) ||
			      !strcmp(line, EVERY_FIELD("{0x50,0x1bb}")),
		      "%s gives %s", print_fmt, line);
}

TEST(a_record_is_printed_by_its_print_fmt)
{
	assert_prints("\"%s opens %s\", REC->comm, __get_str(path)", "cat opens /etc");
	assert_prints("\"%d %s\", REC->ports[1] / 2, REC->argv ? \"yes\" : \"no\"", "221 yes");
	assert_prints("\"%s\", __print_symbolic(REC->argv, { 4096, \"page\" })", "page");
	assert_prints("\"%u\" \"!\", (unsigned char)(REC)->delta", "253!");
	assert_prints_every_field(NULL);
}

TEST(an_unsafe_print_fmt_gives_every_field)
{
	static const char *const unsafe[] = {
		"\"%d\", 1 / REC->common_pid",
		"\"%d\", REC->ports[99999999]",
		"\"%d\", REC->missing",
		"\"%d\", (REC->delta",
		"\"%d\", REC->",
		"\"%d\", -EC->delta",
		"\"%d\", REC->ports[-1]",
		"\"%s\", __print_symbolic(REC->delta, { 1, -\"one\" })",
		"\"%d %d\", REC->delta != 1 ? REC->delta : 0 REC->argv",
		"\"%d\", (un>signed)(REC->delta)",
		"\"%d\", unknown(REC->delta)",
		"\"%s\", __print_hex(REC->comm, 99999999)",
		"\"%s\", __get_str(comm)",
		"\"%s",
		"\"%d\", 1 / 0",
		"\"%s\", __print_symbolic(REC->missing, { 1, \"one\" })",
		"\"%d\", sizeof(int)",
		"\"%*d\", REC->ports, 1",
		"\"%999999999d\", 1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(unsafe); i++)
		assert_prints_every_field(unsafe[i]);
}

TEST(a_field_outside_the_record_is_refused)
{
	struct perfsim_format *format = parse(file);

	for (size_t size = 0; size < 44; size++)
		ck_assert_int_eq(perfsim_format_print_record(format, &request, size, NULL, 0),
				 -EBADMSG);
	ck_assert_int_eq(perfsim_format_print_record(format, &request, 44, NULL, 0), 14);
	perfsim_format_free(format);
}

static int parse_and_print(void)
{
	struct perfsim_format *format = NULL;
	ssize_t result = perfsim_format_parse("app", file, strlen(file), &format);

	if (!result)
		result = perfsim_format_print_record(format, &request, sizeof(request), NULL, 0);
	perfsim_format_free(format);
	return result < 0 ? (int)result : 0;
}

TEST(each_allocation_can_fail)
{
	test_fail_each_allocation(parse_and_print);
}
