/*
 * The workload "demo": a small server. Its tasks take turns on four CPUs, two to a CPU, and move
 * on after each round. Devices interrupt them, and now and then an NMI interrupts that.
 */
#include "src/cli/workloads/kernel.h"
#include "src/cli/workloads/workload.h"

enum {
	CPUS = 4,
	TASKS = 2 * CPUS,
	ROUNDS = 8,
	SLICES = 12, /* on each CPU, in each round */
	SLICE_NS = 40000,
	IDLE_NS = 250000,
	NMI_EVERY = 5, /* slices */
};

static const struct device devices[] = {
	{ 24, "eth0", SOFTIRQ_NET_RX },
	{ 25, "nvme0q1", SOFTIRQ_BLOCK },
	{ 0, "timer", SOFTIRQ_TIMER },
};

static void start_tasks(struct perfsim_task **tasks)
{
	static const char *const names[TASKS] = {
		NULL, "listener", "worker-1", "worker-2", "worker-3", "worker-4", "cache", "logger",
	};

	tasks[0] = perfsim_current_task();
	for (int i = 1; i < TASKS; i++)
		cli_check(perfsim_task_fork(NULL, &tasks[i]));
	/* Each names itself, which is what gives perf a COMM record. */
	for (int i = 1; i < TASKS; i++) {
		kernel_switch_to(tasks[i], TASK_SLEEPING);
		cli_check(perfsim_task_set_comm(names[i]));
	}
	kernel_switch_to(NULL, TASK_SLEEPING);
}

static void compute(uint64_t ns)
{
	cli_check(perfsim_run(PERFSIM_OPTIONS(
		work, .ns = ns, .instructions = ns * 3 / 2, .branches = ns / 4,
		.branch_misses = ns / 200, .loads = ns / 2, .l1d_load_misses = ns / 50,
		.cache_references = ns / 100, .cache_misses = ns / 1000)));
}

static void run_pair(struct perfsim_task *const pair[2], int turn)
{
	static const enum task_state reasons[] = { TASK_RUNNABLE, TASK_SLEEPING,
						   TASK_WAITING_FOR_IO };

	kernel_switch_to(pair[0], TASK_RUNNABLE);
	for (int slice = 1; slice <= SLICES; slice++) {
		const int step = turn + slice;

		compute(SLICE_NS + step % 7 * (SLICE_NS / 8));
		kernel_interrupt(&devices[step % ARRAY_SIZE(devices)], step % NMI_EVERY == 0);
		if (slice < SLICES)
			kernel_switch_to(pair[slice % 2], reasons[step % ARRAY_SIZE(reasons)]);
	}
	kernel_switch_to(NULL, TASK_SLEEPING);
}

static void run_demo(const struct workload_host *host)
{
	struct perfsim_task *tasks[TASKS];

	start_tasks(tasks);
	for (int round = 0; round < ROUNDS; round++) {
		/* This also brings the clocks together, so no task is on two CPUs at one time. */
		cli_check(perfsim_machine_advance(host->machine, IDLE_NS));
		for (int cpu = 0; cpu < CPUS; cpu++) {
			kernel_enter_cpu(cpu);
			run_pair(&tasks[(cpu + round) % CPUS * 2], round * CPUS + cpu);
		}
		host->yield(host->data);
	}

	cli_check(perfsim_machine_advance(host->machine, IDLE_NS));
	cli_check(perfsim_cpu_enter(host->machine, 0));
	for (int i = TASKS - 1; i >= 0; i--) {
		kernel_switch_to(tasks[i], TASK_RUNNABLE);
		kernel_switch_to(NULL, TASK_DEAD);
	}
}

const struct workload demo_workload = {
	.name = "demo",
	.summary = "eight tasks on four CPUs, with interrupts, softirqs and NMIs",
	.cpus = CPUS,
	.run = run_demo,
};
