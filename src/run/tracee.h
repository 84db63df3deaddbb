/*
 * A traced thread, and reaching into it: its memory, and its folder in /proc.
 */
#ifndef RUN_TRACEE_H
#define RUN_TRACEE_H

#include "src/kernel/sys/front.h"
#include "src/run/ptrace/thread.h"
#include "src/run/translate/classes.h"

#include <asm/perf_regs.h>
#include <sched.h>
#include <sys/queue.h>
#include <sys/stat.h>

#define PROC_PATH_SIZE 64

struct process {
	struct sys_process sys;
	pid_t pid;
	unsigned int threads;
	uid_t uid;
	uint64_t heap_end;	 /* as brk() last gave it */
	bool is_estimated;	 /* its instructions should be counted, but cannot be */
	bool skips_stop_signals; /* its SIGCHLD has SA_NOCLDSTOP */
};

/* A place in the program, with the arrays that its frame points to. */
struct place {
	struct perfsim_frame frame;
	uint64_t regs[PERF_REG_X86_64_MAX];
	uint64_t *callers;
	char *stack;
	struct perf_branch_entry *branches;
};

struct call {
	bool active; /* the thread is between its entry and its exit */
	bool native; /* by the x86-64 ABI */
	int number;
	uint64_t args[PERFSIM_SYSCALL_ARGUMENTS];
	long result;
	struct user_regs_struct entry;
	struct sys_call sys; /* as the machine sees it */

	bool answered;	/* the result is ours, and the host does not make the call */
	bool changed;	/* registers were changed for it, and are put back at its exit */
	bool repeat;	/* at its exit, the thread goes back and makes it again */
	bool at_exit;	/* the thread has reached the exit of this call, or of an injected one */
	bool injected;	/* other calls have run, with every signal blocked */
	bool has_event; /* it has stopped once more on its way, to report a fork or an exec */
	bool slept;	/* the machine has seen it go to sleep */
	uint64_t signal_mask; /* the thread's, while they run */
	bool sets_paranoid;   /* it writes perf_event_paranoid */
	bool reprotects;      /* it gives some mapping another protection */
};

/* The call that a thread is in, as Linux's tracepoints would see it. */
struct traced_call {
	int number;
	uint64_t stack;
	bool owes_exit; /* with @result, unless the call is made again with no signal between */
	long result;
	struct sys_functions *functions; /* that it is in and that have kprobes, or NULL */
};

/* What a sleeper can be waiting for. */
enum wake_kind {
	WAKE_DATA,
	WAKE_ROOM,
	WAKE_FUTEX,
	WAKE_CHILD,
	WAKE_SIGNAL,
	WAKE_KINDS
};

/* Whom a thread may have woken, and who may have woken it. The times are only for comparing. */
struct waking {
	unsigned int gives;		 /* a bit for each kind of wait that its call can end */
	uint64_t gave_until[WAKE_KINDS]; /* the end of its last call that could end each */
	uint64_t unwoken_at;		 /* when it was last known to be waiting still */
};

/* What /proc said at the last stop, and how much has been simulated. */
struct usage {
	int fd; /* of the thread's schedstat */
	uint64_t ns, slices;
	uint64_t preemptions; /* by the host, while knows_preemptions */
	bool knows_preemptions;
	uint64_t minor_faults, major_faults;
	bool knows_time, knows_faults;
	bool is_repeat; /* its next call is its last one again, with nothing run between */
	bool is_free;	/* the call that it is in costs no time */
	uint64_t instructions;
	uint64_t sampled_at; /* in @ns, or 0 */
};

/* How a thread runs in user mode. */
enum pace {
	PACE_FREE,
	PACE_TRANSLATED,
	PACE_STEP,
	PACE_TO_CALL,	 /* its next instruction is a system call */
	PACE_TO_HANDLER, /* it takes a signal, and stops before any instruction */
};

/* The instruction that a thread is taking a single step over. */
struct step {
	struct perfsim_op op;
	bool is[CLASSES];
	bool is_unknown, pushes_flags, pops_flags;
	bool is_counted; /* or it is only to pass a uprobe */
};

/* A thread's SIGTRAP, which the supervisor uses too. */
struct traps {
	bool are_blocked;	     /* by the thread, though not on the host while it runs */
	siginfo_t held;		     /* one that came meanwhile, if its si_signo is not 0 */
	bool is_next_taken;	     /* the next one has been dealt with */
	unsigned int idle_hits_left; /* that the host may report of a breakpoint that is off */
};

/* A thread's part in the translator. */
struct translation {
	struct space *space;
	struct slot *slot; /* while it is in the cache; and so are the next two */
	uint32_t budget;
	uint64_t own_gs_base;
	bool expects_trap; /* its next stop is more likely a trap of the cache than a real call */
	uint64_t missed_gate; /* where an indirect branch has just failed to go, or 0 */
	bool is_midway;	      /* it last left part of the way through a comparison or a branch */
	bool must_step;	      /* its next instruction runs in place */
};

