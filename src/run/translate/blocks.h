/*
 * Translating the program a block at a time.
 */
#ifndef RUN_TRANSLATE_BLOCKS_H
#define RUN_TRANSLATE_BLOCKS_H

#include "src/run/translate/links.h"
#include "src/run/translate/source.h"

/*
 * After source_open(), translate @block if it has not been, and some that it leads to. Its size
 * stays 0 if its first instruction cannot be translated.
 */
void blocks_translate(struct cache *cache, const struct source *source, struct block *block,
		      bool needs_gate);

#endif
