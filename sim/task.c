/*
 * Tasks, and the table that finds one by its id. Linux: struct task_struct and kernel/pid.c.
 */
#include "sim/alloc.h"
#include "sim/frontend.h"
#include "sim/machine.h"
#include "sim/memory.h"
#include "sim/options.h"

#include <stdio.h>
#include <string.h>

/* Where a task is until it is told otherwise: the start of a program's text. */
#define USER_TEXT 0x400000ULL

#define INIT_PID 1

_Static_assert(PERFSIM_FIRST_PID + PERFSIM_MAX_TASKS < MAX_TID, "there is always a next tid");

int task_table_init(struct perfsim_machine *machine, size_t task_size)
{
	struct task_table *table = &machine->tasks;

	table->task_size = round_up(task_size, CACHE_LINE);
	table->next_tid = PERFSIM_FIRST_PID;
	table->idle_tasks = sim_alloc_aligned(machine->cpu_count * table->task_size, CACHE_LINE);
	return table->idle_tasks ? 0 : -ENOMEM;
}

void task_table_free(struct task_table *table)
{
	for (struct perfsim_task *task = table->newest, *older; task; task = older) {
		older = task->older;
		sim_free(task);
	}
	sim_free(table->idle_tasks);
}

void task_init(struct perfsim_task *task, struct perfsim_machine *machine)
{
	task->machine = machine;
	task->cpu = task->last_cpu = -1;
	task->user_frame.size = task->kernel_frame.size = sizeof(struct perfsim_frame);
	task->user_frame.ip = USER_TEXT;
	task->kernel_frame.ip = KERNEL_TEXT;
	task->kernel_frame.kernel = true;
}

struct perfsim_task *task_init_idle(struct perfsim_machine *machine, int cpu)
{
	struct perfsim_task *task =
		(struct perfsim_task *)(machine->tasks.idle_tasks + cpu * machine->tasks.task_size);

	task_init(task, machine);
	task->cpu = task->last_cpu = task->queue = (int16_t)cpu;
	task->in_kernel = true;
	task->process = task;
	task->live_threads = 1;
	snprintf(task->comm, sizeof(task->comm), "swapper/%hu", (unsigned short)cpu);
	return task;
}

struct perfsim_task *task_find(const struct perfsim_machine *machine, pid_t tid)
{
	return index_entry(index_find(&machine->tasks.live, (uint64_t)tid), struct perfsim_task,
			   node);
}

static int choose_tid(const struct perfsim_machine *machine, pid_t wanted)
{
	if (machine->tasks.count == PERFSIM_MAX_TASKS)
		return refuse(EAGAIN, "a machine makes at most %d tasks in its life",
			      PERFSIM_MAX_TASKS);
	if (!wanted)
		return machine->tasks.next_tid;
	if (wanted < 0 || wanted >= MAX_TID)
		return refuse(EINVAL, "a tid is 1 to %d, not %d", MAX_TID - 1, wanted);
	if (task_find(machine, wanted))
		return refuse(EEXIST, "there is a task %d already", wanted);
	return wanted;
}

int task_create(const struct perfsim_task *parent, const struct perfsim_task_options *options,
		struct perfsim_task **created)
{
	struct perfsim_machine *machine = parent->machine;
	const pid_t tid = choose_tid(machine, options->tid);

	if (tid < 0)
		return tid;
	if (options->thread && task_is_idle(parent))
		return refuse(EINVAL, "the idle task cannot have threads");

	struct perfsim_task *task = sim_alloc_aligned(machine->tasks.task_size, CACHE_LINE);

	if (!task)
		return -ENOMEM;
	task_init(task, machine);
	task->tid = tid;
	task->pid = options->thread ? parent->pid : tid;
	task->process = options->thread ? parent->process : task;
	task->parent = options->thread ? parent->parent : parent->process;
	task->queue = parent->queue;
	task->prio_offset = parent->prio_offset;
	task_rename(task, options->comm ?: parent->comm);
	*created = task;
	return 0;
}

static void add_live(struct task_table *table, struct perfsim_task *task)
{
	index_add(&table->live, &task->node, (uint64_t)task->tid);
	for (const struct index_node *node = &task->node;
	     node && node->key == (uint64_t)table->next_tid; node = index_next(node))
		table->next_tid++;
}

void task_publish(struct perfsim_task *task)
{
	struct task_table *table = &task->machine->tasks;

	task->older = table->newest;
	table->newest = task;
	table->count++;
	task->process->live_threads++;
	add_live(table, task);
}

void task_retire(struct perfsim_task *task)
{
	index_remove(&task->machine->tasks.live, &task->node);
	task->process->live_threads--;
	task->state = task->tid == task->pid ? TASK_ZOMBIE : TASK_DEAD;
	WRITE_ONCE(task->exited, true);
}

