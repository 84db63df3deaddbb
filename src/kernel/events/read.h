/*
 * Reading counts, in each read_format.
 */
#ifndef KERNEL_EVENTS_READ_H
#define KERNEL_EVENTS_READ_H

#include "src/kernel/events/event.h"

/* The largest read(), and the largest PERF_SAMPLE_READ. */
#define MAX_READ_SIZE 16384

size_t read_size(uint64_t read_format, size_t members);
size_t event_read_size(const struct perfsim_event *event);
/* Fill @words as PERF_SAMPLE_READ does, on the event's CPU. Returns their size in bytes. */
size_t event_read_own(struct perfsim_event *event, uint64_t now, uint64_t *words);

#endif
