/*
 * A script: a seeded series of calls on one machine, which prints all that a user could see of
 * their effects. Both sides of a try must print the same.
 */
#ifndef BENCH_TRY_SCRIPT_H
#define BENCH_TRY_SCRIPT_H

#include "bench/try/try.h"

#define SCRIPT_CPUS 2
#define SCRIPT_TASKS 3
#define SCRIPT_EVENTS 8
#define SCRIPT_PROBES 2

/* The last one is not among the first tracepoints of the process, which a hit finds sooner. */
#define SCRIPT_TRACEPOINTS 3

struct slot {
	struct perfsim_event *event; /* or NULL */
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page; /* or NULL */
	uint64_t wakeups, signals;
	char shown[256]; /* what was last printed of it */
};

struct script {
	uint64_t seed;
	struct perfsim_machine *machine;
	struct perfsim_task *tasks[SCRIPT_TASKS];
	struct perfsim_tracepoint *tracepoints[SCRIPT_TRACEPOINTS];
	int ids[SCRIPT_TRACEPOINTS];
	int kprobe_id, syscall_id;
	struct slot slots[SCRIPT_EVENTS];
	int depth; /* of hits inside hits */
};

/* There is one script in a process. */
extern struct script script;

/* A number below @limit. */
static inline uint32_t pick(uint32_t limit)
{
	return (uint32_t)(bench_random(&script.seed) % limit);
}

#define PICK_FROM(...) \
	((const uint64_t[]){ __VA_ARGS__ }[pick(ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))])

/* Most choices go to the first tracepoint, so that its lists are long. */
static inline uint32_t pick_tracepoint(void)
{
	return pick(2) ? 0 : pick(SCRIPT_TRACEPOINTS);
}

/* Of the whole words among the @size bytes at @bytes. */
uint64_t script_hash(const void *bytes, size_t size);

/* script_hits.c */
void script_define_tracepoints(void);
void script_fire(void);
void script_toggle_probe(void);
void script_toggle_tracefs(void);
void script_free_tracepoints(void);

/* script_threads.c: in place of a script, see whether real grace periods wait for a real hit. */
void script_hold_hits(void);

/* script_periods.c: see whether a hit that counts more than 1 is sampled with that period. */
void script_check_periods(void);

#endif
