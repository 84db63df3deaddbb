/*
 * The truth about a snapshot: which bytes it has, lacks and repeats. Linux has no counterpart,
 * since only a simulated unit can say how much it really wrote.
 */
#include "sim/alloc.h"
#include "src/user/aux/reader.h"

#define MAX_LENGTH (1ULL << 32)

struct perfsim_aux_audit {
	const uint8_t *bytes;
	size_t length;
	uint64_t written, padded; /* at the last snapshot */
	uint64_t missed;	  /* likewise */
	uint8_t fates[];	  /* likewise: PERFSIM_AUX_MISSED marks what is still owed */
};

int perfsim_aux_audit_create(const struct perfsim_aux_buffer *buffer,
			     struct perfsim_aux_audit **audit)
{
	if (!audit)
		return refuse_null("the place for the audit");

	const int error = aux_check_buffer(buffer);

	if (error)
		return error;
	if (buffer->page->aux_size > MAX_LENGTH)
		return refuse(EINVAL, "a buffer of over 4 GiB cannot be audited");

	struct perfsim_aux_audit *created = sim_alloc(sizeof(*created) + buffer->page->aux_size);

	if (!created)
		return -ENOMEM;
	created->bytes = buffer->bytes;
	created->length = buffer->page->aux_size;
	*audit = created;
	return 0;
}

void perfsim_aux_audit_destroy(struct perfsim_aux_audit *audit)
{
	sim_free(audit);
}

static size_t piece_start(const struct perfsim_aux_audit *audit,
			  const struct perfsim_aux_chunk *chunk, size_t piece)
{
	return (uintptr_t)chunk->pieces[piece].bytes - (uintptr_t)audit->bytes;
}

static int check_snapshot(const struct perfsim_aux_audit *audit,
			  const struct perfsim_aux_truth *truth,
			  const struct perfsim_aux_chunk *chunk)
{
	if (truth->written < audit->written || truth->padded < audit->padded)
		return refuse(EINVAL, "the truth is older than that of the last snapshot");
	for (size_t i = 0; i < ARRAY_SIZE(chunk->pieces); i++) {
		const size_t start = piece_start(audit, chunk, i), size = chunk->pieces[i].size;

		if (size && (start > audit->length || size > audit->length - start))
			return refuse(EINVAL, "the chunk is not from the audited buffer");
	}
	return 0;
}

static enum perfsim_aux_fate fate_of(const struct perfsim_aux_audit *audit,
				     const struct perfsim_aux_truth *truth, size_t offset,
				     bool is_new, bool taken)
{
	if (offset >= truth->written)
		return taken ? PERFSIM_AUX_UNWRITTEN : PERFSIM_AUX_LEFT;
	if (truth->padding && truth->padding[offset / 8] >> offset % 8 & 1)
		return taken ? PERFSIM_AUX_PADDING : PERFSIM_AUX_LEFT;
	if (is_new || audit->fates[offset] == PERFSIM_AUX_MISSED)
		return taken ? PERFSIM_AUX_FRESH : PERFSIM_AUX_MISSED;
	return taken ? PERFSIM_AUX_REPEATED : PERFSIM_AUX_LEFT;
}

int perfsim_aux_judge(struct perfsim_aux_audit *audit, const struct perfsim_aux_truth *truth,
		      const struct perfsim_aux_chunk *chunk, struct perfsim_aux_verdict *verdict)
{
	if (!audit || !truth || !chunk || !verdict)
		return refuse_null("an argument");

	const int error = check_snapshot(audit, truth, chunk);

	if (error)
		return error;

	const uint64_t new_bytes = truth->written - audit->written;
	const size_t first = piece_start(audit, chunk, 0), second = piece_start(audit, chunk, 1);
	uint64_t counts[PERFSIM_AUX_UNWRITTEN + 1] = { 0 };
	size_t offset = audit->written % audit->length;

	for (size_t i = 0; i < audit->length; i++) {
		const bool taken = offset - first < chunk->pieces[0].size ||
				   offset - second < chunk->pieces[1].size;

		audit->fates[offset] = fate_of(audit, truth, offset, i < new_bytes, taken);
		counts[audit->fates[offset]]++;
		if (++offset == audit->length)
			offset = 0;
	}

	/* Trace that was owed is now either in the snapshot, still owed, or gone. */
	const uint64_t owed = audit->missed + new_bytes - (truth->padded - audit->padded);

	*verdict = (struct perfsim_aux_verdict){
		.wrapped = truth->written >= audit->length,
		.lapped = new_bytes >= audit->length,
		.overwritten = owed - counts[PERFSIM_AUX_FRESH] - counts[PERFSIM_AUX_MISSED],
		.missed = counts[PERFSIM_AUX_MISSED],
		.fresh = counts[PERFSIM_AUX_FRESH],
		.repeated = counts[PERFSIM_AUX_REPEATED],
		.padding = counts[PERFSIM_AUX_PADDING],
		.unwritten = counts[PERFSIM_AUX_UNWRITTEN],
		.fates = audit->fates,
	};
	audit->written = truth->written;
	audit->padded = truth->padded;
	audit->missed = verdict->missed;
	return 0;
}
