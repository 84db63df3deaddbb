/*
 * Tasks: what runs on the CPUs. A task is an object, not a host thread.
 *
 * As in a kernel, the current task is the one that forks, execs, maps and exits: switch to a task
 * to act as it. A handle lasts as long as its machine, even after the task has exited.
 */
#ifndef PERFSIM_TASK_H
#define PERFSIM_TASK_H

#include <linux/perf_event.h>
#include <perfsim/cpu.h>

PERFSIM_BEGIN_DECLS

/** The pid of a machine's first task. Later ones count up from it. */
#define PERFSIM_FIRST_PID 1000

/** The most tasks that a machine makes in its life. Each keeps its memory, as its handle lasts. */
#define PERFSIM_MAX_TASKS 4000000

/** The size of a task's name, with its terminator. Longer names are cut, as Linux cuts them. */
#define PERFSIM_COMM_SIZE 16

/** The id of the cgroup that every task starts in. */
#define PERFSIM_ROOT_CGROUP 1

/** The most cgroups that can be created on one machine. */
#define PERFSIM_MAX_CGROUPS 1048576

struct perfsim_task;

struct perfsim_task_options {
	size_t size;
	const char *comm; /**< NULL for the parent's name */
	pid_t tid;	  /**< 0 for the next free one */
	bool thread;	  /**< a thread of the current process, not a new process */
};

/**
 * Create a child of the current task. It inherits events, credentials and cgroup, and is on no CPU
 * until it is switched to. @options may be NULL. May sleep.
 *
 * @return 0, -ENXIO, -EINVAL, -EEXIST if the tid is in use, -EAGAIN past a limit, or -ENOMEM.
 */
PERFSIM_API int perfsim_task_fork(const struct perfsim_task_options *options,
				  struct perfsim_task **child);

/**
 * Preempt the current task, and run @next on this CPU; NULL is the idle task. May sleep.
 *
 * @return 0, -ENXIO, -EINVAL for a task of another machine, -ESRCH if @next has exited, or -EBUSY
 *         if it is running on another CPU or may not migrate.
 */
PERFSIM_API int perfsim_task_switch(struct perfsim_task *next);

/** As perfsim_task_switch(), but the current task goes to sleep. SWITCH records tell them apart. */
PERFSIM_API int perfsim_task_block(struct perfsim_task *next);

/**
 * Move the current task, and this thread with it, to @cpu. The CPU that it leaves goes idle, and
 * the task on @cpu is preempted. May sleep.
 *
 * @return 0, the errors of perfsim_cpu_enter(), -EBUSY if migration is disabled, or -ESRCH if this
 *         CPU is idle.
 */
PERFSIM_API int perfsim_task_migrate(int cpu);

/**
 * End the current task. Its CPU goes idle. This and the five calls below may sleep.
 *
 * @return 0, -ENXIO, or -ESRCH if this CPU is idle.
 */
PERFSIM_API int perfsim_task_exit(void);

/**
 * Exec, as the program at @path, whose last part becomes the task's name. It does not end the other
 * threads; but if their leader has exited, the task takes over its id, as on Linux.
 */
PERFSIM_API int perfsim_task_exec(const char *path);

/** Rename the current task. */
PERFSIM_API int perfsim_task_set_comm(const char *comm);

/**
 * Rename @thread, as pthread_setname_np() does. As on Linux, the COMM record goes to the events of
 * the current task. Also -EINVAL for a thread of another process, -ESRCH if it has exited.
 */
PERFSIM_API int perfsim_task_set_thread_comm(struct perfsim_task *thread, const char *comm);

/** A mapping in a task's address space. */
struct perfsim_mapping {
	size_t size;
	uint64_t start, length, offset;
	const char *path; /**< shorter than 4,088 bytes; NULL for anonymous memory */
	uint32_t prot;	  /**< PROT_*; 0 means PROT_READ | PROT_EXEC, and -1 none */
	uint32_t flags;	  /**< MAP_*; 0 means MAP_PRIVATE */
	uint32_t major, minor;
	uint64_t inode, generation;
	uint8_t build_id_size;
	uint8_t build_id[20];
};

/** Tell the events that ask for it that the current task made @mapping. Also -EINVAL. */
PERFSIM_API int perfsim_task_mmap(const struct perfsim_mapping *mapping);

/**
 * prctl() with PR_TASK_PERF_EVENTS_DISABLE or PR_TASK_PERF_EVENTS_ENABLE. As on Linux it acts on
 * the events that the task opened, unless the machine has task_gating (gate.h). Also -EINVAL.
 */
PERFSIM_API int perfsim_task_prctl(int option);

/** The task on this CPU, which is the idle task (pid 0) if there is no other; NULL on no CPU. */
PERFSIM_API struct perfsim_task *perfsim_current_task(void);

/** A task's ids and name. Any context. */
PERFSIM_API pid_t perfsim_task_pid(const struct perfsim_task *task);
PERFSIM_API pid_t perfsim_task_tid(const struct perfsim_task *task);
PERFSIM_API const char *perfsim_task_comm(const struct perfsim_task *task);

/** The CPU that @task is running on, or -1. Any context. */
PERFSIM_API int perfsim_task_cpu(const struct perfsim_task *task);

enum perfsim_capability {
	PERFSIM_CAP_PERFMON = 1 << 0,
	PERFSIM_CAP_SYS_ADMIN = 1 << 1,
	PERFSIM_CAP_IPC_LOCK = 1 << 2,
	PERFSIM_CAP_ALL = (1 << 3) - 1,
};

/**
 * Set whom @task runs as, and what it may do. Tasks start as user 0 with every capability, which
 * is also how a thread on no CPU is treated. May sleep.
 *
 * @return 0 or -EINVAL.
 */
PERFSIM_API int perfsim_task_set_credentials(struct perfsim_task *task, uid_t uid,
					     unsigned int capabilities);

/**
 * Create the cgroup @name under the one whose id is @parent. May sleep.
 *
 * @return its id, -ENOENT, -EINVAL, -EEXIST, -ENAMETOOLONG for a path of 4,088 bytes, -EAGAIN
 *         past the limit, or -ENOMEM.
 */
PERFSIM_API int perfsim_cgroup_create(struct perfsim_machine *machine, int parent,
				      const char *name);

/** Move the current task to @cgroup. May sleep. @return 0, -ENOENT, -ENXIO or -ESRCH. */
PERFSIM_API int perfsim_task_set_cgroup(int cgroup);

/** Where a task is executing: what a sample taken there shows. All addresses are simulated. */
struct perfsim_frame {
	size_t size;
	uint64_t ip;
	bool kernel;		 /**< in kernel mode, not user mode */
	const uint64_t *callers; /**< return addresses, innermost first */
	size_t caller_count;
	/** By their numbers in <asm/perf_regs.h>. The rest read as 0, and the ip as @ip. */
	const uint64_t *regs;
	size_t reg_count;
	const void *stack; /**< the bytes at the stack pointer */
	size_t stack_size;
	const struct perf_branch_entry *branches; /**< the branches last taken, newest first */
	size_t branch_count;
};

/**
 * Say where the current task is. In kernel mode it keeps its last user frame, as the place that it
 * entered the kernel from. The frame is copied, but its arrays must last until it is replaced.
 * Task context.
 *
 * @return 0, -ENXIO or -EINVAL.
 */
PERFSIM_API int perfsim_task_set_frame(const struct perfsim_frame *frame);

PERFSIM_END_DECLS

#endif
