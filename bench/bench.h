/*
 * A benchmark case: our way of doing something and a peer's, timed in alternate short rounds.
 * Every .c file in this folder is part of perfsim-bench, and BENCH_CASE() is all that a case needs.
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "src/cli/cli.h"

/* One thing to time. Each round starts it, runs it to warm up, runs it timed, and finishes it. */
struct subject {
	const char *name; /* shown when it is the peer */
	const void *argument;
	/* Optional. Returns the state for the calls below; without it they get @argument. */
	void *(*start)(const void *argument);
	/* Do it @count times. The time is this thread's CPU time, and its reaped children's. */
	void (*run)(void *state, uint64_t count);
	/* In place of run(), for work on other threads. Returns the nanoseconds that it took. */
	uint64_t (*run_timed)(void *state, uint64_t count);
	/* Optional. Check that all @count runs since start() had their effect, and release. */
	void (*finish)(void *state, uint64_t count);
	/* Optional. The same after the last round, for what is too slow to do in each. */
	void (*end)(const void *argument);
	/* Optional, for a peer. Returns why it cannot run here, or NULL. */
	const char *(*obstacle)(void);
	uint64_t items; /* in one run, if the time is to be shown for each; 0 means 1 */
	bool is_long;	/* a run may take seconds: there are three rounds of one, with no warm-up */
};

struct bench_case {
	const char *name;
	double target; /* the least ratio of the peer's time to ours, or 0 */
	struct subject ours, peer;
};

void bench_register(const struct bench_case *bench_case);

/* BENCH_CASE(count, "count", .target = 11, .ours = { ... }, .peer = { ... }); */
#define BENCH_CASE(tag, ...)                                          \
	static const struct bench_case case_##tag;                    \
	__attribute__((constructor)) static void register_##tag(void) \
	{                                                             \
		bench_register(&case_##tag);                          \
	}                                                             \
	static const struct bench_case case_##tag = { .name = __VA_ARGS__ }

/* End the benchmark with this message unless @condition holds. cli_check() is for library calls. */
#define bench_require(condition, ...) ((condition) ? (void)0 : cli_fail(__VA_ARGS__))

/* What Check pays to isolate each test. */
void bench_fork_exit_wait(void *state, uint64_t count);
#define FORK_EXIT_WAIT                                                \
	{                                                             \
		.name = "fork-exit-wait", .run = bench_fork_exit_wait \
	}

/* The next number of a seeded sequence. */
uint64_t bench_random(uint64_t *state);

#endif
