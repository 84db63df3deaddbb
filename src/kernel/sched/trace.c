/*
 * Where the scheduler fires its tracepoints.
 * Linux: __schedule(), try_to_wake_up(), set_task_cpu(), wake_up_new_task() and update_curr().
 *
 * No call wakes a task here: somebody just switches to it. So unless it has been woken already, the
 * task that gives way to a sleeper wakes it first.
 */
#include "src/kernel/sched/trace.h"
#include "sim/alloc.h"
#include "src/kernel/sched/tracepoints.h"

enum {
	DEFAULT_PRIO = 120,
	PREEMPTED_IN_KERNEL = 0x100, /* a prev_state, shown as R+ */
};

/* One CPU's account of its task's time. Only that CPU touches it, with interrupts masked. */
struct account_of_time {
	_Alignas(CACHE_LINE) bool is_open;
	uint64_t reported_until;
	struct timer tick;
};

struct sched_trace {
	struct kernel *kernel;
	struct probe_watch watch;
	bool accounts_time; /* sched_stat_runtime has a probe on this machine */
	struct account_of_time accounts[];
};

static struct named_task name_of(const struct perfsim_task *task)
{
	struct named_task named = { .pid = task->tid };

	memcpy(named.comm, task->comm, sizeof(named.comm));
	return named;
}

static int32_t prio_of(const struct perfsim_task *task)
{
	return DEFAULT_PRIO + task->prio_offset;
}

static struct task_record record_of(const struct perfsim_task *task)
{
	return (struct task_record){ .task = name_of(task),
				     .prio = prio_of(task),
				     .cpu = task->queue };
}

/* ---- Run time ---- */

static struct account_of_time *account_on(const struct kernel_cpu *cpu)
{
	return &kernel_of(cpu->sim.machine)->sched_trace->accounts[cpu->sim.number];
}

/* An event counts the nanoseconds, not the hits. */
static void report_runtime(struct kernel_cpu *cpu, uint32_t depth)
{
	struct account_of_time *account = account_on(cpu);

	if (!account->is_open)
		return;

	const uint64_t now = clock_now(&cpu->sim);
	const struct runtime_record record = { .task = name_of(cpu->sim.current),
					       .runtime = now - account->reported_until };
	struct hit hit = own_hit(SCHED_STAT_RUNTIME, &record, sizeof(record));

	if (now <= account->reported_until)
		return;
	account->reported_until = now;
	hit.count = record.runtime;
	own_fire(hit, depth);
}

/* The time from now on is @task's. There is a tick only while somebody wants to know of it. */
static void open_account(struct kernel_cpu *cpu, const struct perfsim_task *task)
{
	const struct kernel *kernel = kernel_of(cpu->sim.machine);
	const uint64_t period = kernel->sim.tick_ns;
	struct account_of_time *account = account_on(cpu);

	account->is_open = READ_ONCE(kernel->sched_trace->accounts_time) && !task_is_idle(task);
	if (!account->is_open) {
		if (timer_is_running(&account->tick))
			timer_cancel(&cpu->sim, &account->tick);
		return;
	}
	account->reported_until = clock_now(&cpu->sim);
	if (!timer_is_running(&account->tick))
		timer_start(&cpu->sim, &account->tick,
			    (account->reported_until / period + 1) * period);
}

static void tick(struct timer *timer UNUSED)
{
	struct kernel_cpu *cpu = this_cpu();

	report_runtime(cpu, 1);
	open_account(cpu, cpu->sim.current);
}

static void open_account_here(void *unused UNUSED)
{
	struct kernel_cpu *cpu = this_cpu();
	const uint8_t flags = irq_save(&cpu->sim);

	open_account(cpu, cpu->sim.current);
	irq_restore(&cpu->sim, flags);
}

/* After the last probe has gone, each CPU's next tick is its last. */
static void follow_probes(struct probe_watch *watch, bool is_probed)
{
	struct sched_trace *trace = container_of(watch, struct sched_trace, watch);

	WRITE_ONCE(trace->accounts_time, is_probed);
	if (!is_probed)
		return;
	for_each_cpu(cpu, &trace->kernel->sim)
		cpu_visit(cpu, 0, open_account_here, NULL);
}

