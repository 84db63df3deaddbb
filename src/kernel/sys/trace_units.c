/*
 * A front end's way to the trace units. On Linux they watch the CPU by themselves.
 */
#include "src/kernel/sys/trace_units.h"
#include "src/kernel/trace_unit/unit.h"

void perfsim_private_trace(const struct perfsim_op *ops, size_t count)
{
	units_show(ops, count, &(struct perfsim_frame){ .kernel = false });
}
