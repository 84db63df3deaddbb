/*
 * A workload's program file, in which stock perf looks up the names of its functions.
 */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "src/cli/workloads/workload.h"

/* Write the image of @workload. Returns its path, which lasts until the next call. */
const char *program_write(const struct workload *workload, enum perfsim_arch arch);

#endif
