/*
 * Format files in the shapes that other kernels have: Android's, RHEL's and those with PREEMPT_RT.
 * Each loads, prints back byte for byte, filters, and prints its records.
 */
#include "src/kernel/trace/format.h"
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <stdio.h>
#include <string.h>

#define LINE(declaration, offset, size) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define HEADING                                                                     \
	"name: parcel\nID: 310\nformat:\n" LINE("unsigned short common_type", 0, 2) \
		LINE("unsigned char common_flags", 2, 1)                            \
			LINE("unsigned char common_preempt_count", 3,               \
			     1) "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
#define FILE_OF(header, fields, print_fmt) HEADING header "\n" fields "\nprint fmt: " print_fmt "\n"
#define ONE(declaration, size, print_fmt) FILE_OF("", LINE(declaration, 8, size), print_fmt)
#define LONGER LINE("unsigned char common_lazy", 8, 1) LINE("int common_padding", 10, 2)

/* A print fmt that cannot be followed, so that every field is printed. */
#define UNKNOWN "\"%s\", unknown()"

static const struct shape {
	const char *file;
	char bytes[24]; /* the record after its first eight */
	size_t size;	/* of the whole record */
	const char *matching, *missing, *printed;
} shapes[] = {
	/* Longer headers, and a field that only looks like a part of one. */
	{ FILE_OF(LONGER, LINE("u32 grams", 12, 4), "\"%u %u\", REC->grams, REC->common_lazy"),
	  "\2\0\0\0\7", 16, "grams == 7 && common_lazy == 2", "common_padding != 0", "7 2" },
	{ FILE_OF(LONGER, LINE("u32 grams", 12, 4), UNKNOWN), "\2\0\0\0\7", 16, "grams == 7",
	  "grams == 2", "grams=7" },
	{ FILE_OF(LONGER, "", "\"sent\", "), "\2", 12, "common_lazy & 2", "common_lazy & 1", "" },
	{ FILE_OF(LONGER, LINE("u32 common_fee", 12, 4), UNKNOWN), "\2\0\0\0\7", 16,
	  "common_fee == 7", "common_fee == 2", "common_fee=7" },
	{ ONE("u32 common_fee", 4, UNKNOWN), "\7", 12, "common_fee > 6", "common_fee > 7",
	  "common_fee=7" },

	/* Size 0. */
	{ ONE("char note", 0, "\"%s\", REC->note"), "glass", 14, "!(note == 0)",
	  "note == 103 || note != 103", "glass" },
	{ ONE("char note[]", 0, UNKNOWN), "glass", 14, "note == \"glass\"", "note == \"g\"",
	  "note=glass" },
	{ ONE("char note[0]", 0, UNKNOWN), "glass", 14, "note ~ \"*ss\"", "note == \"\"",
	  "note=glass" },

	/* A name twice. */
	{ FILE_OF("", LINE("u32 kind", 8, 4) LINE("u32 kind", 12, 4), "\"%u\", REC->kind"),
	  "\1\0\0\0\2", 16, "kind == 2", "kind == 1", "1" },
	{ FILE_OF("", LINE("u32 kind", 8, 4) LINE("u32 kind", 12, 4), UNKNOWN), "\1\0\0\0\2", 16,
	  "kind == 2", "kind == 1", "kind=1 kind_2=2" },
	{ ONE("u32 common_pid", 4, UNKNOWN), "\xff\xff\xff", 12, "common_pid == 0xffffff",
	  "common_pid < 0xffffff", "common_pid_1=16777215" },

	/* Lengths that are names or expressions. */
	{ ONE("char town[TOWN_LENGTH]", 8, "\"%s\", REC->town"), "Ely", 16, "town == \"Ely\"",
	  "town == \"El\"", "Ely" },
	{ ONE("u16 sides[(1 << 1) + 1]", 6, "\"%u\", REC->sides[2]"), "\1\0\2\0\3", 16, "cpu == 0",
	  "sides == 1", "3" },
	{ FILE_OF("",
		  LINE("u32 grams", 8, 4) LINE("u32 pence", 12, 4) LINE("code_t code[CODES]", 16, 8)
			  LINE("u8 last", 24, 1),
		  "\"%u\", REC->last"),
	  { [16] = 5 },
	  28,
	  "last == 5",
	  "last == 0",
	  "5" },
	{ ONE("u8 stamps[(sizeof(all) / sizeof((all)[0]) + sizeof(struct { int:-!!(0); }))]", 2,
	      "\"%u\", REC->stamps[1]"),
	  "\1\2", 12, "stamps == 0x201", "stamps == 1", "2" },
	{ ONE("char town[sizeof(\"Ely\")]", 4, UNKNOWN), "Ely", 12, "town ~ \"E*\"",
	  "town ~ \"y*\"", "town=Ely" },
	{ ONE("u8 grid[2][2]", 4, "\"%u\", REC->grid[3]"), "\1\2\3\4", 12, "grid & 1", "grid & 2",
	  "4" },

	/* Sizes that disagree with the type. */
	{ ONE("id_t ids[3]", 4, UNKNOWN), "\7", 12, "ids == 7", "ids == 0", "ids=07 00 00 00" },
	{ ONE("unsigned int grams", 8, "\"%llx\", REC->grams"), "\7\0\0\0\1", 16,
	  "grams == 0x100000007", "grams == 7", "100000007" },
	{ ONE("char *town", 1, "\"%u\", REC->town"), "E", 12, "cpu == 0", "town == 0", "69" },
	{ ONE("__data_loc char[] town", 8, "\"%s\", __get_str(town)"), "\x10\0\4\0\1\1\1\1Ely", 20,
	  "town == \"Ely\"", "town == \"\"", "Ely" },
	{ ONE("__rel_loc char[] town", 8, "\"%s\", __get_rel_str(town)"), "\4\0\4\0\1\1\1\1Ely", 20,
	  "town == \"Ely\"", "town == \"\"", "Ely" },

	/* Other spellings. */
	{ ONE("char[4] town", 4, UNKNOWN), "Ely", 12, "town == \"Ely\"", "town == \"\"",
	  "town=Ely" },
	{ ONE("char  town [4]", 4, UNKNOWN), "Ely", 12, "town == \"Ely\"", "town == \"\"",
	  "town=Ely" },
	{ ONE("const char __attribute__((user)) * at", 8, UNKNOWN), "\x20", 16, "at == 32",
	  "at == 0", "at=0x20" },
	{ ONE("typeof(((struct parcel *)0)->grams) grams", 4, "\"%u\", REC->grams"), "\7", 12,
	  "grams == 7", "grams == 0", "7" },

	/* Linux escapes nothing in a print fmt. */
	{ ONE("u32 grams", 4, "\"%u\r\n\", REC->grams"), "\7", 12, "grams == 7", "grams == 0",
	  "grams=7" },
	{ ONE("u32 grams", 4, "\"a 5\" box\nof %u\", REC->grams"), "\7", 12, "grams == 7",
	  "grams == 0", "grams=7" },
};

