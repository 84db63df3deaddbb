/*
 * Decoding records and reads that are laid out by hand.
 */
#include "tests/support/test.h"

#include <perfsim/reader.h>
#include <stdlib.h>
#include <string.h>

#define PAIR(first, second) ((first) | (uint64_t)(second) << 32)
#define EVERY_READ_FORMAT 0x1f

static const struct perf_event_attr every_field = {
	.sample_type = (1 << 24) - 1,
	.read_format = EVERY_READ_FORMAT,
	.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | 1 << 19,
	.sample_regs_user = 0x101,
	.sample_regs_intr = 0x2,
	.sample_id_all = 1,
};

/* clang-format off */
static const uint64_t full_sample[] = {
	1, 2, PAIR(3, 4), 5, 6, 1, 7, 8, 9,	/* identifier to period */
	2, 10, 11, 12, 13, 14, 15, 16, 17,	/* a group of two */
	2, 18, 19,				/* callchain */
	PAIR(12, 20), 21,			/* raw */
	1, 22, 23, 24, 0, 25,			/* a branch, with its index and counters */
	2, 26, 27,				/* user registers */
	16, 28, 29, 8,				/* user stack */
	30, 31, 32,				/* weight, data source, transaction */
	2, 33,					/* interrupt registers */
	34, 35, 36, 37,				/* physical address, cgroup, page sizes */
	8, 38,					/* AUX */
};
/* clang-format on */

static struct perfsim_sample sample;

/* The record gets a block of its exact size, so that a sanitizer sees any read past it. */
static int decode(const struct perf_event_attr *attr, uint32_t type, const uint64_t *words,
		  size_t size)
{
	static struct perf_event_header *record;

	free(record);
	record = malloc(sizeof(*record) + size);
	*record = (struct perf_event_header){ type, 0, sizeof(*record) + size };
	memcpy(record + 1, words, size);
	return perfsim_record_decode(attr, record, &sample);
}

static uint64_t word_at(const void *bytes, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)bytes + offset, sizeof(word));
	return word;
}

TEST(every_field_of_a_sample)
{
	assert_ok(decode(&every_field, PERF_RECORD_SAMPLE, full_sample, sizeof(full_sample)));

	const struct perfsim_count leader = perfsim_counts_at(&sample.read, 0);
	const struct perfsim_count member = perfsim_counts_at(&sample.read, 1);
	/* clang-format off */
	const uint64_t in_order[] = {
		sample.id, sample.ip, sample.pid, sample.tid, sample.time, sample.addr,
		sample.stream_id, sample.cpu, sample.period,
		sample.read.time_enabled, sample.read.time_running,
		leader.value, leader.id, leader.lost, member.value, member.id, member.lost,
		sample.callchain[0], sample.callchain[1],
		*(const uint32_t *)sample.raw, word_at(sample.raw, 4),
		sample.branch_hw_index, sample.branches->from, sample.branches->to,
		*sample.branch_counters, sample.regs_user.values[0], sample.regs_user.values[1],
		word_at(sample.stack, 0), word_at(sample.stack, 8),
		sample.weight, sample.data_src, sample.transaction, *sample.regs_intr.values,
		sample.phys_addr, sample.cgroup, sample.data_page_size, sample.code_page_size,
		word_at(sample.aux, 0),
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(in_order); i++)
		ck_assert_uint_eq(in_order[i], i + 1);
	ck_assert(sample.raw_size == 12 && sample.stack_size == 16 && sample.stack_used == 8);
	ck_assert_uint_eq(perfsim_counts_at(&sample.read, 2).value, 0);
}

TEST(a_sample_of_the_wrong_size_is_refused)
{
	const struct perf_event_attr ip_only = { .sample_type = PERF_SAMPLE_IP };
	const struct perf_event_attr unknown = { .sample_type = 1 << 25 };

	for (size_t size = 0; size < sizeof(full_sample); size++)
		assert_that(decode(&every_field, PERF_RECORD_SAMPLE, full_sample, size) ==
			    -EBADMSG);
	ck_assert_int_eq(decode(&ip_only, PERF_RECORD_SAMPLE, full_sample, 16), -EBADMSG);
	ck_assert_int_eq(decode(&unknown, PERF_RECORD_SAMPLE, full_sample, 8), -EINVAL);
}

TEST(a_huge_count_is_refused)
{
	static const size_t counts[] = { 9, 18, 21, 23, 32, 35, 45 };
	static const uint64_t huge[] = { UINT64_MAX, 1ULL << 61, 1ULL << 63, 0x5555555555555556 };
	uint64_t words[ARRAY_SIZE(full_sample)];

	for (size_t i = 0; i < ARRAY_SIZE(counts) * ARRAY_SIZE(huge); i++) {
		memcpy(words, full_sample, sizeof(words));
		words[counts[i / ARRAY_SIZE(huge)]] = huge[i % ARRAY_SIZE(huge)];
		ck_assert_int_eq(decode(&every_field, PERF_RECORD_SAMPLE, words, sizeof(words)),
				 -EBADMSG);
	}
}

TEST(absent_branches_registers_and_stack_are_one_zero_each)
{
	struct perf_event_attr attr = every_field;
	const uint64_t words[] = { 0, 0, 0, 7 };

	attr.sample_type = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
			   PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT_STRUCT;
	assert_ok(decode(&attr, PERF_RECORD_SAMPLE, words, sizeof(words)));
	ck_assert(!sample.branch_count && !sample.regs_user.count && !sample.stack);
	ck_assert_uint_eq(sample.weight, 7);
}

TEST(other_records_have_a_body_and_a_trailer)
{
	const uint64_t words[] = { 90, 91, PAIR(1, 2), 3, 4, 5, 6, 4 };

	assert_ok(decode(&every_field, PERF_RECORD_LOST, words, sizeof(words)));
	ck_assert(sample.body_size == 16 && word_at(sample.body, 8) == 91);
	ck_assert(sample.pid == 1 && sample.tid == 2 && sample.time == 3 && sample.id == 4);
	ck_assert(sample.stream_id == 5 && sample.cpu == 6);
	ck_assert_int_eq(decode(&every_field, PERF_RECORD_LOST, words, 40), -EBADMSG);
}

TEST(a_lone_event_has_its_value_before_the_times)
{
	const uint64_t format = EVERY_READ_FORMAT & ~PERF_FORMAT_GROUP;
	const uint64_t words[] = { 1, 2, 3, 4, 5, 6 };
	struct perfsim_counts counts;

	ck_assert_int_eq(perfsim_counts_decode(format, words, 32, &counts), -EBADMSG);
	ck_assert_int_eq(perfsim_counts_decode(format, words, sizeof(words), &counts), 40);

	const struct perfsim_count count = perfsim_counts_at(&counts, 0);

	ck_assert(count.value == 1 && counts.time_enabled == 2 && counts.time_running == 3);
	ck_assert(count.id == 4 && count.lost == 5 && counts.count == 1);
}