struct sched_trace *sched_trace_create(struct kernel *kernel)
{
	const int cpus = kernel->sim.cpu_count;
	struct sched_trace *trace =
		sim_alloc_aligned(sizeof(*trace) + cpus * sizeof(trace->accounts[0]), CACHE_LINE);

	if (!trace)
		return NULL;
	trace->kernel = kernel;
	trace->watch.changed = follow_probes;
	for (int cpu = 0; cpu < cpus; cpu++)
		timer_init(&trace->accounts[cpu].tick, tick);
	return trace;
}

void sched_trace_start(struct sched_trace *trace)
{
	struct kernel *kernel = trace->kernel;

	registry_lookup(kernel->registry, &own_tracepoints[SCHED_STAT_RUNTIME])->watch =
		&trace->watch;
	store_release(kernel->sched_trace, trace); /* pairs with sched_is_traced() */
}

void sched_trace_free(struct sched_trace *trace)
{
	sim_free(trace);
}

/* ---- Wakeups, moves and switches ---- */

/* Events that watch @task count its wakeups too, though it is not running. */
static void fire_wakeup(enum own_tracepoint which, struct perfsim_task *task, uint32_t depth)
{
	const struct task_record record = record_of(task);
	struct hit hit = own_hit(which, &record, offsetof(struct task_record, dest_cpu));

	hit.target = task;
	own_fire(hit, depth);
}

void sched_trace_enqueue(struct kernel_cpu *cpu, struct perfsim_task *task, int destination)
{
	const bool wakes = task->state != TASK_RUNNABLE;
	const uint8_t flags = irq_save(&cpu->sim);

	if (wakes)
		fire_wakeup(SCHED_WAKING, task, 2);
	if (task->queue != destination && task->last_cpu >= 0) {
		struct task_record record = record_of(task);

		record.dest_cpu = destination;
		own_fire(own_hit(SCHED_MIGRATE_TASK, &record, sizeof(record)), 2);
	}
	task->queue = (int16_t)destination;
	task->state = TASK_RUNNABLE;
	if (wakes)
		fire_wakeup(SCHED_WAKEUP, task, 3);
	irq_restore(&cpu->sim, flags);
}

void sched_trace_switch(struct kernel_cpu *cpu, struct perfsim_task *next, bool preempted)
{
	const struct perfsim_task *prev = cpu->sim.current;
	const bool is_cut_short = preempted && prev->in_kernel && !task_is_idle(prev);

	sched_trace_enqueue(cpu, next, cpu->sim.number);
	report_runtime(cpu, 2);

	const struct switch_record record = {
		.prev = name_of(prev),
		.prev_prio = prio_of(prev),
		.prev_state = is_cut_short ? PREEMPTED_IN_KERNEL : prev->state,
		.next = name_of(next),
		.next_prio = prio_of(next),
	};

	own_fire(own_hit(SCHED_SWITCH, &record, sizeof(record)), 2);
	open_account(cpu, next);
}

/* ---- A task's life ---- */

void sched_trace_fork(struct kernel_cpu *cpu, struct perfsim_task *child)
{
	const struct fork_record record = { .parent = name_of(cpu->sim.current),
					    .child = name_of(child) };

	own_fire(own_hit(SCHED_PROCESS_FORK, &record, sizeof(record)), 0);

	const uint8_t flags = irq_save(&cpu->sim);

	fire_wakeup(SCHED_WAKEUP_NEW, child, 2);
	irq_restore(&cpu->sim, flags);
}

void sched_trace_exec(struct kernel_cpu *cpu, const char *path, pid_t old_tid)
{
	if (!own_is_enabled(SCHED_PROCESS_EXEC))
		return;

	struct exec_record record = { .pid = cpu->sim.current->tid, .old_pid = old_tid };

	record.filename = own_put_string(&record, record.text, sizeof(record.text), path);
	own_fire(own_hit(SCHED_PROCESS_EXEC, &record, own_size_with(record.filename)), 0);
}

void sched_trace_exit(struct kernel_cpu *cpu)
{
	const struct task_record record = record_of(cpu->sim.current);

	own_fire(own_hit(SCHED_PROCESS_EXIT, &record, offsetof(struct task_record, cpu)), 0);
}