static struct perfsim_tracepoint *tracepoint;

static void free_tracepoint(void)
{
	assert_ok(perfsim_tracepoint_free(tracepoint));
}

static struct perfsim_format *parse(const char *file)
{
	struct perfsim_format *format;

	assert_ok(perfsim_format_parse("post", file, strlen(file), &format));
	return format;
}

static struct perfsim_machine *load(const struct shape *shape)
{
	struct perfsim_format *format = parse(shape->file);

	assert_ok(perfsim_tracepoint_define(format, &tracepoint));
	perfsim_format_free(format);
	test_at_end(free_tracepoint);

	struct perfsim_machine *machine = RIG();

	assert_ok(perfsim_tracepoint_register_as(machine, tracepoint, 310));
	return machine;
}

static void fire(const struct shape *shape)
{
	_Alignas(uint64_t) char record[8 + sizeof(shape->bytes)] = "";

	memcpy(record + 8, shape->bytes, sizeof(shape->bytes));
	perfsim_tracepoint_fire(tracepoint, record, shape->size);
}

#define PARCELS(...) PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 310, __VA_ARGS__)

TEST_LOOP(tracefs_shows_the_same_bytes, ARRAY_SIZE(shapes))
{
	char shown[2048];

	assert_ok(perfsim_file_read(load(&shapes[_i]),
				    "/sys/kernel/tracing/events/post/parcel/format", shown,
				    sizeof(shown)));
	ck_assert_str_eq(shown, shapes[_i].file);
}

TEST_LOOP(a_hit_is_filtered_recorded_and_printed, ARRAY_SIZE(shapes))
{
	const struct shape *shape = &shapes[_i];
	char line[256];

	load(shape);

	struct perfsim_event *missing = open_self(PARCELS());
	struct perf_event_attr *attr = PARCELS(.sample_period = 1, .sample_type = PERF_SAMPLE_RAW);
	struct perfsim_event *matching = open_self(attr);
	struct perfsim_reader reader;
	struct perfsim_sample sample;

	assert_ok(perfsim_reader_init(&reader, map_pages(matching, 1), attr, 0));
	assert_ok(perfsim_event_set_filter(missing, shape->missing));
	assert_ok(perfsim_event_set_filter(matching, shape->matching));
	fire(shape);
	ck_assert(perfsim_event_count(missing) == 0 && perfsim_event_count(matching) == 1);
	assert_that(perfsim_reader_next_sample(&reader, &sample) == 1 &&
		    sample.raw_size >= shape->size);
	ck_assert_mem_eq((const char *)sample.raw + 8, shape->bytes, shape->size - 8);
	assert_ok(perfsim_format_print_record(tracepoint->format, sample.raw, shape->size, line,
					      sizeof(line)));
	ck_assert_str_eq(line, shape->printed);
}

