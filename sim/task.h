/*
 * Tasks, and the table that finds one by its id. Linux: struct task_struct and kernel/pid.c.
 */
#ifndef SIM_TASK_H
#define SIM_TASK_H

#include "sim/index.h"

#include <perfsim/task.h>

#define MAX_TID (1 << 22) /* Linux's highest pid_max */

struct cpu;

/* What a recording says of a task's stack, which its samples then show in place of its frames. */
struct recorded_stack {
	const uint64_t *chain; /* with the markers of its contexts */
	size_t chain_length;
	const struct perfsim_frame *user_frame; /* NULL if it has none */
};

/* Why a task is not running, in the bits that sched_switch has for it. */
enum task_state {
	TASK_RUNNABLE = 0,
	TASK_SLEEPING = 0x01,
	TASK_UNINTERRUPTIBLE = 0x02,
	TASK_STOPPED = 0x04,
	TASK_TRACED = 0x08,
	TASK_DEAD = 0x10,
	TASK_ZOMBIE = 0x20,
};

struct perfsim_task {
	pid_t pid, tid; /* in the order that records have them */
	uint32_t migrate_depth;
	bool gated; /* its events are off; only the task itself changes this */
	char comm[PERFSIM_COMM_SIZE];
	struct perfsim_task *process; /* the first task of its process, which may have exited */
	const struct perfsim_task *parent; /* likewise, of the process that forked its own */
	int live_threads;		   /* in the first task of a process */
	struct perfsim_machine *machine;

	int cpu;	    /* that it is running on, or -1; a CPU takes it with task_claim() */
	int last_cpu;	    /* or -1 if it has never run */
	uint64_t last_time; /* on that CPU's clock, when it left */
	int16_t queue;	    /* the CPU that it was last to run on. Linux: task_cpu(). */
	uint8_t state;	    /* enum task_state */
	int8_t prio_offset; /* from the usual priority, as its nice value is. Only traces show it.
			     */
	bool exited;

	bool in_kernel;
	struct perfsim_frame user_frame, kernel_frame;
	const struct recorded_stack *recorded; /* while a recorded sample is being played */

	struct index_node node; /* until it exits */
	struct perfsim_task *older;
};

/* The caller of the functions that take a table or add to one keeps others out. */
struct task_table {
	size_t task_size;
	char *idle_tasks;
	struct index live;	     /* by tid */
	struct perfsim_task *newest; /* of all that there have been: a handle outlasts its task */
	uint32_t count;		     /* of those */
	pid_t next_tid;		     /* which no live task has */
};

int task_table_init(struct perfsim_machine *machine, size_t task_size);
void task_table_free(struct task_table *table);
void task_init(struct perfsim_task *task, struct perfsim_machine *machine);
struct perfsim_task *task_init_idle(struct perfsim_machine *machine, int cpu);

/* Make a child of @parent that is in no table yet. Returns 0 or perfsim_task_fork()'s error. */
int task_create(const struct perfsim_task *parent, const struct perfsim_task_options *options,
		struct perfsim_task **created);
void task_publish(struct perfsim_task *task);

/* @task has exited, and its tid is free. */
void task_retire(struct perfsim_task *task);

/* If @task is a thread whose leader has exited, give it the leader's id. Linux: de_thread(). */
void task_become_leader(struct perfsim_task *task);

/* The live task with @tid, or NULL. */
struct perfsim_task *task_find(const struct perfsim_machine *machine, pid_t tid);

/* Init adopts a process whose parent has ended. */
pid_t task_parent_pid(const struct perfsim_task *task);

/* Reserve @task for @cpu. Returns 0, -ESRCH or -EBUSY. */
int task_claim(struct perfsim_task *task, const struct cpu *cpu);

/* Let another CPU claim @task, or hand it straight to @cpu if that is not -1. */
void task_release(struct perfsim_task *task, int cpu);

/* Make the claimed @next current on this thread's @cpu. The task before stays claimed. */
void task_install(struct cpu *cpu, struct perfsim_task *next);

void task_rename(struct perfsim_task *task, const char *comm);

static inline bool task_is_idle(const struct perfsim_task *task)
{
	return task->tid == 0;
}

/* Where an interrupt would find @task. */
static inline const struct perfsim_frame *task_frame(const struct perfsim_task *task)
{
	return task->in_kernel ? &task->kernel_frame : &task->user_frame;
}

/* Overwrite one of the current task's frames. */
void frame_replace(struct perfsim_frame *to, const struct perfsim_frame *frame);

/* perfsim_task_set_frame(), for a frame that has been checked and a caller on the task's @cpu. */
void task_set_frame(struct cpu *cpu, const struct perfsim_frame *frame);

/* Copy a caller's frame into @frame. Returns 0, -EINVAL or -E2BIG. */
int frame_copy(struct perfsim_frame *frame, const struct perfsim_frame *given);

#endif
