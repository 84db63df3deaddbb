/*
 * Keeping the machine's tasks in step with the traced threads: their lives, CPUs and work.
 */
#ifndef RUN_TASKS_TASKS_H
#define RUN_TASKS_TASKS_H

#include "src/kernel/sys/scheduler.h"
#include "src/run/calls.h"

#include <time.h>

extern const struct hook affinity_hooks[], map_hooks[], task_hooks[];

/* ---- tasks.c ---- */

/* Add init and the supervisor, which can be watched but never run anything. */
void tasks_init(void);

/* Add a process whose parent is the supervisor: the first, or one whose parent was killed. */
void tasks_adopt(pid_t pid);
void tasks_fork(struct tracee *parent, pid_t tid);

/* @leader's id reported an exec by the thread @former. Returns the thread that has that id now. */
struct tracee *tasks_exec(struct tracee *leader, pid_t former);

/* The thread has ended, with a @status as wait() gives it. */
void tasks_reap(struct tracee *tracee, int status);

/* ---- maps.c ---- */

typedef void visit_fn(struct tracee *tracee, struct perfsim_mapping *mapping, void *data);

/* Visit the thread's mappings that overlap a range, in order of address. */
void maps_visit(struct tracee *tracee, uint64_t start, uint64_t length, visit_fn *visit,
		void *data);

/* Report the mappings that exec has made for the current task, to the events that ask. */
void maps_report_program(struct tracee *tracee);

/* ---- build_id.c ---- */

/* Give @mapping the build id of the ELF file that is open as @fd, if it has one. */
void build_id_read(int fd, struct perfsim_mapping *mapping);

/* ---- affinity.c ---- */

void affinity_init(void);
void affinity_set_online(int cpu, bool is_online);

/* The machine's CPUs that a child of the supervisor may use. */
cpu_set_t affinity_at_start(void);

/* The online CPUs that @tracee may use. There is always one. */
cpu_set_t affinity_allowed(const struct tracee *tracee);

/* Whether it may go on using the CPU that it was last given. */
bool affinity_lets_stay(const struct tracee *tracee);

/* ---- cpus.c ---- */

/* How many CPUs a profile without a number of its own gets. */
int cpus_of_host(void);
void cpus_init(void);

/* The current task's write is about to bring @cpu online, or else take it offline. */
void cpus_prepare_hotplug(int cpu, bool comes);

/* @writer may be about to play a recording, whose tasks need the CPUs. */
void cpus_clear_others(struct tracee *writer);

/* Whether the scheduler's tracepoints need to know who sleeps, and who wakes whom. */
bool cpus_are_traced(void);

/* The CPU that @tracee would be given now. */
int cpus_choose(const struct tracee *tracee);

/* Whether the host has @tracee asleep, and how. One that ptrace has stopped is runnable. */
enum task_state cpus_state_on_host(const struct tracee *tracee);

/*
 * The state in which @tracee, which may be NULL, would leave its CPU now. One that is in a call is
 * taken to be asleep, unless a trace makes a closer look worth while.
 */
enum task_state cpus_state_of(const struct tracee *tracee);

/* @tracee has stopped, and so is awake, but must wait for a CPU. */
void cpus_queue(struct tracee *tracee);

/* The current task wakes @sleeper, which then waits for a CPU. */
void cpus_wake(struct tracee *sleeper);

/* Make @tracee's task the current one, on a CPU that it may use. */
void cpus_enter(struct tracee *tracee);

/* The thread whose CPU that would take, or NULL. */
struct tracee *cpus_rival(const struct tracee *tracee);

/* The call that the current task is returning from has slept. */
void cpus_sleep(struct tracee *tracee);

/* The current task has been stopped, by a signal or for a tracer. It leaves its CPU. */
void cpus_stop(struct tracee *tracee, enum task_state state);

/* Let the current task sleep until a tick, so that its later ticks fall in the same places. */
void cpus_wait_for_tick(struct tracee *tracee);

/* End the task of @tracee, which need not be the current one. */
void cpus_exit(struct tracee *tracee);

/* Enter the idle task of some CPU. */
void cpus_enter_idle(void);

/*
 * Switch out each task that the host has put to sleep in a call. @awake, which may be NULL, is a
 * task that is known to be running.
 */
void cpus_notice_sleepers(const struct perfsim_task *awake);
bool cpus_may_have_sleepers(void);

/*
 * Due before an event is used: notice who has gone to sleep, and let the time pass that @cpu has
 * spent idle, unless it is -1. Afterwards the supervisor is on no CPU.
 */
void cpus_catch_up(int cpu);

/* ---- wakeups.c ---- */

/* Around a call of the current task; and when that task has exited, before it leaves its CPU. */
void wakeups_at_entry(struct tracee *tracee);
void wakeups_at_exit(struct tracee *tracee);
void wakeups_at_end(const struct tracee *tracee);

/* The current task has let go of its old memory, which ends the wait of a parent in vfork(). */
void wakeups_at_exec(void);

/* Whether @tracee is likely to fall asleep in the call that it has entered. */
bool wakeups_expect_sleep(const struct tracee *tracee);

/* How likely it is that @waker woke @sleeper, which has stopped: 0 if it cannot have. */
uint64_t wakeups_claim(const struct tracee *waker, const struct tracee *sleeper);

#endif
