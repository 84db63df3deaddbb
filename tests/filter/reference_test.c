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
