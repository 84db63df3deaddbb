/*
 * Running work on a CPU: the part of the hardware that Linux never sees.
 *
 * A place in the work is a fraction of it, from 0 to END, and every count is a straight line over
 * that. So the next overflow or timer is found by a division, and the CPU jumps straight to it.
 */
#include "sim/work.h"
#include "sim/counter.h"
#include "sim/frontend.h"
#include "sim/options.h"

#include <perfsim/work.h>
#include <string.h>

#define PLACE_BITS 63
#define END (1ULL << PLACE_BITS)

/* A member and the raw counts together stay within END, so no two events share one place. */
#define MAX_COUNT (END / 2 - 1)

typedef unsigned __int128 uint128;

struct run {
	struct cpu *cpu;
	struct perfsim_work work; /* with its cycles and ns filled in */
	uint64_t reference_cycles;
	struct perfsim_frame *frame; /* the task's */
	uint64_t first_ip;
	uint64_t place;
};

/* How many of @total events have happened by @place. */
static uint64_t count_at(uint64_t total, uint64_t place)
{
	return (uint64_t)((uint128)total * place >> PLACE_BITS);
}

static uint64_t count_between(uint64_t total, uint64_t from, uint64_t to)
{
	return count_at(total, to) - count_at(total, from);
}

/* The first place at which @more of @total events have happened since @from, or else END. */
static uint64_t place_after(uint64_t total, uint64_t from, uint64_t more)
{
	const uint64_t done = count_at(total, from);

	if (!more)
		return from;
	if (more > total - done)
		return END;
	return (uint64_t)((((uint128)(done + more) << PLACE_BITS) + total - 1) / total);
}

/* The instruction that is executing at @place, or that retires there. */
static uint64_t instruction_at(const struct run *run, uint64_t place)
{
	return place ? count_at(run->work.instructions, place - 1) : 0;
}

static uint64_t member_at(const struct perfsim_work *work, size_t offset)
{
	uint64_t count;

	memcpy(&count, (const char *)work + offset, sizeof(count));
	return count;
}

/* What @counter would count over the whole work. */
static uint64_t total_for(const struct run *run, const struct counter *counter)
{
	uint64_t total = 0;

	if (!(run->frame->kernel ? counter->kernel : counter->user))
		return 0;
	if (counter->source == SOURCE_REFERENCE_CYCLES)
		total = run->reference_cycles;
	else if (counter->source != SOURCE_RAW_ONLY)
		total = member_at(&run->work, counter->source);
	for (size_t i = 0; i < run->work.raw_count; i++)
		if (run->work.raw[i].code == counter->code)
			total += run->work.raw[i].count;
	return total;
}

static uint64_t events_to_overflow(const struct counter *counter)
{
	return min_u64(~counter->value & counter->mask, END) + 1;
}

static uint64_t next_overflow(const struct run *run, const struct counter_bank *bank)
{
	uint64_t next = END;

	for_each_slot(slot, bank->enabled) {
		const struct counter *counter = &bank->counters[slot];

		if (counter->skid_left)
			next = min_u64(next, place_after(run->work.instructions, run->place,
							 counter->skid_left));
		else
			next = min_u64(next, place_after(total_for(run, counter), run->place,
							 events_to_overflow(counter)));
	}
	return next;
}

static uint64_t next_timer(const struct run *run)
{
	const struct clock *clock = &run->cpu->clock;

	return place_after(run->work.ns, run->place,
			   max_u64(clock->next_deadline, clock->now) - clock->now);
}

/* Count up to the place @to. Returns whether the counter's NMI is due there. */
static bool count_up_to(const struct run *run, struct counter *counter, uint64_t to)
{
	const uint64_t instructions = run->work.instructions;
	const uint64_t events = count_between(total_for(run, counter), run->place, to);
	const bool overflows = events >= events_to_overflow(counter);

	WRITE_ONCE(counter->value, counter->value + events);
	if (counter->skid_left) {
		counter->skid_left -= count_between(instructions, run->place, to);
		return !counter->skid_left;
	}
	if (!overflows || !counter->skid || !instructions)
		return overflows;

	/* An instruction that is under way retires first, and is no part of the skid. */
	counter->skid_left =
		counter->skid + (instruction_at(run, to) == count_at(instructions, to));
	return false;
}

static uint64_t ip_of(const struct run *run, uint64_t instruction)
{
	if (run->work.loop_length)
		instruction %= run->work.loop_length;
	return run->first_ip + instruction * run->work.ip_step;
}

/* An IRQ joins the queue before the clock moves, and so before a timer at the same place. */
static void flag_overflows(const struct run *run, struct counter_bank *bank, uint32_t overflowed)
{
	bank->overflowed |= overflowed;
	if (run->cpu->machine->counters->context == PERFSIM_HARDIRQ)
		irq_work_queue(run->cpu, PERFSIM_HARDIRQ, &bank->interrupt);
}

static void raise_nmi(const struct run *run, struct counter_bank *bank)
{
	bank->access = run->work.access;
	bank->next_ip = ip_of(run, instruction_at(run, run->place) + 1);
	irq_raise(run->cpu, PERFSIM_NMI, bank->interrupt.handler, bank);
}

/*
 * Go to the next overflow or timer, or to the end. Interrupts are masked meanwhile, so nothing
 * reprograms the counters under us, and an overflow is handled before a timer at the same place
 * can take its counter away.
 */
