/*
 * Storms: interrupts that arrive as signals, on CPUs that run freely. Linux: the interrupt
 * controller's part, before irq_enter() and nmi_enter().
 *
 * An interrupt is recorded in the CPU's pending bit. Its signal, called a doorbell here, only makes
 * the thread test that bit. Signals merge and get lost, so every call into the library looks at the
 * bits too.
 */
#include "sim/alloc.h"
#include "sim/machine.h"
#include "sim/options.h"

#include <perfsim/storm.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define doorbell(context) (SIGRTMIN + 3 + (int)(context))
/* NOLINTBEGIN(bugprone-macro-parentheses): @context is declared here */
#define for_each_interrupt(context) \
	for (int context = PERFSIM_SOFTIRQ; (context) <= PERFSIM_NMI; (context)++)
/* NOLINTEND(bugprone-macro-parentheses) */

enum {
	DEFAULT_INTERRUPTS = 10000,
	DEFAULT_RATE = 10000,
	LATE_NS = 100000,
};

/* One kind of interrupt on one CPU. */
struct line {
	struct irq_work work;
	struct lane *lane;
	enum perfsim_context context;
	perfsim_handler_fn *handler;
	timer_t timer;
	bool has_timer;
	uint64_t overdue; /* the time by which its signal must have been lost, or blocked */
	uint64_t random;
	uint64_t raised, coalesced, handled, at_depth[CONTEXT_COUNT];
};

/* One CPU and its thread. */
struct lane {
	struct storm *storm;
	struct cpu *cpu;
	pthread_t thread;
	uint32_t depth;
	uint64_t bodies;
	struct line lines[CONTEXT_COUNT];
};

struct storm {
	struct perfsim_storm_options options;
	struct lane *lanes;
	int lane_count; /* that have a thread */
	uint64_t handled;
	int error;
	pthread_rwlock_t start; /* held until every thread exists, so that they set off together */
	pthread_rwlock_t end;	/* held while the caller may still ring a thread's doorbell */
};

static __thread struct lane *this_lane;
static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_over(const struct storm *storm)
{
	return READ_ONCE(storm->handled) >= storm->options.interrupts || READ_ONCE(storm->error);
}

static void handle(void *data)
{
	struct line *line = data;
	struct lane *lane = line->lane;
	const uint32_t depth = READ_ONCE(lane->depth) + 1;

	WRITE_ONCE(lane->depth, depth);
	barrier();
	line->handler(lane->storm->options.data);
	barrier();
	WRITE_ONCE(lane->depth, depth - 1);
	line->handled++;
	line->at_depth[depth]++;
	__atomic_add_fetch(&lane->storm->handled, 1, __ATOMIC_RELAXED);
}

/* Returns whether it was not waiting already. */
static bool raise_line(struct line *line)
{
	const bool is_new = irq_work_queue(line->lane->cpu, line->context, &line->work);

	__atomic_add_fetch(&line->raised, 1, __ATOMIC_RELAXED);
	__atomic_add_fetch(&line->coalesced, !is_new, __ATOMIC_RELAXED);
	return is_new;
}

/* Gaps vary from half the mean to one and a half, so that no line keeps in step with a loop. */
static uint64_t next_gap(struct line *line)
{
	const uint64_t mean = NS_PER_SECOND / line->lane->storm->options.rate;

	line->random = line->random * 6364136223846793005 + 1442695040888963407;
	return mean / 2 + (line->random >> 33) % mean;
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND };
}

/* One shot at a time: a periodic timer that outran its handler would starve the body. */
static void arm(struct line *line)
{
	const uint64_t gap = next_gap(line);

	WRITE_ONCE(line->overdue, host_clock(CLOCK_MONOTONIC) + 2 * gap + LATE_NS);
	timer_settime(line->timer, 0, &(struct itimerspec){ .it_value = timespec_of(gap) }, NULL);
}

/* Between two calls of the body, do the work of any doorbell that has not rung. */
static void catch_up(struct lane *lane)
{
	const uint64_t now = host_clock(CLOCK_MONOTONIC);

	for_each_interrupt(context) {
		struct line *line = &lane->lines[context];

		if (line->has_timer && now > READ_ONCE(line->overdue)) {
			raise_line(line);
			arm(line);
		}
	}
	library_enter();
	library_leave();
}

