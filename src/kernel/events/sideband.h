/*
 * Records that are not samples: what a reader needs to make sense of those that are.
 * Linux: perf_iterate_sb(), and perf_event_comm() with its neighbours.
 *
 * Each runs on @cpu, or on the event's, and is about the current task unless it is given one.
 */
#ifndef KERNEL_EVENTS_SIDEBAND_H
#define KERNEL_EVENTS_SIDEBAND_H

#include "src/kernel/events/record.h"

/* The room for a path in a record, terminator included: PATH_MAX less a word of padding. */
#define MAX_PATH_SIZE 4088

/* A record's own fields, which are whole words, then optionally a string. */
struct sideband_record {
	uint32_t type;
	uint16_t misc;
	const void *fields;
	size_t size;
	const char *text;
};

ALWAYS_INLINE void sideband_output(const struct variant *variant, struct perfsim_event *event,
				   const struct sideband_record *record,
				   const struct origin *origin)
{
	static const char zeros[sizeof(uint64_t)];
	const size_t length = record->text ? strlen(record->text) : 0;
	const size_t text_size = record->text ? round_up(length + 1, sizeof(uint64_t)) : 0;
	const size_t trailer = event->attr.sample_id_all ? trailer_size(event) : 0;
	const size_t size = sizeof(struct perf_event_header) + record->size + text_size + trailer;
	struct output output;

	hit_read_lock(variant);
	if (follows_lost_trailer(event))
		event = event->root;
	if (output_begin(variant, &output, event, size)) {
		output_header(&output, record->type, record->misc, size);
		for (size_t at = 0; at < record->size; at += sizeof(uint64_t)) {
			uint64_t word;

			memcpy(&word, (const char *)record->fields + at, sizeof(word));
			output_word(&output, word);
		}
		if (record->text) {
			output_bytes(&output, record->text, length);
			output_bytes(&output, zeros, text_size - length);
		}
		if (trailer)
			output_trailer(&output, event, origin);
		output_end(variant, &output);
	}
	hit_read_unlock(variant);
}

/* Write @record to the ring of @event, with its trailer. Any context. */
void sideband_write(struct perfsim_event *event, const struct sideband_record *record);

void sideband_fork(struct kernel_cpu *cpu, const struct perfsim_task *child);
void sideband_comm(struct kernel_cpu *cpu, const struct perfsim_task *task, uint16_t misc);
void sideband_mmap(struct kernel_cpu *cpu, const struct perfsim_mapping *mapping);
void sideband_cgroup(struct kernel_cpu *cpu, const struct cgroup *cgroup);
void sideband_switch(struct kernel_cpu *cpu, const struct perfsim_task *other, uint16_t misc);
void sideband_throttle(struct perfsim_event *event, uint32_t type);

/* For the events of one @context. A task's own get the record before the CPU's do. */
void sideband_exit(struct kernel_cpu *cpu, const struct event_context *context);

/* The final counts of an inherited event whose task is exiting. May sleep. */
void sideband_read(struct perfsim_event *child);

/* Whether an event asks for any of the records above. */
bool sideband_is_wanted(const struct perfsim_event *event);

#endif
