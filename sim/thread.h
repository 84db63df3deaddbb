/*
 * What the simulator knows about a host thread.
 * Linux: struct thread_info, and the per-CPU base register.
 */
#ifndef SIM_THREAD_H
#define SIM_THREAD_H

#include "sim/compiler.h"

#include <perfsim/point.h>

/* A condition to wait for. It changes nothing, and any thread may evaluate it. */
typedef bool ready_fn(const void *object);

struct lock;

/*
 * Takes over a thread's points and waits, to decide which thread runs next, and hears what its
 * checkers need. The first three do not return if the run has failed: see sim/explore/run.h.
 */
struct scheduler {
	void (*point)(const struct perfsim_point *point);
	/* Returns when @ready holds, or if @may_time_out, when nothing else can run. */
	void (*wait)(ready_fn *ready, const void *object, const char *what, bool may_time_out);
	/* Returns when every thread has left the read section that it is in now. */
	void (*synchronize)(void);

	void (*locked)(const struct lock *lock);
	void (*unlocked)(const struct lock *lock);
	/* Returns false if it has no memory to keep track of @block. */
	bool (*allocated)(void *block, size_t size);
	/* Returns true if it keeps @block, to free it later. */
	bool (*freed)(const void *block);
	void (*if_abandoned)(void *block, void (*undo)(void *block));
	/* In place of the process's misuse handler. */
	void (*misused)(const char *name, const char *message);
};

struct thread {
	struct cpu *cpu;  /* the CPU that it is running as: its own, or one that it has borrowed */
	struct cpu *home; /* the CPU that it owns */
	/* The depth of library calls. At 0 the thread is not touching its CPU, so others may. */
	uint32_t inside;
	uint32_t rcu_depth;	 /* of read sections, on a path with points */
	uint64_t rcu_sections;	 /* that have ended, on a path with points */
	uint32_t sleeping_calls; /* in progress; these hold locks in task context */
	int cancel_state;	 /* as the outermost of them found it */
	bool must_resume;	 /* sim/frontend.h */
	bool observing;
	const struct scheduler *scheduler;
	/* If set, a search calls this before it jumps out of a run that has failed. */
	void (*unwind)(void *data);
	void *unwind_data;
};

extern __thread struct thread this_thread;

#endif
