/*
 * The way in and out of a machine's events lock, and the state that it guards.
 * Linux: perf_event_init(), and the mutexes of each context, event and mapping.
 */
#include "src/kernel/events/kernel.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/settings.h"

/* A probe or an overflow handler ended its thread, or was cancelled, and the hit never finished. */
static void forget_hits(struct cpu *abandoned)
{
	struct kernel_cpu *cpu = kernel_cpu_of(abandoned);

	for (int context = 0; context < CONTEXT_COUNT; context++)
		cpu->in_hit[context] = cpu->in_tracefs[context] = false;
	cpu->in_kprobe = false;
}

void kernel_init(struct kernel *kernel)
{
	kernel->sim.cpu_abandoned = forget_hits;
	kernel->lock.name = "events";
	kernel->wake_lock.name = "wakeups";
	CDS_INIT_LIST_HEAD(&kernel->events);
	CDS_INIT_LIST_HEAD(&kernel->dying);
	settings_init(kernel);
	cgroups_init(kernel);
}

void kernel_free(struct kernel *kernel)
{
	pmus_free(kernel);
	cgroups_free(kernel);
	accounts_free(kernel);
}

int kernel_enter(struct kernel *kernel)
{
	if (!kernel)
		return refuse_null("the machine");
	return machine_enter(&kernel->sim, &kernel->lock);
}

/* Destroying an event can take a grace period, which must not hold up every other call. */
static void unlock_and_reap(struct kernel *kernel)
{
	const bool ring_is_dying = kernel->ring_is_dying;
	struct perfsim_event *event, *next;
	CDS_LIST_HEAD(dying);

	cds_list_splice(&kernel->dying, &dying);
	CDS_INIT_LIST_HEAD(&kernel->dying);
	kernel->ring_is_dying = false;
	mutex_unlock(&kernel->sim, &kernel->lock);

	cds_list_for_each_entry_safe(event, next, &dying, node)
		event_destroy(event);
	if (ring_is_dying)
		rcu_run_deferred(&kernel->sim, 1); /* a ring is too large to wait for a batch */
}

void kernel_leave(struct kernel *kernel)
{
	unlock_and_reap(kernel);
	machine_call_end(&kernel->sim);
}

void kernel_close_all(struct kernel *kernel)
{
	while (!list_is_empty(&kernel->events))
		event_abandon(cds_list_entry(kernel->events.prev, struct perfsim_event, node));
	unlock_and_reap(kernel);
}
