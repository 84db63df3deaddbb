/*
 * Setting up the machine of a firing case, and checking afterwards where its hits went.
 */
#include "bench/stage.h"
#include "bench/measure.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

#define RING_PAGES 256

static void open_unrelated(struct stage *stage, int index)
{
	static const struct perfsim_field field = { "int", "value", 8, 4, 0, true };
	char name[32];

	snprintf(name, sizeof(name), "other%d", index);
	cli_check(perfsim_tracepoint_define(
		&(struct perfsim_format){ "unrelated", name, &field, 1, NULL },
		&stage->others[index]));

	const long id =
		cli_check(perfsim_tracepoint_register(stage->machine, stage->others[index]));
	struct perfsim_event *event;

	for (int cpu = 0; cpu < stage->plan.machine.cpus; cpu++)
		cli_check(perfsim_event_open(
			stage->machine, PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id),
			-1, cpu, NULL, 0, &event));
}

static void open_on_cpu(struct stage *stage, int cpu)
{
	const struct stage_plan *plan = &stage->plan;
	struct perfsim_event **events = &stage->events[(size_t)cpu * plan->events];

	for (int i = 0; i < plan->events; i++) {
		cli_check(perfsim_event_open(stage->machine, &stage->attr, -1, cpu, NULL, 0,
					     &events[i]));
		if (plan->filter)
			cli_check(perfsim_event_set_filter(events[i], plan->filter));
		if (plan->sample_type && i)
			cli_check(perfsim_event_set_output(events[i], events[0]));
		else if (plan->sample_type)
			cli_check(perfsim_event_mmap(events[0],
						     (1UL + RING_PAGES) * PERFSIM_PAGE_SIZE,
						     PROT_READ | (plan->consumed ? PROT_WRITE : 0),
						     MAP_SHARED, 0, (void **)&stage->rings[cpu]));
	}
}

struct stage *stage_create(const struct stage_plan *plan)
{
	struct stage *stage = cli_allocated(calloc(1, sizeof(*stage)));
	const size_t cpus = plan->machine.cpus;

	stage->plan = *plan;
	stage->plan.machine.size = sizeof(plan->machine);
	stage->events = cli_allocated(calloc(cpus * plan->events + 1, sizeof(*stage->events)));
	stage->rings = cli_allocated(calloc(cpus, sizeof(*stage->rings)));
	stage->others = cli_allocated(calloc(plan->unrelated + 1, sizeof(*stage->others)));
	cli_check(perfsim_machine_create(&stage->plan.machine, &stage->machine));

	const long id = cli_check(perfsim_tracepoint_register(stage->machine, plan->tracepoint));

	stage->attr = *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id,
				    .sample_type = plan->sample_type,
				    .sample_period = plan->sample_type != 0,
				    .write_backward = plan->backward);
	for (int cpu = 0; cpu < plan->machine.cpus; cpu++)
		open_on_cpu(stage, cpu);
	for (int i = 0; i < plan->unrelated; i++)
		open_unrelated(stage, i);
	if (plan->traced)
		traced_start(stage);

	/* A round is too short to go round a ring, and must not be timed faulting its pages in. */
	for (size_t cpu = 0; cpu < cpus; cpu++)
		if (stage->rings[cpu])
			memset((char *)stage->rings[cpu] + stage->rings[cpu]->data_offset, 0,
			       stage->rings[cpu]->data_size);
	return stage;
}

struct crew {
	const struct stage *stage;
	void (*fire)(void *state, uint64_t count);
	void *state;
	uint64_t count;
	int next_cpu, ready;
	uint64_t ns;
};

static void *fire_on_next_cpu(void *argument)
{
	struct crew *crew = argument;

	cli_check(perfsim_cpu_enter(crew->stage->machine,
				    __atomic_fetch_add(&crew->next_cpu, 1, __ATOMIC_RELAXED)));
	cli_check(perfsim_cpu_pin());

	/* A barrier that sleeps would let one thread finish before another had woken. */
	__atomic_add_fetch(&crew->ready, 1, __ATOMIC_RELAXED);
	while (READ_ONCE(crew->ready) < crew->stage->plan.machine.cpus)
		sched_yield();

	const uint64_t begun = thread_time();

	crew->fire(crew->state, crew->count);
	__atomic_add_fetch(&crew->ns, thread_time() - begun, __ATOMIC_RELAXED);
	cli_check(perfsim_cpu_leave());
	return NULL;
}

uint64_t stage_run_threads(struct stage *stage, void (*fire)(void *state, uint64_t count),
			   void *state, uint64_t count)
{
	struct crew crew = { .stage = stage, .fire = fire, .state = state, .count = count };
	const int cpus = stage->plan.machine.cpus;
	pthread_t threads[PERFSIM_MAX_CPUS];

	cli_check(perfsim_cpu_leave());
	for (int i = 0; i < cpus; i++)
		bench_require(!pthread_create(&threads[i], NULL, fire_on_next_cpu, &crew),
			      "cannot start thread %d", i + 1);
	for (int i = 0; i < cpus; i++)
		pthread_join(threads[i], NULL);
	cli_check(perfsim_cpu_enter(stage->machine, 0));
	return crew.ns / cpus;
}

/* A ring that overwrites keeps only its last samples, but its head has passed over them all. */
static void check_ring(const struct perf_event_mmap_page *page, uint64_t samples, uint64_t varying,
		       bool backward)
{
	const uint64_t head = (backward ? -page->data_head : page->data_head) - varying;

	bench_require(samples ? head && head % samples == 0 : !head,
		      "a ring has %" PRIu64 " bytes for %" PRIu64 " samples", head, samples);
	if (!samples || varying)
		return;

	const uint64_t size = head / samples;
	const struct perf_event_header *last =
		(const void *)((const char *)page + page->data_offset +
			       (backward ? page->data_head : head - size) % page->data_size);

	bench_require(last->type == PERF_RECORD_SAMPLE && last->size == size,
		      "a ring does not end with a sample of %" PRIu64 " bytes", size);
}

void stage_check_cpu(const struct stage *stage, int cpu, uint64_t fired, uint64_t passed,
		     uint64_t varying)
{
	const struct stage_plan *plan = &stage->plan;
	struct perfsim_hits hits;

	for (int i = cpu * plan->events; i < (cpu + 1) * plan->events; i++) {
		cli_check(perfsim_event_hits(stage->events[i], -1, &hits));
		bench_require(perfsim_event_count(stage->events[i]) == (int64_t)passed &&
				      hits.filtered == fired - passed && !hits.lost,
			      "of %" PRIu64 " hits, %" PRIu64 " should count; %" PRIu64
			      " did, %" PRIu64 " were filtered and %" PRIu64 " lost",
			      fired, passed, hits.counted, hits.filtered, hits.lost);
	}
	if (plan->traced)
		traced_check(stage, fired);
	if (stage->rings[cpu])
		check_ring(stage->rings[cpu], passed * plan->events,
			   plan->sample_type & PERF_SAMPLE_RAW ? varying * plan->events : 0,
			   plan->backward);
}

void stage_check(const struct stage *stage, uint64_t fired, uint64_t passed)
{
	for (int cpu = 0; cpu < stage->plan.machine.cpus; cpu++)
		stage_check_cpu(stage, cpu, fired, passed, 0);
}

void stage_destroy(struct stage *stage)
{
	cli_check(perfsim_machine_destroy(stage->machine));
	for (int i = 0; i < stage->plan.unrelated; i++)
		cli_check(perfsim_tracepoint_free(stage->others[i]));
	free(stage->others);
	free(stage->rings);
	free(stage->events);
	free(stage);
}
