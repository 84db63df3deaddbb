/*
 * Today's algorithms, passing a named point at each step.
 */
#include "src/kernel/steps.h"

static const struct steps path_steps = { .points = true };

#include "src/kernel/define_path.h"

const struct path path_with_points = { PATH_FUNCTIONS };
