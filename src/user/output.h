/*
 * A file that appears whole or not at all. The first error sticks, so writers check only once.
 */
#ifndef USER_OUTPUT_H
#define USER_OUTPUT_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct output {
	FILE *file;
	uint64_t size; /* so far, which is also the offset of the next byte */
	int error;     /* the first errno, or 0 */
	char path[PATH_MAX];
	char temporary[PATH_MAX]; /* empty when writing straight to a device */
};

/* 0 or a negative errno. After success, end with output_commit() or output_discard(). */
int output_open(struct output *out, const char *path, mode_t mode);

void output_bytes(struct output *out, const void *bytes, size_t size);
void output_zeros(struct output *out, size_t size);
void output_u32(struct output *out, uint32_t value);
void output_u64(struct output *out, uint64_t value);
void output_string(struct output *out, const char *text); /* with its NUL */

/* Replace bytes that were written earlier. */
void output_patch(struct output *out, uint64_t offset, const void *bytes, size_t size);

/* 0, or the first error, explained. */
int output_status(const struct output *out);

int output_commit(struct output *out);
void output_discard(struct output *out);

#endif
