/*
 * The tool side, on buffers that no unit wrote: each rule, the audit, and a plain model of both.
 */
#include "src/user/aux/reader.h"
#include "tests/support/test.h"

#include <string.h>

enum {
	MAX_LENGTH = 128 << 10
};

static uint8_t bytes[MAX_LENGTH];
static struct perf_event_mmap_page page;
static struct perfsim_aux_buffer buffer;
static struct perfsim_aux_reader *reader;
static struct perfsim_aux_chunk chunk;

#define START(length, ...) start(length, PERFSIM_OPTIONS(aux_reader_options, __VA_ARGS__))

static void start(size_t length, const struct perfsim_aux_reader_options *options)
{
	memset(bytes, 0, length);
	page = (struct perf_event_mmap_page){ .aux_size = length };
	buffer = (struct perfsim_aux_buffer){ .page = &page, .bytes = bytes };
	assert_ok(perfsim_aux_reader_create(options, &reader));
}

static int snapshot_at(uint64_t head)
{
	page.aux_head = head;
	return perfsim_aux_snapshot(reader, &buffer, &chunk);
}

static void assert_snapshot(uint64_t head, uint64_t corrected_old, uint64_t corrected_head)
{
	assert_ok(snapshot_at(head));
	ck_assert_uint_eq(chunk.old, corrected_old);
	ck_assert_uint_eq(chunk.head, corrected_head);
}

TEST(every_search_sees_each_word_and_no_other)
{
	static bool (*const searches[])(const void *, size_t) = { aux_any_word, aux_any_word_scalar,
								  aux_any_word_vector };

	for (size_t form = 0; form < ARRAY_SIZE(searches); form++)
		for (size_t count = 0; count < 200; count += 1 + count / 70) {
			uint8_t *words = bytes + 8 + count % 8;

			for (ssize_t at = -1; at <= (ssize_t)count * 8; at++) {
				words[at] = 0x80 >> count % 8;
				assert_that(searches[form](words, count) ==
					    (at >= 0 && at < (ssize_t)count * 8));
				words[at] = 0;
			}
		}
}

TEST(the_search_has_a_window_and_a_memory)
{
	START(10000, .rule = PERFSIM_WRAP_SEARCH);
	bytes[10000 - 4096 - 1] = 1;
	assert_snapshot(3000, 0, 3000);
	assert_snapshot(1000, 3000, 11000);
	assert_snapshot(2000, 1000, 2000);
	bytes[10000 - 4096] = 1;
	assert_snapshot(2000, 2000, 12000);
	bytes[10000 - 4096] = 0;
	assert_snapshot(2500, 2500, 12500);
	buffer.index = 1;
	ck_assert_int_eq(snapshot_at(2500), 0);
	perfsim_aux_reader_destroy(reader);
}

TEST(spe_does_not_search_before_its_head)
{
	START(8192, .rule = PERFSIM_WRAP_SPE);
	memset(bytes, 1, 8000);
	assert_snapshot(8000, 0, 8000);
	assert_snapshot(7992, 7992, 7992 + 8192);
	buffer.index = 1;
	memset(bytes, 0, 8192);
	assert_snapshot(8192, 0, 8192);
	assert_snapshot(16, 16, 16 + 8192);
	perfsim_aux_reader_destroy(reader);
}

TEST(pt_compares_a_reference_that_never_follows_the_head)
{
	START(MAX_LENGTH, .rule = PERFSIM_WRAP_PT);
	assert_snapshot(5000, 0, 5000);
	memset(bytes + 5000, 1, 1000);
	assert_snapshot(6000, 5000, 6000);
	assert_snapshot(20000, 20000, 20000 + MAX_LENGTH); /* the saved bytes are not at the end */
	assert_snapshot(30000, 20000, 30000);		   /* and the answer is not remembered */
	assert_snapshot(MAX_LENGTH - 4096, 30000, MAX_LENGTH - 4096);
	assert_snapshot(MAX_LENGTH - 4095, MAX_LENGTH - 4095, 2 * MAX_LENGTH - 4095);
	perfsim_aux_reader_destroy(reader);

	/* With a small snapshot, or a large reference, it searches. */
	for (int large = 0; large < 2; large++) {
		START(MAX_LENGTH, .rule = PERFSIM_WRAP_PT, .snapshot_size = large ? 0 : 64 << 10,
		      .psb_period = large ? 32 << 10 : 0);
		memset(bytes, 1, 6000);
		assert_snapshot(6000, 0, 6000);
		assert_snapshot(7000, 6000, 7000);
		perfsim_aux_reader_destroy(reader);
	}
}

static int answer(int index, const void *given, size_t length, uint64_t head, void *data)
{
	assert_that(index == 7 && given == bytes && length == 1000 && head == page.aux_head);
	return *(int *)data;
}

static int take_ten(int index UNUSED, const void *given UNUSED, size_t length UNUSED,
		    uint64_t *head, uint64_t *old, void *data UNUSED)
{
	*old = *head - 10;
	return 0;
}

