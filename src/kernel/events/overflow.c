/*
 * What an overflow does besides its sample: throttling, frequency mode, limits and signals.
 * Linux: __perf_event_overflow(), __perf_event_account_interrupt() and perf_adjust_period().
 */
#include "src/kernel/events/overflow.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/settings.h"
#include "src/kernel/events/sideband.h"
#include "src/kernel/events/wakeup.h"

#include <signal.h>

/* Each adjustment moves the period an eighth of the way to where it should be. */
#define SMOOTHING 8

/* At the highest sample rate, handlers may take a quarter of the time. */
#define HANDLER_SHARE 4

/* Steer the period by what was seen: @count events in @ns. Returns whether it must restart. */
static bool steer_period(struct perfsim_event *event, uint64_t ns, uint64_t count)
{
	struct perfsim_hw_event *hw = &event->hw;
	const __int128 wanted = (__int128)((unsigned __int128)count * NS_PER_SECOND /
					   ((unsigned __int128)ns * event->attr.sample_freq));
	const __int128 error = (wanted < INT64_MAX ? wanted : INT64_MAX) - hw->sample_period;

	hw->sample_period +=
		(int64_t)((error + (error >= 0 ? SMOOTHING - 1 : 1 - SMOOTHING)) / SMOOTHING);
	hw->sample_period = hw->sample_period ?: 1;
	/* The period that is running would take far too long. */
	return hw->period_left > (__int128)hw->sample_period * SMOOTHING;
}

/*
 * A real handler takes time, which damps the steering of a period that starts at 1. Ours takes
 * none, so two overflows of a counter are taken to be at least as far apart as Linux lets a handler
 * run.
 */
static uint64_t shortest_gap(const struct perfsim_event *event)
{
	if (event_is_software(event))
		return 0;
	return NS_PER_SECOND / HANDLER_SHARE /
	       kernel_setting(event->kernel, PERFSIM_MAX_SAMPLE_RATE);
}

static void adjust_at_overflow(struct perfsim_event *event, uint64_t now)
{
	const uint64_t passed = max_u64(now - event->last_overflow_time, shortest_gap(event));

	event->last_overflow_time = now;
	if (!passed || passed >= 2 * event->kernel->sim.tick_ns ||
	    !steer_period(event, passed, event->hw.last_period))
		return;
	PMU_CALL(event, stop);
	event->hw.period_left = 0;
	PMU_CALL(event, start);
}

void event_adjust_frequency_at_tick(struct perfsim_event *event)
{
	PMU_CALL(event, stop);

	const uint64_t count = READ_ONCE(event->count);
	const int64_t counted = (int64_t)(count - event->count_at_tick);

	event->count_at_tick = count;
	if (counted > 0 && steer_period(event, event->kernel->sim.tick_ns, counted))
		event->hw.period_left = 0;
	PMU_CALL(event, start);
}

void event_unthrottle(struct perfsim_event *event)
{
	if (!event->is_throttled)
		return;
	event->is_throttled = false;
	event->overflows_in_tick = 0;
	sideband_throttle(event, PERF_RECORD_UNTHROTTLE);
}

/* Returns whether this overflow is the last that the current tick allows. */
static bool account(struct perfsim_event *event, uint64_t now, bool may_throttle)
{
	const struct perfsim_machine *machine = &event->kernel->sim;
	const uint64_t tick = now / machine->tick_ns;
	const uint64_t rate = kernel_setting(event->kernel, PERFSIM_MAX_SAMPLE_RATE);

	event->overflows_in_tick = tick == event->overflow_tick ? event->overflows_in_tick + 1 : 1;
	event->overflow_tick = tick;
	if (!may_throttle || event->overflows_in_tick * machine->options.hz < rate)
		return false;
	event->is_throttled = true;
	WRITE_ONCE(this_cpu()->events.has_throttled, true);
	sideband_throttle(event, PERF_RECORD_THROTTLE);
	event_queue_work(event); /* to ask for a tick, which an NMI cannot do */
	return true;
}

static bool reaches_limit(struct perfsim_event *event)
{
	if (!READ_ONCE(event->overflow_limit) ||
	    __atomic_sub_fetch(&event->overflow_limit, 1, __ATOMIC_RELAXED))
		return false;
	event->must_disable = true;
	event_queue_work(event);
	return true;
}

static void raise_trap(struct perfsim_event *event, const struct perfsim_overflow *overflow)
{
	const bool may_see = !(event->attr.exclude_kernel && overflow->frame->kernel);

	event->trap_addr = may_see && overflow->access ? overflow->access->addr : 0;
	WRITE_ONCE(event->must_trap, true);
	event_queue_work(event);
}

bool event_overflow(struct perfsim_event *event, const struct perfsim_overflow *overflow,
		    bool may_throttle)
{
	const uint64_t now = clock_now(this_thread.cpu);
	const bool is_throttled = account(event, now, may_throttle);

	point(&event->kernel->sim, "event.overflow", event, event->id, overflow->period);
	if (event->attr.freq)
		adjust_at_overflow(event, now);

	const bool is_last = reaches_limit(event);

	if (event->attr.sigtrap)
		raise_trap(event, overflow);
	WRITE_ONCE(event->pending_signal, is_last ? POLL_HUP : POLL_IN);
	event->handler(event, overflow, event->handler_data);
	if (READ_ONCE(event->root->is_async)) {
		WRITE_ONCE(event->must_wake, true);
		event_queue_work(event);
	}
	return is_throttled || is_last;
}

bool perfsim_event_overflow(struct perfsim_event *event, const struct perfsim_overflow *overflow)
{
	struct perfsim_machine *machine = &event->kernel->sim;
	const struct cpu *cpu = machine_this_cpu(machine);
	struct perfsim_overflow whole = *overflow;

	if (!cpu || !(cpu->flags & CPU_MASKED) || READ_ONCE(event->on_cpu) != cpu->number) {
		error_report_misuse(
			"wrong-context",
			"an overflow belongs on the event's CPU, with interrupts masked");
		return false;
	}
	if (!event->is_sampling)
		return false;
	whole.frame = whole.frame ?: task_frame(cpu->current);
	library_enter();
	rcu_read_begin(machine);

	const bool must_stop = event_overflow(event, &whole, true);

	rcu_read_end(machine);
	library_leave();
	return must_stop;
}
