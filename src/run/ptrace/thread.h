/*
 * All that the supervisor needs of the host in order to stop, read and resume a thread. Only this
 * folder knows that it is done with ptrace().
 */
#ifndef RUN_PTRACE_THREAD_H
#define RUN_PTRACE_THREAD_H

#include "src/run/supervisor.h"

#include <signal.h>
#include <sys/user.h>

struct stop {
	pid_t tid;
	enum {
		STOP_CALL,	/* at the entry or the exit of a system call */
		STOP_INTERRUPT, /* by thread_interrupt(), or as the first stop of a new thread */
		STOP_JOB,	/* with the rest of its process, by SIGSTOP or its like */
		STOP_SIGNAL,	/* a signal is about to be delivered */
		STOP_FORK,	/* thread_other_id() is the child's */
		STOP_EXEC,	/* thread_other_id() is the id that it had before */
		STOP_RELEASED,	/* it is still at a stop, where the program had been holding it */
		STOP_ENDED,
	} kind;
	int status; /* the signal's number; or if it has ended, as waitpid() gives it */
};

/* The next stop, in turn. Returns 1, 0 if there is none yet, or -ECHILD. */
int stops_next(struct stop *stop);

/* A SIGCHLD from @tid has been taken. */
void stops_announced(pid_t tid);

/* The host's time by which to call stops_next() again even without a SIGCHLD, or UINT64_MAX. */
uint64_t stops_deadline(void);

/* Wait for the next stop of @tid. The others keep their turn. */
struct stop stops_wait_for(pid_t tid);

/* Give a stop a new turn; or keep it until stops_release() of its thread. */
void stops_put_back(struct stop stop);
void stops_hold(struct stop stop);
void stops_release(pid_t tid);

/* A thread that is being held, or 0. */
pid_t stops_first_held(void);

/* Trace @pid and all that it starts, until the supervisor ends. Returns false, with errno. */
bool thread_seize(pid_t pid);
void thread_interrupt(pid_t tid);

/* The rest need a stopped thread. Where one returns false, the thread has been killed. */

enum resumption {
	RESUME_TO_CALL,
	RESUME_TO_SKIP,	 /* as that, but the call is never made, and has no exit unless we ask */
	RESUME_ONE_STEP, /* which stops short of a system call */
	RESUME_WITH_JOB, /* when its process is continued */
};

void thread_resume(pid_t tid, enum resumption how, int signal);

/* Whether a STOP_CALL is at an entry; and if so, whether that is by the x86-64 ABI. */
bool thread_is_entering(pid_t tid, bool *native);
pid_t thread_other_id(pid_t tid);

bool thread_get_registers(pid_t tid, struct user_regs_struct *regs);
void thread_set_registers(pid_t tid, const struct user_regs_struct *regs);

/* Finish the last of those. It is due before a wait, after which an id can be another thread's. */
void thread_flush(void);
bool thread_get_signal(pid_t tid, siginfo_t *info);
void thread_set_signal(pid_t tid, const siginfo_t *info);

/* A signal's place in a mask, and in the sets that /proc shows. */
#define SIGNAL_BIT(number) (1ULL << ((number)-1))

/* The signals that it blocks. */
uint64_t thread_get_mask(pid_t tid);
void thread_set_mask(pid_t tid, uint64_t mask);

/* One of its debug registers, which is off if @kinds is 0. */
#define THREAD_WATCHES 4
struct watch {
	uint64_t address;
	uint8_t length;
	uint8_t kinds; /* HW_BREAKPOINT_ bits */
};

bool thread_set_watches(pid_t tid, const struct watch watches[THREAD_WATCHES]);

/* A bit for each that has been hit since the last call. */
uint32_t thread_take_watches_hit(pid_t tid);

/* Unlike process_vm_writev(), this grows the stack. */
bool thread_poke(pid_t tid, uint64_t address, uint64_t word);

#endif
