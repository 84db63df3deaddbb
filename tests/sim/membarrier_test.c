/*
 * A host that refuses membarrier(): from the start of the process, or from some later moment.
 */
#include "sim/rcu.h"
#include "tests/support/rig.h"
#include "tests/support/sandbox.h"
#include "tests/support/shell.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ROUNDS = 20
};

static struct perfsim_machine *machine;
static pthread_barrier_t meeting;
static bool must_stop;

static void refuse_membarrier(void)
{
	test_refuse_call(SYS_membarrier, 0, 0, EPERM);
}

static void *block_then_fire(void *unused UNUSED)
{
	assert_ok(perfsim_cpu_enter(machine, 1));
	trace_test_mark(0);
	pthread_barrier_wait(&meeting);
	pthread_barrier_wait(&meeting);
	while (!READ_ONCE(must_stop))
		trace_test_mark(1);
	return NULL;
}

enum moment {
	BEFORE_THE_MACHINE,
	WHILE_IT_RUNS,
	MOMENTS,
};

TEST_LOOP(calls_and_grace_periods_go_on, MOMENTS)
{
	pthread_t thread;

	if (_i == BEFORE_THE_MACHINE)
		refuse_membarrier();
	machine = RIG(.cpus = 2);

	struct perfsim_event *event = open_on(MARKS(), -1, 1);

	pthread_barrier_init(&meeting, NULL, 2);
	pthread_create(&thread, NULL, block_then_fire, NULL);
	pthread_barrier_wait(&meeting);
	if (_i == WHILE_IT_RUNS)
		refuse_membarrier();

	/* The CPU's owner is blocked in its own code. */
	assert_count(event, 1);
	assert_ok(perfsim_event_close(event));
	pthread_barrier_wait(&meeting);

	/* Each close frees the lists and buffers that the owner's hits are using. */
	for (int round = 0; round < ROUNDS; round++) {
		event = open_on(MARKS(), -1, 1);
		while (!assert_ok(perfsim_event_count(event)))
			sched_yield();
		assert_ok(perfsim_event_close(event));
	}
	WRITE_ONCE(must_stop, true);
	pthread_join(thread, NULL);
}

/* liburcu asks the host when it is loaded, so run this program again under the filter. */
TEST(they_do_so_in_a_process_that_never_had_it)
{
	if (syscall(SYS_membarrier, 0, 0, 0) < 0) {
		ck_assert(!rcu_has_membarrier()); /* this is that process */
		return;
	}
	refuse_membarrier();
	assert_contains(test_shell(0, "/proc/%d/exe", getpid()), "100%: Checks: 3");
}
