/*
 * Which of the machine's CPUs each thread is on. Linux: select_task_rq().
 *
 * The host runs the threads where it likes. Here a thread keeps its CPU until it sleeps, its
 * affinity changes, or another needs it. A CPU's clock moves by the work done on it, and catches
 * up with the host's while it is idle.
 */
#include "src/run/files/files.h"
#include "src/run/tasks/tasks.h"

#include <string.h>
#include <unistd.h>

#define RUN_TICK_NS (1000000000 / RUN_HZ)
#define SETTLE_NS 200000 /* by when a call has usually either slept or returned */

static struct tracee *on_cpu[PERFSIM_MAX_CPUS];
static uint64_t started_at, latest_time, turns;

/* As many as the host's topology files show, and enough to migrate between. */
int cpus_of_host(void)
{
	return (int)min_u64(max_u64(sysconf(_SC_NPROCESSORS_CONF), 2), PERFSIM_MAX_CPUS);
}

void cpus_init(void)
{
	started_at = host_time(CLOCK_MONOTONIC);
	latest_time = PERFSIM_BOOT_TIME;
	affinity_init();
}

static void go_to(int cpu)
{
	if (perfsim_current_cpu() != cpu)
		run_check(perfsim_cpu_enter(run_machine, cpu));
	latest_time = max_u64(latest_time, perfsim_now());
}

/*
 * Whether an idle CPU's clock follows the host's. Exact counts repeat only if it does not. But an
 * event on a whole CPU needs it to, unless a recording brings times of its own.
 */
static bool follows_host(void)
{
	return run_options.counts == COUNTS_CPU_TIME ||
	       (run_is_exact() && demand.whole_cpus && !run_options.recording);
}

/* What an idle CPU's clock should say. */
static uint64_t idle_time(void)
{
	if (!follows_host())
		started_at = host_time(CLOCK_MONOTONIC) - (latest_time - PERFSIM_BOOT_TIME);
	return follows_host() ? PERFSIM_BOOT_TIME + host_time(CLOCK_MONOTONIC) - started_at
			      : latest_time;
}

static void pass_idle_time(void)
{
	const uint64_t now = idle_time();

	if (now > perfsim_now())
		run_check(perfsim_delay(now - perfsim_now()));
}

/* However long a thread sleeps, ticks fall on the same instructions of it. */
static void keep_place_of_ticks(const struct tracee *tracee)
{
	if (run_is_exact() && demand.counters && !follows_host())
		run_check(perfsim_delay(
			(tracee->since_tick + RUN_TICK_NS - perfsim_now() % RUN_TICK_NS) %
			RUN_TICK_NS));
}

bool cpus_are_traced(void)
{
	return run_options.counts != COUNTS_FIXED && perfsim_private_traces_schedule();
}

/* Give the current CPU to @next, or to its idle task, and leave its thread in @state. */
static void hand_over(int cpu, struct tracee *next, enum task_state state)
{
	struct tracee *previous = on_cpu[cpu];

	if (previous) {
		previous->is_asleep = state != TASK_RUNNABLE;
		previous->call.slept |= previous->is_asleep;
		previous->since_tick = perfsim_now() % RUN_TICK_NS;
	}
	run_check(perfsim_private_switch(next ? next->task : NULL, state));
	on_cpu[cpu] = next;
	if (next)
		next->is_asleep = false;
}

static void vacate(int cpu, enum task_state state)
{
	go_to(cpu);
	if (on_cpu[cpu])
		hand_over(cpu, NULL, state);
}

static bool is_in_call(int cpu)
{
	return on_cpu[cpu] && on_cpu[cpu]->call.active;
}

/*
 * Lower is better: an idle CPU, then the one whose thread has been longest in a system call. But
 * while threads take turns, for a trace, it is the one that the fewest others want.
 */
static void find_costs(const struct tracee *tracee, uint64_t *costs)
{
	const bool takes_turns = cpus_are_traced();
	const struct tracee *other;

	for (int cpu = 0; cpu < perfsim_machine_cpus(run_machine); cpu++)
		if (takes_turns || !on_cpu[cpu])
			costs[cpu] = 0;
		else
			costs[cpu] = is_in_call(cpu) ? on_cpu[cpu]->turn : UINT64_MAX;
	if (takes_turns)
		LIST_FOREACH(other, &tracees, node)
			if (other != tracee && other->task && other->cpu >= 0 && !other->is_asleep)
				costs[other->cpu]++;
}

