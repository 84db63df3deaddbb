/*
 * A compiled filter, and the one call that the hit path makes.
 * Linux: struct event_filter and filter_match_preds().
 */
#ifndef KERNEL_FILTER_FILTER_H
#define KERNEL_FILTER_FILTER_H

#include "src/kernel/filter/syntax.h"

#include <string.h>

struct filter_pred;

/* Returns 1 or 0. As an int, it lets perfsim_filter_match() end in a jump to it. */
typedef int filter_test_fn(const struct filter_pred *pred, const uint8_t *record, size_t size,
			   const struct perfsim_filter_env *env);

/* Every comparison of numbers is (value & mask) - low <= span, in unsigned arithmetic. */
struct filter_range {
	uint64_t mask, low, span;
};

/* Besides a predicate's number, a predicate may lead to one of these. */
enum {
	PRED_REJECT = -1,
	PRED_ACCEPT = -2
};

/* One test of the compiled program, and where each result leads. Linux: struct prog_entry. */
struct filter_pred {
	filter_test_fn *test;
	uint32_t offset; /* of the field */
	uint32_t size;
	union {
		struct filter_range range;
		const struct filter_pred *first;
		const struct filter_block *block;
		struct {
			const struct filter_pattern *pattern;
			const struct filter_name_test *name;
		};
		struct {
			const uint8_t *cpus;
			uint32_t cpu_count;
		};
	};
	bool is_word; /* it is a range on a 32-bit field, which needs no call */
	bool is_last;
	bool negate;	 /* the test applies it; a range has it built in */
	bool jumps_if;	 /* the result that does not lead to the following predicate */
	int16_t next[2]; /* if false, if true */
	const struct filter_pred *jump; /* where that result leads, or NULL if it is the filter's */
};

struct perfsim_filter {
	uint32_t fixed_size;	  /* of the format */
	struct filter_pred entry; /* the only predicate, or one that runs the others */
	struct filter_pred *preds;
	int pred_count;
	struct filter_run *runs; /* what each predicate was made from */
	struct filter_syntax syntax;
	struct filter_pool pool;
};

/* perfsim_filter_compile(), which also gives a mistake's *@place. Unlike a caret, it can be past
 * the end. */
int filter_compile(const struct perfsim_format *format, const char *text,
		   const struct perfsim_filter_options *options, struct perfsim_filter **filter,
		   struct perfsim_filter_error *error, size_t *place);

/* Exactly the field's bytes: a wider load of a record just written would stall. */
ALWAYS_INLINE uint64_t filter_load(const uint8_t *field, uint32_t size)
{
	const union {
		uint16_t half;
		uint32_t word;
		uint64_t wide;
	} __attribute__((packed, may_alias)) *value = (const void *)field;

	if (likely(size == sizeof(value->word)))
		return value->word;
	if (size == sizeof(value->wide))
		return value->wide;
	return size == sizeof(value->half) ? value->half : *field;
}

ALWAYS_INLINE bool filter_in_range(const struct filter_range *range, uint64_t value)
{
	return (value & range->mask) - range->low <= range->span;
}

ALWAYS_INLINE int filter_test(const struct filter_pred *pred, const uint8_t *record, size_t size,
			      const struct perfsim_filter_env *env)
{
	if (pred->is_word)
		return filter_in_range(&pred->range, filter_load(record + pred->offset, 4));
	return pred->test(pred, record, size, env);
}

/*
 * Whether @record passes. Any context: no lock, allocation or system call. @size is at least the
 * format's fixed size, and nothing beyond it is read.
 */
static inline int filter_match(const struct perfsim_filter *filter, const void *record, size_t size,
			       const struct perfsim_filter_env *env)
{
	return filter_test(&filter->entry, record, size, env);
}

#endif