TEST(stock_perf_reads_a_recording_with_a_longer_header)
{
	struct perf_event_attr *attr = PARCELS(.sample_period = 1, .sample_type = PERF_SAMPLE_RAW);
	struct perfsim_reader reader;
	struct perfsim_data *data;

	test_need_perf();
	test_enter_scratch_folder();
	load(&shapes[0]);

	struct perfsim_event *event = open_self(attr);

	assert_ok(perfsim_reader_init(&reader, map_pages(event, 1), attr, 0));
	assert_ok(perfsim_data_create("perf.data", NULL, &data));
	assert_ok(perfsim_data_add_event(
		data, PERFSIM_OPTIONS(data_event, .attr = attr, .format = tracepoint->format,
				      .ids = (uint64_t[]){ id_of(event) }, .id_count = 1)));
	fire(&shapes[0]);
	assert_ok(perfsim_data_drain(data, &reader));
	assert_ok(perfsim_data_commit(data));
	assert_contains(test_shell(0, "perf script -i perf.data -F trace:event,trace"),
			"post:parcel: 7 2\n");
}

static const struct {
	const char *file, *type;
	uint32_t length;
} arrays[] = {
	{ ONE("char a[NAME_LENGTH]", 16, "\"\""), "char[NAME_LENGTH]", 16 },
	{ ONE("const unsigned short a[3 + 1]", 8, "\"\""), "const unsigned short[3 + 1]", 4 },
	{ ONE("__u32 a[0x2]", 8, "\"\""), "__u32[0x2]", 2 },
	{ ONE("unsigned long a[COUNT]", 8, "\"\""), "unsigned long[COUNT]", 0 },
	{ ONE("u32 a[3]", 4, "\"\""), "u32[3]", 0 },
};

TEST_LOOP(an_array_has_a_length_if_the_file_shows_it, ARRAY_SIZE(arrays))
{
	struct perfsim_format *format = parse(arrays[_i].file);

	ck_assert_str_eq(format->fields[0].type, arrays[_i].type);
	ck_assert_uint_eq(format->fields[0].length, arrays[_i].length);
	perfsim_format_free(format);
}

TEST_LOOP(a_longer_header_survives_pasting, 3)
{
	static const char *const newlines[] = { "\n", "\n\n", " \r\n" };
	const char *file = shapes[_i ? 3 : 0].file;
	char text[2048], *end = text;

	for (const char *at = file; *at; at++)
		if (*at != '\n')
			*end++ = *at;
		else if (_i || at[1] != '\n') /* the first round has no blank lines */
			end = stpcpy(end, newlines[_i]);
	*end = '\0';

	struct perfsim_format *format = parse(text);

	assert_ok(perfsim_format_print(format, 310, text, sizeof(text)));
	ck_assert_str_eq(text, file);
	perfsim_format_free(format);
}

/* Put in, take out or change one byte of the fields in @text. */
static void damage(char *text, uint64_t *seed)
{
	static const char bytes[] = "[]()*; \t\n\"_a09:{";
	char *const start = text + strlen(HEADING);
	char *at = start + test_random(seed) % (strstr(text, "print fmt:") - start);
	const uint64_t how = test_random(seed) % 3;

	memmove(at + (how == 0), at + (how == 1), strlen(at + (how == 1)) + 1);
	if (how != 1)
		*at = bytes[test_random(seed) % strlen(bytes)];
}

/* Under LeakSanitizer this also shows that libtraceevent is given nothing that it leaks on. */
TEST(a_damaged_file_is_refused_or_reads_back_as_it_was_read)
{
	static const char zeros[PERFSIM_MAX_RECORD_SIZE];
	char text[2048], again[2048];
	struct perfsim_format *format;
	uint64_t seed = 1;
	int loaded = 0;

	for (int round = 0; round < 20000; round++) {
		snprintf(text, sizeof(text), "%s", shapes[round % ARRAY_SIZE(shapes)].file);
		for (int times = 0; times <= round % 3; times++)
			damage(text, &seed);

		const int error = perfsim_format_parse("post", text, strlen(text), &format);

		assert_that(!error || error == -EINVAL || error == -E2BIG);
		if (error)
			continue;
		loaded++;
		assert_ok(perfsim_format_print(format, 310, text, sizeof(text)));
		if (perfsim_format_print_record(format, zeros, sizeof(zeros), NULL, 0) < 0)
			ck_abort_msg("%s: %s", perfsim_error(), text);
		perfsim_format_free(format);
		format = parse(text);
		assert_ok(perfsim_format_print(format, 310, again, sizeof(again)));
		assert_that(strcmp(text, again) == 0);
		perfsim_format_free(format);
	}
	ck_assert_int_gt(loaded, 2000);
}
