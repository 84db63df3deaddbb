/*
 * Intel's Branch Trace Store: one record for each taken branch.
 * Linux reads it in tools/perf/util/intel-bts.c.
 */
#include "sim/trace_unit/encode.h"

#define PREDICTED (1 << 4)

void bts_encode(const struct perfsim_op *op, struct packets *out)
{
	if (!op_is_taken(op))
		return;
	packets_put(out, op->ip, 8);
	packets_put(out, op->target, 8);
	packets_put(out, op->flags & PERFSIM_OP_MISS ? 0 : PREDICTED, 8);
}
