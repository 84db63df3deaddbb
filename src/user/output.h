/*
 * A file that appears whole or not at all. The first error sticks, so writers check only once.
 */
#ifndef USER_OUTPUT_H
#define USER_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct output {
	FILE *file;
	uint64_t size; /* so far, which is also the offset of the next byte */
	int error;     /* the first errno, or 0 */
	char path[PATH_MAX];
	mode_t mode;
	bool has_exact_mode; /* whatever the umask */
	bool is_device;	     /* which is written in place */
	bool is_only_new;    /* if the caller sets it, committing over another file is -EEXIST */
};

/* 0 or a negative errno. After success, end with output_commit() or output_discard(). */
int output_open(struct output *out, const char *path, mode_t mode);

/* Give the file the @mode of the one that it replaces. */
void output_keep_mode(struct output *out, mode_t mode);

void output_bytes(struct output *out, const void *bytes, size_t size);
void output_zeros(struct output *out, size_t size);
void output_u32(struct output *out, uint32_t value);
void output_u64(struct output *out, uint64_t value);
void output_string(struct output *out, const char *text); /* with its NUL */

/* Replace bytes that were written earlier. */
void output_patch(struct output *out, uint64_t offset, const void *bytes, size_t size);

/* 0, or the first error, explained. */
int output_status(const struct output *out);

/* Returns -@error, explained as a failure to write @path. */
int output_refuse(const char *path, int error);

int output_commit(struct output *out);
void output_discard(struct output *out);

#endif
