/*
 * The events of a recording: their attrs and ids, their names, and their tracepoints.
 * Linux: read_event_desc() in tools/perf/util/header.c, and trace-event-read.c beside it.
 */
#include "sim/alloc.h"
#include "src/kernel/playback/recording.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/registry.h"

#include <stdio.h>

int recording_add_event(struct recording *recording, struct span attr, struct span ids)
{
	const size_t count = recording->event_count;

	if (attr.left < PERF_ATTR_SIZE_VER0 || ids.left % sizeof(uint64_t))
		return damaged("event %zu has an attr of %zu bytes, and ids of %zu", count,
			       attr.left, ids.left);
	if (count == PERFSIM_MAX_RECORDED_EVENTS)
		return refuse(E2BIG, "a recording has at most %d events",
			      PERFSIM_MAX_RECORDED_EVENTS);
	recording->id_count += ids.left / sizeof(uint64_t);
	if (recording->id_count > recording->size / sizeof(uint64_t))
		return damaged("its events have more ids than the file has room for");

	/* The array doubles each time that it is full. */
	if (!(count & (count - 1))) {
		const size_t size = sizeof(*recording->events);
		void *grown = sim_grow(recording->events, count * size, (2 * count + 1) * size);

		if (!grown)
			return -ENOMEM;
		recording->events = grown;
	}

	struct recorded_event *event = &recording->events[recording->event_count++];

	span_copy(&attr, &event->whole_attr, min_u64(attr.left, ATTR_SIZE));
	event->attr.size = ATTR_SIZE;
	event->id_count = ids.left / sizeof(uint64_t);
	event->ids = sim_alloc_array(event->id_count, sizeof(*event->ids));
	if (!event->ids)
		return -ENOMEM;
	span_copy(&ids, event->ids, ids.left);
	return 0;
}

/* The number on the "ID:" line of a format file, which perfsim_format_parse() drops; or 0. */
static uint64_t id_in_format(struct span text)
{
	const char *line = text.left ? memmem(text.at, text.left, "\nID: ", 5) : NULL;
	uint64_t id = 0;

	for (const char *at = line ? line + 5 : NULL;
	     at && at < text.at + text.left && *at >= '0' && *at <= '9'; at++)
		id = min_u64(10 * id + *at - '0', PERFSIM_MAX_TRACEPOINTS + 1);
	return id <= PERFSIM_MAX_TRACEPOINTS ? id : 0;
}

/* While a record is played it keeps its own header, with the flags that it was recorded with. */
static void copy_record(void *record, const void *recorded, size_t size)
{
	const bool is_played = this_thread.cpu->current->recorded;
	const size_t start = is_played ? offsetof(struct perfsim_trace_header, common_flags)
				       : sizeof(struct perfsim_trace_header);

	memcpy((char *)record + start, (const char *)recorded + start, size - start);
}

static int define_tracepoint(struct recorded_event *event, const char *system, struct span text)
{
	struct perfsim_format *format = NULL;
	const int error = perfsim_format_parse(system, text.at, text.left, &format)
				  ?: perfsim_tracepoint_define(format, &event->tracepoint);

	perfsim_format_free(format);
	if (error == -EINVAL || error == -E2BIG)
		return damaged("the format of tracepoint %llu: %s", event->attr.config,
			       perfsim_error());
	if (error)
		return error;
	event->owns_tracepoint = true;
	event->fields_end = format_fields_end(event->tracepoint->format);
	event->tracepoint->fill = copy_record;
	/* Any of them may have been a kprobe, whose record ends with its last field. */
	event->tracepoint->flags |= TRACEPOINT_KPROBE;
	if (!strcmp(system, "syscalls"))
		event->tracepoint->flags |= TRACEPOINT_USER_FRAME | TRACEPOINT_ANY_USER;
	return 0;
}

/* @firsts has, for each tracepoint's id, the first event on it. */
static int take_formats(struct span *tracing, const char *system, struct recorded_event **firsts)
{
	int error = 0;

	for (uint32_t count = span_u32(tracing); count && !error && !tracing->overrun; count--) {
		const struct span text = span_take(tracing, span_u64(tracing));
		struct recorded_event *event = firsts[id_in_format(text)];

		if (event && !event->tracepoint)
			error = define_tracepoint(event, system, text);
	}
	return error;
}

