/*
 * hash: a hit looks its events up in the CPU's hash table, with interrupts masked.
 */
#include "src/kernel/history/designs/hash.h"
#include "src/kernel/history/designs/masked.h"

DEFINE_DESIGN(hash_design, hash_bucket, NULL, MASKED_HIT, .first_event = hash_first,
	      .next_event = hash_next);
