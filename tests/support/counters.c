/*
 * What the rig needs for tests of counters: work to run, and short ways to read the results.
 */
#include "tests/support/counters.h"

static struct perfsim_reader reader;
static struct perf_event_attr sampled;

struct perfsim_event *open_sampler(struct perf_event_attr *attr)
{
	struct perfsim_event *event = open_self(attr);
	struct perf_event_mmap_page *page;

	sampled = *attr;
	assert_ok(perfsim_event_map(event, 512, &page));
	assert_ok(perfsim_reader_init(&reader, page, attr, 0));
	return event;
}

const struct perfsim_sample *next_record(void)
{
	static struct perfsim_sample sample;
	const struct perf_event_header *record;

	if (!assert_ok(perfsim_reader_next(&reader, &record)))
		return NULL;
	assert_ok(perfsim_record_decode(&sampled, record, &sample));
	return &sample;
}

size_t count_records(uint32_t type)
{
	size_t count = 0;

	for (const struct perfsim_sample *record; (record = next_record());)
		count += record->header.type == type;
	return count;
}

const struct perf_event_mmap_page *page_of(struct perfsim_event *event)
{
	struct perf_event_mmap_page *page;

	assert_ok(perfsim_event_map(event, 0, &page));
	return page;
}

struct reading read_times(struct perfsim_event *event)
{
	struct reading reading;

	assert_that(perfsim_event_read(event, &reading, sizeof(reading)) == sizeof(reading));
	return reading;
}

const char *file_text(const char *path)
{
	static char text[8192];

	return perfsim_file_read(perfsim_current_machine(), path, text, sizeof(text)) < 0 ? NULL
											  : text;
}
