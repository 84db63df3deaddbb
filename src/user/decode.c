/*
 * Taking a record apart by its event's attr: the mirror of the kernel's perf_output_sample().
 * Linux: evsel__parse_sample() in tools/perf/util/evsel.c.
 */
#include "src/user/decode.h"

#include "sim/error.h"

#include <perfsim/reader.h>

/* What 6.12 has, whichever header we are built with. */
#define KNOWN_SAMPLE_FIELDS ((1ULL << 25) - 1)
#define FORMAT_LOST (1ULL << 4)
#define KNOWN_READ_FORMATS ((1ULL << 5) - 1)
#define BRANCH_COUNTERS (1ULL << 19)

/* Words of a record. Reading past the end gives zeros, and is remembered. */
struct cursor {
	const uint64_t *at;
	uint64_t left;
	bool overrun;
};

static const uint64_t *take_array(struct cursor *cursor, uint64_t count, size_t words_each)
{
	const uint64_t *start = cursor->at;

	if (count > cursor->left / words_each) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += count * words_each;
	cursor->left -= count * words_each;
	return start;
}

static const void *take_bytes(struct cursor *cursor, uint64_t size)
{
	cursor->overrun |= size % sizeof(uint64_t) != 0;
	return take_array(cursor, size / sizeof(uint64_t), 1);
}

static uint64_t take(struct cursor *cursor)
{
	const uint64_t *word = take_array(cursor, 1, 1);

	return word ? *word : 0;
}

static uint64_t take_if(struct cursor *cursor, uint64_t present)
{
	return present ? take(cursor) : 0;
}

union halves {
	uint64_t word;
	struct {
		uint32_t first, second;
	};
};

static union halves take_halves_if(struct cursor *cursor, uint64_t present)
{
	return (union halves){ take_if(cursor, present) };
}

static size_t time_words(uint64_t format)
{
	return __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t counter_words(uint64_t format)
{
	return 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));
}

/* A group has its size before the times, where a lone event has its value. */
static void take_counts(struct cursor *cursor, uint64_t format, struct perfsim_counts *counts)
{
	counts->words = cursor->at;
	counts->read_format = format;

	const uint64_t first = take(cursor);

	counts->count = format & PERF_FORMAT_GROUP ? first : 1;
	counts->time_enabled = take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	counts->time_running = take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP)
		take_array(cursor, first, counter_words(format));
	else
		take_array(cursor, counter_words(format) - 1, 1);
}

ssize_t perfsim_counts_decode(uint64_t read_format, const void *data, size_t size,
			      struct perfsim_counts *counts)
{
	if (!data || !counts)
		return refuse_null("the data, or the place for the counts,");

	struct cursor cursor = { .at = data, .left = size / sizeof(uint64_t) };
	struct perfsim_counts taken;

	if (read_format & ~KNOWN_READ_FORMATS)
		return refuse(EINVAL, "the read format has bits that Linux 6.12 does not");
	take_counts(&cursor, read_format, &taken);
	if (cursor.overrun)
		return refuse(EBADMSG, "%zu bytes are too few for the read format", size);
	*counts = taken;
	return (const char *)cursor.at - (const char *)data;
}

struct perfsim_count perfsim_counts_at(const struct perfsim_counts *counts, size_t index)
{
	const uint64_t format = counts->read_format;
	struct perfsim_count count = { 0 };

	if (index >= counts->count)
		return count;

	const uint64_t *word =
		counts->words + 1 + time_words(format) + index * counter_words(format);

	count.value = format & PERF_FORMAT_GROUP ? *word++ : counts->words[0];
	count.id = format & PERF_FORMAT_ID ? *word++ : 0;
	count.lost = format & FORMAT_LOST ? *word : 0;
	return count;
}

/* The payload shares its first word with its 32-bit size. */
static void take_raw(struct cursor *cursor, struct perfsim_sample *sample)
{
	sample->raw = (const char *)cursor->at + sizeof(uint32_t);
	sample->raw_size = take_halves_if(cursor, true).first;
	take_bytes(cursor, (uint64_t)sample->raw_size - sizeof(uint32_t));
}