/* The layout is that of data_write_tracing(). What follows the formats is not needed. */
static int read_tracing(struct span tracing, struct recorded_event **firsts)
{
	if (!tracing.at)
		return refuse(EBADMSG, "it is cut short or damaged: it has tracepoints, but not "
				       "their formats");
	if (strncmp(span_string(&tracing), DATA_TRACING_MAGIC, strlen(DATA_TRACING_MAGIC)) != 0)
		return damaged("its tracing data does not start as it should");
	/* Pass over the byte order, and the sizes of a long and of a page. */
	span_take(&tracing, 2 + sizeof(uint32_t));
	for (int header = 0; header < 2; header++) {
		span_string(&tracing);
		span_take(&tracing, span_u64(&tracing));
	}

	int error = take_formats(&tracing, "ftrace", firsts);

	for (uint32_t systems = span_u32(&tracing); systems && !error && !tracing.overrun;
	     systems--)
		error = take_formats(&tracing, span_string(&tracing), firsts);
	return error ?: tracing.overrun ? damaged("its tracing data ends inside the formats") : 0;
}

#define for_each_tracepoint_event(event, recording)                               \
	for ((event) = (recording)->events;                                       \
	     (event) < (recording)->events + (recording)->event_count; (event)++) \
		if ((event)->attr.type == PERF_TYPE_TRACEPOINT)

static int define_tracepoints(struct recording *recording)
{
	struct recorded_event *event;
	bool has_any = false;

	for_each_tracepoint_event(event, recording) {
		if (!event->attr.config || event->attr.config > PERFSIM_MAX_TRACEPOINTS)
			return damaged("it has a tracepoint with the id %llu", event->attr.config);
		has_any = true;
	}
	if (!has_any)
		return 0;

	struct recorded_event **firsts =
		sim_alloc_array(PERFSIM_MAX_TRACEPOINTS + 1, sizeof(*firsts));

	if (!firsts)
		return -ENOMEM;
	for_each_tracepoint_event(event, recording)
		firsts[event->attr.config] = firsts[event->attr.config] ?: event;

	int error = read_tracing(recording->features[FEATURE_TRACING_DATA], firsts);

	for_each_tracepoint_event(event, recording) {
		event->tracepoint = firsts[event->attr.config]->tracepoint;
		event->fields_end = firsts[event->attr.config]->fields_end;
		if (!error && !event->tracepoint)
			error = damaged("it has no format for tracepoint %llu", event->attr.config);
	}
	sim_free(firsts);
	return error;
}

/* Where the file gives none. */
static char *make_name(const struct recorded_event *event)
{
	char name[2 * PERFSIM_MAX_NAME_LENGTH + 2];

	if (event->tracepoint)
		snprintf(name, sizeof(name), "%s:%s", event->tracepoint->format->system,
			 event->tracepoint->format->name);
	else
		snprintf(name, sizeof(name), "type %u, config %#llx", event->attr.type,
			 event->attr.config);
	return sim_strdup(name);
}

static int name_events(struct recording *recording)
{
	struct span names = recording->features[FEATURE_EVENT_DESC];
	const uint32_t count = span_u32(&names), attr_size = span_u32(&names);

	for (size_t i = 0; i < recording->event_count; i++) {
		const char *name = "";

		if (count == recording->event_count) {
			span_take(&names, attr_size);

			const uint64_t id_count = span_u32(&names);
			struct span text = span_take(&names, span_u32(&names));

			span_take(&names, id_count * sizeof(uint64_t));
			name = span_string(&text);
			if (names.overrun || text.overrun)
				return damaged(
					"the names of its events end inside that of event %zu", i);
		}
		recording->events[i].name =
			*name ? sim_strdup(name) : make_name(&recording->events[i]);
		if (!recording->events[i].name)
			return -ENOMEM;
	}
	return 0;
}

int recording_describe_events(struct recording *recording)
{
	const int error = define_tracepoints(recording) ?: name_events(recording);

	for (size_t i = 0; i < recording->event_count; i++) {
		struct recorded_event *event = &recording->events[i];

		event->described = *PERFSIM_OPTIONS(
			data_event, .attr = &event->attr, .name = event->name, .ids = event->ids,
			.id_count = event->id_count,
			.format = event->tracepoint ? event->tracepoint->format : NULL);
	}
	return error;
}

void recording_free_events(struct recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++) {
		const struct recorded_event *event = &recording->events[i];

		if (event->owns_tracepoint)
			perfsim_tracepoint_free(event->tracepoint);
		sim_free(event->name);
		sim_free(event->ids);
	}
	sim_free(recording->events);
}
