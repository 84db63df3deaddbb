/*
 * Taking records out of a mapped ring: forward or backward, consuming or overwriting.
 * Linux: tools/lib/perf/mmap.c.
 */
#include "sim/error.h"

#include <inttypes.h>
#include <perfsim/reader.h>
#include <string.h>

static int check_page(const struct perf_event_mmap_page *page)
{
	if (page->data_offset < sizeof(*page) || page->data_offset % sizeof(uint64_t) ||
	    (page->data_size && (!is_power_of_2(page->data_size) || page->data_size % 8)))
		return refuse(EBADMSG, "not a perf ring: data_offset is %llu and data_size %llu",
			      page->data_offset, page->data_size);
	return 0;
}

int perfsim_reader_init(struct perfsim_reader *reader, struct perf_event_mmap_page *page,
			const struct perf_event_attr *attr, unsigned int flags)
{
	if (!reader)
		return refuse_null("the reader");
	/* Even on failure, so that a caller who goes on gets an error and not a crash. */
	memset(reader, 0, offsetof(struct perfsim_reader, internal.record));
	if (!page || !attr)
		return refuse(EINVAL, "a reader needs a mapped ring and its event's attr");
	if (flags & ~PERFSIM_READER_OVERWRITE)
		return refuse(EINVAL, "unknown reader flags %#x", flags);

	const int error = check_page(page);

	if (error)
		return error;
	reader->internal.page = page;
	reader->internal.overwrite = flags & PERFSIM_READER_OVERWRITE;
	reader->internal.backward = attr->write_backward;
	reader->internal.sample_type = attr->sample_type;
	reader->internal.read_format = attr->read_format;
	reader->internal.branch_sample_type = attr->branch_sample_type;
	reader->internal.regs_user = attr->sample_regs_user;
	reader->internal.regs_intr = attr->sample_regs_intr;
	return 0;
}

/* Pairs with the writer's release: every record up to this head is whole. */
static uint64_t load_head(const struct perfsim_reader *reader)
{
	return load_acquire(reader->internal.page->data_head);
}

/* Pairs with the writer's load of the tail: our copy is made before the space is reused. */
static void store_tail(struct perfsim_reader *reader, uint64_t tail)
{
	if (!reader->internal.overwrite)
		store_release(reader->internal.page->data_tail, tail);
}

static void copy_out(const struct perf_event_mmap_page *page, uint64_t position, void *to,
		     size_t size)
{
	const char *data = (const char *)page + page->data_offset;
	const size_t offset = position & (page->data_size - 1);
	const size_t first = min_u64(size, page->data_size - offset);

	memcpy(to, data + offset, first);
	if (unlikely(first < size))
		memcpy((char *)to + first, data, size - first);
}

/* The size of the record at @position, which must end within @written bytes, or -EBADMSG. */
static int size_at(const struct perf_event_mmap_page *page, uint64_t position, uint64_t written)
{
	struct perf_event_header header = { 0 };

	if (written >= sizeof(header) && page->data_size)
		copy_out(page, position, &header, sizeof(header));
	if (!header.size || header.size % sizeof(uint64_t) || header.size > written)
		return refuse(EBADMSG,
			      "the ring is corrupt: the record at %" PRId64
			      " has size %u, with %" PRIu64 " bytes written from there",
			      (int64_t)position, header.size, written);
	return header.size;
}

static int bad_tail(uint64_t head, uint64_t tail)
{
	return refuse(EBADMSG,
		      "the ring is corrupt, or was mapped read-only: data_head is %" PRId64
		      " and data_tail %" PRId64,
		      (int64_t)head, (int64_t)tail);
}

static int next_forward(struct perfsim_reader *reader)
{
	const struct perf_event_mmap_page *page = reader->internal.page;
	const bool overwrite = reader->internal.overwrite;
	const uint64_t tail = overwrite ? reader->internal.position : READ_ONCE(page->data_tail);
	const uint64_t head = load_head(reader);

	if (head == tail)
		return 0;
	if (head - tail > page->data_size) {
		if (!overwrite)
			return bad_tail(head, tail);
		reader->internal.position = head;
		return refuse(EOVERFLOW,
			      "the ring was overwritten, and %" PRIu64
			      " bytes cannot be read: use write_backward to keep the newest",
			      head - tail);
	}

	const int size = size_at(page, tail, head - tail);

	if (size < 0)
		return size;
	copy_out(page, tail, reader->internal.record, size);
	reader->internal.position = tail + size;
	store_tail(reader, tail + size);
	return 1;
}

/* The head counts down from 0, so a pass walks up from it to where the last pass began. */
static int start_pass(struct perfsim_reader *reader)
{
	const struct perf_event_mmap_page *page = reader->internal.page;
	const bool overwrite = reader->internal.overwrite;
	const uint64_t end = overwrite ? reader->internal.pass_head : READ_ONCE(page->data_tail);
	const uint64_t head = load_head(reader);

	if (!overwrite && end - head > page->data_size)
		return bad_tail(head, end);
	reader->internal.position = reader->internal.pass_head = head;
	reader->internal.pass_end = end;
	reader->internal.in_pass = true;
	return 0;
}

static int next_backward(struct perfsim_reader *reader)
{
	const struct perf_event_mmap_page *page = reader->internal.page;
	const int error = reader->internal.in_pass ? 0 : start_pass(reader);

	if (error)
		return error;

	const uint64_t position = reader->internal.position;
	const uint64_t left = reader->internal.pass_end - position;
	/* Measured from the head as it is now: hits since the pass began eat into its oldest. */
	const uint64_t age = position - load_head(reader);
	const int size = left && age < page->data_size ? size_at(page, position, left) : 0;

	if (size < 0)
		return size;
	if (!size || age + size > page->data_size) {
		reader->internal.in_pass = false;
		store_tail(reader, reader->internal.pass_head);
		return 0;
	}
	copy_out(page, position, reader->internal.record, size);
	reader->internal.position += size;
	return 1;
}

int perfsim_reader_next(struct perfsim_reader *reader, const struct perf_event_header **record)
{
	if (!reader || !record)
		return refuse_null("the reader, or the place for the record,");

	const struct {
		struct perf_event_header header;
		uint64_t id, lost;
	} *copy = (const void *)reader->internal.record;

	if (!reader->internal.page)
		return refuse(EINVAL, "the reader has no ring: perfsim_reader_init() failed");

	const int result = reader->internal.backward ? next_backward(reader) : next_forward(reader);

	if (result <= 0)
		return result;
	if (copy->header.type == PERF_RECORD_LOST && copy->header.size >= sizeof(*copy))
		reader->lost += copy->lost;
	*record = &copy->header;
	return 1;
}

int perfsim_reader_next_sample(struct perfsim_reader *reader, struct perfsim_sample *sample)
{
	if (!reader || !sample)
		return refuse_null("the reader, or the place for the sample,");

	const struct perf_event_attr attr = {
		.sample_type = reader->internal.sample_type,
		.read_format = reader->internal.read_format,
		.branch_sample_type = reader->internal.branch_sample_type,
		.sample_regs_user = reader->internal.regs_user,
		.sample_regs_intr = reader->internal.regs_intr,
	};
	const struct perf_event_header *record;
	int result;

	while ((result = perfsim_reader_next(reader, &record)) > 0)
		if (record->type == PERF_RECORD_SAMPLE)
			return perfsim_record_decode(&attr, record, sample) ?: 1;
	return result;
}
