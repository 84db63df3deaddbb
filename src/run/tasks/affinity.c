/*
 * Which of the machine's CPUs each thread may use, and the calls that get and set that.
 * Linux: sched_setaffinity() in kernel/sched/syscalls.c.
 */
#include "src/run/tasks/tasks.h"

#include <string.h>
#include <unistd.h>

static cpu_set_t online;  /* of the machine's CPUs */
static cpu_set_t on_host; /* those of the host's that the supervisor may use */

void affinity_init(void)
{
	sched_getaffinity(0, sizeof(on_host), &on_host);
	for (int cpu = 0; cpu < perfsim_machine_cpus(run_machine); cpu++)
		if (perfsim_cpu_is_online(run_machine, cpu))
			CPU_SET(cpu, &online);
}

void affinity_set_online(int cpu, bool is_online)
{
	if (is_online)
		CPU_SET(cpu, &online);
	else
		CPU_CLR(cpu, &online);
}

/* If perfsim itself is held to some of the host's CPUs, as by taskset, the program is too. */
cpu_set_t affinity_at_start(void)
{
	cpu_set_t both;

	CPU_AND(&both, &online, &on_host);
	if (CPU_COUNT(&on_host) < sysconf(_SC_NPROCESSORS_ONLN) && CPU_COUNT(&both) &&
	    !run_options.cpus)
		return both;
	memset(&both, 0xff, sizeof(both));
	return both;
}

/* A thread whose CPUs have all gone offline can use any, as on Linux. */
cpu_set_t affinity_allowed(const struct tracee *tracee)
{
	cpu_set_t allowed;

	CPU_AND(&allowed, &tracee->affinity, &online);
	return CPU_COUNT(&allowed) ? allowed : online;
}

bool affinity_lets_stay(const struct tracee *tracee)
{
	if (CPU_ISSET(tracee->cpu, &tracee->affinity))
		return true;

	const cpu_set_t allowed = affinity_allowed(tracee);

	return CPU_ISSET(tracee->cpu, &allowed);
}

static struct tracee *target_of(struct tracee *caller)
{
	const pid_t tid = (pid_t)caller->call.args[0];

	return tid ? tracee_find(tid) : caller;
}

/* The host follows where it has the same CPUs, so that sched_getcpu() agrees. */
static void enter_setaffinity(struct tracee *tracee)
{
	struct tracee *target = target_of(tracee);
	const size_t size = min_u64((uint32_t)tracee->call.args[1], sizeof(cpu_set_t));
	cpu_set_t wanted = { 0 }, usable;

	if (!target)
		return;

	int result = tracee_read(tracee, tracee->call.args[2], &wanted, size);

	CPU_AND(&usable, &wanted, &online);
	if (!result && !CPU_COUNT(&usable))
		result = -EINVAL;
	if (!result) {
		target->affinity = wanted;
		if (sched_setaffinity(target->tid, sizeof(usable), &usable))
			sched_setaffinity(target->tid, sizeof(on_host), &on_host);
	}
	call_answer(tracee, result);
}

static void enter_getaffinity(struct tracee *tracee)
{
	const struct tracee *target = target_of(tracee);
	const uint32_t room = (uint32_t)tracee->call.args[1];
	const size_t size = round_up(perfsim_machine_cpus(run_machine), 64) / 8;

	if (!target)
		return;

	const cpu_set_t allowed = affinity_allowed(target);

	if (room < size || room % sizeof(long))
		call_answer(tracee, -EINVAL);
	else if (tracee_write(tracee, tracee->call.args[2], &allowed, size))
		call_answer(tracee, -EFAULT);
	else
		call_answer(tracee, (long)size);
}

const struct hook affinity_hooks[] = {
	{ SYS_sched_setaffinity, enter_setaffinity, NULL },
	{ SYS_sched_getaffinity, enter_getaffinity, NULL },
	{ 0 },
};
