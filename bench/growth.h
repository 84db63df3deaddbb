/*
 * Cases that show how time grows with the number of one kind of object. Each times the life of a
 * machine in which many are made, used, looked up and removed, against one with a tenth as many.
 */
#ifndef BENCH_GROWTH_H
#define BENCH_GROWTH_H

#include "bench/bench.h"

#define GROWTH_MANY 4000

struct growth {
	void (*live)(struct perfsim_machine *machine, int count);
	int count;
};

/* Run a struct growth @count times, each on a new machine that has the tracepoint bench:event. */
void growth_run(void *growth, uint64_t count);

/* Every number below @count once, as @i counts up, in an order that favours neither end. */
static inline int shuffled(int i, int count)
{
	return (int)(i * 7919LL % count);
}

#define GROWTH_SUBJECT(label, function, size)                                              \
	{                                                                                  \
		.name = (label), .run = growth_run, .items = (size),                       \
		.argument = &(const struct growth){ .live = (function), .count = (size) }, \
	}

/* Times are for one item, so a ratio of 0.5 is ten times as many in twenty times as long. */
#define GROWTH_CASE(function, name)                                       \
	BENCH_CASE(function, "grow-" name, .target = 0.5,                 \
		   .ours = GROWTH_SUBJECT("4000", function, GROWTH_MANY), \
		   .peer = GROWTH_SUBJECT("400", function, GROWTH_MANY / 10))

#endif
