/*
 * The drivers of the four trace units, and what they share. A unit that reaches a limit interrupts
 * before the next instruction, so each driver's handler is a plain call.
 */
#ifndef KERNEL_TRACE_UNIT_UNIT_H
#define KERNEL_TRACE_UNIT_UNIT_H

#include "sim/alloc.h"
#include "sim/branch_tracer.h"
#include "sim/trace_unit/encode.h"

#include <perfsim/aux.h>

/* The largest run of contiguous pages that Linux allocates. */
#define MAX_CHUNK_SIZE (4UL << 20)

#define UNIT_FLAGS (PERFSIM_PMU_SOFTWARE | PERFSIM_PMU_EXCLUSIVE | PERFSIM_PMU_ITRACE)

extern const struct perfsim_pmu bts_pmu, pt_pmu, spe_pmu, etm_pmu;

/* Show @ops to the units that are running on this thread's CPU, as executed in @frame's mode. */
void units_show(const struct perfsim_op *ops, size_t count, const struct perfsim_frame *frame);

/* For event_init: 0, or -ENOENT if @event is of another type. */
int unit_check_type(struct perfsim_event *event);

/* For Intel's event_init, 0 or -EBUSY, and its event_destroy. */
int unit_take_tracer(struct perfsim_event *event, enum branch_tracer tracer);
void unit_leave_tracer(struct perfsim_event *event);

/* For add: call the driver's start, and say how it went. */
int unit_add(struct perfsim_event *event);

/* For setup_aux and free_aux: the driver's state for one area. */
int unit_allocate(struct perfsim_aux_handle *handle, size_t size);
void unit_free(struct perfsim_aux_handle *handle);

/* The size of the contiguous pieces of an area in full mode: enough for its watermark. */
size_t unit_chunk_size(const struct perfsim_aux_handle *handle);

#endif