int cpus_choose(const struct tracee *tracee)
{
	const cpu_set_t allowed = affinity_allowed(tracee);
	int best = tracee->cpu >= 0 && CPU_ISSET(tracee->cpu, &allowed) ? tracee->cpu : -1;
	uint64_t costs[PERFSIM_MAX_CPUS] = { 0 };

	find_costs(tracee, costs);
	for (int cpu = 0; cpu < perfsim_machine_cpus(run_machine); cpu++)
		if (CPU_ISSET(cpu, &allowed) && (best < 0 || costs[cpu] < costs[best]))
			best = cpu;
	return best;
}

static bool has_cpu(const struct tracee *tracee)
{
	return tracee->cpu >= 0 && on_cpu[tracee->cpu] == tracee;
}

/*
 * A thread takes a CPU when it stops, and until then the CPU idles. To one who watches whole CPUs,
 * that would show. So then the thread that has waited longest for it gets it at once.
 */
static struct tracee *successor_on(int cpu)
{
	struct tracee *each, *best = NULL;

	if (!cpus_are_traced() && !(demand.switches && demand.whole_cpus))
		return NULL;
	LIST_FOREACH(each, &tracees, node)
		if (each->cpu == cpu && each->task && !each->is_asleep && !has_cpu(each) &&
		    affinity_lets_stay(each) && (!best || each->turn < best->turn))
			best = each;
	return best;
}

static void give_way(int cpu, enum task_state state)
{
	go_to(cpu);
	hand_over(cpu, successor_on(cpu), state);
}

/* The letter that /proc has for what the thread is doing. */
static char letter_on_host(const struct tracee *tracee)
{
	struct tracee_stat stat;

	tracee_read_stat(tracee, &stat);
	return stat.state;
}

static enum task_state state_of_letter(char letter)
{
	if (letter == 'D')
		return TASK_UNINTERRUPTIBLE;
	return letter == 'S' ? TASK_SLEEPING : TASK_RUNNABLE;
}

enum task_state cpus_state_on_host(const struct tracee *tracee)
{
	return state_of_letter(letter_on_host(tracee));
}

/* Nothing tells us when a thread falls asleep. So one that is about to is given a moment. */
enum task_state cpus_state_of(const struct tracee *tracee)
{
	if (!tracee || !tracee->call.active)
		return TASK_RUNNABLE;
	if (!cpus_are_traced())
		return TASK_SLEEPING;

	char letter = letter_on_host(tracee);

	if (letter != 'R' || !wakeups_expect_sleep(tracee))
		return state_of_letter(letter);
	for (const uint64_t end = host_time(CLOCK_MONOTONIC) + SETTLE_NS;
	     letter == 'R' && host_time(CLOCK_MONOTONIC) < end; letter = letter_on_host(tracee))
		sched_yield();
	return state_of_letter(letter);
}

void cpus_wake(struct tracee *sleeper)
{
	if (!sleeper->task)
		return;
	sleeper->is_asleep = false;
	sleeper->cpu = cpus_choose(sleeper);
	perfsim_private_wake(sleeper->task, sleeper->cpu);
}

/* @sleeper has stopped, so it is awake. If no running thread woke it, the switch to it will. */
static void find_waker(struct tracee *sleeper)
{
	uint64_t best = 0;
	int waker = -1;

	for (int cpu = 0; cpu < perfsim_machine_cpus(run_machine); cpu++) {
		const uint64_t claim = on_cpu[cpu] ? wakeups_claim(on_cpu[cpu], sleeper) : 0;

		if (claim > best) {
			best = claim;
			waker = cpu;
		}
	}
	if (waker >= 0) {
		go_to(waker);
		cpus_wake(sleeper);
	}
}

void cpus_queue(struct tracee *tracee)
{
	if (!cpus_are_traced())
		return;
	if (has_cpu(tracee))
		give_way(tracee->cpu, TASK_RUNNABLE); /* it may not stay there */
	if (tracee->is_asleep && thread_get_registers(tracee->tid, &tracee->regs))
		find_waker(tracee);
	go_to(cpus_choose(tracee));
	cpus_wake(tracee);
}

