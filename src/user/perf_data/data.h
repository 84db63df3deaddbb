/*
 * A perf.data file that is being written. In order, it holds: the header, each event's ids, the
 * attrs, the records, a table of feature sections, and those sections.
 */
#ifndef USER_PERF_DATA_DATA_H
#define USER_PERF_DATA_DATA_H

#include "sim/index.h"
#include "sim/perf_file.h"
#include "src/user/output.h"

#include <perfsim/perf_data.h>
#include <perfsim/trace_unit.h>

enum {
	/* perf 6.1 refuses a longer attr, even if the rest is zero. */
	DATA_ATTR_SIZE = 128,
};

struct data_id {
	struct index_node node; /* its key is the id */
	const struct data_event *event;
};

struct data_event {
	struct data_event *next;
	union {
		struct perf_event_attr attr;
		char attr_bytes[DATA_ATTR_SIZE];
	};
	char *name;
	char *system;	   /* of a tracepoint, otherwise NULL */
	char *format_file; /* likewise */
	struct index_node by_tracepoint;
	struct data_id *listed_ids;
	size_t id_count;
	uint64_t ids[]; /* sorted */
};

struct data_aux {
	bool present, snapshot;
	enum perfsim_trace_unit unit;
	struct data_section *index; /* of the AUXTRACE records */
	size_t count, capacity;
};

struct perfsim_data {
	struct output out;
	struct perfsim_data_options options;
	struct data_event *events; /* in the order that they were added */
	struct data_event *last_event;
	size_t event_count;
	struct index ids;
	struct index tracepoints; /* the first event of each, by its id */
	struct data_section attrs;
	uint64_t records_offset; /* 0 until the first record */
	struct data_aux aux;
};

/* file.c: whether @data can take a record. 0 or a negative errno. */
int data_check_ready(const struct perfsim_data *data);

/* Call this before appending a record to @data->out. No event can be added afterwards. */
void data_begin_record(struct perfsim_data *data);

/* auxtrace.c */
bool data_has_aux(const struct perfsim_data *data);
void data_write_aux_index(struct perfsim_data *data);

/* events.c */
void data_write_attrs(struct perfsim_data *data);
void data_free_events(struct perfsim_data *data);
/* The event with @id, or NULL. */
const struct data_event *data_find_event(const struct perfsim_data *data, uint64_t id);
/* The first event that was added for the tracepoint @id, or NULL. */
const struct data_event *data_find_tracepoint(const struct perfsim_data *data, uint64_t id);

/* features.c: write the table and the sections, and set their bits in @present. */
void data_write_features(struct perfsim_data *data, uint64_t present[DATA_FEATURE_WORDS]);

/* tracing.c */
bool data_has_tracepoints(const struct perfsim_data *data);
void data_write_tracing(struct perfsim_data *data);

#endif
