/*
 * The events of a perf.data file, and the rules under which perf can tell their records apart.
 * Linux: evlist__valid_sample_type() in tools/perf/util/evlist.c.
 */
#include "sim/alloc.h"
#include "sim/options.h"
#include "src/user/perf_data/data.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int compare_ids(const void *a, const void *b)
{
	const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

const struct data_event *data_find_event(const struct perfsim_data *data, uint64_t id)
{
	const struct data_id *found = index_entry(index_find(&data->ids, id), struct data_id, node);

	return found ? found->event : NULL;
}

const struct data_event *data_find_tracepoint(const struct perfsim_data *data, uint64_t id)
{
	return index_entry(index_find(&data->tracepoints, id), struct data_event, by_tracepoint);
}

static int check_together(const struct data_event *a, const struct data_event *b)
{
	const uint64_t shared = a->attr.sample_type & b->attr.sample_type;

	if (!a->id_count || !b->id_count)
		return refuse(EINVAL, "with several events, each needs its ids");
	if (a->attr.sample_id_all != b->attr.sample_id_all)
		return refuse(EINVAL, "%s and %s differ in sample_id_all", a->name, b->name);
	if (!(shared & PERF_SAMPLE_IDENTIFIER) &&
	    !(shared & PERF_SAMPLE_ID && a->attr.sample_type == b->attr.sample_type))
		return refuse(EINVAL, "perf cannot tell %s from %s without PERF_SAMPLE_IDENTIFIER",
			      a->name, b->name);
	return 0;
}

static int check_event(const struct perfsim_data *data, const struct data_event *event)
{
	if (event->attr.sample_type & PERF_SAMPLE_READ &&
	    !(event->attr.read_format & PERF_FORMAT_ID))
		return refuse(EINVAL, "perf needs PERF_FORMAT_ID with PERF_SAMPLE_READ");
	for (size_t i = 0; i < event->id_count; i++)
		if (data_find_event(data, event->ids[i]))
			return refuse(EINVAL, "two events have the id %" PRIu64, event->ids[i]);

	/* An event that goes with the first goes with all that do. */
	const int error = data->events ? check_together(data->events, event) : 0;
	const struct data_event *other =
		event->system ? data_find_tracepoint(data, event->attr.config) : NULL;

	if (!error && other && strcmp(event->format_file, other->format_file) != 0)
		return refuse(EINVAL, "%s and %s have one tracepoint id, but two formats",
			      other->name, event->name);
	return error;
}

static int copy_format(struct data_event *event, const struct perfsim_format *format)
{
	const int id = (int)min_u64(event->attr.config, INT_MAX);

	if (!format)
		return refuse(EINVAL, "perf cannot read a tracepoint event without its format");

	const ssize_t length = perfsim_format_print(format, id, NULL, 0);

	if (length < 0)
		return (int)length;
	event->format_file = sim_alloc(length + 1);
	event->system = sim_strdup(format->system);
	if (!event->format_file || !event->system)
		return -ENOMEM;
	perfsim_format_print(format, id, event->format_file, length + 1);
	return 0;
}

static int fill_event(struct data_event *event, const struct perfsim_data_event *given)
{
	/* To the kernel a size of 0 means the first version. Here it is only unset. */
	const size_t attr_size = given->attr->size ?: sizeof(*given->attr);
	char name[2 * PERFSIM_MAX_NAME_LENGTH + 2];

	memcpy(event->attr_bytes, given->attr, min_u64(attr_size, DATA_ATTR_SIZE));
	event->attr.size = DATA_ATTR_SIZE;
	event->listed_ids = sim_alloc_array(given->id_count, sizeof(*event->listed_ids));
	if (!event->listed_ids)
		return -ENOMEM;
	event->id_count = given->id_count;
	for (size_t i = 0; i < given->id_count; i++)
		event->ids[i] = given->ids[i];
	qsort(event->ids, event->id_count, sizeof(*event->ids), compare_ids);

	if (event->attr.type == PERF_TYPE_TRACEPOINT) {
		const int error = copy_format(event, given->format);

		if (error)
			return error;
		snprintf(name, sizeof(name), "%s:%s", given->format->system, given->format->name);
	} else if (!given->name) {
		return refuse(EINVAL, "an event that is not a tracepoint needs a name");
	}
	event->name = sim_strdup(given->name ?: name);
	return event->name ? 0 : -ENOMEM;
}

static void free_event(struct data_event *event)
{
	sim_free(event->listed_ids);
	sim_free(event->name);
	sim_free(event->system);
	sim_free(event->format_file);
	sim_free(event);
}

static void append(struct perfsim_data *data, struct data_event *event)
{
	*(data->last_event ? &data->last_event->next : &data->events) = event;
	data->last_event = event;
	data->event_count++;
	for (size_t i = 0; i < event->id_count; i++) {
		event->listed_ids[i].event = event;
		index_add(&data->ids, &event->listed_ids[i].node, event->ids[i]);
	}
	if (event->system && !data_find_tracepoint(data, event->attr.config))
		index_add(&data->tracepoints, &event->by_tracepoint, event->attr.config);
}

int perfsim_data_add_event(struct perfsim_data *data, const struct perfsim_data_event *event)
{
	if (!data)
		return refuse_null("the recording");

	struct perfsim_data_event given;
	int error = options_copy(&given, sizeof(given), event);

	if (error)
		return error;
	if (data->records_offset)
		return refuse(EBUSY, "events must be added before the first record");
	if (!given.attr || (given.id_count && !given.ids) || given.id_count > UINT32_MAX)
		return refuse(EINVAL, "an event needs its attr, and as many ids as it claims");

	struct data_event *added = sim_alloc(sizeof(*added) + given.id_count * sizeof(uint64_t));

	if (!added)
		return -ENOMEM;
	error = fill_event(added, &given) ?: check_event(data, added);
	if (error) {
		free_event(added);
		return error;
	}
	append(data, added);
	return 0;
}

void data_write_attrs(struct perfsim_data *data)
{
	struct output *out = &data->out;
	struct data_section ids = { .offset = out->size };

	for (const struct data_event *event = data->events; event; event = event->next)
		output_bytes(out, event->ids, event->id_count * sizeof(*event->ids));
	data->attrs.offset = out->size;
	for (const struct data_event *event = data->events; event; event = event->next) {
		ids.size = event->id_count * sizeof(*event->ids);
		output_bytes(out, event->attr_bytes, DATA_ATTR_SIZE);
		output_bytes(out, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
	data->attrs.size = out->size - data->attrs.offset;
}

void data_free_events(struct perfsim_data *data)
{
	for (struct data_event *event = data->events, *next; event; event = next) {
		next = event->next;
		free_event(event);
	}
}
