/*
 * Drives a machine with calls chosen by a stream of bytes, and checks it against a plain model.
 * The property test and the fuzzer share it. A broken property aborts, naming itself.
 */
#ifndef TESTS_EVENTS_MODEL_H
#define TESTS_EVENTS_MODEL_H

#include <stddef.h>
#include <stdint.h>

/* How much a run did, so that a test can tell that it was not idle. */
struct model_totals {
	uint64_t opened, counted, records, forks, exits, multiplexed;
};

void model_run(const uint8_t *choices, size_t size, struct model_totals *totals);

#endif
