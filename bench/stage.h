/*
 * A machine with events open on one tracepoint, ready to be fired at from one thread or several.
 */
#ifndef BENCH_STAGE_H
#define BENCH_STAGE_H

#include "bench/bench.h"

struct stage_plan {
	struct perfsim_tracepoint *tracepoint;
	struct perfsim_machine_options machine; /* a CPU for each thread that is to fire */
	uint64_t sample_type;			/* 0 to count */
	bool backward;
	bool consumed; /* its rings are writable, so they fill unless their tails are moved */
	bool traced;   /* it is enabled in tracefs, on a machine with one CPU */
	const char *filter;
	int events;    /* on the tracepoint, for each CPU */
	int unrelated; /* on other tracepoints, for each CPU */
};

struct stage {
	struct stage_plan plan;
	struct perfsim_machine *machine;
	struct perf_event_attr attr;
	struct perfsim_event **events;	     /* plan.events for CPU 0, then for CPU 1, ... */
	struct perf_event_mmap_page **rings; /* one for each CPU, which its events share */
	struct perfsim_tracepoint **others;
};

/* The calling thread is left on CPU 0. */
struct stage *stage_create(const struct stage_plan *plan);

/* Run @fire on every CPU at once, each on a pinned thread. Returns their mean CPU time. */
uint64_t stage_run_threads(struct stage *stage, void (*fire)(void *state, uint64_t count),
			   void *state, uint64_t count);

/* Require that each event saw @fired hits and counted @passed, and that the rings have those. */
void stage_check(const struct stage *stage, uint64_t fired, uint64_t passed);
/* If the records differ in size, @varying is the sum of their padded sizes. Otherwise it is 0. */
void stage_check_cpu(const struct stage *stage, int cpu, uint64_t fired, uint64_t passed,
		     uint64_t varying);

void stage_destroy(struct stage *stage);

/* traced.c. The library of an earlier revision may have no ring for ftrace. */
bool traced_is_possible(void);
void traced_start(const struct stage *stage);
void traced_check(const struct stage *stage, uint64_t fired);

#endif
