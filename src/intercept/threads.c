/*
 * The threads that the program starts, each of which is a task on the machine; and what libc tells
 * a thread of its CPUs.
 */
#include "src/intercept/threads.h"
#include "sim/cancel.h"
#include "sim/frontend.h"
#include "src/intercept/guest.h"
#include "src/intercept/libc.h"

#include <perfsim/intercept.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

struct real_thread {
	pid_t id;
	struct sys_machine *machine; /* with a reference */
	struct perfsim_task *task;   /* to be used only while that is pinned */
	struct cds_list_head node;
};

struct start {
	struct real_thread *thread;
	void *(*function)(void *);
	void *argument;
	sem_t has_id;
};

static CDS_LIST_HEAD(threads);
static __thread struct real_thread *own;

struct perfsim_task *threads_pin_task(void)
{
	return own && guest_pin_again(own->machine) ? own->task : NULL;
}

void threads_unpin_task(void)
{
	guest_unpin(own->machine);
}

/* Only the forking thread came along, and it is the first of its process now. */
void threads_after_fork(void)
{
	CDS_INIT_LIST_HEAD(&threads);
	own = NULL;
}

static void end_thread(void *data)
{
	struct real_thread *thread = data;

	CANCEL_HELD();
	perfsim_private_lock();
	list_remove(&thread->node);
	perfsim_private_unlock();
	if (guest_pin_again(thread->machine)) {
		perfsim_private_end_thread(thread->task);
		guest_unpin(thread->machine);
	}
	own = own == thread ? NULL : own;
	guest_put(thread->machine);
	free(thread);
}

BEFORE_TSAN static void *run_thread(void *data)
{
	struct start *start = data;
	void *(*function)(void *) = start->function;
	void *argument = start->argument, *result;

	own = start->thread;
	WRITE_ONCE(own->id, gettid());
	sem_post(&start->has_id);
	pthread_cleanup_push(end_thread, own);
	result = function(argument);
	pthread_cleanup_pop(true);
	return result;
}

/* Returns 0 with *@thread NULL if the caller runs no task, or an errno. */
static int fork_task(struct real_thread **thread)
{
	struct sys_machine *machine = guest_pin(NULL);
	struct perfsim_task *task = NULL;

	*thread = machine ? malloc(sizeof(**thread)) : NULL;

	const int error = *thread   ? perfsim_private_start_thread(machine->machine, &task)
			  : machine ? -EAGAIN
				    : 0;

	if (task) {
		guest_get(machine);
		**thread = (struct real_thread){ .machine = machine, .task = task };
		perfsim_private_lock();
		list_append(&(*thread)->node, &threads);
		perfsim_private_unlock();
	} else {
		free(*thread);
		*thread = NULL;
	}
	if (machine)
		guest_unpin(machine);
	return error;
}

/* It returns once the thread's id is known, since a profiler may at once find that in /proc. */
INTERCEPT(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes,
	  void *(*function)(void *), void *argument)
{
	struct start start = { .function = function, .argument = argument };

	CANCEL_HELD();

	int error = -fork_task(&start.thread);

	if (!start.thread)
		return error ?: (int)REAL(pthread_create, id, attributes, function, argument);
	sem_init(&start.has_id, 0, 0);
	error = (int)REAL(pthread_create, id, attributes, run_thread, &start);
	while (!error && sem_wait(&start.has_id))
		continue;
	if (error)
		end_thread(start.thread);
	return error;
}

struct perfsim_task *perfsim_intercept_task(pid_t id)
{
	struct sys_machine *machine = guest_pin(NULL);
	struct perfsim_task *task = NULL;
	const struct real_thread *thread;

	if (!machine)
		return NULL;
	id = id ?: gettid();
	perfsim_private_lock();
	cds_list_for_each_entry(thread, &threads, node)
		if (READ_ONCE(thread->id) == id && thread->machine == machine)
			task = thread->task;
	perfsim_private_unlock();
	guest_unpin(machine);
	return task;
}

/* On a CPU, the caller's own ids mean the task that the test has switched to. */
pid_t threads_simulated_id(pid_t id)
{
	const bool is_own = id == getpid() || id == gettid();
	const struct perfsim_task *task = id > 0 ? perfsim_intercept_task(is_own ? 0 : id) : NULL;

	if (is_own && (perfsim_current_task() || id != getpid()))
		return 0;
	if (is_own)
		return task ? perfsim_task_pid(task) : PERFSIM_FIRST_PID;
	return task ? perfsim_task_tid(task) : id;
}

/* Returns how many CPUs the caller's machine has, or 0 if it has no machine. */
static int count_cpus(bool only_online)
{
	struct sys_machine *pinned = guest_pin(NULL);
	int count = 0;

	for (int cpu = 0; pinned && cpu < perfsim_machine_cpus(pinned->machine); cpu++)
		count += !only_online || perfsim_cpu_is_online(pinned->machine, cpu);
	if (pinned)
		guest_unpin(pinned);
	return count;
}

BEFORE_TSAN long our_sysconf(int name);
INTERCEPT(long, sysconf, int name)
{
	const bool is_ours = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;

	return (is_ours ? count_cpus(name == _SC_NPROCESSORS_ONLN) : 0) ?: REAL(sysconf, name);
}

INTERCEPT(int, get_nprocs, void)
{
	return count_cpus(true) ?: (int)REAL(get_nprocs, 0);
}

INTERCEPT(int, get_nprocs_conf, void)
{
	return count_cpus(false) ?: (int)REAL(get_nprocs_conf, 0);
}

INTERCEPT(int, sched_getcpu, void)
{
	struct sys_machine *pinned = guest_pin(NULL);

	if (!pinned)
		return (int)REAL(sched_getcpu, 0);

	const int cpu = perfsim_private_thread_cpu(pinned->machine);

	guest_unpin(pinned);
	return cpu;
}
