/*
 * The directory of blocks, and the ways from one to another.
 */
#ifndef RUN_TRANSLATE_LINKS_H
#define RUN_TRANSLATE_LINKS_H

#include "src/run/translate/emit.h"

#define MAX_BLOCK 32 /* instructions */

/*
 * A place that the program goes to. Branches are linked to its door, which is the start of its
 * first translation. When that goes stale, a jump is written over it: to the trap, and later to the
 * new translation. So a link never has to be undone.
 */
struct block {
	uint64_t ip;
	uint32_t door, trap; /* or 0 */
	uint16_t size;	     /* of the program's code that is translated, or 0 if none is now */
	uint8_t limit;	     /* MAX_BLOCK; or it traps after so many instructions */
	uint8_t count;	     /* of its instructions */
	bool has_gate;
	struct waiting *waiting; /* the jumps that go to its trap, for want of a door */
	struct block *next;
};

/* The block with this @ip and @limit, which is added if it is new. */
struct block *links_block(struct cache *cache, uint64_t ip, unsigned int limit);

/* Begin an empty cache, with the trap for an indirect branch that finds no gate. */
void links_begin(struct cache *cache);

/* Emit a jump to @block; or the end of a branch to the address in rax, with rcx and rax ours. */
void links_jump(struct emitter *emitter, int condition, struct block *block);
void links_jump_to_rax(struct emitter *emitter);

/* Emit the gate by which indirect branches reach the block at @ip, which must follow. */
uint32_t links_emit_gate(struct cache *cache, uint64_t ip);

/* Let threads in to a gate, and to a translation. All that they lead to must be complete. */
void links_open_gate(const struct cache *cache, struct block *block, uint32_t gate);
void links_open(struct cache *cache, struct block *block, uint32_t start);

/* Let no more threads in to the translations of the code in a range. */
void links_close(const struct cache *cache, uint64_t start, uint64_t end);

/* Forget every block. */
void links_free(struct cache *cache);

#endif
