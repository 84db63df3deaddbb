/*
 * One run of a scenario, under the deterministic scheduler. Linux has no counterpart; lockdep,
 * KASAN and kmemleak do the checkers' jobs.
 *
 * Each body has a real thread, and only the one that holds the baton runs, so nothing here needs a
 * lock. A run that fails cannot be trusted to finish: each thread jumps back to where it started,
 * and the run's memory is taken back whole.
 */
#ifndef SIM_EXPLORE_RUN_H
#define SIM_EXPLORE_RUN_H

#include "sim/explore/heap.h"
#include "sim/machine.h"

#include <perfsim/explore.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>

/* A choice is the number of the actor to run next, or this plus that of an interrupt to raise. */
#define FIRST_INTERRUPT PERFSIM_MAX_BODIES
#define ACTOR_CHOICES ((1U << FIRST_INTERRUPT) - 1)

#define MAX_HELD_LOCKS 48
#define DEFAULT_MAX_STEPS 100000

/* A point or a wait, and what the scheduler did there. */
struct step {
	struct perfsim_point point;
	const char *waits_for; /* or NULL */
	uint16_t choices;      /* a bit for each that was open */
	uint8_t actor;
	uint8_t usual; /* the same actor if it can go on, or else the first that can */
	uint8_t chosen;
	bool preempts; /* whether a switch here is a preemption */
};

struct strategy {
	/* Returns one of @step's choices. @index counts the run's steps from 0. */
	int (*choose)(struct strategy *strategy, const struct step *step, uint32_t index);
};

/* A body's thread. The first is the caller's, which also sets up and checks. */
struct actor {
	struct run *run;
	int number;
	struct thread *thread;
	pthread_t id;
	sem_t baton;
	jmp_buf start;

	bool started, is_in_body, done;
	ready_fn *ready; /* while it waits */
	const void *object;
	const char *waits_for;
	bool may_time_out;

	const struct lock *held[MAX_HELD_LOCKS];
	int held_count;
};

/* Checkers of the upper layer, which a run shows all that happens once they are installed. */
struct watcher {
	void (*at_point)(struct watcher *watcher, const struct perfsim_point *point);
	/* @stepped says that this thread has run just one instruction since the last look. */
	void (*look)(struct watcher *watcher, bool stepped);
	/* The bodies have ended and nothing has failed: check what is left, and free @watcher. */
	void (*conclude)(struct watcher *watcher);
};

/* The upper layer's way to make a whole machine. */
struct machine_builder {
	int (*create)(const struct perfsim_machine_options *options,
		      struct perfsim_machine **machine);
	int (*destroy)(struct perfsim_machine *machine);
};

struct run {
	/* The same for every run of a search. */
	const struct machine_builder *builder;
	struct perfsim_scenario scenario;
	struct perfsim_machine_options options;
	struct perfsim_search search;
	struct perfsim_report *report;
	struct actor actors[PERFSIM_MAX_BODIES];
	uint32_t cast;	/* a bit for each actor that takes part */
	uint32_t heard; /* and for each whose body has passed a point or waited, in any run */
	bool closing;

	struct strategy *strategy; /* NULL makes the usual choices */
	struct perfsim_machine *machine;
	struct watcher *watcher; /* or NULL */
	struct heap heap;
	struct step *steps;
	uint32_t step_count;
	uint32_t unraised; /* the choices of the interrupts that have yet to come */
	uint64_t trail;	   /* a hash of the steps, to tell whether a replay follows them */
	bool setting_up;
	bool is_checking; /* a checker is at some long work, which is no part of a sweep */
	bool racing;	  /* the bodies are running */
	bool failed;
	int error;
};

extern __thread struct actor *this_actor;

/* run.c */

/* Check @scenario and start its threads. Returns 0, -EBUSY, -EINVAL, -E2BIG, -ENOMEM or -EAGAIN. */
int run_open(struct run *run, const struct machine_builder *builder,
	     const struct perfsim_scenario *scenario, const struct perfsim_search *search,
	     struct perfsim_report *report);
void run_close(struct run *run);

/* Returns 0, 1 with the failure and its steps in the report, or the error of making a machine. */
int run_once(struct run *run, struct strategy *strategy);

/* Raise the scenario's interrupt @number on this thread's CPU. */
void run_raise(struct run *run, int number);

/* A bit for the number of each interrupt that has yet to come to @actor. */
uint32_t run_unraised_for(const struct actor *actor);

/* schedule.c */

extern const struct scheduler deterministic_scheduler;

/* The names of the points around a body, which the scheduler knows by their addresses. */
extern const char body_begin[], body_end[];

void baton_give(struct actor *next);
void baton_take(struct actor *self);

/* Who runs after this thread's body has ended: the first actor, once there is nobody else. */
struct actor *schedule_successor(struct run *run);

/* checkers.c */

/* Record a failure, if it is the run's first. The thread goes on to its next step. */
void run_fail(struct run *run, const char *kind, const char *format, ...) PRINTF(3, 4);

/* Jump back to this thread's start if the run has failed. */
void run_stop_if_failed(const struct run *run);

void checker_locked(const struct lock *lock);
void checker_unlocked(const struct lock *lock);
void checker_misused(const char *name, const char *message);

/* Whether this thread is in an RCU read section, on a path with points or without. */
bool checker_in_read_section(void);

/* Let the run's watcher look, if it has one, and jump back if the run has failed. */
void check_watched(struct run *run, bool stepped);

/* Fail unless this thread holds and disables nothing, now that @what has returned. */
void check_balanced(struct run *run, const char *what);

/* Run @handler, which must leave the thread's locks and read sections as it finds them. */
void check_handler(struct run *run, perfsim_handler_fn *handler);

/* Fail, saying what each actor waits for. */
void fail_deadlocked(struct run *run);

/* story.c */

/* Put the steps that led to the failure in the report's text. */
void story_tell(const struct run *run);

/* Finish the report of a search that ends with @result, and return that. @how says what ran. */
int story_conclude(struct perfsim_report *report, int result, const char *how);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = hash * 131 + (unsigned char)*text++;
	return hash_mix(hash, 1);
}

static inline int lowest_bit(uint32_t bits)
{
	return __builtin_ctz(bits);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared here */
#define for_each_actor(each, of_run)                                                              \
	for (struct actor *each = (of_run)->actors; each < (of_run)->actors + PERFSIM_MAX_BODIES; \
	     each++)                                                                              \
		if ((of_run)->cast >> each->number & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
