/*
 * A sequence of calls, and the families of them that a seed chooses from.
 *
 * Any subset of a sequence's steps is a sequence too: a step that names an event, a ring or a task
 * that is not there does nothing. That is what lets a difference be shrunk.
 */
#ifndef DIFFERENTIAL_SEQUENCE_H
#define DIFFERENTIAL_SEQUENCE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PAGE 4096UL

enum {
	MAX_STEPS = 64, /* one bit each in struct choice */
	MAX_EVENTS = 12,
	MAX_RINGS = 8,
	MAX_TASKS = 5,
	NONE = -1,
};

/* In place of a task's or an event's number. */
enum {
	CALLER = -2,	   /* pid 0 */
	NO_SUCH_TASK = -3, /* a pid that nobody has */
	NOT_OPEN = -4,	   /* a descriptor that is closed */
	NOT_AN_EVENT = -5, /* one of an ordinary file */
};

enum tracepoint {
	ENTER_LSEEK,
	EXIT_LSEEK,
	ENTER_GETPPID,
	TRACEPOINT_COUNT,
};

/* Each says what it makes of a step's other fields. */
enum action {
	OPEN,	    /* event */
	CLOSE,	    /* event */
	READ,	    /* event, value: the buffer's size */
	POLL,	    /* event */
	ENABLE,	    /* event, value: flags */
	DISABLE,    /* event, value: flags */
	RESET,	    /* event, value: flags */
	REFRESH,    /* event, value */
	PERIOD,	    /* event, value */
	PAUSE,	    /* event, value */
	SET_OUTPUT, /* event, other: an event */
	SET_FILTER, /* event, value: a filter, by its place in a table */
	MODIFY,	    /* event, other: the event whose attr is given */
	BAD_IOCTL,  /* event, value: a request, whose argument is a bad address */
	ASYNC,	    /* event, value: whether it signals the caller from now on */
	SIGNALS,    /* take those that are pending */
	MAP,	    /* event, other: a ring, value: pages, flags: enum map_flags */
	UNMAP,	    /* other: a ring */
	DRAIN,	    /* other: a ring, value: whether to move its tail */
	LSEEK,	    /* value: how many times */
	GETPPID,    /* value: how many times */
	PRCTL,	    /* value: whether to enable */
	RENAME,	    /* value: the name's length */
	MAP_MEMORY, /* value: its protection */
	FORK,	 /* other: the new task, which goes on from here, value: whether it is a thread */
	SWITCH,	 /* other: the task that goes on from here */
	EXEC,	 /* only in a child process that has one thread */
	EXIT,	 /* only in a task without children; its parent goes on */
	MIGRATE, /* value: the CPU on which every task runs from here */
	SLEEP,	 /* leave the CPU, and come back */
	CUSTOM,	 /* whatever the family's perform() does */
	ACTION_COUNT,
};

enum map_flags {
	READ_ONLY = 1,
	PRIVATE = 2,
	AT_OFFSET = 4,
};

struct step {
	enum action action;
	int event, other, flags;
	uint64_t value;
};

union attr {
	struct perf_event_attr attr;
	uint64_t words[20]; /* Linux 6.12 knows 17 */
};

#define FLAGS_WORD 5

/* The arguments of perf_event_open(). A tracepoint's config is an enum tracepoint. */
struct opening {
	union attr whole;
	int task, cpu, group; /* each may be NONE */
	unsigned long flags;
};

/*
 * So that a shared ring can be decoded, either all the events have one layout of records, or each
 * has PERF_SAMPLE_IDENTIFIER and sample_id_all.
 */
struct sequence {
	struct opening events[MAX_EVENTS];
	struct step steps[MAX_STEPS];
	int length;
};

/* A sequence, less some steps and some bits of every attr. As text: SEED, or SEED:STEPS:BITS. */
struct choice {
	uint64_t seed, dropped_steps, dropped_bits;
};

struct random {
	uint64_t state;
};

/* SplitMix64. Draw once in a statement: compilers evaluate operands in different orders. */
static inline uint64_t draw(struct random *random)
{
	uint64_t x = random->state += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

static inline int below(struct random *random, int bound)
{
	return (int)((draw(random) >> 32) * bound >> 32);
}

static inline bool percent(struct random *random, int chance)
{
	return below(random, 100) < chance;
}

#define ONE_OF(random, ...) \
	((const int64_t[]){ __VA_ARGS__ }[below(random, LENGTH(((int64_t[]){ __VA_ARGS__ })))])

struct family {
	const char *name;
	int cpus; /* that Linux must have */
	void (*generate)(struct sequence *sequence, struct random *random);
	/* Say as much of a count, and of its times, as both sides can agree on. @event may be NONE.
	 */
	void (*note_count)(int event, uint64_t count);
	void (*note_times)(int event, const uint64_t *enabled, const uint64_t *running);
	/* If it is not NULL, this takes the place of both for the first page of a ring. */
	void (*note_page)(int event, const struct perf_event_mmap_page *page);
	/* If it is not NULL, this hears of each step that is about to be performed. */
	void (*before)(const struct step *step);
	void (*perform)(const struct step *step); /* for CUSTOM */
	/* A family may look at the events itself, after each step. Then it gives all three. */
	void (*begin)(void);
	void (*after)(const struct step *step);
	void (*end)(void); /* in place of the last reads: it unmaps and closes what is left */
};

extern const struct family software_family, counters_family;
extern const struct family *const families[];

/* sequence.c */

void sequence_make(struct sequence *sequence, const struct family *family,
		   const struct choice *choice);
#define MAX_GOOD_CHOICES 512

/*
 * Print choices that are smaller than the first of @good, smallest first. Those are of one seed,
 * in the same order, and each shows the difference.
 */
void sequence_print_smaller(const struct family *family, const struct choice *good,
			    size_t good_count);
void choice_print(const struct choice *choice);

#endif
