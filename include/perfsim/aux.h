/*
 * The kernel side of AUX areas: mapping one, and the calls with which a driver fills it.
 * A PMU has an AUX area if it has setup_aux (pmu.h). docs/aux.md has the rules and an example.
 */
#ifndef PERFSIM_AUX_H
#define PERFSIM_AUX_H

#include <perfsim/pmu.h>
#include <perfsim/snapshot.h>

PERFSIM_BEGIN_DECLS

/**
 * perfsim_event_mmap() for the usual AUX area: announce @pages straight after the event's ring,
 * and map them, read-only for @snapshot mode. @buffer gets index 0. May sleep.
 *
 * @return as perfsim_event_mmap(), or -EOPNOTSUPP if the event's PMU has no AUX area.
 */
PERFSIM_API int perfsim_event_map_aux(struct perfsim_event *event, size_t pages, bool snapshot,
				      struct perfsim_aux_buffer *buffer);

/**
 * What has really been written to @event's AUX area. Its padding map lasts as long as the area,
 * and changes with it, so disable the event first. May sleep.
 *
 * @return 0, -EBADF, or -ENODATA if no AUX area is mapped.
 */
PERFSIM_API int perfsim_event_aux_truth(struct perfsim_event *event,
					struct perfsim_aux_truth *truth);

/** An AUX area as its driver sees it. The core sets all but the last three members. */
struct perfsim_aux_handle {
	size_t length;	  /**< of the area: 2^n pages */
	size_t watermark; /**< 0 in snapshot mode */
	bool snapshot;
	size_t offset; /**< where the next byte goes */

	/* The open transaction. The next two are for full mode, and both count as aux_head does. */
	uint64_t head;	 /**< where it starts */
	uint64_t wakeup; /**< the head at which the reader is next woken */
	size_t size;	 /**< the free bytes from @head on, less one; 0 in snapshot mode */
	size_t used;	 /**< the bytes written since @head */

	uint64_t flags;	  /**< PERF_AUX_FLAG_ bits for its record; TRUNCATED disables the event */
	uint64_t dropped; /**< add to it the bytes of trace that had no room */
	void *data;	  /**< the driver's, from setup_aux to free_aux */
};

/*
 * The rest is for an event that is scheduled in, on its CPU, with interrupts masked: in a driver's
 * operation or handler, or after perfsim_irq_disable(). Anywhere else it is the misuse
 * "wrong-context", and returns -EINVAL.
 */

/**
 * Open a transaction, as a driver does when its event starts. It must be ended when that stops.
 * If the area is full, the core wakes the reader and disables the event.
 *
 * @return 0, -ENODATA if no AUX area is mapped, -ENOSPC, or -EBUSY if it has an open transaction.
 */
PERFSIM_API int perfsim_aux_begin(struct perfsim_event *event);

/** The event's area if it has an open transaction, or else NULL. No call is a misuse. */
PERFSIM_API struct perfsim_aux_handle *perfsim_event_aux_handle(struct perfsim_event *event);

/**
 * Write trace, going round the end of the area. The reader learns of it when the transaction ends.
 *
 * @return 0, -EINVAL without a transaction, or -ENOSPC if it would overwrite unread bytes in full
 *         mode, and then nothing is written.
 */
PERFSIM_API int perfsim_aux_write(struct perfsim_event *event, const void *bytes, size_t size);

/**
 * Write @size zeros that are not trace. At the start of a transaction they move its head, and so
 * are in no record.
 *
 * @return as perfsim_aux_write(), or -ENOSPC for more than the area's length.
 */
PERFSIM_API int perfsim_aux_pad(struct perfsim_event *event, size_t size);

/**
 * End the transaction: publish the head, write an AUX record unless there is nothing to say, and
 * wake the reader if that is due. In snapshot mode too, the head is the total of all bytes.
 *
 * @return 0, or -EINVAL without a transaction.
 */
PERFSIM_API int perfsim_aux_end(struct perfsim_event *event);

/** As perfsim_aux_end(), but in snapshot mode publish @head, and put @size in the record. */
PERFSIM_API int perfsim_aux_end_at(struct perfsim_event *event, uint64_t head, uint64_t size);

PERFSIM_END_DECLS

#endif
