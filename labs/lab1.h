/* Lab 1: what you write. The check uses its own copy of this file. */
#ifndef LAB1_H
#define LAB1_H

#define RECORD_SIZE 64

/* Lend this hit a buffer of RECORD_SIZE bytes, or return NULL if the hit is recursive. */
void *buffer_get(void);

/* Take back what buffer_get() returned, on the same CPU and in the same context. */
void buffer_put(void *buffer);

#endif
