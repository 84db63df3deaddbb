/*
 * A round-robin scheduler which visits every CPU from one thread.
 * Linux: kernel/sched/core.c, as far as perf can see it.
 */
#include "sim/alloc.h"
#include "sim/cancel.h"
#include "sim/machine.h"
#include "sim/options.h"
#include "src/kernel/sched/trace.h"

#include <perfsim/schedule.h>
#include <stdlib.h>

/* A job that is waiting for a CPU, or for the end of its sleep. */
struct entry {
	struct index_node node; /* in a queue, by ready_at */
	struct index *queue;
	struct perfsim_job *job;
	uint64_t ready_at;
	uint64_t ticket; /* of two that are ready at once, the one that queued first goes first */
};

struct seat {
	struct entry *running;
	uint64_t slice_end;
	uint64_t woke_until; /* the first time that wake_sleepers() has not covered */
	struct index queue;  /* of the jobs that are bound to this CPU */
};

struct schedule {
	struct perfsim_machine *machine;
	uint64_t slice_ns;
	struct index queue; /* of the jobs that any CPU may run */
	uint64_t tickets, waiting;
	struct seat *seats; /* one for each CPU */
	uint64_t end;	    /* the time of the latest turn */
};

static void enqueue(struct schedule *schedule, struct entry *entry, uint64_t ready_at)
{
	const struct perfsim_job *job = entry->job;

	entry->queue = job->bound ? &schedule->seats[job->cpu].queue : &schedule->queue;
	entry->ready_at = ready_at;
	entry->ticket = schedule->tickets++;
	index_add(entry->queue, &entry->node, ready_at);
	schedule->waiting++;
}

/* The first job that @cpu may run, ready or not. */
static struct entry *first_for(const struct schedule *schedule, int cpu)
{
	struct entry *any = index_entry(index_first(&schedule->queue), struct entry, node);
	struct entry *own =
		index_entry(index_first(&schedule->seats[cpu].queue), struct entry, node);

	if (!any || !own)
		return any ?: own;
	if (any->ready_at != own->ready_at)
		return any->ready_at < own->ready_at ? any : own;
	return any->ticket < own->ticket ? any : own;
}

/* The CPU that has something to do soonest, or NULL. */
static struct cpu *next_cpu(const struct schedule *schedule)
{
	struct cpu *best = NULL;
	uint64_t soonest = NO_DEADLINE;
	int best_claim = 0;

	for_each_cpu(cpu, schedule->machine) {
		const bool is_idle = !schedule->seats[cpu->number].running;
		const struct entry *waiting = is_idle ? first_for(schedule, cpu->number) : NULL;

		if (!cpu->online || (is_idle && !waiting))
			continue;

		/* In a tie, a job goes to an idle CPU before it preempts, and best to its last. */
		const uint64_t time = max_u64(cpu->clock.now, waiting ? waiting->ready_at : 0);
		const int claim = waiting ? 1 + (waiting->job->task->last_cpu == cpu->number) : 0;

		if (time < soonest || (time == soonest && claim > best_claim)) {
			best = cpu;
			soonest = time;
			best_claim = claim;
		}
	}
	return best;
}

/* Give this CPU to @next, or to its idle task, by @change: a preemption or a sleep. */
static int seat_job(struct schedule *schedule, struct seat *seat, struct entry *next,
		    int (*change)(struct perfsim_task *))
{
	const int error = change(next ? next->job->task : NULL);

	if (next) {
		index_remove(next->queue, &next->node);
		schedule->waiting--;
	}
	seat->running = next;
	seat->slice_end = perfsim_now() + schedule->slice_ns;
	return error;
}

/* A trace shows how long a job waited for a CPU, if it is woken when its sleep ends. */
static void wake_ready(const struct index *queue, uint64_t from, uint64_t to)
{
	for (const struct index_node *node = index_from(queue, from); node && node->key <= to;
	     node = index_next(node)) {
		const struct perfsim_job *job = index_entry(node, struct entry, node)->job;

		if (job->task->state != TASK_RUNNABLE)
			sched_trace_enqueue(this_cpu(), job->task,
					    job->bound ? job->cpu : job->task->queue);
	}
}

/* Wake those whose sleep has ended since this CPU last looked. */
static void wake_sleepers(const struct schedule *schedule, struct seat *seat, uint64_t now)
{
	library_enter();
	wake_ready(&schedule->queue, seat->woke_until, now);
	wake_ready(&seat->queue, seat->woke_until, now);
	seat->woke_until = now + 1;
	library_leave();
}

static int after_turn(struct schedule *schedule, struct seat *seat, int cpu, int outcome)
{
	const uint64_t now = perfsim_now();
	struct entry *entry = seat->running, *next = first_for(schedule, cpu);

	schedule->end = max_u64(schedule->end, now);
	if (sched_is_traced(this_cpu()))
		wake_sleepers(schedule, seat, now);
	if (next && next->ready_at > now)
		next = NULL;

	switch (outcome) {
	case PERFSIM_STEP_EXIT:
		seat->running = NULL;
		return perfsim_task_exit();
	case PERFSIM_STEP_SLEEP:
		if (entry->job->sleep_ns > INT64_MAX - now)
			return refuse(EINVAL, "a job cannot sleep past 2^63 ns");
		enqueue(schedule, entry, now + entry->job->sleep_ns);
		return seat_job(schedule, seat, next, perfsim_task_block);
	case PERFSIM_STEP_CONTINUE:
	case PERFSIM_STEP_YIELD:
		if (!next || (outcome == PERFSIM_STEP_CONTINUE && now < seat->slice_end))
			return 0;
		enqueue(schedule, entry, now);
		return seat_job(schedule, seat, next, perfsim_task_switch);
	default:
		return outcome < 0
			       ? outcome
			       : refuse(EINVAL, "a step returned %d, which means nothing", outcome);
	}
}

