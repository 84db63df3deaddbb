/*
 * What the parts that run an answer share. One thread runs at a time, so nothing has a lock.
 */
#ifndef CLI_LAB_RUN_H
#define CLI_LAB_RUN_H

#include "src/cli/lab/check.h"

#include <pthread.h>
#include <stdarg.h>

/* Names and phrases are passed by value, so that one message can hold several. */
struct words {
	char text[160];
};

static inline bool is_within(const void *start, size_t size, const void *outer, size_t outer_size)
{
	return size <= outer_size && (uintptr_t)start - (uintptr_t)outer <= outer_size - size;
}

/* process.c */

/* Where to write a failing run as a page, or NULL. */
extern const char *process_page;

/* Tell the watchdog that the check is getting on. */
void process_is_alive(void);

/* End the process, which has given its verdict. */
void process_end(void) __attribute__((noreturn));

/* attack.c */

extern const struct attack *current_attack;

/* Count @steps of work against the attack's effort. */
void attack_spend(uint64_t steps);

/* Whether a CPU other than @cpu has more to do in this run. */
bool attack_has_others(int cpu);

/* Fail the run as @kind. The message goes on from "Line N ", which is put before it. */
void fail_at_line(const char *kind, int rule, const char *format, ...) PRINTF(3, 4)
	__attribute__((noreturn));

/* story.c: the failing run, when it is repeated. The rest do nothing until story_begin(). */

extern bool is_telling;

void story_begin(void);
void story_observe(const struct perfsim_point *point);
void story_mark(const char *message);
void story_end(const struct perfsim_report *report);

/* Whether the timeline's last step is on another CPU or in another context. */
bool story_has_moved(void);

/* call.c */

struct call {
	const char *function;
	pthread_t thread;
	int cpu;
	enum perfsim_context context;
	const char *stack_top, *stack_bottom;
	int line;
	uint64_t serial, work;
	int read_sections, locks; /* more than when it began */
	bool is_masking;
	bool is_noted;	       /* its present step goes on the timeline */
	struct access writing; /* the write that it is about to do, or has just done, if any */
	uint64_t overwritten;
	struct site *sites; /* one for every few bytes of code */
	struct site *site;  /* where it is */
};

/* The call that was last heard from, or NULL if that has ended or failed. */
extern struct call *volatile running_call;

void calls_reset(void);

/* The innermost call on @cpu, or on this thread's CPU, or NULL. */
struct call *call_on(int cpu);
struct call *this_call(void);

/* Whether these bytes are on the stack of any call in progress. */
bool calls_have_on_stack(const void *start, size_t size);

/* Such as "in buffer_get() at line 12". */
struct words call_place(const struct call *call);

/* Let an interrupt or another CPU come first, as before an access to shared memory. */
void call_step(void);

/* Do what comes before @access, and return whether it is shared. It fails the run if forbidden. */
bool call_prepare(const struct access *access);

/* Report @access, which is done. @before is what it found, if it has at most 8 bytes. */
void call_report(const struct access *access, uint64_t before);

/* Both of those, for an access that the answer does itself once this returns. */
void call_access(const struct access *access);

/* What is at the place of @access, if it has at most 8 bytes. */
uint64_t access_value(const struct access *access);

/* memory.c */

void memory_reset(void);

/* Fail the run unless the answer may make @access. Returns whether the memory is shared. */
bool memory_check(const struct access *access);

/* Such as "byte 8 of block 2", for an access of @size bytes. It is empty for an unknown address. */
struct words memory_name(const void *address, size_t size);

void *memory_allocate(size_t size, int fill);
void memory_free(const void *start);

/* The size of a block that may be freed. */
size_t memory_size(const void *start);

/* kernel.c */

void kernel_reset(void);

/* Fail the run unless the caller may sleep, as @function does. */
void kernel_might_sleep(const char *function);

extern const char *const context_names[];

#endif
