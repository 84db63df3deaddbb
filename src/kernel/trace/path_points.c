/*
 * The hit and the ring write, passing named points as they go.
 */
#include "src/kernel/events/variant.h"

static const struct variant path_variant = { .points = true };

#include "src/kernel/trace/define_path.h"

const struct path path_with_points = { PATH_FUNCTIONS };
