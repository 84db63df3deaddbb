/*
 * The engine's public calls: what they say to people, their limits, and their worst cases.
 * Whether filters mean what they do on Linux is for filter-replay and reference_test.c.
 */
#include "sim/text.h"
#include "tests/filter/corpus.h"
#include "tests/filter/reference.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <string.h>

static struct corpus *corpus;
static struct perfsim_filter_error error;
static struct perfsim_filter *filter;
static char text[PERFSIM_MAX_FILTER_LENGTH + 2];

static int compile(const char *source)
{
	if (!corpus)
		corpus = corpus_load(CORPUS_DIR);
	perfsim_filter_free(filter);
	filter = NULL;
	return perfsim_filter_compile(corpus->format, source,
				      PERFSIM_OPTIONS(filter_options, .memory = corpus->memory),
				      &filter, &error);
}

static void finish(void)
{
	perfsim_filter_free(filter);
	corpus_free(corpus);
}

struct example {
	const char *filter, *words;
};

TEST(the_program_shows_what_was_folded_and_reordered)
{
	static const struct example examples[] = {
		{ "u8v > 77", "0: if u8v is in 78..255 then accept else reject\n" },
		{ "name ~ \"b*\" && !(s8v >= 0 || u32v & 6)",
		  "0: if s8v is in -128..-1 and u32v has none of the bits 0x6 then go to 1 else reject\n"
		  "1: if name starts with \"b\" then accept else reject\n" },
		{ "u8v != 0 && s8v == 2 || s16v != 3",
		  "0: if s16v is not 3 or (u8v is not 0 and s8v is 2) then accept else reject\n" },
		{ "!(uptr.ustring != \"a\n\") || cpu & CPUS{0,2-3}",
		  "0: if uptr is not in user memory or is \"a\\012\" then accept else go to 1\n"
		  "1: if cpu is one of CPUs {0,2-3} then accept else reject\n" },
		{ "fn.function != msleep",
		  "0: if fn is not in 0xffffffff811b43e0..0xffffffff811b441f then accept else reject\n" },
		{ "u8v < 0 || u8v == 1 && u8v == 2", "0: reject\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		assert_ok(compile(examples[i].filter));
		ck_assert_uint_eq(perfsim_filter_explain(filter, NULL, 0),
				  strlen(examples[i].words));
		perfsim_filter_explain(filter, text, sizeof(text));
		ck_assert_str_eq(text, examples[i].words);
	}
	finish();
}

TEST(hints_name_the_cause)
{
	static const struct example examples[] = {
		{ "u8v = 1", "write ==" },
		{ "u8v => 1", "write >=" },
		{ "u8v <> 1", "write !=" },
		{ "name !~ \"a\"", "no !~" },
		{ "flag", "needs an operator" },
		{ "flag && u8v == 1", "a field alone" },
		{ "flag == true", "write 1" },
		{ "u8v == 1 and s8v == 2", "write &&" },
		{ "u8v == 1 OR s8v == 2", "write ||" },
		{ "u8v == 1 | s8v == 2", "write ||" },
		{ "u8v & 1 == 1", "one operator" },
		{ "not u8v == 1", "write !" },
		{ "name == \u201cbash\u201d", "curly quote" },
		{ "name == \"bash\u201d", "curly quote" },
		{ "u8v\u00a0== 1", "no-break space" },
		{ "name == \"bash", "no closing quote" },
		{ "name == \"a || name == \"b", "is a quote missing" },
		{ "name == bash", "in quotes" },
		{ "name == 1", "in quotes" },
		{ "u8v == \"1\"", "no quotes" },
		{ "nmae == \"a\"", "did you mean 'name'" },
		{ "U32V == 1", "did you mean 'u32v'" },
		{ "pid == 1", "did you mean 'common_pid'" },
		{ "elephant == 1", "the fields are u64v, s64v" },
		{ "1 == u8v", "starts with the field" },
		{ "0", "only in tracefs" },
		{ "", "empty" },
		{ "u8v == -1", "unsigned" },
		{ "u8v == 08", "octal" },
		{ "u8v == 1UL", "no suffix" },
		{ "u64v == 18446744073709551616", "does not fit" },
		{ "cpu & CPUS{4}", "0 to 3" },
		{ "(fn.function == kfree)", "next space" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		ck_assert_int_eq(compile(examples[i].filter), -error.error);
		ck_assert_msg(strstr(error.hint, examples[i].words), "%s: %s", examples[i].filter,
			      error.hint);
		ck_assert_ptr_nonnull(strstr(perfsim_error(), error.hint));
	}
	finish();
}

TEST(warnings_are_for_filters_that_cannot_mean_what_they_say)
{
	static const struct example examples[] = {
		{ "u8v == 513",
		  "u8v == 513: the number is cut to the field's 8 bits, so it means 1\n" },
		{ "s8v == 255", "it means -1" },
		{ "s16v > -32769", "it means 32767" },
		{ "u32v == 010", "octal, so it means 8" },
		{ "u8v < 0", "can never match" },
		{ "u8v <= 255", "always matches" },
		{ "arr != 0", "can never match" },
		{ "cpu & 1", "can never match" },
		{ "cpu == CPUS{0,1}", "can never match" },
		{ "cpu == 4", "can never match: the CPUs are 0 to 3" },
		{ "comm == \"seventeen-letters\"", "can never match" },
		{ "comm == \"sixteen--letters\"", "can never match" },
		{ "u8v == 1 && u8v == 2", "contradict" },
		{ "u8v != 1 || u8v != 2", "always matches" },
		{ "list == 1", "offset and length" },
		{ "quad == 1", "one integer" },
		{ "name == \"ba*\"", "only with ~" },
		{ "name ~ \"1*\"", "starts with a digit" },
		{ "name ~ \"[^a]*\"", "[!...]" },
		{ "name.ustring == \"a\"", ".ustring does nothing" },
		{ "u8v == 255 && s8v >= -127 && s8v & 0x80 && u16v & 0755 && u32v != 07", NULL },
		{ "s64v != -1 && u64v != 0xffffffffffffffff && cpu == 3 && mask & CPUS{1}", NULL },
		{ "name == \"0123456789abcdef\" || uptr.ustring ~ \"*[!a]\"", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		const char *words = examples[i].words;

		assert_ok(compile(examples[i].filter));
		perfsim_filter_warnings(filter, text, sizeof(text));
		ck_assert_msg(words ? !!strstr(text, words) : !*text, "%s: %s", examples[i].filter,
			      text);
	}
	finish();
}

TEST(warnings_know_what_linux_puts_in_a_field)
{
	static const struct perfsim_field fields[] = {
		{ "char[16]", "prev_comm", 8, 16, 16, false },
		{ "const char *", "filename", 24, 8, 0, false },
		{ "int", "__syscall_nr", 32, 4, 0, true },
	};
	static const struct {
		size_t field_count;
		const char *filter, *warnings;
	} examples[] = {
		{ 2, "prev_comm == \"systemd-journald\"",
		  "can never match: a task's name has at most 15 bytes\n" },
		{ 2, "prev_comm ~ \"systemd-journald*\"",
		  "can never match: a task's name has at most 15 bytes\n" },
		{ 2, "prev_comm != \"systemd-journald\"",
		  "always matches: a task's name has at most 15 bytes\n" },
		{ 2, "prev_comm == \"systemd-journal\"", NULL },
		{ 2, "filename == \"/etc/passwd\"", NULL },
		{ 3, "filename == \"/etc/passwd\"",
		  "can never match: it points to the user's memory, so write filename.ustring\n" },
		{ 3, "filename != \"/etc/passwd\"",
		  "can never match: it points to the user's memory, so write filename.ustring\n" },
		{ 3, "filename.ustring ~ \"/etc/*\"", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		const struct perfsim_format format = { "a", "b", fields, examples[i].field_count,
						       NULL };
		struct perfsim_filter *made;
		char expected[200] = "";

		if (examples[i].warnings)
			snprintf(expected, sizeof(expected), "%s: %s", examples[i].filter,
				 examples[i].warnings);
		assert_ok(perfsim_filter_compile(&format, examples[i].filter, NULL, &made, NULL));
		perfsim_filter_warnings(made, text, sizeof(text));
		ck_assert_str_eq(text, expected);
		perfsim_filter_free(made);
	}
}

TEST(bad_arguments_are_refused)
{
	const struct perfsim_field field = { "__data_loc char[]", "s", 8, 2, 0, false };
	const struct perfsim_format malformed = { "a", "b", &field, 1, NULL };
	const uint8_t record[112] = { 0 };
	struct perfsim_filter *none = NULL;

	ck_assert_int_eq(compile(NULL), -EFAULT);
	memset(text, ' ', PERFSIM_MAX_FILTER_LENGTH + 1);
	ck_assert_int_eq(compile(text), -EINVAL);
	ck_assert_ptr_null(error.message);
	ck_assert_int_eq(perfsim_filter_compile(NULL, "cpu == 0", NULL, &none, NULL), -EINVAL);
	ck_assert_int_eq(perfsim_filter_compile(&malformed, "cpu == 0", NULL, &none, NULL),
			 -EINVAL);
	ck_assert_int_eq(perfsim_filter_compile(corpus->format, "cpu == 0",
						PERFSIM_OPTIONS(filter_options, .cpus = 8193),
						&none, NULL),
			 -EINVAL);
	ck_assert_ptr_null(none);

	assert_ok(compile("cpu == 0 && comm == \"\" && comm ~ \"![a]\" && !(ptr ~ \"*\")"));
	ck_assert_int_eq(perfsim_filter_match(filter, record, sizeof(record), NULL), 1);
	ck_assert_int_eq(perfsim_filter_match(filter, record, sizeof(record) - 1, NULL), -EINVAL);
	ck_assert_int_eq(perfsim_filter_match(filter, NULL, sizeof(record), NULL), -EINVAL);
	finish();
}

static int compile_every_kind(void)
{
	static const char source[] = "(whole > 1 && cpu == 2 || half == 3) && eight ~ \"a*b\" && "
				     "forty ~ \"[ab]*\" && mask & CPUS{1,2}";
	struct perfsim_filter *made = NULL;
	const int result = perfsim_filter_compile(&odd_format, source, NULL, &made, NULL);

	perfsim_filter_free(made);
	return result;
}

TEST(running_out_of_memory_leaks_nothing)
{
	test_fail_each_allocation(compile_every_kind);
}

/* As many of @before as fit, @middle, and as many of @after. */
static const char *fill(const char *before, const char *middle, const char *after)
{
	const size_t times =
		(PERFSIM_MAX_FILTER_LENGTH - strlen(middle)) / (strlen(before) + strlen(after));
	struct text out = text_start(text, sizeof(text));

	for (size_t i = 0; i < 2 * times + 1; i++)
		text_printf(&out, "%s", i < times ? before : i == times ? middle : after);
	return text;
}

static void *run_worst_cases(void *unused UNUSED)
{
	static const char *const shapes[][3] = {
		{ "(", "u8v>1", ")" },
		{ "!(", "u8v>1", ")" },
		{ "!", "u8v>1", "" },
		{ "fn>1||", "fn<1", "" },
		{ "fn>1&&(ch>1||(", "fn<1", "))" },
		{ "((", "fn<1", "&&ch>1)||s8v>1)" },
		{ "fn<0||(fn>=0&&(", "ch>1", "))" },
		{ "ptr~\"*a\"&&!(", "ch>1", ")" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		assert_ok(compile(fill(shapes[i][0], shapes[i][1], shapes[i][2])));
		assert_that(perfsim_filter_explain(filter, NULL, 0));
		for (int r = 0; r < corpus->record_count; r++) {
			const struct corpus_record *record = &corpus->records[r];
			const struct perfsim_filter_env env = { record->cpu, record->comm,
								corpus->memory };

			assert_that(perfsim_filter_match(filter, record->raw, record->size, &env) ==
				    reference_match(filter, record->raw, record->size, &env));
		}
	}
	return NULL;
}

/* Recursing on a nesting of 2,000 would overflow the least stack that the host allows. */
TEST(the_deepest_and_longest_filters_need_little_stack)
{
	pthread_attr_t attributes;
	pthread_t thread;

	assert_ok(compile("cpu == 0"));
	pthread_attr_init(&attributes);
	ck_assert(!pthread_attr_setstacksize(&attributes, max_u64(PTHREAD_STACK_MIN, 32768)));
	ck_assert(!pthread_create(&thread, &attributes, run_worst_cases, NULL));
	pthread_join(thread, NULL);
	finish();
}

/* A matcher that backtracked over its stars would never finish the first of these. */
TEST_LOOP(the_worst_globs_finish_on_the_largest_record, 2)
{
	static char record[PERFSIM_MAX_RECORD_SIZE];
	const uint32_t start = 112, location = (sizeof(record) - start) << 16 | start;
	char term[300];
	struct text out = text_start(term, sizeof(term));

	text_printf(&out, "dyn~\"*");
	for (int i = 0; i < 126; i++)
		text_printf(&out, _i ? "a?" : "a*");
	text_printf(&out, "b*\"||");
	assert_ok(compile(fill(term, "fn<0", "")));

	memset(record + start, 'a', sizeof(record) - start);
	memcpy(record + perfsim_format_field(corpus->format, "dyn")->offset, &location, 4);
	ck_assert_int_eq(perfsim_filter_match(filter, record, sizeof(record), NULL), 0);
	record[sizeof(record) - 1] = 'b';
	ck_assert_int_eq(perfsim_filter_match(filter, record, sizeof(record), NULL), 1);
	finish();
}
