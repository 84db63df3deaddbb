/*
 * A traced thread: its stops, its memory, and the system call that it is in.
 */
#ifndef CLI_RUN_TRACEE_H
#define CLI_RUN_TRACEE_H

#include "src/cli/run/run.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define PROC_PATH_SIZE 64

/* The most bytes that tracee_lend() takes. Go keeps at least this much stack to spare. */
#define MAX_LENT 256

struct node;

struct process {
	pid_t pid;
	unsigned int threads;
	uid_t uid;
	uint64_t heap_end;	   /* as brk() last gave it */
	const struct node *folder; /* the working directory, if it is one of the machine's */
	LIST_HEAD(, view) views;   /* the rings that it has mapped */
};

/* A place in the program, with the arrays that its frame points to. */
struct place {
	struct perfsim_frame frame;
	uint64_t regs[PERF_REG_X86_64_MAX];
	uint64_t *callers;
	char *stack;
};

struct call {
	bool active; /* the thread is between its entry and its exit */
	bool native; /* by the x86-64 ABI */
	int number;
	uint64_t args[PERFSIM_SYSCALL_ARGUMENTS];
	long result;
	struct user_regs_struct entry;

	bool answered; /* the result is ours, and the host does not make the call */
	bool changed;  /* registers were changed for it, and are put back at its exit */
	bool repeat;   /* at its exit, the thread goes back and makes it again */
	bool injected; /* other calls ran in its place, and the thread is at the last one's exit */
	bool slept;    /* the machine has seen it go to sleep */
	uint64_t signal_mask; /* the thread's, while they run */
	bool reprotects;      /* it gives some mapping another protection */
	ino_t closing;	      /* the event whose descriptor it closes */
	void *saved;	      /* what an entry hook keeps for its exit hook; freed afterwards */
};

/* What /proc said at the last stop, and how much has been simulated. */
struct usage {
	int fd; /* of the thread's schedstat */
	uint64_t ns, slices;
	uint64_t minor_faults, major_faults;
	bool knows_faults;
	uint64_t instructions;
	uint64_t sampled_at; /* in @ns, or 0 */
};

struct tracee {
	pid_t tid;
	struct process *process;
	struct perfsim_task *task; /* NULL once it has exited there */
	LIST_ENTRY(tracee) node;

	struct user_regs_struct regs; /* at this stop, or the last */
	struct call call;
	bool in_user_mode; /* it was last resumed there, and has not been seen to stop */
	bool interrupted;  /* an interrupt has been sent that no stop has accounted for */
	bool stepping;
	bool must_enter;     /* its next instruction is a system call, which is not stepped */
	bool blocks_traps;   /* it has SIGTRAP blocked, but not for the step that it is taking */
	siginfo_t held_trap; /* that came meanwhile, if its si_signo is not 0 */
	bool lost;	     /* it died during an injected call */

	cpu_set_t affinity; /* of the machine's CPUs */
	int cpu;	    /* the last that it was on, or -1 */
	uint64_t turn;	    /* when that was, in stops */
	struct usage usage;
	struct place here, sampled; /* at this stop, and at the last interrupt */
};

LIST_HEAD(tracee_list, tracee);
extern struct tracee_list tracees;

/* ---- tracee.c ---- */

/* Add a thread of @process, or of a new process if that is NULL. */
struct tracee *tracee_add(pid_t tid, struct process *process);
struct tracee *tracee_find(pid_t tid);
void tracee_remove(struct tracee *tracee);
void tracee_renumber(struct tracee *tracee, pid_t tid);

/* Returns how many bytes could be read before a fault. */
size_t tracee_read_some(const struct tracee *tracee, uint64_t address, void *to, size_t size);

/* These return 0 or -EFAULT. */
int tracee_read(const struct tracee *tracee, uint64_t address, void *to, size_t size);
int tracee_write(const struct tracee *tracee, uint64_t address, const void *from, size_t size);

