/*
 * Patterns on names: strings of up to 16 bytes, which fit in one vector. Most strings are.
 */
#ifndef KERNEL_FILTER_NAME_H
#define KERNEL_FILTER_NAME_H

#include "src/kernel/filter/filter.h"
#include "src/kernel/filter/pattern.h"

#define NAME_SIZE 16

typedef uint8_t name_vector __attribute__((vector_size(NAME_SIZE)));

/* Bit i is set if byte i of @flags, which is 0 or 0xff, is. */
static inline uint32_t name_bits_portable(name_vector flags)
{
	const name_vector weights = { 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128 };
	const uint64_t add_bytes = UINT64_MAX / 0xff;
	uint64_t halves[2];

	flags &= weights;
	memcpy(halves, &flags, sizeof(halves));
	return halves[0] * add_bytes >> 56 | halves[1] * add_bytes >> 56 << 8;
}

ALWAYS_INLINE uint32_t name_bits(name_vector flags)
{
#ifdef __SSE2__
	return __builtin_ia32_pmovmskb128((char __attribute__((vector_size(NAME_SIZE))))flags);
#else
	return name_bits_portable(flags);
#endif
}

ALWAYS_INLINE name_vector name_load(const void *bytes)
{
	name_vector name;

	memcpy(&name, bytes, sizeof(name));
	return name;
}

/*
 * A range that one byte must be in; it may wrap. A bit mask holds the places where the part of the
 * pattern since the last star could start, and each probe strikes out those that it contradicts.
 */
struct probe {
	name_vector low, span;
	uint32_t place; /* of the byte in that part */
	/* If a star comes before the next probe, the bytes from this part to that one; or 0. */
	uint32_t finish;
};

struct filter_name_test {
	name_vector before; /* nothing, so that the head can be loaded from further back */
	name_vector head;   /* a pattern with no wildcard inside it... */
	uint32_t head_bits; /* ...and which of its bytes, the terminator too, must agree */
	uint32_t head_length;
	uint32_t starts;   /* where the first part could start */
	uint32_t tail;	   /* the length of the last part */
	uint32_t nul_bits; /* where a NUL ends the name: nowhere, for "*text*" */
	uint32_t end_bit;  /* where the array ends */
	uint32_t open_end; /* all ones after a final star */
	uint32_t base;	   /* of a dynamic string's offset */
	bool negate;
	bool has_sets;
	filter_test_fn
		*otherwise; /* for a string that is too long, or a record that is too short */
	const struct probe *end;
	struct probe probes[];
};

/* Where the last part of the pattern could start. */
ALWAYS_INLINE uint32_t run_probes(const struct filter_name_test *test, name_vector name,
				  uint32_t starts, bool has_sets)
{
	for (const struct probe *probe = test->probes; probe < test->end; probe++) {
		const name_vector fits = has_sets ? (name_vector)(name - probe->low <= probe->span)
						  : (name_vector)(name == probe->low);

		starts &= name_bits(fits) >> probe->place;
		/* After a star, the next part may start anywhere past the earliest end. */
		if (probe->finish)
			starts = (starts | -starts) << probe->finish;
	}
	return starts;
}

ALWAYS_INLINE uint32_t nul_ends(const struct filter_name_test *test, name_vector name)
{
	return name_bits((name_vector)(name == 0)) & test->nul_bits;
}

/* The string starts @skip bytes into @name, and ends at the lowest bit of @ends. */
ALWAYS_INLINE bool match_within(const struct filter_name_test *test, name_vector name,
				uint32_t skip, uint32_t ends)
{
	const uint32_t end = ends & -ends, first = test->starts << skip;
	const uint32_t starts = unlikely(test->has_sets) ? run_probes(test, name, first, true)
							 : run_probes(test, name, first, false);

	/* Places only move right, so a match that used bytes after the end cannot finish by it. */
	return starts << test->tail & (end | ((end - 1) & test->open_end));
}

/* Where a string's bytes are in a record. */
struct string_place {
	size_t start, length;
};

/* The field's word gives a length and an offset from @base. The record's end cuts both. */
ALWAYS_INLINE struct string_place dynamic_place(const struct filter_pred *pred,
						const uint8_t *record, size_t size, size_t base)
{
	const uint32_t word = filter_load(record + pred->offset, 4);
	const size_t start = min_u64(base + (word & UINT16_MAX), size);

	return (struct string_place){ start, min_u64(word >> 16, size - start) };
}

/* An array of no size is a string at the end of the record. */
ALWAYS_INLINE struct string_place array_place(const struct filter_pred *pred, size_t size)
{
	return (struct string_place){ pred->offset, pred->size ?: size - pred->offset };
}

/*
 * @pred has its pattern and a test for any string in @field. Give it a faster test if there is
 * one, which may leave long strings to the first. Returns 0 or -ENOMEM.
 */
int name_bind(struct filter_pred *pred, const struct filter_field *field,
	      struct perfsim_filter *filter);

/* window.c: the test for @pred, whose @field is not a name of a fixed place and size. */
filter_test_fn *window_bind(struct filter_name_test *test, const struct filter_pred *pred,
			    const struct filter_field *field);

#endif
