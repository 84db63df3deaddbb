/*
 * What the life of an event has to do with AUX areas. For an event without one, each does nothing.
 */
#ifndef KERNEL_EVENTS_AUX_H
#define KERNEL_EVENTS_AUX_H

#include "src/kernel/events/record.h"
#include "src/kernel/ring/aux.h"

/* These need the events lock. */

/* Map or unmap the area once more, for a caller that counts the ring's and event's mappings. */
int aux_map(struct perfsim_event *event, size_t length, int prot, uint64_t offset, void **address);
void aux_unmap(struct perfsim_event *event);

/* Have @event and its children write to the area of @ring, if both exist, and to no other. */
void aux_redirect(struct perfsim_event *event, const struct ring *ring);

/* An exclusive PMU serves tasks or CPUs, not both; and one event of each. 0 or -EBUSY. */
int aux_check_pmu_free(const struct perfsim_event *event);
int aux_check_context_free(const struct perfsim_event *event);

/* The rest runs on the event's CPU. */

/* End a transaction that the driver has left open, since its area may not last. */
static inline void aux_stop(struct perfsim_event *event)
{
	if (event->aux)
		perfsim_aux_end(event);
}

/* Say which task is running, before the driver is asked to start. */
void aux_log_start(struct perfsim_event *event);

/* How much of its leader's trace a sample of @event gets, if it has @room for that. */
size_t aux_sample_size(const struct perfsim_event *event, size_t room);
void aux_sample_put(struct output *output, const struct perfsim_event *event, size_t size);

#endif