static int take_turn(struct schedule *schedule, struct cpu *cpu)
{
	struct seat *seat = &schedule->seats[cpu->number];
	const int error = perfsim_cpu_enter(schedule->machine, cpu->number);

	if (error)
		return error;
	if (!seat->running) {
		struct entry *next = first_for(schedule, cpu->number);

		return perfsim_delay(max_u64(next->ready_at, cpu->clock.now) - cpu->clock.now)
			       ?: seat_job(schedule, seat, next, perfsim_task_switch);
	}

	struct perfsim_job *job = seat->running->job;
	const int outcome = job->step(job);

	if (outcome >= 0 && (this_thread.cpu != cpu || cpu->current != job->task))
		return refuse(EINVAL, "a step left its task or its CPU");
	if (outcome >= 0 && job->bound && machine_check_possible(schedule->machine, job->cpu))
		return -ENODEV;
	return after_turn(schedule, seat, cpu->number, outcome);
}

static int check_job(const struct perfsim_machine *machine, const struct perfsim_job *job)
{
	if (!job)
		return refuse_null("a job");

	const int error = options_check(job, size_through(struct perfsim_job, cpu), sizeof(*job));

	if (error)
		return error;
	if (!job->step || !job->task || job->task->machine != machine || task_is_idle(job->task))
		return refuse(EINVAL, "a job needs a step, and a task of this machine");
	if (job->task->exited)
		return refuse(ESRCH, "task %d has exited", job->task->tid);
	if (job->task->cpu >= 0 && job->task != this_thread.cpu->current)
		return refuse(EBUSY, "task %d is running on CPU %d", job->task->tid,
			      job->task->cpu);
	return job->bound ? machine_check_cpu(machine, job->cpu) : 0;
}

static int compare_tasks(const void *a, const void *b)
{
	const pid_t first = ((const struct entry *)a)->job->task->tid;

	return first - ((const struct entry *)b)->job->task->tid;
}

/* Queue @jobs in their own order, having sorted them once to find a task that has two. */
static int queue_jobs(struct schedule *schedule, struct perfsim_job *const *jobs,
		      struct entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		entries[i].job = jobs[i];
	qsort(entries, count, sizeof(*entries), compare_tasks);
	for (size_t i = 1; i < count; i++)
		if (entries[i].job->task == entries[i - 1].job->task)
			return refuse(EINVAL, "task %d has two jobs", entries[i].job->task->tid);
	for (size_t i = 0; i < count; i++) {
		entries[i].job = jobs[i];
		enqueue(schedule, &entries[i], perfsim_now());
	}
	return 0;
}

/* Take every job off its CPU, and give the caller its own back. */
static int return_to(struct schedule *schedule, int home, struct perfsim_task *caller)
{
	for_each_cpu(cpu, schedule->machine)
		if (schedule->seats[cpu->number].running &&
		    !perfsim_cpu_enter(schedule->machine, cpu->number))
			perfsim_task_switch(NULL);

	const int error = perfsim_cpu_enter(schedule->machine, home);

	return error ?: perfsim_delay(max_u64(schedule->end, perfsim_now()) - perfsim_now()) ?:
	       perfsim_task_switch(caller->exited || task_is_idle(caller) ? NULL : caller);
}

static int run_jobs(struct schedule *schedule)
{
	struct perfsim_task *caller = this_thread.cpu->current;
	const int home = this_thread.cpu->number;
	int error = perfsim_task_block(NULL);

	if (error)
		return error;
	for (struct cpu *cpu; !error && (cpu = next_cpu(schedule));)
		error = take_turn(schedule, cpu);
	if (!error && schedule->waiting)
		error = refuse(ENODEV, "a job is bound to a CPU that went offline");

	const int late_error = return_to(schedule, home, caller);

	return error ?: late_error;
}

int perfsim_schedule(struct perfsim_job *const *jobs, size_t count, uint64_t slice_ns)
{
	if (!this_thread.cpu)
		return cpu_missing(__func__);

	struct perfsim_machine *machine = this_thread.cpu->machine;
	int error = might_sleep();

	if (!error && machine->options.clock != PERFSIM_CLOCK_VIRTUAL)
		error = refuse(EOPNOTSUPP, "the scheduler needs a virtual clock");
	if (!error && count && !jobs)
		error = refuse(EINVAL, "there is a number of jobs, but no array");
	for (size_t i = 0; i < count && !error; i++)
		error = check_job(machine, jobs[i]);
	if (error || !count)
		return error;

	CANCEL_HELD();

	struct entry *entries = sim_alloc_array(count, sizeof(*entries));
	struct schedule schedule = {
		.machine = machine,
		.slice_ns = min_u64(slice_ns ?: machine->tick_ns, INT64_MAX),
		.seats = sim_alloc_array(machine->cpu_count, sizeof(struct seat)),
	};

	error = entries && schedule.seats ? queue_jobs(&schedule, jobs, entries, count) : -ENOMEM;
	error = error ?: run_jobs(&schedule);
	sim_free(schedule.seats);
	sim_free(entries);
	return error;
}
