/*
 * The hit and the ring write with nothing added. perfsim_tracepoint_hit() has the same hit inlined.
 */
#include "src/kernel/events/variant.h"

static const struct variant path_variant;

#include "src/kernel/trace/define_path.h"

const struct path plain_path = { PATH_FUNCTIONS };
