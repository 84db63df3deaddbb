/*
 * Reading an AUX area: one snapshot routine for every unit, and draining in full mode.
 * Linux: __auxtrace_mmap__read() in tools/perf/util/auxtrace.c.
 */
#include "src/user/aux/reader.h"

#include "sim/alloc.h"
#include "sim/options.h"

#include <inttypes.h>
#include <string.h>

enum {
	DEFAULT_SEARCH_BYTES = 4096,
	DEFAULT_PSB_PERIOD = 2048,
};

static const struct rule {
	perfsim_has_wrapped_fn *has_wrapped;
	perfsim_find_snapshot_fn *find_snapshot;
} rules[] = {
	[PERFSIM_WRAP_NONE] = { NULL, NULL },
	[PERFSIM_WRAP_SEARCH] = { aux_rule_search, NULL },
	[PERFSIM_WRAP_PT] = { aux_rule_pt, NULL },
	[PERFSIM_WRAP_SPE] = { NULL, aux_rule_spe },
};

int perfsim_aux_reader_create(const struct perfsim_aux_reader_options *options,
			      struct perfsim_aux_reader **reader)
{
	if (!reader)
		return refuse_null("the place for the reader");

	struct perfsim_aux_reader_options given;
	const int error = options_copy(&given, sizeof(given), options);

	if (error)
		return error;
	if ((unsigned int)given.rule >= ARRAY_SIZE(rules))
		return refuse(EINVAL, "unknown wrap rule %d", given.rule);
	if (given.search_bytes % sizeof(uint64_t))
		return refuse(EINVAL, "search_bytes is %zu, not a multiple of 8",
			      given.search_bytes);

	struct perfsim_aux_reader *created = sim_alloc(sizeof(*created));

	if (!created)
		return -ENOMEM;
	given.search_bytes = given.search_bytes ?: DEFAULT_SEARCH_BYTES;
	given.psb_period = given.psb_period ?: DEFAULT_PSB_PERIOD;
	if (!given.has_wrapped && !given.find_snapshot) {
		given.has_wrapped = rules[given.rule].has_wrapped;
		given.find_snapshot = rules[given.rule].find_snapshot;
		given.data = created;
	}
	created->options = given;
	*reader = created;
	return 0;
}

void perfsim_aux_reader_destroy(struct perfsim_aux_reader *reader)
{
	if (!reader)
		return;
	aux_rules_forget(reader);
	sim_free(reader);
}

int aux_check_buffer(const struct perfsim_aux_buffer *buffer)
{
	if (!buffer)
		return refuse_null("the buffer");
	if (!buffer->page || !buffer->bytes || !buffer->page->aux_size)
		return refuse(EINVAL,
			      "an AUX buffer needs its bytes, and a page with its aux_size");
	return aux_check_index(buffer->index);
}

/* Pairs with the release in publish_head(): the bytes before this head have been written. */
static uint64_t read_head(const struct perfsim_aux_buffer *buffer)
{
	return load_acquire(buffer->page->aux_head);
}

/* Make offsets look like full mode's running totals, in which old is never ahead of head. */
static void correct_pointers(struct perfsim_aux_chunk *chunk, size_t length, bool wrapped)
{
	chunk->old = wrapped ? chunk->head : chunk->old % length;
	if (wrapped || chunk->old > chunk->head)
		chunk->head += length;
}

static int find_snapshot(const struct perfsim_aux_reader_options *options,
			 const struct perfsim_aux_buffer *buffer, struct perfsim_aux_chunk *chunk)
{
	const size_t length = buffer->page->aux_size;
	int result = 0;

	if (options->find_snapshot) {
		result = options->find_snapshot(buffer->index, buffer->bytes, length, &chunk->head,
						&chunk->old, options->data);
	} else if (options->has_wrapped) {
		result = options->has_wrapped(buffer->index, buffer->bytes, length, chunk->head,
					      options->data);
		correct_pointers(chunk, length, result > 0);
	}
	if (result >= 0)
		return 0;
	return refuse(-result, "cannot tell whether AUX buffer %d has wrapped: %s", buffer->index,
		      strerror(-result));
}

/* Only the offsets of old and head count, so a lap and a quarter looks like a quarter. */
static int find_pieces(const struct perfsim_aux_buffer *buffer, size_t limit, size_t record_size,
		       struct perfsim_aux_chunk *chunk)
{
	if (chunk->old == chunk->head)
		return 0;

	const size_t length = buffer->page->aux_size;
	const size_t end = chunk->head % length;
	const size_t distance = (end + length - chunk->old % length) % length ?: length;
	const size_t size = min_u64(distance, limit ?: length);
	const size_t second = size > end ? end : 0;
	const size_t first = size - second;

	chunk->wrapped = distance == length;
	chunk->offset = chunk->head - size;
	chunk->pieces[0].bytes = (const char *)buffer->bytes + (end + length - size) % length;
	chunk->pieces[0].size = record_size ? first - first % record_size : first;
	chunk->pieces[1].bytes = buffer->bytes;
	chunk->pieces[1].size = second;
	chunk->size = chunk->pieces[0].size + second;
	return chunk->size > 0;
}

static int start_chunk(const struct perfsim_aux_buffer *buffer, struct perfsim_aux_chunk *chunk)
{
	const int error = aux_check_buffer(buffer);

	*chunk = (struct perfsim_aux_chunk){
		.index = buffer->index,
		.old = buffer->old,
		.head = error ? 0 : read_head(buffer),
	};
	return error;
}

int perfsim_aux_snapshot(struct perfsim_aux_reader *reader, struct perfsim_aux_buffer *buffer,
			 struct perfsim_aux_chunk *chunk)
{
	if (!reader || !buffer || !chunk)
		return refuse_null("the reader, the buffer or the chunk");

	const struct perfsim_aux_reader_options *options = &reader->options;
	const int error = start_chunk(buffer, chunk) ?: find_snapshot(options, buffer, chunk);

	if (error)
		return error;
	if (chunk->old != chunk->head)
		buffer->old = chunk->head;
	return find_pieces(buffer, options->snapshot_size, options->record_size, chunk);
}

int perfsim_aux_peek(const struct perfsim_aux_reader *reader,
		     const struct perfsim_aux_buffer *buffer, struct perfsim_aux_chunk *chunk)
{
	if (!reader || !buffer || !chunk)
		return refuse_null("the reader, the buffer or the chunk");

	const int error = start_chunk(buffer, chunk);

	if (error)
		return error;
	if (chunk->head - chunk->old > buffer->page->aux_size)
		return refuse(EBADMSG, "aux_head is %" PRIu64 ", not within a lap after %" PRIu64,
			      chunk->head, chunk->old);
	return find_pieces(buffer, 0, reader->options.record_size, chunk);
}

void perfsim_aux_consume(struct perfsim_aux_buffer *buffer, const struct perfsim_aux_chunk *chunk)
{
	buffer->old = chunk->head;
	/* Pairs with the acquire in perfsim_aux_begin(): we have finished with these bytes. */
	store_release(buffer->page->aux_tail, chunk->head);
}
