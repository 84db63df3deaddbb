/*
 * The system call boundary. A front end catches a call, and asks here what Linux would do with it.
 * It supplies the means of reaching its caller, and decides nothing about Linux.
 *
 * No installed header declares any of this, and it may change: the three are installed together.
 */
#ifndef KERNEL_SYS_FRONT_H
#define KERNEL_SYS_FRONT_H

#include "sim/list.h"

#include <fcntl.h>
#include <perfsim/event.h>
#include <perfsim/report.h>
#include <perfsim/syscall.h>
#include <signal.h>
#include <sys/syscall.h>

#define SYS_MAX_LENT 256   /* bytes. Go keeps at least this much stack to spare. */
#define SYS_MAX_FOLDER 512 /* bytes of the path of a working directory on the machine */
#define SYS_EVENT_NAME "anon_inode:[perf_event]"

/* A call that a signal interrupted goes on as restart_syscall(). Linux: ERESTART_RESTARTBLOCK. */
#define SYS_WILL_RESUME (-516)

/* The si_code of an attr's sigtrap, and its fields from si_addr on, which glibc does not name. */
#define SYS_TRAP_PERF 6
struct sys_trap {
	uint64_t addr, data;
	uint32_t type;
	uint32_t is_late; /* the front end sets it if the thread has SIGTRAP blocked */
};

/* A front end's handle on a machine. An open file can outlive its machine, but not this. */
struct sys_machine {
	struct perfsim_machine *machine;
};

/* An open event, file or folder, which descriptors and mappings share. Linux: struct file. */
struct sys_file {
	const struct sys_front *front;
	struct sys_machine *machine;
	void *backing;	     /* the front end's own */
	uint32_t references; /* descriptors, mappings and calls */
	int flags;	     /* as F_GETFL gives them */
	mode_t mode;	     /* as stat() gives it: an event has no file type */
	long magic;
	bool is_installed, is_shown; /* the second: as ready, by the front end */
	struct cds_list_head watches;

	/* An event. Its overflows read the last three, on any thread. */
	struct perfsim_event *event;
	struct perf_event_attr attr;
	int cpu; /* if it watches a whole CPU, or -1 */
	struct f_owner_ex owner;
	int signal, async_fd;

	/* A file or folder, with its text or its listing as of the last read from the start. */
	struct open_node *opened;
	char *text;
	size_t length;
	uint64_t position;
	char *unfinished; /* the start of a line that the last write did not end, or NULL */
	char path[];
};

/* One mmap() of an event. Linux: its struct vm_area_struct. */
struct sys_view {
	uint64_t start, end;
	int prot;
	struct sys_file *file;
	void *memory; /* where the library has it */
	struct sys_view *next;
};

/* It starts zeroed. A child of fork() gets its parent's folder, and no views. */
struct sys_process {
	char folder[SYS_MAX_FOLDER]; /* the working directory, if it is one of the machine's */
	struct sys_view *views;
};

struct sys_call {
	/* The front end sets these, and zeroes the rest. */
	const struct sys_front *front;
	struct sys_process *process;
	pid_t tid; /* the caller's, on the host; or 0 if it is this thread */
	int number;
	uint64_t args[PERFSIM_SYSCALL_ARGUMENTS];
	bool is_repeat;	   /* of the caller's last call, which had must_repeat */
	uint64_t deadline; /* that one's, or else 0 */

	/* perfsim_private_enter() gives the result, or says what the host is to be asked. */
	bool is_answered;
	long result;
	int host_number;
	uint64_t host_args[PERFSIM_SYSCALL_ARGUMENTS];
	void (*finish)(struct sys_call *call); /* or NULL: then the host's result stands */
	void *saved;			       /* for finish() */

	bool must_repeat; /* perfsim_private_leave() found that the host woke up for nothing */
};

