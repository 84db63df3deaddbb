/*
 * Has the buffer wrapped? The guesses that perf makes, with their blind spots.
 * Linux: the find_snapshot functions of intel-bts.c, intel-pt.c and arm-spe.c in tools/perf/arch/.
 */
#include "sim/alloc.h"
#include "src/user/aux/reader.h"

#include <string.h>

enum {
	WORD = sizeof(uint64_t),
	SPE_SEARCH_BYTES = 512,
	PT_SMALL_SNAPSHOT = 64 << 10,
	PT_MAX_REFERENCE = 256 << 10,
};

/* The bytes that were just before the head at the last snapshot. */
struct pt_reference {
	size_t size; /* the same for all of a reader's buffers */
	uint8_t bytes[];
};

/* A larger copy of @table with room for @index, or NULL, with @table and @count untouched. */
static void *grow_table(void *table, size_t *count, size_t entry_size, size_t index)
{
	const size_t new_count = max_u64(2 * *count, index + 1);
	void *grown = sim_grow(table, *count * entry_size, new_count * entry_size);

	if (grown)
		*count = new_count;
	return grown;
}

/* Whether buffer @index is known to have wrapped. After success there is room to say that it is. */
static inline int recall(struct perfsim_aux_reader *reader, size_t index)
{
	if (unlikely(index / 64 >= reader->wrapped_words)) {
		uint64_t *grown =
			grow_table(reader->wrapped, &reader->wrapped_words, WORD, index / 64);

		if (!grown)
			return -ENOMEM;
		reader->wrapped = grown;
	}
	return reader->wrapped[index / 64] >> index % 64 & 1;
}

static int remember(struct perfsim_aux_reader *reader, size_t index, bool wrapped)
{
	if (wrapped)
		reader->wrapped[index / 64] |= 1ULL << index % 64;
	return wrapped;
}

/* Words are counted from the start of the buffer, and a part of one at the end is not looked at. */
static bool any_word_from(const void *bytes, size_t length, size_t start)
{
	return aux_any_word((const char *)bytes + start / WORD * WORD,
			    length / WORD - start / WORD);
}

int perfsim_aux_search(struct perfsim_aux_reader *reader, int index, const void *bytes,
		       size_t length)
{
	if (!reader || !bytes)
		return refuse_null("the reader, or the buffer,");

	const size_t start = length - min_u64(length, reader->options.search_bytes);
	const int known = aux_check_index(index) ?: recall(reader, index);

	return known ?: remember(reader, index, any_word_from(bytes, length, start));
}

int aux_rule_search(int index, const void *bytes, size_t length, uint64_t head UNUSED, void *data)
{
	return perfsim_aux_search(data, index, bytes, length);
}

int aux_rule_spe(int index, const void *bytes, size_t length, uint64_t *head, uint64_t *old,
		 void *data)
{
	const size_t start = max_u64(*head, length - min_u64(length, SPE_SEARCH_BYTES));
	int wrapped = recall(data, index);

	if (!wrapped)
		wrapped = remember(data, index,
				   *head >= length || any_word_from(bytes, length, start));
	if (wrapped <= 0)
		return wrapped;
	if (*head < length)
		*head += length;
	*old = *head - length;
	return 0;
}

/* Two PSB periods, or 0 if that is too large a part of the snapshot to be worth comparing. */
static size_t pt_reference_size(const struct perfsim_aux_reader_options *options, size_t length)
{
	const size_t snapshot = options->snapshot_size ?: length;
	const size_t size = 2 * min_u64(options->psb_period, PT_MAX_REFERENCE / 2);

	return snapshot > PT_SMALL_SNAPSHOT && size < length && size < snapshot / 2 ? size : 0;
}

static struct pt_reference *pt_find_reference(struct perfsim_aux_reader *reader, size_t index,
					      size_t size)
{
	if (index >= reader->reference_count) {
		struct pt_reference **grown = grow_table(
			reader->references, &reader->reference_count, sizeof(*grown), index);

		if (!grown)
			return NULL;
		reader->references = grown;
	}

	struct pt_reference **place = &reader->references[index];

	if (!*place && (*place = sim_alloc(sizeof(**place) + size)))
		(*place)->size = size;
	return *place;
}

/* As in perf, a reference that straddles the end of the buffer is saved newer part first. */
static void pt_save_reference(struct pt_reference *reference, const uint8_t *bytes, size_t length,
			      size_t head)
{
	const size_t newer = min_u64(head, reference->size);
	const size_t older = reference->size - newer;

	memcpy(reference->bytes, bytes + head - newer, newer);
	memcpy(reference->bytes + newer, bytes + length - older, older);
}

/*
 * The reference is saved from before the head, but compared with the end of the buffer. So once
 * any trace has been saved, nearly every snapshot counts as wrapped.
 */
int aux_rule_pt(int index, const void *bytes, size_t length, uint64_t head, void *data)
{
	struct perfsim_aux_reader *reader = data;
	const size_t size = pt_reference_size(&reader->options, length);

	if (!size)
		return perfsim_aux_search(reader, index, bytes, length);

	struct pt_reference *reference = pt_find_reference(reader, index, size);
	const size_t window = length - size, offset = head % length;

	if (!reference)
		return -ENOMEM;

	const bool wrapped = offset > window ||
			     memcmp(reference->bytes, (const char *)bytes + window, size) != 0;

	pt_save_reference(reference, bytes, length, offset);
	return wrapped;
}

void aux_rules_forget(struct perfsim_aux_reader *reader)
{
	for (size_t i = 0; i < reader->reference_count; i++)
		sim_free(reader->references[i]);
	sim_free(reader->references);
	sim_free(reader->wrapped);
}
