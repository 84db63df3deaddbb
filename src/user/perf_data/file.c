/*
 * The life of a perf.data file, and its header.
 * Linux: perf_session__write_header() in tools/perf/util/header.c.
 */
#include "sim/alloc.h"
#include "sim/options.h"
#include "src/user/perf_data/data.h"

int perfsim_data_create(const char *path, const struct perfsim_data_options *options,
			struct perfsim_data **out)
{
	if (!out)
		return refuse_null("the place for the recording");

	struct perfsim_data *data = sim_alloc(sizeof(*data));

	if (!data)
		return -ENOMEM;

	int error = options_copy(&data->options, sizeof(data->options), options);

	if (!error && (unsigned int)data->options.arch > PERFSIM_ARCH_AARCH64)
		error = refuse(EINVAL, "unknown architecture %d", data->options.arch);
	error = error ?: output_open(&data->out, path, 0600);
	if (error) {
		sim_free(data);
		return error;
	}
	output_zeros(&data->out, sizeof(struct data_header));
	*out = data;
	return 0;
}

int data_check_ready(const struct perfsim_data *data)
{
	if (!data)
		return refuse_null("the recording");
	if (!data->events)
		return refuse(EINVAL, "the recording has no event: add one first");
	return output_status(&data->out);
}

void data_begin_record(struct perfsim_data *data)
{
	if (!data->records_offset) {
		data_write_attrs(data);
		data->records_offset = data->out.size;
	}
}

static void release(struct perfsim_data *data)
{
	data_free_events(data);
	sim_free(data->aux.index);
	sim_free(data);
}

ssize_t perfsim_data_commit(struct perfsim_data *data)
{
	/*
	 * perf refuses a file with no records. There is one round only, since a round promises that
	 * no later record is much older, and each simulated CPU keeps its own time.
	 */
	const struct perf_event_header end = { RECORD_FINISHED_ROUND, 0, sizeof(end) };
	const int error = perfsim_data_write(data, &end);

	if (error) {
		perfsim_data_discard(data);
		return error;
	}

	struct data_header header = {
		.magic = DATA_MAGIC,
		.size = sizeof(header),
		.attr_entry_size = DATA_ATTR_SIZE + sizeof(struct data_section),
		.attrs = data->attrs,
		.records = { data->records_offset, data->out.size - data->records_offset },
	};

	data_write_features(data, header.features);
	output_patch(&data->out, 0, &header, sizeof(header));

	const ssize_t result = output_commit(&data->out) ?: (ssize_t)data->out.size;

	release(data);
	return result;
}

void perfsim_data_discard(struct perfsim_data *data)
{
	if (!data)
		return;
	output_discard(&data->out);
	release(data);
}
