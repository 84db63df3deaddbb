/*
 * What the tasks of a sequence share. It is one mapping, which outlasts fork and exec, and only
 * the task whose turn it is touches it.
 */
#ifndef DIFFERENTIAL_WORLD_H
#define DIFFERENTIAL_WORLD_H

#include "sequence.h"

#include <sys/types.h>

/* The world, and a copy of this program whose path is the same on every machine. */
enum {
	WORLD_FD = 40,
	PROGRAM_FD = 41,
};

/* A task that is in no sequence: it keeps events open, and takes the CPU when a task sleeps. */
#define BYSTANDER MAX_TASKS

struct ring {
	struct perf_event_mmap_page *page; /* or NULL */
	size_t pages;
	int event;
	bool is_writable;
	uint64_t seen; /* its head, at the last look */
	uint32_t lock, hand_overs;
};

struct process {
	int fds[MAX_EVENTS]; /* or NONE */
	struct ring rings[MAX_RINGS];
};

struct task {
	pid_t tid; /* 0 until it is made */
	bool is_alive;
	int parent, leader, cpu;
	uint32_t turn;		/* a futex */
	struct process process; /* a leader's */
};

/* What is noted under a difference of docs/fidelity.md has a hash of its own. */
struct hash {
	char listed[32];
	uint64_t value;
};

struct transcript {
	struct hash hashes[8]; /* the first must be the same on both sides */
	int in_use, by_default;
	uint64_t calls;
	bool is_shown;
	size_t length;
	char text[1 << 20];
};

/* What is forgotten between sequences. */
struct progress {
	int next_step;
	uint64_t ids[MAX_EVENTS], first_id;
	bool had_ring[MAX_EVENTS];
	uint64_t last_times[MAX_EVENTS][2];
	uint64_t hits;
	bool is_renamed, has_async, has_shared_ring, is_blurred, may_stop_at_once;
	bool is_kernel_sample; /* the record that is being noted */
};

struct world {
	int family;
	uint64_t tracepoint_ids[TRACEPOINT_COUNT];
	struct task tasks[MAX_TASKS + 1];
	int current, previous, cpu;
	uint32_t hand_overs;
	bool is_visit;
	struct sequence sequence;
	struct progress progress;
	struct transcript transcript;
};

extern struct world *world;

static inline const struct family *the_family(void)
{
	return families[world->family];
}

static inline struct process *this_process(void)
{
	return &world->tasks[world->tasks[world->current].leader].process;
}

/* transcript.c: what both sides must agree on. Text is made only when it is to be shown. */

void transcript_begin(void);
void note_line(const char *word);
void note(const char *label, uint64_t value);
void note_hex(const char *label, uint64_t value);
void note_word(const char *label, const char *word);
/* Only whether it is 0: for times and addresses. */
void note_opaque(const char *label, uint64_t value);
void note_task(const char *label, uint32_t tid);
void note_id(const char *label, uint64_t id);
/* Count a call, and note what it returned, or errno. Returns whether it succeeded. */
bool note_call(long result);
/* The sequence has come to the difference @name of docs/fidelity.md, and may differ from here. */
void note_listed(const char *name);
/* The same, for only what is noted until note_under(NULL). */
void note_under(const char *name);
int event_with_id(uint64_t id);
_Noreturn void fail(const char *what);

/* decode.c */

/* @words are what read() gave for @event. */
void note_reading(int event, const uint64_t *words);
/* The ring's first page, and the records since the last look. */
void note_ring(struct ring *ring);

/* steps.c */

void steps_perform(const struct step *step);
/* Perform steps, whenever it is this task's turn, until the sequence is over. */
void steps_run(void);
void steps_catch_signals(void);
/* Look at every event and ring of the process for the last time. */
void steps_look_around(void);

/* tasks.c */

void tasks_start(void);
void tasks_stop(void);
void task_fork(int child, bool is_thread);
void task_switch(int next);
void task_exec(void);
void task_exit(void);
void task_migrate(int cpu);
void task_sleep(void);
/* End every task but the first, youngest first. It returns only in the first. */
void tasks_unwind(void);

#endif
