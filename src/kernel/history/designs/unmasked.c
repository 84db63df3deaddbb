/*
 * unmasked: as single, but with today's buffer for each context, so interrupts stay allowed.
 */
#include "src/kernel/history/designs/single.h"

DEFINE_DESIGN(unmasked_design, hash_bucket, single_acquiring, .first_event = single_first,
	      .next_event = single_next);