struct sys_front {
	/* Returns how many bytes could be read before a fault. */
	size_t (*copy_in)(const struct sys_call *call, void *to, uint64_t address, size_t size);
	/* Returns 0 or -EFAULT. */
	int (*copy_out)(const struct sys_call *call, uint64_t address, const void *from,
			size_t size);
	/* Put bytes in the caller's memory, for its next call to the host. Returns where, or 0. */
	uint64_t (*lend)(struct sys_call *call, const void *bytes, size_t size);
	/* Have the caller make a host call that does not block. Returns a result or errno. */
	long (*host)(struct sys_call *call, int number,
		     const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS]);

	/* Bracket a use of @file's machine, or with NULL the caller's. NULL if there is none. */
	struct sys_machine *(*pin)(const struct sys_file *file);
	void (*unpin)(struct sys_machine *machine);

	/* A new reference to the file of the descriptor @fd of the thread @tid, or NULL. */
	struct sys_file *(*lookup)(const struct sys_call *call, pid_t tid, int fd);
	/* Give the caller a descriptor, which holds the new @file. Returns it, or an errno. */
	long (*install)(struct sys_call *call, struct sys_file *file, bool close_on_exec);
	/* Make the descriptors of @file readable to the host's poll(), or not. Any context. */
	void (*show)(struct sys_file *file, bool is_ready);
	/* An installed file has lost its last reference. */
	void (*release)(struct sys_file *file);

	/*
	 * perfsim_event_mmap() with the arguments of @call, and show its @memory at @address, which
	 * is reserved. Returns @address; or @memory itself if it cannot be shared; or an errno.
	 */
	long (*map)(struct sys_call *call, struct perfsim_event *event, uint64_t address,
		    void **memory);

	/* Whether signals can reach @owner, who exists. NULL if they always can. */
	bool (*can_signal)(struct f_owner_ex owner);
	/* Send @info with its si_code as it is, in a hardirq. Returns false if a queue is full. */
	bool (*signal)(struct f_owner_ex owner, const siginfo_t *info);
};

/* A call begins. Unless it is answered, the host makes the call host_number with host_args. */
PERFSIM_API void perfsim_private_enter(struct sys_call *call);

/* The host has given the result, which this may change. It is due if there is a finish(). */
PERFSIM_API void perfsim_private_leave(struct sys_call *call);

/*
 * In a search or a sweep, let the others run until @is_ready(@call), or until none can if the call
 * @has_timeout. Returns false anywhere else, where the host is to do the waiting.
 */
PERFSIM_API bool perfsim_private_wait(bool (*is_ready)(const void *call), struct sys_call *call,
				      bool has_timeout);

/* Drop a reference. The last one closes the file. NULL is allowed. */
PERFSIM_API void perfsim_private_put(struct sys_file *file);

/* The mappings of @process are gone, by exec or exit, or since it is a new child. */
PERFSIM_API void perfsim_private_unmap_all(struct sys_process *process);

/* The caller is starting a real thread: give that a *@task, unless the caller runs none. */
PERFSIM_API int perfsim_private_start_thread(struct perfsim_machine *machine,
					     struct perfsim_task **task);
PERFSIM_API void perfsim_private_end_thread(struct perfsim_task *task);

/* What getcpu() gives this thread. */
PERFSIM_API int perfsim_private_thread_cpu(const struct perfsim_machine *machine);

#define SYS_INJECTABLE 19 /* kinds of call that an injection can name */
/* Whether a task of the machine's recording has, or will have, the id @tid. */
PERFSIM_API bool perfsim_private_is_recorded(struct perfsim_machine *machine, pid_t tid);

#define SYS_FAILURE_SIZE 160 /* bytes */

/* How one run of a sweep of errors ended. */
struct sys_census {
	int descriptors, mappings;	/* still open */
	uint64_t calls[SYS_INJECTABLE]; /* in the run that only counts them */
	char failure[SYS_FAILURE_SIZE]; /* the last call that was failed */
	/* The front end sets these. */
	int signal;	       /* that the program died of */
	unsigned int hung_for; /* the seconds after which it was killed, or 0 */
};

PERFSIM_API int perfsim_private_census(struct perfsim_machine *machine, struct sys_census *census);

/* Run the test once with @injection. Returns 0 or an errno. */
typedef int sys_trial_fn(const char *injection, struct sys_census *census, void *data);

/* perfsim_sweep_errors(), for any way of running the test. */
PERFSIM_API int perfsim_private_sweep_errors(const char *errors, sys_trial_fn *run, void *data,
					     struct perfsim_report *report);

/*
 * The lock of the tables here, and of a front end's own. It blocks signals, since their handlers
 * make calls too. Its holder calls neither the library nor malloc().
 */
PERFSIM_API void perfsim_private_lock(void);
PERFSIM_API void perfsim_private_unlock(void);

static inline struct sys_file *sys_hold(struct sys_file *file)
{
	__atomic_add_fetch(&file->references, 1, __ATOMIC_RELAXED);
	return file;
}

static inline struct sys_view *sys_view_at(const struct sys_process *process, uint64_t address)
{
	struct sys_view *view = process->views;

	while (view && (address < view->start || address >= view->end))
		view = view->next;
	return view;
}

static inline bool sys_is_error(long result)
{
	return result < 0 && result > -4096;
}

#endif