/* Returns the string's length, @size if it is longer than fits, or -EFAULT. */
ssize_t tracee_read_string(const struct tracee *tracee, uint64_t address, char *to, size_t size);

/* Put bytes under the thread's red zone, until it next runs. Returns their address, or 0. */
uint64_t tracee_lend(const struct tracee *tracee, const void *bytes, size_t size);

/* open(2) of /proc/TID/ followed by the formatted name. Returns a descriptor or -errno. */
int tracee_open(const struct tracee *tracee, int flags, const char *format, ...) PRINTF(3, 4);

/* The start of the file /proc/TID/@name as a string, which is empty if there is no such file. */
void tracee_read_file(const struct tracee *tracee, const char *name, char *to, size_t size);

/* The file behind the thread's descriptor @fd. The second takes AT_FDCWD too, and is false
 * for a name that is no path, such as a pipe's. */
bool tracee_stat_fd(const struct tracee *tracee, int fd, struct stat *status);
bool tracee_path_of_fd(const struct tracee *tracee, int fd, char *to, size_t size);

/* ---- stops.c ---- */

struct stop {
	pid_t tid;
	int status; /* as waitpid() gives it */
};

/* The next stop or death, in turn. Returns 1, 0 if there is none yet, or -ECHILD. */
int stops_next(struct stop *stop);

/* Wait for the next stop of @tid, or its death. The others keep their turn. */
int stops_wait_for(pid_t tid);

/* Give a stop a new turn; or keep it until stops_release() of its thread. */
void stops_put_back(struct stop stop);
void stops_hold(struct stop stop);
void stops_release(pid_t tid);

/* A thread that is being held, or 0. */
pid_t stops_first_held(void);

/* ---- calls.c ---- */

/* What one file does at a system call. A table of them ends with a zeroed row. */
struct hook {
	int number;
	void (*enter)(struct tracee *tracee); /* not called once the call has an answer */
	void (*leave)(struct tracee *tracee);
};

extern const struct hook affinity_hooks[], async_hooks[], descriptor_hooks[], disguise_hooks[],
	event_hooks[], map_hooks[], poll_hooks[], ring_hooks[], task_hooks[], view_hooks[];

void calls_add_hooks(const struct hook *table);

/* The two stops of a call. After an entry that injected calls, the thread is at the exit. */
void call_enter(struct tracee *tracee, bool native);
void call_leave(struct tracee *tracee);

/* In place of call_enter(): skip the call, and have the thread make it again. */
void call_postpone(struct tracee *tracee, bool native);

/* For entry hooks: give the result; or let the host make a call that differs. */
void call_answer(struct tracee *tracee, long result);
void call_set_number(struct tracee *tracee, int number);
void call_set_argument(struct tracee *tracee, int index, uint64_t value);

/* For exit hooks: replace the result; or have the call made again. */
void call_set_result(struct tracee *tracee, long result);
void call_repeat(struct tracee *tracee);

/* Have the thread make a call that does not block, now. The entry hook must then answer. */
long call_inject(struct tracee *tracee, int number, const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS]);
#define INJECT(tracee, name, ...) \
	call_inject(tracee, SYS_##name, (const uint64_t[PERFSIM_SYSCALL_ARGUMENTS]){ __VA_ARGS__ })

/* Open here, as @own, the file that an injected call gave as @fd. Returns @fd, or -errno without
 * it. */
long call_share_file(struct tracee *tracee, long fd, int flags, int *own);

/* Have the thread open the file of our descriptor @own. Returns its descriptor or -errno. */
long call_inject_open(struct tracee *tracee, int own, int flags);

/* Inject memfd_create(), and open the same file here as @own. Returns the thread's fd or -errno. */
long call_inject_memfd(struct tracee *tracee, const char *name, unsigned int flags, int *own);

static inline bool is_failure(long result)
{
	return result < 0 && result > -4096;
}

#endif
