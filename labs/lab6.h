/* Lab 6: what you write. The check uses its own copy of this file. */
#ifndef LAB6_H
#define LAB6_H

#include <stddef.h>

#define NR_AREAS 4

/*
 * Copy the trace in @area to @out, which has room for @length bytes, and return its size.
 * @index is below NR_AREAS, and tells the areas apart. @length is a power of two from 4096 to
 * 65536. @head is below @length, and need not be a multiple of anything.
 */
size_t aux_snapshot(int index, const unsigned char *area, size_t length, size_t head,
		    unsigned char *out);

#endif
