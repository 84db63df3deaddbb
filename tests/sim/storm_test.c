/*
 * Storms of real interrupts: every hit is accounted for, and no CPU is ever run by two threads.
 */
#include "sim/clock.h"
#include "tests/explore/expect.h"

#include <signal.h>
#include <sys/resource.h>

PERFSIM_TRACEPOINT(test, storm, NULL, PERFSIM_INT(uint32_t, context), PERFSIM_INT(uint32_t, number),
		   PERFSIM_INT(uint32_t, proof));

#define STORM(...) PERFSIM_OPTIONS(storm_options, __VA_ARGS__)
#define CONTEXTS 4

struct ledger {
	struct perfsim_event *event;
	struct perfsim_reader reader;
	uint32_t fired[CONTEXTS], last_read[CONTEXTS];
	uint64_t read, faults;
	uint64_t guarded, visits; /* see below */
};

static struct perfsim_machine *machine;
static struct perf_event_attr attr;
static struct ledger *ledgers;
static struct perfsim_storm_result result;

static struct ledger *mine(void)
{
	return &ledgers[perfsim_current_cpu()];
}

static uint32_t proof_of(uint32_t cpu, uint32_t context, uint32_t number)
{
	return (cpu * CONTEXTS + context + 1) * 2654435761U ^ number;
}

static void fire(void *data UNUSED)
{
	const int context = perfsim_current_context();
	const uint32_t number = ++mine()->fired[context];

	trace_test_storm(context, number, proof_of(perfsim_current_cpu(), context, number));
}

/* Long enough for the next context up to find it running. */
static void fire_several(void *data)
{
	for (int i = 0; i < 8; i++)
		fire(data);
}

static void read_ring(struct ledger *ledger)
{
	struct perfsim_sample sample;
	int more;

	while ((more = perfsim_reader_next_sample(&ledger->reader, &sample)) > 0) {
		const struct trace_test_storm_record *record = sample.raw;
		uint32_t *last = &ledger->last_read[record->context % CONTEXTS];

		ledger->faults +=
			record->proof != proof_of(sample.cpu, record->context, record->number) ||
			record->number <= *last;
		*last = record->number;
		ledger->read++;
	}
	ledger->faults += more != 0;
}

static void fire_and_read(void *data)
{
	fire_several(data);
	read_ring(mine());
}

static void boot(int cpus)
{
	assert_ok(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = cpus), &machine));
	attr = *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .sample_period = 1,
			     .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_CPU);
	attr.config = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_test_storm));
	ledgers = calloc(cpus, sizeof(*ledgers));
	for (int cpu = 0; cpu < cpus; cpu++) {
		struct perf_event_mmap_page *page;

		assert_ok(
			perfsim_event_open(machine, &attr, -1, cpu, NULL, 0, &ledgers[cpu].event));
		assert_ok(perfsim_event_map(ledgers[cpu].event, 1, &page));
		assert_ok(perfsim_reader_init(&ledgers[cpu].reader, page, &attr, 0));
	}
}

static void balance_and_shut_down(uint64_t fires_in_a_handler)
{
	uint64_t fired[CONTEXTS] = { 0 };

	for (int cpu = 0; cpu < perfsim_machine_cpus(machine); cpu++) {
		struct ledger *ledger = &ledgers[cpu];
		struct perfsim_hits hits;
		uint64_t here = 0;

		for (int context = 0; context < CONTEXTS; context++) {
			here += ledger->fired[context];
			fired[context] += ledger->fired[context];
		}
		read_ring(ledger);
		assert_ok(perfsim_event_hits(ledger->event, -1, &hits));
		assert_that(ledger->faults == 0);
		assert_that(perfsim_event_count(ledger->event) == (int64_t)here);
		assert_that(ledger->read + hits.lost == here);
	}
	for (int context = PERFSIM_SOFTIRQ; context < CONTEXTS; context++) {
		ck_assert_uint_eq(result.raised[context],
				  result.handled[context] + result.coalesced[context]);
		ck_assert_uint_eq(fired[context], fires_in_a_handler * result.handled[context]);
	}
	ck_assert_int_eq(perfsim_current_cpu(), 0);
	assert_ok(perfsim_machine_destroy(machine));
	free(ledgers);
}

TEST_LOOP(every_hit_is_accounted_for, 4)
{
	static const int cpus[] = { 2, 16, 256, 2 };
	const uint64_t interrupts = quick_or_full(5000, 1000000);

#ifdef EMULATED
	if (cpus[_i] > 2)
		test_skip("qemu-user has only 32 timers");
#endif
	boot(cpus[_i]);
	assert_ok(perfsim_storm(
		machine,
		STORM(.body = fire_and_read, .softirq = fire_several, .hardirq = fire_several,
		      .nmi = fire_several, .interrupts = interrupts, .rate = 20000,
		      .source = _i == 3 ? PERFSIM_STORM_THREAD : PERFSIM_STORM_TIMERS),
		&result));
	ck_assert_uint_ge(result.handled[1] + result.handled[2] + result.handled[3], interrupts);
	balance_and_shut_down(8);
}

