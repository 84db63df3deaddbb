/*
 * Today's algorithms, passing a named point at each step.
 */
#include "src/kernel/events/variant.h"

static const struct variant path_variant = { .points = true };

#include "src/kernel/trace/define_path.h"

const struct path path_with_points = { PATH_FUNCTIONS };
