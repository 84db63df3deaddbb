/*
 * A ring's unread records as text, for tests to compare and to show. Linux: perf report -D.
 */
#include "sim/error.h"
#include "sim/text.h"

#include <inttypes.h>
#include <perfsim/reader.h>

enum {
	MOST_BYTES = 32, /* of raw data, or of a record's body */
	MOST_CALLERS = 8,
};

static const char *const type_names[] = {
	"UNKNOWN",	"MMAP",
	"LOST",		"COMM",
	"EXIT",		"THROTTLE",
	"UNTHROTTLE",	"FORK",
	"READ",		"SAMPLE",
	"MMAP2",	"AUX",
	"ITRACE_START", "LOST_SAMPLES",
	"SWITCH",	"SWITCH_CPU_WIDE",
	"NAMESPACES",	"KSYMBOL",
	"BPF_EVENT",	"CGROUP",
	"TEXT_POKE",	"AUX_OUTPUT_HW_ID",
};

static const char *type_name(uint32_t type)
{
	return type_names[type < ARRAY_SIZE(type_names) ? type : 0];
}

/* A reader of a ring that overwrites never moves the tail, so start one of those at the tail. */
static int start_peeking(struct perfsim_reader *reader, const struct perf_event_mmap_page *page,
			 const struct perf_event_attr *attr)
{
	const int error = perfsim_reader_init(reader, (struct perf_event_mmap_page *)page, attr,
					      PERFSIM_READER_OVERWRITE);

	if (!error)
		reader->internal.position = reader->internal.pass_head = READ_ONCE(page->data_tail);
	return error;
}

static const char *gap(const struct text *text, size_t start)
{
	return text->length > start ? " " : "";
}

static void end_run(struct text *text, uint64_t count)
{
	if (count > 1)
		text_printf(text, "*%" PRIu64, count);
}

static void summarize(struct text *text, struct perfsim_reader *reader)
{
	const size_t start = text->length;
	const struct perf_event_header *record;
	uint64_t run = 0, lost = 0;
	uint32_t type = 0;
	int result;

	while ((result = perfsim_reader_next(reader, &record)) > 0) {
		if (run && record->type == type && type != PERF_RECORD_LOST) {
			run++;
			continue;
		}
		end_run(text, run);
		type = record->type;
		run = 1;
		text_printf(text, "%s%s", gap(text, start), type_name(type));
		if (type == PERF_RECORD_LOST)
			text_printf(text, "(%" PRIu64 ")", reader->lost - lost);
		lost = reader->lost;
	}
	end_run(text, run);
	if (result)
		text_printf(text, "%s%s", gap(text, start),
			    result == -EOVERFLOW ? "OVERWRITTEN" : "CORRUPT");
}

static void print_bytes(struct text *text, const char *name, const uint8_t *bytes, size_t count)
{
	text_printf(text, " %s=", name);
	for (size_t i = 0; i < min_u64(count, MOST_BYTES); i++)
		text_printf(text, "%s%02x", i && i % 4 == 0 ? "_" : "", bytes[i]);
	if (count > MOST_BYTES)
		text_printf(text, "...(%zu bytes)", count);
}

/* The fields that a sample and the trailer of another record both have. */
static void print_identity(struct text *text, uint64_t type, const struct perfsim_sample *sample)
{
	if (type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER))
		text_printf(text, " id=%" PRIu64, sample->id);
	if (type & PERF_SAMPLE_TID)
		text_printf(text, " pid=%u tid=%u", sample->pid, sample->tid);
	if (type & PERF_SAMPLE_TIME)
		text_printf(text, " time=%" PRIu64, sample->time);
	if (type & PERF_SAMPLE_CPU)
		text_printf(text, " cpu=%u", sample->cpu);
}

static void print_sample(struct text *text, uint64_t type, const struct perfsim_sample *sample)
{
	if (type & PERF_SAMPLE_IP)
		text_printf(text, " ip=%#" PRIx64, sample->ip);
	if (type & PERF_SAMPLE_ADDR)
		text_printf(text, " addr=%#" PRIx64, sample->addr);
	if (type & PERF_SAMPLE_PERIOD)
		text_printf(text, " period=%" PRIu64, sample->period);
	for (size_t i = 0; i < sample->read.count; i++)
		text_printf(text, "%s%" PRIu64,
			    i ? "," : " read=", perfsim_counts_at(&sample->read, i).value);
	for (size_t i = 0; i < min_u64(sample->callchain_count, MOST_CALLERS); i++)
		text_printf(text, "%s%#" PRIx64, i ? "," : " callchain=", sample->callchain[i]);
	if (sample->callchain_count > MOST_CALLERS)
		text_printf(text, ",...");
	if (type & PERF_SAMPLE_RAW)
		print_bytes(text, "raw", sample->raw, sample->raw_size);
}

static void print_record(struct text *text, const struct perf_event_attr *attr,
			 const struct perf_event_header *record)
{
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct perfsim_sample sample;

	text_printf(text, "%s size=%u", type_name(record->type), record->size);
	if (perfsim_record_decode(attr, record, &sample)) {
		text_printf(text, " (%s)", perfsim_error());
		return;
	}
	if (is_sample || attr->sample_id_all)
		print_identity(text, attr->sample_type, &sample);
	if (is_sample)
		print_sample(text, attr->sample_type, &sample);
	else if (record->type == PERF_RECORD_LOST && sample.body_size >= 2 * sizeof(uint64_t))
		text_printf(text, " lost=%" PRIu64, ((const uint64_t *)sample.body)[1]);
	else if (sample.body_size)
		print_bytes(text, "body", sample.body, sample.body_size);
}

static int check_buffer(const char *buffer, size_t size)
{
	return size && !buffer ? refuse(EINVAL, "the buffer is NULL") : 0;
}

ssize_t perfsim_ring_summary(const struct perf_event_mmap_page *page,
			     const struct perf_event_attr *attr, char *buffer, size_t size)
{
	struct perfsim_reader reader;
	const int error = check_buffer(buffer, size) ?: start_peeking(&reader, page, attr);

	if (error)
		return error;

	struct text text = text_start(buffer, size);

	summarize(&text, &reader);
	return (ssize_t)text.length;
}

ssize_t perfsim_ring_print(const struct perf_event_mmap_page *page,
			   const struct perf_event_attr *attr, char *buffer, size_t size)
{
	const struct perf_event_header *record;
	struct perfsim_reader reader;
	int result = check_buffer(buffer, size) ?: start_peeking(&reader, page, attr);

	if (result)
		return result;

	struct text text = text_start(buffer, size);

	text_printf(&text, "ring of %llu bytes, head %lld, tail %lld: ", page->data_size,
		    (long long)READ_ONCE(page->data_head), (long long)READ_ONCE(page->data_tail));

	const size_t start = text.length;

	summarize(&text, &reader);
	text_printf(&text, "%s\n", text.length == start ? "empty" : "");

	start_peeking(&reader, page, attr);
	while ((result = perfsim_reader_next(&reader, &record)) > 0) {
		text_printf(&text, "%8" PRId64 " ",
			    (int64_t)reader.internal.position - record->size);
		print_record(&text, attr, record);
		text_printf(&text, "\n");
	}
	if (result)
		text_printf(&text, "%s\n", perfsim_error());
	return (ssize_t)text.length;
}