TEST(callbacks_decide_and_the_older_form_wins)
{
	int result = -EIO;

	START(1000, .rule = PERFSIM_WRAP_SPE, .has_wrapped = answer, .data = &result);
	buffer.index = 7;
	ck_assert_int_eq(snapshot_at(300), -EIO);
	ck_assert_uint_eq(buffer.old, 0);
	result = 1;
	assert_snapshot(300, 300, 1300);
	perfsim_aux_reader_destroy(reader);

	START(1000, .has_wrapped = answer, .find_snapshot = take_ten);
	assert_snapshot(300, 290, 300);
	perfsim_aux_reader_destroy(reader);

	START(1000, .rule = PERFSIM_WRAP_NONE);
	assert_snapshot(1250, 0, 1250);
	ck_assert_uint_eq(chunk.size, 250);
	perfsim_aux_reader_destroy(reader);
}

static struct perfsim_aux_reader *grown;
static int failures;

/* Each failure must leave the answers for 3 and 63, and a later try must work. */
static int grow_bitmap(void)
{
	int result = perfsim_aux_reader_create(
		PERFSIM_OPTIONS(aux_reader_options, .rule = PERFSIM_WRAP_SEARCH), &grown);

	if (result)
		return result;
	bytes[0] = 1;
	result = perfsim_aux_search(grown, 3, bytes, 64);
	if (result == 1 && perfsim_aux_search(grown, 63, bytes, 64) == 1) {
		page = (struct perf_event_mmap_page){ .aux_size = 64, .aux_head = 8 };
		buffer = (struct perfsim_aux_buffer){ .page = &page, .bytes = bytes, .index = 64 };
		result = perfsim_aux_snapshot(grown, &buffer, &chunk);
		failures += result == -ENOMEM && buffer.old == 0;
		bytes[0] = 0;
		for (int index = 0; index < 64; index++)
			assert_that(perfsim_aux_search(grown, index, bytes, 64) ==
				    (index == 3 || index == 63));
	}
	perfsim_aux_reader_destroy(grown);
	return result < 0 ? result : 0;
}

TEST(a_bitmap_that_cannot_grow_loses_no_answer)
{
	test_fail_each_allocation(grow_bitmap);
	ck_assert_int_eq(failures, 1);
}

static int use_a_reference(void)
{
	struct perfsim_aux_audit *audit = NULL;
	int result = perfsim_aux_reader_create(
		PERFSIM_OPTIONS(aux_reader_options, .rule = PERFSIM_WRAP_PT), &reader);

	if (result)
		return result;
	page.aux_size = MAX_LENGTH;
	buffer = (struct perfsim_aux_buffer){ .page = &page, .bytes = bytes, .index = 70 };
	result = snapshot_at(0) ?: perfsim_aux_audit_create(&buffer, &audit);
	perfsim_aux_audit_destroy(audit);
	perfsim_aux_reader_destroy(reader);
	return result;
}

TEST(running_out_of_memory_leaks_nothing)
{
	test_fail_each_allocation(use_a_reference);
}

TEST(bad_input_is_refused)
{
	struct perfsim_aux_score score;

	ck_assert_int_eq(
		perfsim_aux_reader_create(PERFSIM_OPTIONS(aux_reader_options, .rule = 4), &reader),
		-EINVAL);
	ck_assert_int_eq(perfsim_aux_reader_create(
				 PERFSIM_OPTIONS(aux_reader_options, .search_bytes = 12), &reader),
			 -EINVAL);
	ck_assert_int_eq(
		perfsim_aux_survey(PERFSIM_OPTIONS(aux_survey_options, .length = 8 << 20), &score),
		-EINVAL);
	START(0, .rule = PERFSIM_WRAP_SEARCH);
	ck_assert_int_eq(snapshot_at(1), -EINVAL);
	page.aux_size = 64;
	page.aux_head = 65;
	ck_assert_int_eq(perfsim_aux_peek(reader, &buffer, &chunk), -EBADMSG);
	ck_assert_int_eq(perfsim_aux_search(reader, -1, bytes, 64), -EINVAL);
	ck_assert_int_eq(perfsim_aux_search(reader, PERFSIM_MAX_AUX_BUFFERS, bytes, 64), -EINVAL);
	perfsim_aux_reader_destroy(reader);
}

/* The model keeps the whole stream, and which of its bytes a snapshot has had. */
enum {
	MODEL_LENGTH = 700,
	MODEL_SNAPSHOTS = 6,
	MODEL_STREAM = 3 * MODEL_LENGTH * MODEL_SNAPSHOTS,
};

struct model {
	size_t length, search_bytes, limit;
	uint8_t stream[MODEL_STREAM];
	bool had[MODEL_STREAM];
	size_t written, seen, last_head;
	uint64_t gone;
	bool said_wrapped;
};