static void on_doorbell(int number)
{
	struct lane *lane = READ_ONCE(this_lane);
	const int saved_errno = errno;

	if (!lane)
		return;

	struct line *line = &lane->lines[number - doorbell(PERFSIM_TASK)];
	const bool from_timer = line->has_timer && !is_over(lane->storm);

	if (from_timer)
		raise_line(line);
	/* A borrowed CPU may have been handed back already. Ours will be polled on the way out. */
	if (this_thread.cpu == this_thread.home) {
		library_enter();
		library_leave();
	}
	if (from_timer)
		arm(line);
	errno = saved_errno;
}

static int create_timers(struct lane *lane)
{
	for_each_interrupt(context) {
		struct line *line = &lane->lines[context];
		struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
					  .sigev_signo = doorbell(context),
					  ._sigev_un._tid = gettid() };

		if (!line->handler || lane->storm->options.source != PERFSIM_STORM_TIMERS)
			continue;
		if (timer_create(CLOCK_MONOTONIC, &event, &line->timer))
			return -EAGAIN;
		line->has_timer = true;
	}
	return 0;
}

static void pass_gate(pthread_rwlock_t *gate)
{
	pthread_rwlock_rdlock(gate);
	pthread_rwlock_unlock(gate);
}

static void weather(struct lane *lane)
{
	const struct storm *storm = lane->storm;
	sigset_t doorbells;

	sigemptyset(&doorbells);
	WRITE_ONCE(this_lane, lane);
	for_each_interrupt(context) {
		sigaddset(&doorbells, doorbell(context));
		if (lane->lines[context].has_timer)
			arm(&lane->lines[context]);
	}
	pthread_sigmask(SIG_UNBLOCK, &doorbells, NULL);
	while (!is_over(storm)) {
		storm->options.body(storm->options.data);
		lane->bodies++;
		catch_up(lane);
	}
	WRITE_ONCE(this_lane, NULL);
	barrier();
}

static void *lane_main(void *data)
{
	struct lane *lane = data;
	struct storm *storm = lane->storm;
	const int error =
		perfsim_cpu_enter(lane->cpu->machine, lane->cpu->number) ?: create_timers(lane);

	if (error)
		WRITE_ONCE(storm->error, error);
	pass_gate(&storm->start);
	weather(lane);
	for_each_interrupt(context) {
		if (lane->lines[context].has_timer)
			timer_delete(lane->lines[context].timer);
	}
	pass_gate(&storm->end);
	return NULL; /* the end of a thread gives up its CPU, and reports what it left disabled */
}

/* Go round the lines, raising each once in every period. */
static void send_interrupts(struct storm *storm)
{
	uint64_t due = host_clock(CLOCK_MONOTONIC);

	while (!is_over(storm)) {
		for_each_interrupt(context) {
			for (int i = 0; i < storm->lane_count; i++) {
				struct lane *lane = &storm->lanes[i];
				struct line *line = &lane->lines[context];

				if (line->handler && raise_line(line))
					pthread_kill(lane->thread, doorbell(context));
			}
		}
		due = max_u64(due + next_gap(&storm->lanes[0].lines[PERFSIM_NMI]),
			      host_clock(CLOCK_MONOTONIC));

		const struct timespec until = timespec_of(due);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	}
}

static void start_lane(struct storm *storm, struct cpu *cpu)
{
	const struct perfsim_storm_options *options = &storm->options;
	perfsim_handler_fn *const handlers[] = { NULL, options->softirq, options->hardirq,
						 options->nmi };
	struct lane *lane = &storm->lanes[storm->lane_count];

	lane->storm = storm;
	lane->cpu = cpu;
	for_each_interrupt(context) {
		lane->lines[context] = (struct line){
			.work = { .handler = handle, .data = &lane->lines[context] },
			.lane = lane,
			.context = context,
			.handler = handlers[context],
			.random = cpu->number * CONTEXT_COUNT + context,
		};
	}
	if (pthread_create(&lane->thread, NULL, lane_main, lane))
		WRITE_ONCE(storm->error, -EAGAIN);
	else
		storm->lane_count++;
}

static void arrive(void *unused UNUSED)
{
}

