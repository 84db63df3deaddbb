/*
 * The records of a recording: whose each is, what it says, and their order in time.
 * Linux: evlist__event2evsel(), and tools/perf/util/ordered-events.c.
 */
#include "sim/alloc.h"
#include "src/kernel/playback/recording.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

/* No record but a sample is longer: a path, and the fields before it. */
#define MAX_BODY_SIZE (PATH_MAX + 128)

static struct task_ids take_ids(struct span *body)
{
	struct task_ids ids;

	span_copy(body, &ids, sizeof(ids));
	return ids;
}

static void take_mapping(struct span *body, struct record *record)
{
	const struct perf_event_header header = record->sample.header;
	struct perfsim_mapping *mapping = &record->mapping;

	record->task = take_ids(body);
	mapping->start = span_u64(body);
	mapping->length = span_u64(body);
	mapping->offset = span_u64(body);
	mapping->prot = header.misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ | PROT_WRITE : 0;
	if (header.type == PERF_RECORD_MMAP2) {
		if (header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			mapping->build_id_size =
				min_u64((uint8_t)span_u32(body), sizeof(mapping->build_id));
			span_copy(body, mapping->build_id, sizeof(mapping->build_id));
		} else {
			mapping->major = span_u32(body);
			mapping->minor = span_u32(body);
			mapping->inode = span_u64(body);
			mapping->generation = span_u64(body);
		}
		mapping->prot = span_u32(body) ?: UINT32_MAX;
		mapping->flags = span_u32(body);
	}
	mapping->path = span_string(body);
}

/* In both records the order is: pid, the parent's, tid, the parent's. */
static void take_fork_or_exit(struct span *body, struct record *record)
{
	const struct task_ids pids = take_ids(body), tids = take_ids(body);
	const struct task_ids task = { pids.pid, tids.pid }, parent = { pids.tid, tids.tid };

	record->task = record->sample.header.type == PERF_RECORD_FORK ? parent : task;
	record->other = task;
}

