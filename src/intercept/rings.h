/*
 * The memory of the rings that mmap() makes.
 */
#ifndef INTERCEPT_RINGS_H
#define INTERCEPT_RINGS_H

#include "src/kernel/sys/front.h"

/* For struct sys_front. */
long rings_map(struct sys_call *call, struct perfsim_event *event, uint64_t address, void **memory);

/* For struct frontend. */
void *rings_supply(size_t length);
bool rings_release(const void *memory);

#endif
