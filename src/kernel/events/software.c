/*
 * The software PMU: events that are raised by a call, the dummy, and BPF output.
 * Linux: perf_swevent in kernel/events/core.c, and bpf_perf_event_output().
 */
#include "src/kernel/events/software.h"
#include "sim/linux.h"
#include "src/kernel/events/overflow.h"
#include "src/kernel/events/path.h"
#include "src/kernel/events/probe_types.h"
#include "src/kernel/events/record.h"

/*
 * In software, period_left runs up from minus the period. Start the next period, and return how
 * many have ended. An NMI may be doing the same.
 */
static uint64_t next_period(struct perfsim_hw_event *hw)
{
	uint64_t *left = (uint64_t *)&hw->period_left;
	const uint64_t period = hw->last_period;
	uint64_t passed = READ_ONCE(*left), ended;

	hw->last_period = hw->sample_period;
	do {
		if ((int64_t)passed < 0)
			return 0;
		ended = passed / period + 1;
	} while (!local_try_cmpxchg(left, &passed, passed - ended * period));
	return ended;
}

/* Linux takes a hit that carries its own period as one overflow, whatever the attr's period. */
static uint64_t periods_ended(struct perfsim_event *event, uint64_t count, uint64_t *period)
{
	struct perfsim_hw_event *hw = &event->hw;

	if (!event->attr.freq && (event->attr.sample_type & PERF_SAMPLE_PERIOD)) {
		*period = count;
		return 1;
	}
	*period = hw->last_period;
	if (!event->attr.freq && count == 1 && hw->sample_period == 1)
		return 1;
	if ((int64_t)local_add_return((uint64_t *)&hw->period_left, count) < 0)
		return 0;
	return next_period(hw);
}

void software_overflow(struct perfsim_event *event, uint64_t count,
		       struct perfsim_overflow *overflow)
{
	const uint64_t ended = periods_ended(event, count, &overflow->period);

	if (event->is_throttled)
		return;
	/* The first overflow of a hit is never throttled. */
	for (uint64_t done = 0; done < ended; done++)
		if (event_overflow(event, overflow, done > 0))
			break;
}

void software_begin(struct perfsim_event *event)
{
	if (event->is_sampling && !(type_is_tracing(event->attr.type) &&
				    event->kernel->sim.version->skips_first_period)) {
		event->hw.last_period = event->hw.sample_period;
		next_period(&event->hw);
	}
	event->hw.stopped = false;
	barrier();
}

void software_list_add(struct perfsim_event *event, struct source source)
{
	const struct path *path = event->kernel->path;
	struct perfsim_event **list = path->list ? path->list(this_cpu(), source) : source.list;

	software_begin(event);
	event->listed_at = list;
	WRITE_ONCE(event->next_listed, *list);
	if (*list)
		(*list)->listed_at = &event->next_listed;
	/* An NMI before this store misses the event, and one after it finds it whole. */
	barrier();
	WRITE_ONCE(*list, event);
	point(&event->kernel->sim, "list.added", list, event->id, event->attr.config);
}

/* The event keeps its own link, so a hit that has reached it goes on to the rest. */
void software_list_del(struct perfsim_event *event)
{
	point(&event->kernel->sim, "list.removing", event->listed_at, event->id,
	      event->attr.config);
	event->hw.stopped = true;
	WRITE_ONCE(*event->listed_at, event->next_listed);
	if (event->next_listed)
		event->next_listed->listed_at = event->listed_at;
	WRITE_ONCE(event->listed_at, NULL);
}

void software_stop(struct perfsim_event *event)
{
	event->hw.stopped = true;
}

void software_start(struct perfsim_event *event)
{
	event->hw.stopped = false;
}

static bool is_clock(uint64_t id)
{
	return id == PERF_COUNT_SW_CPU_CLOCK || id == PERF_COUNT_SW_TASK_CLOCK;
}

static int software_init(struct perfsim_event *event)
{
	if (event->attr.type != PERF_TYPE_SOFTWARE)
		return -ENOENT;
	if (pmu_refuse_branch_stack(event))
		return -EOPNOTSUPP;
	return event->attr.config >= event->kernel->sim.version->software_events ||
			       is_clock(event->attr.config)
		       ? -ENOENT
		       : 0;
}

static int software_add(struct perfsim_event *event)
{
	software_list_add(event, software_source(this_cpu(), event->attr.config));
	return 0;
}

const struct perfsim_pmu software_pmu = {
	.size = sizeof(struct perfsim_pmu),
	.name = "software",
	.type = PERF_TYPE_SOFTWARE,
	.flags = PERFSIM_PMU_SOFTWARE | PERFSIM_PMU_NO_NMI,
	.event_init = software_init,
	.add = software_add,
	.del = software_list_del,
	.stop = software_stop,
	.start = software_start,
};

void software_raise_in_kernel(struct kernel_cpu *cpu, uint32_t id)
{
	if (cpu->events.software[id] || kernel_of(cpu->sim.machine)->path->list)
		kernel_of(cpu->sim.machine)
			->path->software_hit(id, 1,
					     &(struct perfsim_overflow){
						     .frame = &cpu->sim.current->kernel_frame });
}

int perfsim_software_event(uint32_t id, uint64_t count, uint64_t addr)
{
	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(__func__);
	if (id >= SOFTWARE_EVENT_COUNT || is_clock(id) || id == PERF_COUNT_SW_DUMMY ||
	    id == PERF_COUNT_SW_BPF_OUTPUT)
		return refuse(EINVAL, "software event %u is not one that can be raised", id);
	if (count > UINT32_MAX)
		return refuse(EINVAL, "an event is raised fewer than 2^32 times at once");

	cpu_use_begin(cpu);
	kernel_of(cpu->machine)
		->path->software_hit(id, count,
				     &(struct perfsim_overflow){
					     .frame = task_frame(cpu->current),
					     .access = &(struct perfsim_access){ .addr = addr } });
	cpu_use_end(cpu);
	return 0;
}

static int emit(struct cpu *cpu, struct perfsim_event *event, const void *payload, size_t size)
{
	const struct perfsim_overflow overflow = { .frame = task_frame(cpu->current),
						   .raw = payload,
						   .raw_size = (uint32_t)size };

	if (cpu->machine != &event->kernel->sim || READ_ONCE(event->on_cpu) != cpu->number)
		return refuse(EOPNOTSUPP, "the event is not scheduled in on this CPU");

	const int error = size > MAX_RECORD_SIZE ? -E2BIG : sample_overflow(event, &overflow);

	if (error == -E2BIG)
		return refuse(E2BIG, "a record is at most %d bytes", MAX_RECORD_SIZE);
	return error ? refuse(ENOSPC, "the event's ring is full, paused or not mapped") : 0;
}

int perfsim_event_emit(struct perfsim_event *event, const void *payload, size_t size)
{
	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(__func__);
	if (!event)
		return refuse_no_event();
	if (event->attr.type != PERF_TYPE_SOFTWARE ||
	    event->attr.config != PERF_COUNT_SW_BPF_OUTPUT)
		return refuse(EINVAL, "only a PERF_COUNT_SW_BPF_OUTPUT event takes a payload");
	if (size && !payload)
		return refuse(EFAULT, "the payload is NULL");

	cpu_use_begin(cpu);
	rcu_read_begin(cpu->machine);

	const uint8_t flags = irq_save(cpu);
	const int error = emit(cpu, event, payload, size);

	irq_restore(cpu, flags);
	rcu_read_end(cpu->machine);
	cpu_use_end(cpu);
	return error;
}
