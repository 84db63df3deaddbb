/*
 * The optimised program gives the reference evaluator's answer, on Linux's records and on damaged
 * ones, for random filters.
 */
#include "src/kernel/filter/name.h"
#include "tests/filter/generator.h"
#include "tests/filter/reference.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum {
	FILTERS = 3000,
	RECORDS = 24
};

/* A record in a block of exactly its size, so that a sanitizer sees any read past it. */
static bool agree(struct generator *g, const struct perfsim_filter *filter)
{
	const struct corpus *corpus = g->corpus;
	const struct corpus_record *real =
		&corpus->records[generator_below(g, corpus->record_count)];
	const bool damage = generator_below(g, 2);
	const size_t size =
		real->size - damage * generator_below(g, real->size - filter->fixed_size + 1);
	const struct perfsim_filter_env env = { generator_below(g, filter->syntax.cpus), real->comm,
						corpus->memory };
	uint8_t *record = memcpy(malloc(size), real->raw, size);

	for (int i = 0; damage && i < 16; i++)
		record[generator_below(g, size)] = "\0\0\1abc\x7f\x80\xff"[generator_below(g, 9)];

	const bool expected = reference_match(filter, record, size, &env);

	if (perfsim_filter_match(filter, record, size, &env) != expected)
		ck_abort_msg("%s: should give %d (seed %#lx)", filter->syntax.text, expected,
			     g->state);
	free(record);
	return expected;
}

TEST_LOOP(the_fast_evaluator_agrees_with_the_plain_one, 4)
{
	struct corpus *corpus = corpus_load(CORPUS_DIR);
	struct generator g = { _i, corpus, _i % 2 ? &odd_format : corpus->format };
	const struct perfsim_filter_options *options =
		PERFSIM_OPTIONS(filter_options, .memory = corpus->memory, .cpus = _i < 2 ? 4 : 300);
	char text[GENERATED_SIZE];
	int undecided = 0;

	for (int i = 0; i < FILTERS; i++) {
		struct perfsim_filter *filter;
		int passed = 0;

		generate_filter(&g, text);
		if (i % 4 == 0)
			generate_damage(&g, text);
		if (perfsim_filter_compile(g.format, text, options, &filter, NULL))
			continue;
		for (int r = 0; r < RECORDS; r++)
			passed += agree(&g, filter);
		undecided += passed && passed < RECORDS;
		perfsim_filter_free(filter);
	}
	/* Otherwise the generator has stopped making filters that tell anything. */
	ck_assert_int_gt(undecided, FILTERS / 3);
	corpus_free(corpus);
}

TEST(both_ways_to_gather_a_vector_of_flags_agree)
{
	for (uint32_t bits = 0; bits < 1 << NAME_SIZE; bits++) {
		name_vector flags = { 0 };

		for (int i = 0; i < NAME_SIZE; i++)
			flags[i] = bits >> i & 1 ? 0xff : 0;
		assert_that(name_bits(flags) == bits && name_bits_portable(flags) == bits);
	}
}

/* Two letters and a NUL make near misses common, at every place and length around a window's edges.
 */
static void make_strings_record(struct generator *g, uint8_t *record, size_t size)
{
	const uint32_t start = generator_below(g, size + 2), length = generator_below(g, 40);
	const uint32_t word = length << 16 | start, nuls = generator_below(g, 3);

	for (size_t i = 0; i < size; i++)
		record[i] = generator_below(g, 24) < nuls ? 0 : "aab"[generator_below(g, 3)];
	memcpy(record + sizeof(struct perfsim_trace_header), &word, sizeof(word));
}

static void make_strings_filter(struct generator *g, char *text)
{
	const bool is_wild = !generator_below(g, 4);

	text = stpcpy(text, generator_below(g, 2) ? "s ~ \"" : "s ~ \"*");
	for (uint32_t left = generator_below(g, generator_below(g, 2) ? 5 : 19); left; left--)
		*text++ = "aab?*"[generator_below(g, is_wild ? 5 : 3)];
	stpcpy(text, generator_below(g, 2) ? "\"" : "*\"");
}

TEST_LOOP(strings_agree_wherever_they_lie, 5)
{
	static const struct perfsim_field fields[] = {
		{ "__data_loc char[]", "s", 8, 4, 0, false },
		{ "__rel_loc char[]", "s", 8, 4, 0, false },
		{ "char[20]", "s", 12, 20, 20, false },
		{ "char[3]", "s", 12, 3, 3, false },
		{ "char[]", "s", 12, 0, 0, false },
	};
	const struct perfsim_format format = { "test", "strings", &fields[_i], 1, NULL };
	const struct perfsim_filter_env env = { 0 };
	struct generator g = { .state = _i };
	int passed = 0;

	for (int i = 0; i < FILTERS; i++) {
		struct perfsim_filter *filter;
		char text[32];

		make_strings_filter(&g, text);
		assert_ok(perfsim_filter_compile(&format, text, NULL, &filter, NULL));
		for (int r = 0; r < RECORDS; r++) {
			const size_t size =
				filter->fixed_size + generator_below(&g, r % 2 ? 8 : 50);
			uint8_t *record = malloc(size);

			make_strings_record(&g, record, size);

			const bool expected = reference_match(filter, record, size, &env);

			if (perfsim_filter_match(filter, record, size, &env) != expected)
				ck_abort_msg("%s: should give %d (filter %d)", text, expected, i);
			passed += expected;
			free(record);
		}
		perfsim_filter_free(filter);
	}
	ck_assert_int_gt(passed, FILTERS);
}
