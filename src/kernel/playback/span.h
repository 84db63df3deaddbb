/*
 * Taking values, which need not be aligned, from bytes that nobody has checked.
 */
#ifndef KERNEL_PLAYBACK_SPAN_H
#define KERNEL_PLAYBACK_SPAN_H

#include "sim/compiler.h"

#include <string.h>

/* Once it has been overrun it is empty, and gives zeros. */
struct span {
	const char *at;
	size_t left;
	bool overrun;
};

static inline struct span span_take(struct span *span, uint64_t size)
{
	const struct span part = { span->at, size, false };

	if (span->overrun || size > span->left) {
		*span = (struct span){ span->at, 0, true };
		return *span;
	}
	*span = (struct span){ size ? span->at + size : span->at, span->left - size, false };
	return part;
}

static inline void span_copy(struct span *span, void *to, size_t size)
{
	const struct span part = span_take(span, size);

	memset(to, 0, size);
	if (part.left)
		memcpy(to, part.at, size);
}

static inline uint32_t span_u32(struct span *span)
{
	uint32_t value;

	span_copy(span, &value, sizeof(value));
	return value;
}

static inline uint64_t span_u64(struct span *span)
{
	uint64_t value;

	span_copy(span, &value, sizeof(value));
	return value;
}

/* A string with its terminator. */
static inline const char *span_string(struct span *span)
{
	const struct span part =
		span_take(span, span->left ? strnlen(span->at, span->left) + 1 : 1);

	return part.overrun ? "" : part.at;
}

#endif
