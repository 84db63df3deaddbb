/*
 * single: as hash, with a shortcut to a tracepoint's only event.
 */
#include "src/kernel/history/designs/single.h"
#include "src/kernel/history/designs/masked.h"

DEFINE_DESIGN(single_design, hash_bucket, single_acquiring, MASKED_HIT, .first_event = single_first,
	      .next_event = single_next);
