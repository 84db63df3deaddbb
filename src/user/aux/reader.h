/*
 * The state behind an AUX reader, and the built-in rules that work on it.
 * Linux: struct auxtrace_record in tools/perf/util/auxtrace.h.
 */
#ifndef USER_AUX_READER_H
#define USER_AUX_READER_H

#include "sim/error.h"

#include <perfsim/snapshot.h>

struct pt_reference;

struct perfsim_aux_reader {
	/* With the defaults filled in, and a built-in rule turned into its callback. */
	struct perfsim_aux_reader_options options;
	uint64_t *wrapped; /* a bit for each buffer index */
	size_t wrapped_words;
	struct pt_reference **references; /* for each buffer index, or NULL */
	size_t reference_count;
};

static inline int aux_check_index(int index)
{
	if ((unsigned int)index < PERFSIM_MAX_AUX_BUFFERS)
		return 0;
	return refuse(EINVAL, "AUX buffer index %d is not from 0 to %d", index,
		      PERFSIM_MAX_AUX_BUFFERS - 1);
}

/* reader.c: 0 or -EINVAL. */
int aux_check_buffer(const struct perfsim_aux_buffer *buffer);

/* rules.c: @data is the reader. */
perfsim_has_wrapped_fn aux_rule_search, aux_rule_pt;
perfsim_find_snapshot_fn aux_rule_spe;
void aux_rules_forget(struct perfsim_aux_reader *reader);

/* search.c: whether any of @count 64-bit words is not zero. They need no alignment. */
bool aux_any_word(const void *words, size_t count);

/* The forms that it chooses between. */
bool aux_any_word_scalar(const void *words, size_t count);
bool aux_any_word_vector(const void *words, size_t count); /* SSE2 or NEON */

#endif