/* Straight from the thread that has it, so that the two can trade contexts. */
static void take_cpu(struct tracee *tracee)
{
	go_to(tracee->cpu);
	if (!on_cpu[tracee->cpu]) {
		pass_idle_time();
		keep_place_of_ticks(tracee);
	}
	hand_over(tracee->cpu, tracee, cpus_state_of(on_cpu[tracee->cpu]));
}

void cpus_enter(struct tracee *tracee)
{
	if (!tracee->task) {
		cpus_enter_idle(); /* a filter has refused its exit, or the machine its fork */
		return;
	}
	if (has_cpu(tracee) && !affinity_lets_stay(tracee))
		give_way(tracee->cpu, TASK_RUNNABLE);
	if (tracee->is_asleep && cpus_are_traced())
		find_waker(tracee);
	if (!has_cpu(tracee)) {
		tracee->cpu = cpus_choose(tracee);
		/* One that had to leave its CPUs is not sent back. Linux: select_fallback_rq(). */
		if (!CPU_ISSET(tracee->cpu, &tracee->affinity))
			memset(&tracee->affinity, 0xff, sizeof(tracee->affinity));
		take_cpu(tracee);
	}
	go_to(tracee->cpu);
	tracee->turn = ++turns;
}

struct tracee *cpus_rival(const struct tracee *tracee)
{
	if (!tracee->task || (has_cpu(tracee) && affinity_lets_stay(tracee)))
		return NULL;
	return on_cpu[cpus_choose(tracee)];
}

void cpus_prepare_hotplug(int cpu, bool comes)
{
	if (comes) {
		affinity_set_online(cpu, true);
		return;
	}

	struct tracee *writer = on_cpu[perfsim_current_cpu()];

	vacate(cpu, on_cpu[cpu] == writer ? TASK_RUNNABLE : cpus_state_of(on_cpu[cpu]));
	affinity_set_online(cpu, false);
	if (writer)
		cpus_enter(writer);
	else
		cpus_enter_idle();
}

void cpus_clear_others(struct tracee *writer)
{
	for (int cpu = 0; cpu < perfsim_machine_cpus(run_machine); cpu++)
		if (on_cpu[cpu] && on_cpu[cpu] != writer)
			vacate(cpu, cpus_state_of(on_cpu[cpu]));
	cpus_enter(writer);
}

void cpus_sleep(struct tracee *tracee)
{
	if (tracee->call.slept || !tracee->task)
		return;
	give_way(tracee->cpu, TASK_SLEEPING);
	cpus_enter(tracee);
}

void cpus_stop(struct tracee *tracee, enum task_state state)
{
	if (has_cpu(tracee))
		give_way(tracee->cpu, state);
}

void cpus_wait_for_tick(struct tracee *tracee)
{
	vacate(tracee->cpu, TASK_SLEEPING);
	pass_idle_time();
	run_check(perfsim_delay(RUN_TICK_NS - perfsim_now() % RUN_TICK_NS));
	tracee->since_tick = 0;
	cpus_enter(tracee);
}

void cpus_exit(struct tracee *tracee)
{
	cpus_enter(tracee);
	run_check(perfsim_private_exit());
	tracee->task = NULL;
	wakeups_at_end(tracee);
	give_way(tracee->cpu, TASK_DEAD);
}

void cpus_enter_idle(void)
{
	const struct tracee newcomer = { .cpu = -1 }; /* with no affinity, so any CPU will do */

	vacate(cpus_choose(&newcomer), TASK_RUNNABLE);
}

void cpus_notice_sleepers(const struct perfsim_task *awake)
{
	for (int cpu = 0; cpu < perfsim_machine_cpus(run_machine); cpu++) {
		if (!is_in_call(cpu) || on_cpu[cpu]->task == awake)
			continue;

		const enum task_state state = cpus_state_on_host(on_cpu[cpu]);

		if (state != TASK_RUNNABLE)
			give_way(cpu, state);
	}
}

bool cpus_may_have_sleepers(void)
{
	for (int cpu = 0; cpu < perfsim_machine_cpus(run_machine); cpu++)
		if (is_in_call(cpu))
			return true;
	return false;
}

void cpus_catch_up(int cpu)
{
	cpus_notice_sleepers(perfsim_current_task());
	idle_time(); /* an event on a whole CPU may be about to open */
	if (perfsim_cpu_is_online(run_machine, cpu)) {
		go_to(cpu);
		if (!on_cpu[cpu])
			pass_idle_time();
	}
	if (perfsim_current_cpu() >= 0)
		perfsim_cpu_leave();
}
