/*
 * Grace periods and deferred frees. Linux: synchronize_rcu() and call_rcu().
 *
 * Under a scheduler a thread can be parked inside a read section, where liburcu would wait for it
 * for ever. There the scheduler decides grace periods itself, from each thread's counts.
 */
#include "sim/cancel.h"
#include "sim/machine.h"
#include "sim/wait.h"

void rcu_read_lock_slowly(void)
{
	rcu_read_lock_plain();
}

void rcu_read_begin(struct perfsim_machine *machine)
{
	if (!this_thread.scheduler)
		rcu_read_lock_plain();
	if (this_thread.cpu)
		tsan_acquire(
			this_thread.cpu); /* another thread may have had the CPU, and its buffers */
	this_thread.rcu_depth++;
	point(machine, "rcu.read_lock", NULL, this_thread.rcu_depth, 0);
}

void rcu_read_end(struct perfsim_machine *machine)
{
	point(machine, "rcu.read_unlock", NULL, this_thread.rcu_depth, 0);
	if (!--this_thread.rcu_depth)
		this_thread.rcu_sections++;
	if (this_thread.cpu)
		tsan_release(this_thread.cpu);
	tsan_release(&urcu_bp_gp);
	if (!this_thread.scheduler)
		rcu_read_unlock_plain();
}

static void wait_for_readers(void)
{
	const uint32_t depth = blocking_begin();

	CANCEL_HELD();
	if (this_thread.scheduler)
		this_thread.scheduler->synchronize();
	else
		urcu_bp_synchronize_rcu();
	tsan_acquire(&urcu_bp_gp);
	blocking_end(depth);
}

/* The host allowed membarrier() when liburcu was loaded, and has refused it since. */
static bool lost_membarrier;

/* A seccomp filter can come at any time, and liburcu would abort. So we try the call first. */
static void check_membarrier(void)
{
	if (!rcu_has_membarrier() || fence_threads())
		return;
	__atomic_store_n(&lost_membarrier, true, __ATOMIC_SEQ_CST);
#ifndef CONFIG_RCU_FORCE_SYS_MEMBARRIER
	WRITE_ONCE(urcu_bp_has_sys_membarrier, 0);
#endif
}

static void grace_period(struct perfsim_machine *machine)
{
	check_membarrier();
	if (!load_acquire(lost_membarrier))
		wait_for_readers();
	/* Asked again, as another thread may have taken liburcu's fences away during that wait. */
	if (!load_acquire(lost_membarrier))
		return;
	/* Hits still go unfenced on a machine from before, so these stand in for liburcu's two. */
	fence_cpus(machine);
	wait_for_readers();
	fence_cpus(machine);
}

void rcu_synchronize(struct perfsim_machine *machine)
{
	point(machine, "rcu.grace_begin", NULL, 0, 0);
	if (this_thread.scheduler)
		wait_for_readers();
	else
		grace_period(machine);
	point(machine, "rcu.grace_end", NULL, 0, 0);
}

void rcu_defer(struct perfsim_machine *machine, struct rcu_deferred *deferred,
	       void (*release)(struct rcu_deferred *deferred))
{
	struct rcu_queue *queue = &machine->rcu;

	deferred->release = release;
	deferred->next = READ_ONCE(queue->newest);
	__atomic_add_fetch(&queue->length, 1, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&queue->newest, &deferred->next, deferred, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
}

void rcu_run_deferred(struct perfsim_machine *machine, uint32_t at_least)
{
	struct rcu_queue *queue = &machine->rcu;

	if (READ_ONCE(queue->length) < at_least)
		return;

	struct rcu_deferred *deferred = __atomic_exchange_n(&queue->newest, NULL, __ATOMIC_ACQUIRE);

	if (deferred)
		rcu_synchronize(machine);
	while (deferred) {
		struct rcu_deferred *next = deferred->next;

		deferred->release(deferred);
		__atomic_sub_fetch(&queue->length, 1, __ATOMIC_RELAXED);
		deferred = next;
	}
}