/* The handler of an event's signal, that a thread is in. */
struct handler {
	uint64_t stack; /* the stack pointer with which it will return, or 0 */
	bool is_due;	/* the signal is on its way, and @stack is from before it */
	bool cut_call;
};

/* One of DR0 to DR3, as the program's own tracer has set it. */
struct debug_slot {
	struct perfsim_event *event; /* NULL until it is first used */
	struct watch watch;
	bool is_on;
};

struct debug_registers {
	struct debug_slot slots[THREAD_WATCHES];
	uint64_t status;  /* the bits in which DR6 differs from its value at rest */
	uint64_t control; /* DR7 */
};

/* What a thread needs in order to trace another of the program's, or be traced by one. */
struct nested {
	pid_t parent; /* the thread that made its process */
	bool is_job_stopped;
	bool has_no_child; /* for the wait that it is about to make again */
	bool is_pausing;   /* in place of that wait */
	struct debug_registers debug;
};

struct tracee {
	pid_t tid;
	struct process *process;
	struct perfsim_task *task; /* NULL once it has exited there */
	LIST_ENTRY(tracee) node, running_node;

	struct user_regs_struct regs; /* at this stop, or the last */
	struct call call;
	struct traced_call traced;
	struct seccomp_filter *seccomp; /* the newest that the program has installed, or NULL */
	bool in_user_mode; /* it was last resumed there, and has not been seen to stop */
	bool interrupted;  /* an interrupt has been sent that no stop has accounted for */
	bool skips;	/* it was resumed in such a way that the host will not make its next call */
	bool owes_exit; /* and is at the entry of a call that is skipped */
	bool must_enter; /* it has been sent back to make a system call again */
	siginfo_t
		due_trap; /* an event's, until it returns to user mode, if its si_signo is not 0 */
	bool lost;	  /* it died during an injected call */

	cpu_set_t affinity;  /* of the machine's CPUs */
	int cpu;	     /* the last that it was on, or -1 */
	uint64_t turn;	     /* when that was, in stops */
	uint64_t since_tick; /* and how long after a tick it left */
	bool is_asleep;	     /* on the machine */
	struct waking waking;

	enum pace pace;
	struct step step;
	struct traps traps;
	struct watch watches[THREAD_WATCHES];
	struct translation translation;
	struct history *history; /* of its branches, or NULL */
	struct probing *probing; /* or NULL, until it meets a uprobe */
	struct handler handler;
	struct usage usage;
	struct nested nested;
	bool is_placed; /* @here is where the one instruction that it is running began */
	struct place here, sampled; /* at this stop, and at the last interrupt */
};

LIST_HEAD(tracee_list, tracee);
extern struct tracee_list tracees;
extern struct tracee_list running_tracees; /* those that are in_user_mode */
extern size_t tracee_count;

static inline struct tracee *tracee_of(const struct sys_call *call)
{
	return container_of(call, struct tracee, call.sys);
}

/* Add a thread of @process, or of a new process if that is NULL. */
struct tracee *tracee_add(pid_t tid, struct process *process);
struct tracee *tracee_find(pid_t tid);
void tracee_remove(struct tracee *tracee);
void tracee_renumber(struct tracee *tracee, pid_t tid);
void tracee_set_user_mode(struct tracee *tracee, bool in_user_mode);

/* Returns how many bytes could be read before a fault. */
size_t tracee_read_some(const struct tracee *tracee, uint64_t address, void *to, size_t size);

/* These return 0 or -EFAULT. */
int tracee_read(const struct tracee *tracee, uint64_t address, void *to, size_t size);
int tracee_write(const struct tracee *tracee, uint64_t address, const void *from, size_t size);

/* Put bytes under the thread's red zone, until it next runs. Returns their address, or 0. */
uint64_t tracee_lend(const struct tracee *tracee, const void *bytes, size_t size);

/* open(2) of /proc/TID/ followed by the formatted name. Returns a descriptor or -errno. */
int tracee_open(const struct tracee *tracee, int flags, const char *format, ...) PRINTF(3, 4);

/* The start of the file /proc/TID/@name as a string, which is empty if there is no such file. */
void tracee_read_file(const struct tracee *tracee, const char *name, char *to, size_t size);

/* What we use of its file "stat". */
struct tracee_stat {
	char state; /* the letter that ps shows */
	uint64_t minor_faults, major_faults;
	uint64_t user_ticks, kernel_ticks;
	int priority; /* its nice value plus NZERO, or below 0 if it is real-time */
};

/* Returns false, with all of @stat 0, if the thread has gone. */
bool tracee_read_stat(const struct tracee *tracee, struct tracee_stat *stat);

/* The number, in @base, on the line @name of its file "status"; or 0. */
uint64_t tracee_status(const struct tracee *tracee, const char *name, int base);

/* What the host calls the thread's descriptor @fd, or an empty string. */
void tracee_name_of_fd(const struct tracee *tracee, int fd, char name[PROC_PATH_SIZE]);

#endif
