/*
 * Nearly every instruction of the cache has a row of its own, and few are ever looked at. Whole,
 * they would take more memory than the code. So only the first of a group is whole, and each of the
 * others is a change: the distance from the last, a mask of the bytes that differ, and those bytes.
 */
#include "src/run/translate/rows.h"
#include "src/run/supervisor.h"

#include <emmintrin.h>
#include <string.h>

#define LONGEST_CHANGE (1 + sizeof(uint16_t) + sizeof(struct row))

_Static_assert(sizeof(struct row) == sizeof(__m128i), "a mask has a bit for each byte of a row");

struct row_group {
	struct row first;
	uint32_t offset, size;
	uint8_t changes[200];
};

static uint16_t differing_bytes(const struct row *a, const struct row *b)
{
	return ~_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)a),
						 _mm_loadu_si128((const __m128i *)b)));
}

static void add_group(struct rows *rows, uint32_t offset, const struct row *row)
{
	rows->groups = run_grown(rows->groups, rows->group_count, sizeof(*rows->groups));
	rows->groups[rows->group_count++] = (struct row_group){ *row, offset, .size = 0 };
}

static void add_change(struct row_group *group, uint8_t distance, uint16_t mask,
		       const struct row *row)
{
	uint8_t *next = &group->changes[group->size];

	*next++ = distance;
	next = mempcpy(next, &mask, sizeof(mask));
	for (; mask; mask &= mask - 1)
		*next++ = ((const uint8_t *)row)[__builtin_ctz(mask)];
	group->size = next - group->changes;
}

void rows_add(struct rows *rows, uint32_t offset, const struct row *row)
{
	struct row_group *group = rows->group_count ? &rows->groups[rows->group_count - 1] : NULL;
	const uint16_t mask = differing_bytes(row, &rows->last);
	const uint32_t distance = offset - rows->last_offset;

	if (group && !mask)
		return;
	if (group && distance <= UINT8_MAX &&
	    group->size + LONGEST_CHANGE <= sizeof(group->changes))
		add_change(group, distance, mask, row);
	else
		add_group(rows, offset, row);
	memcpy(&rows->last, row, sizeof(*row));
	rows->last_offset = offset;
}

static const struct row_group *group_at(const struct rows *rows, uint32_t offset)
{
	size_t low = 0, high = rows->group_count;

	while (high - low > 1) {
		const size_t middle = (low + high) / 2;

		if (rows->groups[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return &rows->groups[low];
}

struct row rows_find(const struct rows *rows, uint32_t offset)
{
	const struct row_group *group = group_at(rows, offset);
	const uint8_t *next = group->changes;
	struct row row = group->first;
	uint32_t reached = group->offset;

	while (next < group->changes + group->size && (reached += *next++) <= offset) {
		uint16_t mask;

		memcpy(&mask, next, sizeof(mask));
		for (next += sizeof(mask); mask; mask &= mask - 1)
			((uint8_t *)&row)[__builtin_ctz(mask)] = *next++;
	}
	return row;
}

void rows_free(struct rows *rows)
{
	free(rows->groups);
	*rows = (struct rows){ 0 };
}