/* Returns whether the body has all that its type needs. Types that are not played need nothing. */
static bool take_body(struct record *record)
{
	struct span body = { record->sample.body, record->sample.body_size, false };

	switch (record->sample.header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_mapping(&body, record);
		break;
	case PERF_RECORD_COMM:
		record->task = take_ids(&body);
		record->text = span_string(&body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_fork_or_exit(&body, record);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->other = take_ids(&body);
		break;
	case PERF_RECORD_LOST:
		span_u64(&body);
		record->lost = span_u64(&body);
		break;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
	case PERF_RECORD_TEXT_POKE:
		break;
	default:
		return true;
	}
	return !body.overrun && record->sample.body_size <= MAX_BODY_SIZE;
}

/* Returns whether its raw data holds its tracepoint's fields. */
static bool take_raw(struct record *record)
{
	const struct perfsim_trace_header *header = record->sample.raw;

	if (!record->event->tracepoint || !(record->event->attr.sample_type & PERF_SAMPLE_RAW))
		return true;
	if (!header || record->sample.raw_size < record->event->fields_end)
		return false;
	if (!(record->event->attr.sample_type & PERF_SAMPLE_TID))
		record->task = (struct task_ids){ header->common_pid, header->common_pid };
	return header->common_type == record->event->attr.config;
}

int recording_decode(struct recording *recording, const struct entry *entry, struct record *record)
{
	const struct recorded_event *event = &recording->events[entry->event];
	struct perf_event_header *header = (struct perf_event_header *)recording->aligned;

	/* In pipe form, perf's own records leave the others at any address. */
	memcpy(header, recording->bytes + entry->offset, sizeof(*header));
	memcpy(header, recording->bytes + entry->offset, header->size);
	*record = (struct record){ .event = event };

	const int error = perfsim_record_decode(&event->attr, header, &record->sample);

	if (error == -EINVAL)
		return refuse(EOPNOTSUPP, "%s: %s", event->name, perfsim_error());
	if (error)
		return damaged("at byte %u, %s", entry->offset, perfsim_error());

	record->cpu = record->sample.cpu == UINT32_MAX ? 0 : record->sample.cpu;
	record->task =
		(struct task_ids){ (int32_t)record->sample.pid, (int32_t)record->sample.tid };
	if (record->cpu >= PERFSIM_MAX_CPUS)
		return refuse(E2BIG,
			      "the record at byte %u is from CPU %u, and a machine has at most %d",
			      entry->offset, record->cpu, PERFSIM_MAX_CPUS);
	if (record->sample.time > INT64_MAX)
		return damaged("the time of the record at byte %u is past 2^63 ns", entry->offset);
	if (header->type == PERF_RECORD_SAMPLE && !take_raw(record))
		return damaged("the sample at byte %u does not hold a record of %s", entry->offset,
			       event->name);
	if (!take_body(record))
		return damaged("the record at byte %u does not have the fields of its type, %u",
			       entry->offset, header->type);
	return 0;
}

struct owner {
	uint64_t id;
	uint32_t event;
};

static int compare_owners(const void *a, const void *b)
{
	const struct owner *first = a, *second = b;

	return (first->id > second->id) - (first->id < second->id);
}

static struct owner *list_owners(const struct recording *recording)
{
	struct owner *owners = sim_alloc_array(recording->id_count, sizeof(*owners)),
		     *next = owners;

	if (!owners)
		return NULL;
	for (uint32_t event = 0; event < recording->event_count; event++)
		for (size_t i = 0; i < recording->events[event].id_count; i++)
			*next++ = (struct owner){ recording->events[event].ids[i], event };
	qsort(owners, recording->id_count, sizeof(*owners), compare_owners);
	return owners;
}

/* Every event has its id in the same word as the first does. Returns 0 if it has none. */
static uint64_t id_of(const struct perf_event_attr *attr, bool is_sample, struct span body)
{
	const uint64_t type = is_sample || attr->sample_id_all ? attr->sample_type : 0;
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	const uint64_t between =
		type & PERF_SAMPLE_IDENTIFIER ? 0 : type & (is_sample ? before : after);
	const size_t distance = __builtin_popcountll(between) * sizeof(uint64_t);

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	span_take(&body, is_sample ? distance : body.left - distance - sizeof(uint64_t));
	return span_u64(&body);
}

/* A lone event needs no ids, and the id 0 means the first event. */
static int find_owner(const struct recording *recording, const struct owner *owners, uint64_t id,
		      struct entry *entry)
{
	if (!id || recording->event_count == 1)
		return 0;

	const struct owner *owner = bsearch(&(struct owner){ .id = id }, owners,
					    recording->id_count, sizeof(*owners), compare_owners);

	if (!owner)
		return damaged("the record at byte %u has the id %" PRIu64 ", which no event has",
			       entry->offset, id);
	entry->event = owner->event;
	return 0;
}

static bool has_time(const struct record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;

	return attr->sample_type & PERF_SAMPLE_TIME &&
	       (attr->sample_id_all || record->sample.header.type == PERF_RECORD_SAMPLE);
}

static int list_entries(struct recording *recording, const struct owner *owners)
{
	uint64_t time = 0;

	for (struct span records = recording->records, body, payload; records.left;) {
		struct entry entry = { .offset = records.at - recording->bytes };
		struct perf_event_header header;
		struct record record;
		int error = recording_next(recording, &records, &header, &body, &payload);

		if (!error && header.type >= RECORD_USER_TYPE_START)
			continue;
		error = error ?: find_owner(recording, owners,
					    id_of(&recording->events->attr,
						  header.type == PERF_RECORD_SAMPLE, body),
					    &entry) ?:
				 recording_decode(recording, &entry, &record);
		if (error)
			return error;
		/* A record without a time stays behind the one before it. */
		entry.time = time = has_time(&record) ? record.sample.time : time;
		recording->entries[recording->entry_count++] = entry;
		recording->cpus = max_u64(recording->cpus, record.cpu + 1);
	}
	return 0;
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *first = a, *second = b;

	if (first->time != second->time)
		return first->time < second->time ? -1 : 1;
	return (first->offset > second->offset) - (first->offset < second->offset);
}

static int check_ids_are_there(const struct recording *recording)
{
	for (size_t i = 0; recording->event_count > 1 && i < recording->event_count; i++)
		if (!(recording->events[i].attr.sample_type &
		      (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
			return damaged("it has several events, and the samples of %s have no id",
				       recording->events[i].name);
	return 0;
}

int recording_make_entries(struct recording *recording, size_t count)
{
	struct owner *owners = list_owners(recording);

	recording->entries = sim_alloc_array(count, sizeof(*recording->entries));

	const int error = !owners || !recording->entries ?
				  -ENOMEM :
				  check_ids_are_there(recording) ?: list_entries(recording, owners);

	sim_free(owners);
	if (!error)
		qsort(recording->entries, count, sizeof(*recording->entries), compare_entries);
	return error;
}