static void run_to_next_interrupt(struct run *run)
{
	struct cpu *cpu = run->cpu;
	const uint8_t flags = irq_save(cpu);
	struct counter_bank *bank = counter_bank(cpu);
	uint64_t to = bank ? next_overflow(run, bank) : END;
	uint32_t overflowed = 0;

	if (!cpu->clock.is_host && !(flags & CPU_MASKED))
		to = min_u64(to, next_timer(run));

	for_each_slot(slot, bank ? bank->enabled : 0)
		overflowed |= (uint32_t)count_up_to(run, &bank->counters[slot], to) << slot;
	WRITE_ONCE(run->frame->ip, ip_of(run, instruction_at(run, to)));
	if (overflowed)
		flag_overflows(run, bank, overflowed);
	if (!cpu->clock.is_host || to == END)
		clock_run_until(cpu, cpu->clock.now + count_between(run->work.ns, run->place, to));
	run->place = to;

	if (overflowed && cpu->machine->counters->context == PERFSIM_NMI)
		raise_nmi(run, bank);
	irq_restore(cpu, flags);
}

static int check_counts(const struct perfsim_work *work)
{
	uint64_t all = work->instructions | work->cycles | work->ns, raw = 0;

	if (work->raw_count > PERFSIM_MAX_RAW_COUNTS || (work->raw_count && !work->raw))
		return refuse(EINVAL, "work has an array of at most %d raw counts",
			      PERFSIM_MAX_RAW_COUNTS);
	for (size_t at = offsetof(struct perfsim_work, branches);
	     at <= offsetof(struct perfsim_work, itlb_misses); at += sizeof(uint64_t))
		all |= member_at(work, at);
	for (size_t i = 0; i < work->raw_count; i++) {
		raw += work->raw[i].count;
		all |= raw | work->raw[i].count;
	}
	return all > MAX_COUNT ? refuse(EINVAL, "the counts in one piece of work are below 2^62")
			       : 0;
}

/* Derive cycles from time, or time from cycles. Parts of a nanosecond carry over to later work. */
static int settle_time(struct run *run)
{
	struct perfsim_work *work = &run->work;
	struct clock *clock = &run->cpu->clock;
	const uint32_t mhz = run->cpu->machine->options.mhz;
	uint32_t fraction = clock->fraction;
	uint128 ns = work->ns, cycles = work->cycles ?: work->instructions;

	if (ns) {
		cycles = ns * mhz / 1000;
	} else {
		ns = (cycles * 1000 + fraction) / mhz;
		fraction = (uint32_t)(cycles * 1000 + fraction - ns * mhz);
	}
	if (cycles > MAX_COUNT || ns > INT64_MAX - clock->now)
		return refuse(EOVERFLOW,
			      "the work would take 2^62 cycles, or the clock past 2^63 ns");
	run->reference_cycles = (uint64_t)cycles;
	work->cycles = work->cycles ?: (uint64_t)cycles;
	work->ns = (uint64_t)ns;
	clock->fraction = fraction;
	return 0;
}

static void run_in_frame(struct run *run, const struct perfsim_frame *frame)
{
	struct perfsim_task *task = run->cpu->current;
	const bool was_in_kernel = task->in_kernel;

	run->frame = frame->kernel ? &task->kernel_frame : &task->user_frame;
	run->first_ip = frame->ip;

	const struct perfsim_frame before = *run->frame;

	task_set_frame(run->cpu, frame);
	while (run->place != END)
		run_to_next_interrupt(run);
	frame_replace(run->frame, &before);
	task->in_kernel = was_in_kernel;
}

static int run_work(struct run *run)
{
	struct perfsim_frame frame = *task_frame(run->cpu->current);
	int error = check_counts(&run->work);

	if (run->cpu->context != PERFSIM_TASK)
		return refuse(EINVAL, "work runs in a task, not in an interrupt");
	if (!error && run->work.frame)
		error = frame_copy(&frame, run->work.frame);
	error = error ?: settle_time(run);
	if (!error)
		run_in_frame(run, &frame);
	return error;
}

struct errand {
	const struct perfsim_work *work;
	int result;
};

static void run_errand(void *data)
{
	struct errand *errand = data;

	errand->result = perfsim_run(errand->work);
}

int perfsim_run(const struct perfsim_work *work)
{
	struct run run = { .cpu = this_thread.cpu };
	struct errand errand = { .work = work };

	if (!run.cpu)
		return frontend_as_thread(__func__, run_errand, &errand) ?: errand.result;

	int error = options_copy(&run.work, sizeof(run.work), work);

	if (error)
		return error;
	cpu_use_begin(run.cpu);
	error = run_work(&run);
	cpu_use_end(run.cpu);
	return error;
}

static bool interrupts(const struct run *run, const struct counter *counter)
{
	return counter->skid_left ? run->work.instructions >= counter->skid_left
				  : total_for(run, counter) >= events_to_overflow(counter);
}

bool perfsim_private_is_quiet(const struct perfsim_work *work)
{
	struct perfsim_frame user = { 0 };
	struct run run = { .cpu = this_thread.cpu, .work = *work, .frame = &user };
	const struct counter_bank *bank = counter_bank(run.cpu);
	struct clock *clock = &run.cpu->clock;
	const uint32_t fraction = clock->fraction;
	bool is_quiet = !settle_time(&run) && clock->now + run.work.ns < clock->next_deadline;

	clock->fraction = fraction;
	for_each_slot(slot, bank ? bank->enabled : 0)
		is_quiet &= !interrupts(&run, &bank->counters[slot]);
	return is_quiet;
}

bool perfsim_private_is_counting(void)
{
	const struct counter_bank *bank = counter_bank(this_thread.cpu);

	return bank && bank->taken;
}
