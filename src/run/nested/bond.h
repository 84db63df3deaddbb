/*
 * What the files of this folder share: which thread traces which. Linux: task_struct's ptrace,
 * parent and exit_code.
 */
#ifndef RUN_NESTED_BOND_H
#define RUN_NESTED_BOND_H

#include "src/run/nested/nested.h"

struct bond {
	TAILQ_ENTRY(bond) node;
	pid_t tid, tracer;
	pid_t group; /* its process group, at its last report */
	uid_t uid;
	bool is_seized;
	bool is_child; /* so the host tells the tracer of its end */
	unsigned long options;

	enum {
		BOND_RUNNING,
		BOND_AT_SIGNAL,
		BOND_AT_JOB_STOP,
		BOND_AT_EVENT,
		BOND_BEFORE_SIGCONT, /* the event by which a seized thread says it was continued */
		BOND_ENDED,
	} state;
	int status;	 /* as waitpid() gives it */
	bool is_news;	 /* no wait has taken that yet */
	siginfo_t cause; /* of the stop; its si_signo is 0 if it has none */

	int due_signal, sent_signal; /* the SIGSTOP of an attach, or the SIGTRAP of an exec */
	bool wants_interrupt;
	bool has_left_job_stop;
	bool has_told_of_sigcont;
};

/* The newest comes first, as in Linux's waits. */
extern TAILQ_HEAD(bond_list, bond) bonds;

/* Of a thread that has not ended; or NULL. */
struct bond *bond_of(pid_t tid);
struct bond *bond_make(const struct tracee *tracee, const struct tracee *tracer);
void bond_free(struct bond *bond);

/* Let a thread that is held go on with @signal. */
void bond_continue(struct bond *bond, int signal);

/* The same if it is held, and then free @bond. */
void bond_detach(struct bond *bond, int signal);

/* The si_code that says what @bond's status is, and the si_status that goes with it. */
int bond_code(const struct bond *bond, int *status);

/* registers.c: the word at @offset of a held thread's struct user. Each returns 0 or an errno. */
int registers_peek(const struct tracee *tracee, uint64_t offset, uint64_t *value);
int registers_poke(struct tracee *tracee, uint64_t offset, uint64_t value);

/* waits.c: @bond has news, or has gone. Tell its tracer's waits; or those and SIGCHLD. */
void waits_wake(const struct bond *bond);
void waits_notify(const struct bond *bond);

#endif