static void take_branches(struct cursor *cursor, uint64_t kinds, struct perfsim_sample *sample)
{
	sample->branch_count = take(cursor);
	sample->branch_hw_index = take_if(cursor, kinds & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = (const void *)take_array(cursor, sample->branch_count,
						    sizeof(*sample->branches) / sizeof(uint64_t));
	if (kinds & BRANCH_COUNTERS)
		sample->branch_counters = take_array(cursor, sample->branch_count, 1);
}

static void take_regs(struct cursor *cursor, uint64_t mask, struct perfsim_sample_regs *regs)
{
	regs->abi = take(cursor);
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	regs->count = __builtin_popcountll(mask);
	regs->values = take_array(cursor, regs->count, 1);
}

static void take_stack(struct cursor *cursor, struct perfsim_sample *sample)
{
	sample->stack_size = take(cursor);
	if (!sample->stack_size)
		return;
	sample->stack = take_bytes(cursor, sample->stack_size);
	sample->stack_used = take(cursor);
	cursor->overrun |= sample->stack_used > sample->stack_size;
}

/* The fields that a sample starts with. A trailer is the same, less some. */
static void take_identity(struct cursor *cursor, uint64_t type, struct perfsim_sample *sample)
{
	const union halves task = take_halves_if(cursor, type & PERF_SAMPLE_TID);

	sample->pid = task.first;
	sample->tid = task.second;
	sample->time = take_if(cursor, type & PERF_SAMPLE_TIME);
	sample->addr = take_if(cursor, type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		sample->id = take(cursor);
	sample->stream_id = take_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = take_halves_if(cursor, type & PERF_SAMPLE_CPU).first;
}

static bool take_sample(struct cursor cursor, const struct perf_event_attr *attr,
			uint64_t branch_kinds, struct perfsim_sample *sample)
{
	const uint64_t type = attr->sample_type;

	*sample = (struct perfsim_sample){ .header = sample->header };
	sample->id = take_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(&cursor, type & PERF_SAMPLE_IP);
	take_identity(&cursor, type, sample);
	sample->period = take_if(&cursor, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		take_counts(&cursor, attr->read_format, &sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain_count = take(&cursor);
		sample->callchain = take_array(&cursor, sample->callchain_count, 1);
	}
	if (type & PERF_SAMPLE_RAW)
		take_raw(&cursor, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&cursor, branch_kinds, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		take_regs(&cursor, attr->sample_regs_user, &sample->regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(&cursor, sample);
	sample->weight = take_if(&cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_src = take_if(&cursor, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_if(&cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(&cursor, attr->sample_regs_intr, &sample->regs_intr);
	sample->phys_addr = take_if(&cursor, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(&cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_if(&cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(&cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX) {
		sample->aux_size = take(&cursor);
		sample->aux = take_bytes(&cursor, sample->aux_size);
	}
	return !cursor.overrun && !cursor.left;
}

static bool decode_sample(struct cursor cursor, const struct perf_event_attr *attr,
			  struct perfsim_sample *sample)
{
	if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return take_sample(cursor, attr, 0, sample);
	/* When a driver has no branches to give, Linux writes a bare 0, without the index. */
	return take_sample(cursor, attr, attr->branch_sample_type, sample) ||
	       (take_sample(cursor, attr, 0, sample) && !sample->branch_count);
}

static bool decode_trailer(struct cursor cursor, const struct perf_event_attr *attr,
			   struct perfsim_sample *sample)
{
	/* Records that a tool has made up carry none. */
	const bool has_one = attr->sample_id_all && sample->header.type < RECORD_USER_TYPE_START;
	const uint64_t type = has_one ? attr->sample_type & TRAILER_FIELDS : 0;

	sample->body_size = (cursor.left - __builtin_popcountll(type)) * sizeof(uint64_t);
	sample->body = take_bytes(&cursor, sample->body_size);
	take_identity(&cursor, type, sample);
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = take(&cursor);
	return !cursor.overrun;
}

int perfsim_record_decode(const struct perf_event_attr *attr,
			  const struct perf_event_header *record, struct perfsim_sample *sample)
{
	if (!attr || !record || !sample)
		return refuse_null("the attr, the record or the place for the sample");

	const struct cursor cursor = { .at = (const uint64_t *)(record + 1),
				       .left = record->size / sizeof(uint64_t) - 1 };

	*sample = (struct perfsim_sample){ .header = *record };
	if (attr->sample_type & ~KNOWN_SAMPLE_FIELDS || attr->read_format & ~KNOWN_READ_FORMATS)
		return refuse(EINVAL, "the attr asks for fields that Linux 6.12 does not have");
	if (record->size && record->size % sizeof(uint64_t) == 0 &&
	    (record->type == PERF_RECORD_SAMPLE ? decode_sample(cursor, attr, sample)
						: decode_trailer(cursor, attr, sample)))
		return 0;
	*sample = (struct perfsim_sample){ .header = *record };
	return refuse(EBADMSG, "a record of type %u and size %u does not match sample_type %#llx",
		      record->type, record->size, attr->sample_type);
}
