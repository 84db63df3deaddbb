/*
 * A perf.data recording that has been read and checked: its events, and its records in order of
 * time. Linux: struct perf_session in tools/perf.
 */
#ifndef KERNEL_PLAYBACK_RECORDING_H
#define KERNEL_PLAYBACK_RECORDING_H

#include "sim/error.h"
#include "sim/perf_file.h"
#include "src/kernel/events/attr.h"
#include "src/kernel/playback/span.h"

#include <perfsim/playback.h>
#include <perfsim/tracepoint.h>

#define damaged(format, ...) refuse(EBADMSG, "it is damaged: " format, ##__VA_ARGS__)
#define cut_short(format, ...) refuse(EBADMSG, "it is cut short: " format, ##__VA_ARGS__)

struct recorded_event {
	union {
		struct perf_event_attr attr;
		union event_attr whole_attr;
	};
	char *name;
	uint64_t *ids;
	size_t id_count;
	struct perfsim_tracepoint *tracepoint; /* or NULL; events with one config share it */
	bool owns_tracepoint;
	size_t fields_end; /* of its tracepoint's record */
	struct perfsim_data_event described;
};

/* Where a kernel's record is in the file. */
struct entry {
	uint64_t time; /* 0 for what perf made up, to describe how things were at the start */
	uint32_t offset;
	uint32_t event;
};

struct recording {
	char *bytes;
	size_t size;
	struct span records;
	struct span features[FEATURE_COMPRESSED + 1]; /* .at is NULL in those that it lacks */

	struct recorded_event *events;
	size_t event_count, id_count;
	struct entry *entries;
	size_t entry_count;
	uint32_t cpus; /* 0 if it does not say */
	bool is_arm;
	uint64_t aligned[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* the record last decoded */
};

struct task_ids {
	int32_t pid, tid;
};

/* One record, taken apart. It points into the recording, until the next is. */
struct record {
	const struct recorded_event *event;
	struct perfsim_sample sample; /* or the header, body and trailer of another type */
	uint32_t cpu;
	struct task_ids task;  /* that was running; zeros for the idle task */
	struct task_ids other; /* the child of a fork, or the next task of a switch */
	const char *text;      /* a name or a path */
	struct perfsim_mapping mapping;
	uint64_t lost;
};

/* file.c. Fill in the zeroed @recording. Whatever the result, recording_free() undoes it. */
int recording_read(struct recording *recording, const char *path);
void recording_free(struct recording *recording);

/* Take the next record from @records: its @header, its @body, and any @payload that follows it. */
int recording_next(const struct recording *recording, struct span *records,
		   struct perf_event_header *header, struct span *body, struct span *payload);

/* events.c */
int recording_add_event(struct recording *recording, struct span attr, struct span ids);
int recording_describe_events(struct recording *recording);
void recording_free_events(struct recording *recording);

/* records.c. Once the entries are made, each is known to decode. */
int recording_make_entries(struct recording *recording, size_t count);
int recording_decode(struct recording *recording, const struct entry *entry, struct record *record);

#endif
