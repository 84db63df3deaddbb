/*
 * The way back from a place in the cache to the program's own state.
 */
#ifndef RUN_TRANSLATE_ROWS_H
#define RUN_TRANSLATE_ROWS_H

#include "src/run/translate/classes.h"

#include <stdbool.h>
#include <stddef.h>

/* The program's own state, when a thread is about to execute an instruction of the cache. */
struct row {
	uint64_t ip;
	uint8_t ahead[CLASSES]; /* how much is in the slot's sums that has not yet retired */
	uint8_t logged_ahead;	/* and likewise, how many of the last block's ops */
	int8_t borrowed;	/* the number of the register that is in the slot, or -1 */
	bool saved_rax : 1;
	bool ip_is_in_rax : 1;
	bool is_stale : 1; /* the code at @ip has been found to differ from its translation */
};

/* Those of one section. It starts zeroed. */
struct rows {
	struct row_group *groups;
	size_t group_count;
	struct row last;
	uint32_t last_offset;
};

/* Say that @row holds from @offset on, which is after all that were given before. */
void rows_add(struct rows *rows, uint32_t offset, const struct row *row);

/* The row that holds at @offset. There must be one. */
struct row rows_find(const struct rows *rows, uint32_t offset);

/* Forget them all. */
void rows_free(struct rows *rows);

#endif
