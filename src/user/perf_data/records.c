/*
 * The records of a perf.data file: those from a ring, and those made up for what was there before.
 * Linux: tools/perf/util/synthetic-events.c.
 */
#include "sim/options.h"
#include "src/user/decode.h"
#include "src/user/perf_data/data.h"

#include <inttypes.h>
#include <string.h>

enum {
	COMM_LENGTH = 15
};

/* What perf answers with a crash, or by giving up on the whole file. */
static int check_record(const struct perfsim_data *data, const struct perf_event_header *record)
{
	const struct data_event *event = data->events;
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const uint64_t *words = (const uint64_t *)record;
	const size_t count = record->size / sizeof(*words);
	struct perfsim_sample sample = { 0 };
	int error = 0;

	if (event->next && record->type < RECORD_USER_TYPE_START && count > 1 &&
	    (is_sample || event->attr.sample_id_all)) {
		if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
			sample.id = words[is_sample ? 1 : count - 1];
		else
			error = perfsim_record_decode(&event->attr, record, &sample);
		/* To perf, an id of 0 means the first event. */
		event = sample.id ? data_find_event(data, sample.id) : event;
		if (!event)
			return refuse(EBADMSG, "no event of the recording has the id %" PRIu64,
				      sample.id);
	}
	error = error ?: perfsim_record_decode(&event->attr, record, &sample);
	if (!error && event->system && sample.raw &&
	    *(const uint16_t *)sample.raw != event->attr.config)
		return refuse(EBADMSG, "a sample of %s, tracepoint %llu, has common_type %u",
			      event->name, event->attr.config, *(const uint16_t *)sample.raw);
	return error;
}

int perfsim_data_write(struct perfsim_data *data, const struct perf_event_header *record)
{
	if (!record)
		return refuse_null("the record");

	const int error = data_check_ready(data) ?: check_record(data, record);

	if (error)
		return error;
	data_begin_record(data);
	output_bytes(&data->out, record, record->size);
	return output_status(&data->out);
}

ssize_t perfsim_data_drain(struct perfsim_data *data, struct perfsim_reader *reader)
{
	const struct perf_event_header *record;
	ssize_t samples = 0;
	/* Before the ring gives up a record that could not be kept. */
	int result = data_check_ready(data);

	while (result >= 0 && (result = perfsim_reader_next(reader, &record)) > 0) {
		result = perfsim_data_write(data, record);
		samples += record->type == PERF_RECORD_SAMPLE;
	}
	return result ?: samples;
}

/* The trailer is all zeros: time 0, which perf takes to be before every sample. */
static int synthesize(struct perfsim_data *data, struct perf_event_header header, const void *body,
		      size_t body_size, const char *text, size_t length)
{
	const int error = data_check_ready(data);

	if (error)
		return error;

	const struct perf_event_attr *attr = &data->events->attr;
	const uint64_t trailer = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
	const size_t zeros = round_up(length + 1, sizeof(uint64_t)) - length +
			     __builtin_popcountll(trailer) * sizeof(uint64_t);

	header.size = sizeof(header) + body_size + length + zeros;
	data_begin_record(data);
	output_bytes(&data->out, &header, sizeof(header));
	output_bytes(&data->out, body, body_size);
	output_bytes(&data->out, text, length);
	output_zeros(&data->out, zeros);
	return output_status(&data->out);
}

int perfsim_data_write_comm(struct perfsim_data *data, pid_t pid, pid_t tid, const char *name)
{
	const pid_t body[] = { pid, tid };

	if (!name)
		return refuse(EINVAL, "task %d has no name", tid);
	return synthesize(data, (struct perf_event_header){ .type = PERF_RECORD_COMM }, body,
			  sizeof(body), name, strnlen(name, COMM_LENGTH));
}

int perfsim_data_write_mmap(struct perfsim_data *data, const struct perfsim_data_mapping *mapping)
{
	struct perfsim_data_mapping given;
	const int error = options_copy(&given, sizeof(given), mapping);

	if (error)
		return error;
	if (!given.path || !given.length)
		return refuse(EINVAL, "a mapping needs a path and a length");
	if (strnlen(given.path, PATH_MAX) == PATH_MAX)
		return refuse(ENAMETOOLONG, "a mapping's path must be under %d bytes", PATH_MAX);

	const bool in_kernel = given.pid == -1;
	const struct perf_event_header header = {
		.type = PERF_RECORD_MMAP,
		.misc = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};
	const struct {
		pid_t pid, tid;
		uint64_t start, length, offset;
	} body = { given.pid, in_kernel ? 0 : given.pid, given.start, given.length, given.offset };

	return synthesize(data, header, &body, sizeof(body), given.path, strlen(given.path));
}
