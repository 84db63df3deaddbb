/*
 * Each CPU's clock and timers. Linux: local_clock() and kernel/time/hrtimer.c.
 */
#include "sim/machine.h"

uint64_t clock_read_host(const struct perfsim_machine *machine, clockid_t id)
{
	if (machine->options.read_clock)
		return machine->options.read_clock(id, machine->options.data);
	return host_clock(id);
}

uint64_t clock_now(const struct cpu *cpu)
{
	if (!cpu->clock.is_host)
		return READ_ONCE(cpu->clock.now);
	if (cpu->clock.cycles.factor)
		return cycles_to_ns(&cpu->clock.cycles, cycles_read_ordered());
	return clock_read_host(cpu->machine, CLOCK_MONOTONIC);
}

uint64_t clock_stamp(const struct cpu *cpu)
{
	if (cpu->clock.stamps_records || cpu->clock.is_host)
		return clock_now(cpu);
	return clock_read_host(cpu->machine, CLOCK_MONOTONIC);
}

uint64_t clock_of_caller(const struct perfsim_machine *machine)
{
	const struct cpu *cpu = machine_this_cpu(machine);

	return cpu ? READ_ONCE(cpu->clock.now) : 0;
}

void timer_init(struct timer *timer, void (*handler)(struct timer *timer))
{
	*timer = (struct timer){ .handler = handler };
}

static struct timer *soonest(struct clock *clock)
{
	return index_entry(index_first(&clock->timers), struct timer, node);
}

static void note_next_deadline(struct clock *clock)
{
	WRITE_ONCE(clock->next_deadline,
		   clock->timers.count ? soonest(clock)->deadline : NO_DEADLINE);
}

void timer_start(struct cpu *cpu, struct timer *timer, uint64_t deadline)
{
	if (timer->is_running)
		index_remove(&cpu->clock.timers, &timer->node);
	timer->is_running = true;
	timer->deadline = deadline;
	index_add(&cpu->clock.timers, &timer->node, deadline);
	note_next_deadline(&cpu->clock);
}

void timer_cancel(struct cpu *cpu, struct timer *timer)
{
	if (timer->is_running)
		index_remove(&cpu->clock.timers, &timer->node);
	timer->is_running = false;
	note_next_deadline(&cpu->clock);
}

static void timer_interrupt(void *data)
{
	struct cpu *cpu = data;
	const uint64_t now = clock_now(cpu);

	while (cpu->clock.next_deadline <= now) {
		struct timer *timer = soonest(&cpu->clock);

		timer_cancel(cpu, timer);
		timer->handler(timer);
	}
}

void clock_init(struct cpu *cpu)
{
	cpu->clock = (struct clock){
		.now = PERFSIM_BOOT_TIME,
		.is_host = cpu->machine->options.clock != PERFSIM_CLOCK_VIRTUAL,
		.stamps_records = cpu->machine->options.clock == PERFSIM_CLOCK_VIRTUAL &&
				  !cpu->machine->options.read_clock,
		.cycles = cpu->machine->cycles,
		.next_deadline = NO_DEADLINE,
		.interrupt = { .handler = timer_interrupt, .data = cpu },
	};
}

/* A handler may have let time pass too, and it never goes back. */
static void raise_time(struct clock *clock, uint64_t time)
{
	if (!clock->is_host && time > clock->now)
		WRITE_ONCE(clock->now, time);
}

void clock_run_until(struct cpu *cpu, uint64_t time)
{
	struct clock *clock = &cpu->clock;

	if (clock->is_host)
		time = clock->next_deadline == NO_DEADLINE ? 0 : clock_now(cpu);
	while (clock->next_deadline <= time) {
		raise_time(clock, clock->next_deadline);
		irq_work_queue(cpu, PERFSIM_HARDIRQ, &clock->interrupt);
		if (cpu->flags & CPU_MASKED)
			break; /* the timers fire late, once interrupts are unmasked */
		cpu_poll(cpu);
	}
	raise_time(clock, time);
}

int clock_check_advance(const struct perfsim_machine *machine, uint64_t now, uint64_t ns)
{
	if (ns && machine->options.clock != PERFSIM_CLOCK_VIRTUAL)
		return refuse(EOPNOTSUPP,
			      "this machine runs on the host's clock, which we cannot move");
	if (ns > INT64_MAX - now)
		return refuse(EOVERFLOW, "the clock would pass 2^63 ns");
	return 0;
}

uint64_t perfsim_now(void)
{
	return this_thread.cpu ? clock_now(this_thread.cpu) : 0;
}

int perfsim_delay(uint64_t ns)
{
	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(__func__);
	cpu_use_begin(cpu);

	const int error = clock_check_advance(cpu->machine, cpu->clock.now, ns);

	if (!error)
		clock_run_until(cpu, cpu->clock.now + ns);
	cpu_use_end(cpu);
	return error;
}