pid_t task_parent_pid(const struct perfsim_task *task)
{
	return task->parent->live_threads ? task->parent->pid : INIT_PID;
}

void task_become_leader(struct perfsim_task *task)
{
	struct task_table *table = &task->machine->tasks;

	if (task_find(task->machine, task->pid))
		return;
	index_remove(&table->live, &task->node);
	WRITE_ONCE(task->tid, task->pid);
	add_live(table, task);
}

int task_claim(struct perfsim_task *task, const struct cpu *cpu)
{
	int running_on = -1, error = 0;

	/* Pairs with task_release(): we see the task as its last CPU left it. */
	if (!__atomic_compare_exchange_n(&task->cpu, &running_on, cpu->number, false,
					 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return refuse(EBUSY, "task %d is running on CPU %d", task->tid, running_on);
	if (task->exited)
		error = refuse(ESRCH, "task %d has exited", task->tid);
	else if ((task->migrate_depth || task_is_idle(task)) && task->last_cpu != cpu->number)
		error = refuse(EBUSY, "task %d may not leave CPU %d", task->tid, task->last_cpu);
	if (error)
		task_release(task, -1);
	return error;
}

void task_release(struct perfsim_task *task, int cpu)
{
	store_release(task->cpu, cpu);
}

void task_install(struct cpu *cpu, struct perfsim_task *next)
{
	struct perfsim_task *prev = cpu->current;

	WRITE_ONCE(cpu->current, next);
	cpu->resched = 0;
	WRITE_ONCE(next->last_cpu, cpu->number);
	next->queue = (int16_t)cpu->number;
	next->state = TASK_RUNNABLE;
	prev->last_time = cpu->clock.now;
}

void task_rename(struct perfsim_task *task, const char *comm)
{
	char padded[PERFSIM_COMM_SIZE] = { 0 };

	memcpy(padded, comm, strnlen(comm, sizeof(padded) - 1));
	for (size_t i = 0; i < sizeof(padded); i++)
		WRITE_ONCE(task->comm[i], padded[i]); /* whoever reads `trace` may be printing it */
}

int frame_copy(struct perfsim_frame *frame, const struct perfsim_frame *given)
{
	const int error = options_copy(frame, sizeof(*frame), given);

	if (error)
		return error;
	if ((frame->caller_count && !frame->callers) || (frame->reg_count && !frame->regs) ||
	    (frame->stack_size && !frame->stack) || (frame->branch_count && !frame->branches))
		return refuse(EINVAL, "the frame gives the length of an array, but no array");
	frame->size = sizeof(*frame);
	return 0;
}

void frame_replace(struct perfsim_frame *to, const struct perfsim_frame *frame)
{
	struct perfsim_frame empty = *frame;

	/* An NMI may sample at any moment, so no length is ever there without its array. */
	empty.caller_count = empty.reg_count = empty.stack_size = empty.branch_count = 0;
	to->caller_count = to->reg_count = to->stack_size = to->branch_count = 0;
	barrier();
	*to = empty;
	barrier();
	*to = *frame;
}

void task_set_frame(struct cpu *cpu, const struct perfsim_frame *frame)
{
	struct perfsim_task *task = cpu->current;

	frame_replace(frame->kernel ? &task->kernel_frame : &task->user_frame, frame);
	task->in_kernel = frame->kernel;
}

int perfsim_task_set_frame(const struct perfsim_frame *frame)
{
	struct cpu *cpu = this_thread.cpu;
	struct perfsim_frame copy;
	const int error = cpu ? frame_copy(&copy, frame) : cpu_missing(__func__);

	if (error)
		return error;
	cpu_use_begin(cpu);
	task_set_frame(cpu, &copy);
	cpu_use_end(cpu);
	return 0;
}

/* A real thread's task may have borrowed the CPU. Entering the library waits for it to leave. */
struct perfsim_task *perfsim_current_task(void)
{
	const bool may_be_lent = frontend && !this_thread.inside;

	if (!this_thread.cpu)
		return NULL;
	if (may_be_lent)
		library_enter();

	struct perfsim_task *task = READ_ONCE(this_thread.cpu->current);

	if (may_be_lent)
		library_leave();
	return task;
}

pid_t perfsim_task_pid(const struct perfsim_task *task)
{
	return task ? task->pid : refuse_null("the task");
}

pid_t perfsim_task_tid(const struct perfsim_task *task)
{
	return task ? task->tid : refuse_null("the task");
}

const char *perfsim_task_comm(const struct perfsim_task *task)
{
	return task ? task->comm : NULL;
}

int perfsim_task_cpu(const struct perfsim_task *task)
{
	return task ? READ_ONCE(task->cpu) : -1;
}
