/*
 * Each CPU's clock and timers. Linux: local_clock() and kernel/time/hrtimer.c.
 */
#ifndef SIM_CLOCK_H
#define SIM_CLOCK_H

#include "sim/cycles.h"
#include "sim/index.h"
#include "sim/irq.h"
#include "sim/list.h"

#include <time.h>

#define NS_PER_SECOND 1000000000ULL
#define NO_DEADLINE UINT64_MAX

/* Its handler runs once, in a hardirq on the CPU that started it, and may start it again. */
struct timer {
	struct index_node node;
	uint64_t deadline;
	bool is_running;
	void (*handler)(struct timer *timer);
};

struct clock {
	uint64_t now;	   /* virtual time */
	uint32_t fraction; /* of a nanosecond that work has left over, in units of 1/mhz */
	bool is_host;
	bool stamps_records;	   /* false if the host's clock does, or the caller's */
	struct cycle_scale cycles; /* the machine's */
	uint64_t next_deadline;
	struct index timers; /* by deadline */
	struct irq_work interrupt;
};

static inline uint64_t host_clock(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void clock_init(struct cpu *cpu);

/* The time on clock @id of a machine that runs on the host's clock, or on its creator's. */
uint64_t clock_read_host(const struct perfsim_machine *machine, clockid_t id);

uint64_t clock_now(const struct cpu *cpu);

/* The time that a record written now has. It is clock_now(), unless read_clock stamps records. */
uint64_t clock_stamp(const struct cpu *cpu);

/* The virtual time of this thread's CPU if it is one of @machine's, or 0. */
uint64_t clock_of_caller(const struct perfsim_machine *machine);

/* Returns 0 if @ns can be added to the time @now of @machine, or -EOPNOTSUPP or -EOVERFLOW. */
int clock_check_advance(const struct perfsim_machine *machine, uint64_t now, uint64_t ns);

/**
 * Raise the virtual time of this thread's @cpu to @time, stopping at each timer to interrupt.
 * On the host's clock, interrupt for the timers that are due.
 */
void clock_run_until(struct cpu *cpu, uint64_t time);

void timer_init(struct timer *timer, void (*handler)(struct timer *timer));

/* These need interrupts masked on @cpu, which is this thread's. */
void timer_start(struct cpu *cpu, struct timer *timer, uint64_t deadline);
void timer_cancel(struct cpu *cpu, struct timer *timer);

static inline bool timer_is_running(const struct timer *timer)
{
	return timer->is_running;
}

#endif
