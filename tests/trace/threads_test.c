/*
 * Threads fire and migrate while others open and close events and probes, and no hit goes astray.
 */
#include "sim/rcu.h"
#include "tests/support/rig.h"

#include <pthread.h>
#include <sched.h>

enum {
	FIRING_CPUS = 3,
	CHURN_ROUNDS = 150,
	BURST = 64,
};

static struct perfsim_machine *machine;
static bool stop;

struct firer {
	pthread_t thread;
	int cpu;
	struct perfsim_task *task;
	uint64_t fired;
};

static void fire_one(void *data)
{
	trace_test_mark((uint32_t)((struct firer *)data)->fired++);
}

/* Each has a second CPU, to move to and back from. */
static void *fire(void *data)
{
	struct firer *firer = data;

	assert_ok(perfsim_cpu_enter(machine, firer->cpu));
	assert_ok(perfsim_task_switch(firer->task));
	for (int round = 0; !load_acquire(stop); round++) {
		for (int i = 0; i < BURST; i++)
			assert_ok(perfsim_interrupt(i % 4, fire_one, firer));
		assert_ok(perfsim_task_migrate(firer->cpu + round % 2 * FIRING_CPUS));
		sched_yield();
	}
	return NULL;
}

static void count_call(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		       size_t size UNUSED, void *data)
{
	__atomic_add_fetch((uint64_t *)data, 1, __ATOMIC_RELAXED);
}

/* A short-lived event's samples and losses add up to what it counted. */
static void churn_one(pid_t pid, int cpu)
{
	struct perfsim_event *event = open_on(MARK_SAMPLES(.disabled = 1), pid, cpu);
	const struct perf_event_mmap_page *page = map_pages(event, 1);

	assert_ok(perfsim_event_enable(event));
	assert_ok(perfsim_event_set_filter(event, "value & 1"));
	sched_yield();
	assert_ok(perfsim_event_disable(event));
	rcu_synchronize(machine); /* disabling does not wait for a hit in progress */

	const struct perfsim_hits hits = hits_of(event, -1);

	assert_that(hits.counted == (uint64_t)perfsim_event_count(event));
	assert_that(hits.counted ==
		    load_acquire(page->data_head) / 24 + hits.lost + hits.unsampled);
	assert_ok(perfsim_event_close(event));
	assert_ok(perfsim_event_munmap(event, (void *)page));
}

static void *churn(void *data)
{
	const struct firer *firers = data;

	for (int round = 0; round < CHURN_ROUNDS; round++) {
		uint64_t calls = 0;

		churn_one(-1, 1 + round % (2 * FIRING_CPUS));
		assert_ok(perfsim_probe_add(machine, &tracepoint_test_mark, count_call, &calls));
		churn_one(perfsim_task_tid(firers[round % FIRING_CPUS].task), -1);
		assert_ok(perfsim_probe_remove(machine, &tracepoint_test_mark, count_call, &calls));
	}
	return NULL;
}

static void run(struct firer *firers)
{
	pthread_t other;

	for (int i = 0; i < FIRING_CPUS; i++)
		pthread_create(&firers[i].thread, NULL, fire, &firers[i]);
	pthread_create(&other, NULL, churn, firers); /* on no CPU */
	churn(firers);
	pthread_join(other, NULL);
	store_release(stop, true);
	for (int i = 0; i < FIRING_CPUS; i++)
		pthread_join(firers[i].thread, NULL);
}

static void prepare(struct firer *firers, bool points)
{
	machine = RIG(.cpus = 1 + 2 * FIRING_CPUS, .points = points);
	for (int i = 0; i < FIRING_CPUS; i++)
		firers[i] = (struct firer){ .cpu = 1 + i, .task = fork_process("firer") };
}

TEST_LOOP(events_that_stay_open_account_for_every_hit, 2)
{
	struct firer firers[FIRING_CPUS];
	struct perfsim_event *of_task[FIRING_CPUS], *of_cpu[2 * FIRING_CPUS];
	const struct perf_event_mmap_page *pages[FIRING_CPUS];

	prepare(firers, _i);
	for (int i = 0; i < FIRING_CPUS; i++) {
		of_task[i] = open_on(MARK_SAMPLES(), perfsim_task_tid(firers[i].task), -1);
		pages[i] = map_pages(of_task[i], 8);
		assert_ok(perfsim_event_set_filter(of_task[i], "value & 2"));
	}
	for (int i = 0; i < 2 * FIRING_CPUS; i++)
		of_cpu[i] = open_on(MARKS(), -1, 1 + i);
	run(firers);

	for (int i = 0; i < FIRING_CPUS; i++) {
		const struct perfsim_hits hits = hits_of(of_task[i], -1);
		const struct perfsim_hits at_home = hits_of(of_task[i], 1 + i);

		ck_assert_uint_eq(hits.counted, firers[i].fired / 2);
		ck_assert_uint_eq(hits.filtered, firers[i].fired / 2);
		ck_assert_uint_eq(hits.counted, pages[i]->data_head / 24 + hits.lost);
		assert_count(of_cpu[i], at_home.counted + at_home.filtered);
		assert_count(of_cpu[i + FIRING_CPUS],
			     firers[i].fired - at_home.counted - at_home.filtered);
	}
}

/* With nothing else open, the probe, the lists and the buffers come and go under the hits. */
TEST(the_first_open_and_the_last_close_race_with_hits)
{
	struct firer firers[FIRING_CPUS];

	prepare(firers, false);
	run(firers);
	ck_assert(!perfsim_tracepoint_enabled(&tracepoint_test_mark));
}

static void *fire_until_stopped(void *data)
{
	assert_ok(perfsim_cpu_enter(machine, 1));
	while (!load_acquire(stop))
		fire_one(data);
	trace_test_mark((uint32_t)((struct firer *)data)->fired++);
	return NULL;
}

TEST(a_reader_on_another_thread_sees_every_record_or_its_loss)
{
	static struct perfsim_reader reader;
	struct firer firer = { 0 };
	struct perfsim_sample sample;
	uint64_t received = 0;

	machine = RIG(.cpus = 2);

	struct perfsim_event *event = open_on(MARK_SAMPLES(), -1, 1);

	assert_ok(perfsim_reader_init(&reader, map_pages(event, 4), MARK_SAMPLES(), 0));
	pthread_create(&firer.thread, NULL, fire_until_stopped, &firer);
	while (received < 20000) {
		assert_ok(perfsim_event_poll(event, 1));
		while (received < 20000 && assert_ok(perfsim_reader_next_sample(&reader, &sample)))
			assert_that(mark_value(&sample) == (uint32_t)(received++ + reader.lost));
	}
	store_release(stop, true);
	pthread_join(firer.thread, NULL);
	while (assert_ok(perfsim_reader_next_sample(&reader, &sample)))
		received++;
	ck_assert_uint_eq(received + hits_of(event, 1).lost, firer.fired);
}