static void rage(struct storm *storm, struct perfsim_machine *machine)
{
	pthread_rwlock_wrlock(&storm->end);
	pthread_rwlock_wrlock(&storm->start);
	for_each_cpu(cpu, machine)
		if (READ_ONCE(cpu->online) && !READ_ONCE(storm->error))
			start_lane(storm, cpu);
	pthread_rwlock_unlock(&storm->start);
	if (storm->options.source == PERFSIM_STORM_THREAD)
		send_interrupts(storm);
	pthread_rwlock_unlock(&storm->end);
	for (int i = 0; i < storm->lane_count; i++)
		pthread_join(storm->lanes[i].thread, NULL);
	/* A visit delivers whatever was raised after its thread last looked. */
	for (int i = 0; i < storm->lane_count; i++)
		cpu_visit(storm->lanes[i].cpu, 0, arrive, NULL);
}

/* A doorbell keeps out those of the contexts that could not interrupt it anyway. */
static void install_doorbells(struct sigaction previous[CONTEXT_COUNT])
{
	struct sigaction action = { .sa_handler = on_doorbell, .sa_flags = SA_RESTART };

	sigemptyset(&action.sa_mask);
	for_each_interrupt(context) {
		sigaddset(&action.sa_mask, doorbell(context));
		sigaction(doorbell(context), &action, &previous[context]);
	}
}

static void add_up(const struct storm *storm, struct perfsim_storm_result *result)
{
	for (int i = 0; i < storm->lane_count; i++) {
		result->bodies += storm->lanes[i].bodies;
		for_each_interrupt(context) {
			const struct line *line = &storm->lanes[i].lines[context];

			result->raised[context] += line->raised;
			result->handled[context] += line->handled;
			result->coalesced[context] += line->coalesced;
			for (int depth = 0; depth < CONTEXT_COUNT; depth++)
				result->at_depth[depth] += line->at_depth[depth];
		}
	}
}

static int run_storm(struct storm *storm, struct perfsim_machine *machine)
{
	struct cpu *own = machine_this_cpu(machine);
	struct sigaction previous[CONTEXT_COUNT];

	for_each_cpu(cpu, machine)
		if (cpu != own && load_acquire(cpu->owner))
			return refuse(EBUSY, "another thread is on CPU %d", cpu->number);
	if (own && cpu_check_may_leave())
		return -EBUSY;
	if (this_thread.scheduler || pthread_mutex_trylock(&signals_lock))
		return refuse(EBUSY, "a storm cannot run beside another, or inside a search");
	if (own)
		cpu_disown();
	install_doorbells(previous);
	rage(storm, machine);
	for_each_interrupt(context) {
		sigaction(doorbell(context), &previous[context], NULL);
	}
	pthread_mutex_unlock(&signals_lock);
	if (own && !cpu_claim(own))
		cpu_move_to(own);
	if (storm->error == -EAGAIN)
		return refuse(EAGAIN, "the host refused a thread or a timer: see ulimit -u and -i");
	return storm->error ? refuse(-storm->error, "a thread could not enter its CPU") : 0;
}

static int read_options(struct perfsim_storm_options *options, const void *given)
{
	const int error = options_copy(options, sizeof(*options), given);

	if (error)
		return error;
	if (!options->body || (!options->softirq && !options->hardirq && !options->nmi))
		return refuse(EINVAL, "a storm needs a body and a handler");
	if (options->rate > PERFSIM_MAX_STORM_RATE)
		return refuse(EINVAL, "a storm's rate is at most %d", PERFSIM_MAX_STORM_RATE);
	if (options->source != PERFSIM_STORM_TIMERS && options->source != PERFSIM_STORM_THREAD)
		return refuse(EINVAL, "there is no source %d", options->source);
	options->interrupts = options->interrupts ?: DEFAULT_INTERRUPTS;
	options->rate = options->rate ?: DEFAULT_RATE;
	return 0;
}

int perfsim_storm(struct perfsim_machine *machine, const struct perfsim_storm_options *options,
		  struct perfsim_storm_result *result)
{
	if (!result)
		return refuse_null("the place for the result");

	struct storm storm = { .start = PTHREAD_RWLOCK_INITIALIZER,
			       .end = PTHREAD_RWLOCK_INITIALIZER };
	int error = read_options(&storm.options, options) ?: machine_call_begin(machine);

	*result = (struct perfsim_storm_result){ 0 };
	if (error)
		return error;
	storm.lanes = sim_alloc_array(machine->cpu_count, sizeof(*storm.lanes));
	error = storm.lanes ? run_storm(&storm, machine) : -ENOMEM;
	if (!error)
		add_up(&storm, result);
	sim_free(storm.lanes);
	machine_call_end(machine);
	return error;
}
