/*
 * --sweep-errors.
 */
#ifndef RUN_SWEEP_H
#define RUN_SWEEP_H

#include "src/run/calls.h"

extern const struct hook sweep_hooks[];

#endif
