/*
 * Keeping the machine's tasks in step with the traced threads: their lives, CPUs and work.
 */
#ifndef CLI_RUN_TASKS_H
#define CLI_RUN_TASKS_H

#include "src/cli/run/tracee.h"

#include <time.h>

/* ---- tasks.c ---- */

/* Add init and the supervisor, which can be watched but never run anything. */
void tasks_init(void);

/* Add a process whose parent is the supervisor: the first, or one whose parent was killed. */
void tasks_adopt(pid_t pid);
void tasks_fork(struct tracee *parent, pid_t tid);

/* @leader's id reported an exec by the thread @former. Returns the thread that has that id now. */
struct tracee *tasks_exec(struct tracee *leader, pid_t former);
void tasks_reap(struct tracee *tracee);

/* ---- maps.c ---- */

/* Report the mappings that exec has made for the current task, to the events that ask. */
void maps_report_program(struct tracee *tracee);

/* ---- build_id.c ---- */

/* Give @mapping the build id of the ELF file that is open as @fd, if it has one. */
void build_id_read(int fd, struct perfsim_mapping *mapping);

/* ---- cpus.c ---- */

/* How many CPUs a profile without a number of its own gets. */
int cpus_of_host(void);
void cpus_init(void);

/* The machine's CPUs that a child of the supervisor may use. */
cpu_set_t cpus_first_affinity(void);

/* Make @tracee's task the current one, on a CPU that it may use. */
void cpus_enter(struct tracee *tracee);

/* The call that the current task is returning from has slept. */
void cpus_sleep(struct tracee *tracee);

/* Let the current task sleep until a tick, so that its later ticks fall in the same places. */
void cpus_wait_for_tick(struct tracee *tracee);

/* End the task of @tracee, which need not be the current one. */
void cpus_exit(struct tracee *tracee);

/* Enter the idle task of some CPU. */
void cpus_enter_idle(void);

/* Switch out each task that the host has put to sleep in a call. @awake, or NULL, is known not to
 * be. */
void cpus_notice_sleepers(const struct perfsim_task *awake);
bool cpus_may_have_sleepers(void);

/* Due before an event is used: notice who has gone to sleep, and let the time pass that @cpu,
 * unless it is -1, has spent idle. It leaves on no CPU. */
void cpus_catch_up(int cpu);

uint64_t host_time(clockid_t clock);

/* ---- counts.c: each accounts for what the current task did since its last stop ---- */

void counts_at_entry(struct tracee *tracee);
void counts_at_exit(struct tracee *tracee);
void counts_at_interrupt(struct tracee *tracee);

/* @before is what the registers were before the step. */
void counts_at_step(struct tracee *tracee, const struct user_regs_struct *before);

/* ---- steps.c ---- */

/* Whether the current task, about to be resumed with @signal, takes a single step. */
bool steps_begin(struct tracee *tracee, int signal);

/* It is due at each stop. */
void steps_end(struct tracee *tracee);

/* Returns whether the signal is the stepping's own, or is held back by it. */
bool steps_take_signal(struct tracee *tracee, const siginfo_t *info,
		       const struct user_regs_struct *before);

/* ---- place.c ---- */

/* Fill in @place from @regs, with as much of the stack as the open events ask for. */
void place_read(struct place *place, const struct tracee *tracee,
		const struct user_regs_struct *regs);

/* Whether the instruction at @address is a jump, a call or a return. */
bool place_is_branch(const struct tracee *tracee, uint64_t address);

/* ---- job.c ---- */

/* Start @argv, traced, and prepare to pass signals on to it. Returns its pid. */
pid_t job_start(char **argv);

/* Wait for a signal, for up to @timeout or for ever if that is NULL, and pass it on. */
void job_wait(const struct timespec *timeout);

/* What happened to the thread @tid: it was stopped, or let go on; or it ended. */
void job_note_stop(pid_t tid, bool stopped);
void job_note_end(pid_t tid, int status);

/* Returns the program's exit status, or dies of the signal that it died of. */
int job_finish(void);

#endif