static int running; /* handlers, one on top of another */
static bool reached_the_top;

/* Each handler lingers for the next one up, until that has once gone all the way. */
static void outlast_the_next(void *data)
{
	const int depth = __atomic_add_fetch(&running, 1, __ATOMIC_RELAXED);
	const uint64_t until = host_clock(CLOCK_MONOTONIC) + NS_PER_SECOND / 500;

	fire(data);
	if (depth == PERFSIM_NMI)
		WRITE_ONCE(reached_the_top, true);
	while (depth == perfsim_current_context() && !READ_ONCE(reached_the_top) &&
	       host_clock(CLOCK_MONOTONIC) < until)
		continue;
	__atomic_sub_fetch(&running, 1, __ATOMIC_RELAXED);
}

TEST(contexts_nest_four_deep)
{
#ifdef PERFSIM_TSAN
	test_skip("ThreadSanitizer blocks every signal while a handler runs");
#endif
	boot(1);
	assert_ok(perfsim_storm(machine,
				STORM(.body = fire, .softirq = outlast_the_next,
				      .hardirq = outlast_the_next, .nmi = outlast_the_next,
				      .interrupts = 1000),
				&result));
	ck_assert_uint_gt(result.at_depth[3], 0);
	balance_and_shut_down(1);
}

/* A plain, slow increment: only masking keeps out the other threads that run as this CPU. */
static void add_slowly(void *counted)
{
	volatile uint64_t *guarded = &mine()->guarded;
	const uint64_t before = *guarded;

	for (int i = 0; i < 20; i++)
		*guarded = UINT64_MAX;
	*guarded = before + 1;
	__atomic_add_fetch((uint64_t *)counted, 1, __ATOMIC_RELAXED);
}

static void call_the_others(void *counted)
{
	const uint64_t turn = mine()->visits++;
	const int target = (int)(turn / 8 % perfsim_machine_cpus(machine));
	struct perfsim_event *event;

	perfsim_irq_disable();
	add_slowly(counted);
	perfsim_irq_enable();
	fire_and_read(NULL);
	if (turn % 8 == 0) {
		assert_ok(perfsim_event_count(ledgers[target].event));
	} else if (turn % 512 == 1) {
		assert_ok(perfsim_event_open(machine, &attr, -1, target ^ 1, NULL, 0, &event));
		assert_ok(perfsim_event_close(event));
	} else {
		assert_ok(perfsim_interrupt_cpu(machine, target, PERFSIM_HARDIRQ, add_slowly,
						counted));
	}
}

static void add_and_fire(void *counted)
{
	add_slowly(counted);
	fire(NULL);
}

TEST_LOOP(calls_between_cpus_exclude_their_owners, 4)
{
	const int cpus = _i / 2 ? 6 : 2;
	const bool with_nmis = _i % 2;
	uint64_t counted = 0, guarded = 0;

	boot(cpus);
	/* As on Linux, enabling an event takes its neighbours out while an NMI may come. */
	attr.disabled = with_nmis;
	assert_ok(perfsim_storm(machine,
				STORM(.body = call_the_others, .softirq = fire,
				      .hardirq = add_and_fire, .nmi = with_nmis ? fire : NULL,
				      .data = &counted, .interrupts = quick_or_full(5000, 100000)),
				&result));
	for (int cpu = 0; cpu < cpus; cpu++)
		guarded += ledgers[cpu].guarded;
	ck_assert_uint_eq(guarded, counted);
	balance_and_shut_down(1);
}

static void fire_deaf(void *data)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	fire(data);
}

TEST_LOOP(interrupts_arrive_even_if_no_doorbell_does, 2)
{
	boot(1);
	assert_ok(perfsim_storm(machine,
				STORM(.body = fire_deaf, .hardirq = fire, .nmi = fire,
				      .interrupts = 20, .source = _i),
				&result));
	balance_and_shut_down(1);
}

TEST(refusals_leave_the_machine_as_it_was)
{
	const struct perfsim_storm_options *const bad[] = {
		NULL,
		STORM(.body = fire),
		STORM(.nmi = fire),
		STORM(.body = fire, .nmi = fire, .rate = PERFSIM_MAX_STORM_RATE + 1),
		STORM(.body = fire, .nmi = fire, .source = 2),
	};
	struct sigaction action;
	struct rlimit before;

	boot(2);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_int_eq(perfsim_storm(machine, bad[i], &result), -EINVAL);

	/* Check makes a timer to choose its clock, so it must never run under this limit. */
	getrlimit(RLIMIT_SIGPENDING, &before);
	setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 0, before.rlim_max });
	const int error = perfsim_storm(machine, STORM(.body = fire, .nmi = fire), &result);

	setrlimit(RLIMIT_SIGPENDING, &before);
	ck_assert_int_eq(error, -EAGAIN);
	sigaction(SIGRTMIN + 6, NULL, &action);
	ck_assert(action.sa_handler == SIG_DFL);
	balance_and_shut_down(1);
}
