/*
 * What a lab's checker is written against. A checker is a series of attacks, simplest first, each
 * of which is a scenario for perfsim_explore() that calls the student's answer.
 *
 * The answer is compiled so that it reports each access to memory. An access to shared memory is a
 * step: a point of the search, before which an interrupt or another CPU's turn can come. The
 * checker's own code is never split, except at the points that it or the library passes.
 *
 * Without a checker's help, a run fails if the answer crashes, exits, spins for ever, deadlocks,
 * sleeps where it may not, returns with a lock or with interrupts masked, or touches memory that is
 * not its own and was not lent to it.
 */
#ifndef CLI_LAB_CHECK_H
#define CLI_LAB_CHECK_H

#include "src/cli/cli.h"

#define LAB_CPUS 4 /* NR_CPUS of labs/lab.h */

/* One step of the answer. It may be a read and a write at once, or a barrier, which has no size. */
struct access {
	const void *address;
	size_t size;
	bool reads, writes;
	bool is_bytes;	/* of a copy or a string, and so no number */
	bool is_atomic; /* also READ_ONCE() and WRITE_ONCE() */
	/*
	 * The order that it gives. For a barrier: smp_rmb() acquires, smp_wmb() releases, and
	 * smp_mb() does both. Taking a lock is a barrier that acquires, letting go of one is a
	 * barrier that releases, and a grace period is both. barrier() is not reported.
	 */
	bool acquires, releases;
	bool is_wmb; /* smp_wmb(), which releases earlier writes but not earlier reads */
	int line;    /* in the student's file */
};

struct attack {
	/* A sentence or two for the student: what is tried. */
	const char *story;
	/*
	 * As for perfsim_explore(), but for .size and .name. The answer's variables are reset, and
	 * all loans are ended, before each set-up.
	 */
	struct perfsim_scenario scenario;
	/*
	 * The most interrupts and switches of CPU in the middle of a body. 0 with one body is a
	 * single run, and 1 with one interrupt is a sweep. Schedules with fewer are tried first.
	 */
	int preemptions;
	/*
	 * The steps to spend on all schedules in order; 0 means 300,000, or about 0.1 s. If that
	 * does not finish them, as many again go to random schedules.
	 */
	uint64_t effort;
	/* Optional. Sees each access to shared memory just after it, and each barrier. */
	void (*accessed)(const struct access *access, void *data);
	/* The number of the task's rule that forbids allocating, or 0 if the answer may. */
	int rule_against_allocating;
	/* Whether a call may return with a lock or in a read section, for a later one to end. */
	bool may_hold_across_calls;
	/* The library's points to show, beside interrupts, locks and RCU, such as "ring.lost". */
	const char *focus;
};

/* Run @attack. It returns only if the answer survives: otherwise the verdict is given. */
void attack_run(const struct attack *attack);

/* The checkers, which the table in labs.c names. Each is in its labN.c. */
void lab1_check(void);
void lab2_check(void);
void lab3_check(void);
void lab4_check(void);
void lab5_check(void);
void lab6_check(void);

/* The rest is for use inside a run. */

/* Fail the run for breaking the task's rule number @rule. Give whole sentences. */
void lab_fail(int rule, const char *format, ...) PRINTF(2, 3) __attribute__((noreturn));

/* Add a sentence to the timeline. It costs nothing until a failing run is told. */
void lab_note(const char *format, ...) PRINTF(1, 2);

enum {
	LEND_WRITABLE = 1, /* otherwise a write fails the run */
	LEND_SHARED = 2,   /* each access is a step, is on the timeline, and goes to .accessed */
};

/*
 * Let the answer read @size bytes at @start, until the run ends or they are lent again. Of loans
 * that hold all of an access, the newest counts, so a field can be lent after its struct. @name
 * must last, and reads well in "reads NAME" and "writes byte 8 of NAME". A write that is not
 * allowed, or an access just outside the loan, breaks @rule, which may be 0. At most 256 loans at
 * once.
 */
void lab_lend(const char *name, const void *start, size_t size, unsigned int flags, int rule);

/* End the loans that begin at @start. */
void lab_take_back(const void *start);

/*
 * Do for the answer what it has asked of a given function: fail the run unless it could itself
 * read or write these bytes. It is a step if they are shared. Then use them at once.
 */
void lab_reads(const void *start, size_t size);
void lab_writes(void *start, size_t size);

/* Whether the answer may write all of these bytes, and they outlast its call. */
bool lab_owns(const void *start, size_t size);

/* Fail for @rule if the answer has a block that it has not freed. Otherwise that is no fault. */
void lab_expect_all_freed(int rule);

/* The line of the student's file that this CPU and context last reached, or 0. */
int lab_line(void);

/* A call of one of the answer's functions, while it lasts. Only ANSWER() uses these three. */
struct call;
struct call *call_begin(const char *function, const void *frame);
void call_end(struct call *const *ended);
void *answer_function(const char *name);

/* Call the student's @function, which labs/labN.h declares: ANSWER(buffer_put, buffer). */
#define ANSWER(function, ...)                                                         \
	({                                                                            \
		struct call *const call_ __attribute__((cleanup(call_end), unused)) = \
			call_begin(#function, __builtin_frame_address(0));            \
		((typeof(&(function)))answer_function(#function))(__VA_ARGS__);       \
	})

/*
 * Define a function that the answer may call as @name. If it looks at the answer's work, or passes
 * a point, it starts with GIVEN_ENTER(), which notes the caller's line.
 *
 *     GIVEN(void, got_lost, (uint64_t count))
 *     {
 *             GIVEN_ENTER();
 */
#define GIVEN(type, name, parameters)                                         \
	__attribute__((visibility("default"))) type __wrap_##name parameters; \
	type __wrap_##name parameters

#define GIVEN_ENTER() call_reaches(__builtin_return_address(0))
void call_reaches(const void *return_address);

#endif