static size_t model_step(const struct model *model, uint64_t *seed)
{
	const size_t length = model->length;
	const size_t steps[] = { 0,
				 length,
				 length - model->written % length,
				 test_random(seed) % length,
				 test_random(seed) % (length / 4 + 1),
				 test_random(seed) % (3 * length) };

	return steps[test_random(seed) % ARRAY_SIZE(steps)];
}

static void model_write(struct model *model, uint64_t *seed, unsigned int percent_set)
{
	for (size_t left = model_step(model, seed); left; left--, model->written++)
		bytes[model->written % model->length] = model->stream[model->written] =
			test_random(seed) % 100 < percent_set ? 1 + test_random(seed) % 255 : 0;
}

/* How many of the newest bytes a snapshot takes. */
static size_t model_size(struct model *model)
{
	const size_t length = model->length, end = length - length % 8;
	const size_t head = model->written % length, last = model->last_head;

	for (size_t at = end - min_u64(end, model->search_bytes); at < end; at++)
		model->said_wrapped |= bytes[at];
	model->last_head = head;
	return min_u64(model->said_wrapped ? length : (head + length - last) % length,
		       model->limit ?: length);
}

static void check_chunk(struct model *model, size_t size, uint64_t *counts, const uint8_t *fates)
{
	assert_that(chunk.size == size && chunk.wrapped == model->said_wrapped);
	for (size_t i = 0; i < size; i++) {
		const size_t piece = i >= chunk.pieces[0].size;
		const uint8_t *byte = (const uint8_t *)chunk.pieces[piece].bytes + i -
				      piece * chunk.pieces[0].size;
		const ssize_t at = model->written - size + i;
		const enum perfsim_aux_fate fate = at < 0	    ? PERFSIM_AUX_UNWRITTEN
						   : model->had[at] ? PERFSIM_AUX_REPEATED
								    : PERFSIM_AUX_FRESH;

		assert_that(*byte == (at < 0 ? 0 : model->stream[at]) &&
			    fates[byte - bytes] == fate);
		counts[fate]++;
		if (at >= 0)
			model->had[at] = true;
	}
}

static void check_snapshot(struct model *model, struct perfsim_aux_audit *audit)
{
	const size_t size = model_size(model);
	uint64_t counts[PERFSIM_AUX_UNWRITTEN + 1] = { 0 }, gone = 0;
	struct perfsim_aux_verdict verdict;

	assert_that(snapshot_at(model->written % model->length) == (size > 0));
	assert_ok(perfsim_aux_judge(audit, &(struct perfsim_aux_truth){ .written = model->written },
				    &chunk, &verdict));
	check_chunk(model, size, counts, verdict.fates);
	for (size_t at = 0; at < model->written; at++)
		*(at + model->length < model->written ? &gone : &counts[PERFSIM_AUX_MISSED]) +=
			!model->had[at];
	assert_that(verdict.wrapped == (model->written >= model->length));
	assert_that(verdict.lapped == (model->written - model->seen >= model->length));
	assert_that(verdict.overwritten == gone - model->gone);
	assert_that(verdict.missed == counts[PERFSIM_AUX_MISSED]);
	assert_that(verdict.fresh == counts[PERFSIM_AUX_FRESH]);
	assert_that(verdict.repeated == counts[PERFSIM_AUX_REPEATED]);
	assert_that(verdict.unwritten == counts[PERFSIM_AUX_UNWRITTEN] && !verdict.padding);
	model->gone = gone;
	model->seen = model->written;
}

/* One reader serves many buffers, so an answer that strays to another index is caught. */
TEST_LOOP(snapshots_match_a_plain_model, 4)
{
	static const unsigned int densities[] = { 0, 1, 100 };
	static struct model model;
	const size_t search_bytes = (size_t[]){ 8, 64, 520, 4096 }[_i], limit = _i == 1 ? 100 : 0;
	uint64_t seed = 1 + _i;

	START(0, .rule = PERFSIM_WRAP_SEARCH, .search_bytes = search_bytes, .snapshot_size = limit);
	for (int trial = 0; trial < 500; trial++) {
		const size_t length =
			trial % 4 ? 1 + test_random(&seed) % MODEL_LENGTH : 8UL << trial % 7;
		struct perfsim_aux_audit *audit;

		model = (struct model){ .length = length,
					.search_bytes = search_bytes,
					.limit = limit };
		memset(bytes, 0, length);
		page.aux_size = length;
		buffer.old = 0;
		buffer.index = trial * 37 % 500;
		assert_ok(perfsim_aux_audit_create(&buffer, &audit));
		for (int i = 0; i < MODEL_SNAPSHOTS; i++) {
			model_write(&model, &seed, densities[(trial + (trial % 2 ? i : 0)) % 3]);
			check_snapshot(&model, audit);
		}
		perfsim_aux_audit_destroy(audit);
	}
	perfsim_aux_reader_destroy(reader);
}
