/*
 * The memory of rings that mmap() makes. These are struct frontend's map_ring and unmap_ring.
 */
#ifndef INTERCEPT_MAPPING_H
#define INTERCEPT_MAPPING_H

#include <stdbool.h>
#include <stddef.h>

void *mapping_supply_ring(size_t length);
bool mapping_release_ring(const void *memory);

#endif
