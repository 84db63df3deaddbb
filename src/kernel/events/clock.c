/*
 * The clock PMUs: cpu-clock and task-clock, which count nanoseconds and sample from a timer.
 * Linux: perf_cpu_clock, perf_task_clock and perf_swevent_hrtimer().
 *
 * An event counts only while it is scheduled in, so here the two count the same. They are still
 * two PMUs, which are rescheduled apart.
 */
#include "src/kernel/events/clock.h"
#include "sim/local.h"
#include "src/kernel/events/event.h"

#define SHORTEST_PERIOD_NS 10000

static void clock_read(struct perfsim_event *event)
{
	const uint64_t now = clock_now(this_thread.cpu);

	/* An NMI that reads in between has counted beyond now, and this takes that back. */
	local_add(&event->count, now - local_xchg(&event->hw.prev_count, now));
}

static uint64_t timer_period(const struct perfsim_event *event)
{
	return max_u64(event->hw.sample_period, SHORTEST_PERIOD_NS);
}

static void take_sample(struct timer *timer)
{
	struct perfsim_event *event = container_of(timer, struct perfsim_event, timer);
	struct cpu *cpu = this_thread.cpu;
	const struct perfsim_overflow overflow = { .frame = task_frame(cpu->current),
						   .period = event->hw.last_period };
	const bool is_excluded = event_excludes(event, overflow.frame) ||
				 (event->attr.exclude_idle && task_is_idle(cpu->current));

	clock_read(event);
	const bool must_stop = !is_excluded && perfsim_event_overflow(event, &overflow);

	/* A timer that fires late skips the periods that it missed. */
	const uint64_t period = timer_period(event);

	timer->deadline += ((clock_now(cpu) - timer->deadline) / period + 1) * period;
	if (!must_stop)
		timer_start(cpu, timer, timer->deadline);
}

/* What passed while the event was throttled is not counted, unless it was read meanwhile. */
static void clock_start(struct perfsim_event *event)
{
	const uint64_t now = clock_now(this_thread.cpu);
	const int64_t left = event->hw.period_left;

	WRITE_ONCE(event->hw.prev_count, now);
	if (!event->is_sampling)
		return;
	event->hw.period_left = 0;
	timer_start(this_thread.cpu, &event->timer,
		    now + (left > 0   ? (uint64_t)left
			   : left < 0 ? SHORTEST_PERIOD_NS
				      : timer_period(event)));
}

static void clock_stop(struct perfsim_event *event)
{
	clock_read(event);
	if (!event->is_sampling)
		return;
	event->hw.period_left = (int64_t)(event->timer.deadline - event->hw.prev_count);
	timer_cancel(this_thread.cpu, &event->timer);
}

static int clock_add(struct perfsim_event *event)
{
	clock_start(event);
	return 0;
}

static int take_if(struct perfsim_event *event, uint64_t config)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->type != PERF_TYPE_SOFTWARE || attr->config != config)
		return -ENOENT;
	timer_init(&event->timer, take_sample);

	/* A clock's rate is known, so a frequency is just a period. */
	if (event_uses_frequency(event)) {
		attr->sample_period = NS_PER_SECOND / attr->sample_freq ?: 1;
		attr->freq = 0;
		event->hw.sample_period = event->hw.last_period = attr->sample_period;
		event->hw.period_left = (int64_t)attr->sample_period;
	}
	return 0;
}

static int cpu_clock_init(struct perfsim_event *event)
{
	return take_if(event, PERF_COUNT_SW_CPU_CLOCK);
}

static int task_clock_init(struct perfsim_event *event)
{
	return take_if(event, PERF_COUNT_SW_TASK_CLOCK);
}

#define CLOCK_PMU(init)                                                                        \
	{                                                                                      \
		.size = sizeof(struct perfsim_pmu), .type = PERF_TYPE_SOFTWARE,                \
		.flags = PERFSIM_PMU_SOFTWARE | PERFSIM_PMU_NO_NMI, .event_init = (init),      \
		.add = clock_add, .del = clock_stop, .stop = clock_stop, .start = clock_start, \
		.read = clock_read                                                             \
	}

const struct perfsim_pmu cpu_clock_pmu = CLOCK_PMU(cpu_clock_init);
const struct perfsim_pmu task_clock_pmu = CLOCK_PMU(task_clock_init);
