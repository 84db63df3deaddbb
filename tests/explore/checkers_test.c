/*
 * Each checker on a user's own code, and what is left once a run has been abandoned.
 * As in every test, no block may be live at the end.
 */
#include "tests/explore/expect.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

PERFSIM_TRACEPOINT(test, checked, NULL, PERFSIM_INT(uint32_t, value));

static struct perfsim_lock first, second;
static int *shared;
static bool flag;

static void reset(void *data UNUSED)
{
	first = (struct perfsim_lock){ .name = "first" };
	second = (struct perfsim_lock){ .name = "second" };
	shared = perfsim_alloc(3 * sizeof(*shared));
	flag = false;
}

static void release(void *data UNUSED)
{
	perfsim_free(shared);
}

static int explore(perfsim_handler_fn *on_0, perfsim_handler_fn *on_1, perfsim_handler_fn *irq)
{
	return perfsim_explore(SCENARIO(.setup = reset, .bodies = { on_0, on_1 },
					.interrupts = { { irq, PERFSIM_HARDIRQ, 0 } },
					.teardown = release),
			       EXHAUSTIVE(.max_steps = 500), &report);
}

static void read_shared(void *data UNUSED)
{
	perfsim_rcu_read_lock();
	if (shared)
		perfsim_pass_point("test.read", shared + 1, 0, 0);
	perfsim_rcu_read_unlock();
}

static void write_shared_unseen(void *data UNUSED)
{
	int *block = shared;

	perfsim_pass_point("test.step", NULL, 0, 0);
	if (block)
		block[2] = 1;
}

static void free_at_once(void *data)
{
	release(data);
	shared = NULL;
}

static void free_after_readers(void *data UNUSED)
{
	int *block = shared;

	shared = NULL;
	perfsim_rcu_synchronize();
	perfsim_free(block);
}

static void forget_shared(void *data UNUSED)
{
	shared = NULL;
}

TEST(use_after_free_and_leaks)
{
	assert_fails(explore(read_shared, free_at_once, NULL), "use-after-free",
		     "test.read touches block #");
	assert_contains(report.message, "(12 bytes), which CPU 1 freed after step");
	assert_fails(explore(write_shared_unseen, free_at_once, NULL), "use-after-free",
		     "wrote to");
	assert_fails(explore(release, NULL, NULL), "use-after-free", "a second call frees");
	assert_fails(explore(forget_shared, NULL, NULL), "leak", "(12 bytes) was never freed");
	assert_passes(explore(read_shared, free_after_readers, read_shared));
}

static void lock_both(struct perfsim_lock *outer, struct perfsim_lock *inner)
{
	perfsim_mutex_lock(outer);
	perfsim_mutex_lock(inner);
	PERFSIM_EXPECT(!flag);
	flag = true;
	perfsim_pass_point("test.inside", NULL, 0, 0);
	flag = false;
	perfsim_mutex_unlock(outer);
	perfsim_mutex_unlock(inner);
}

static void lock_forward(void *data UNUSED)
{
	lock_both(&first, &second);
}

static void lock_backward(void *data UNUSED)
{
	lock_both(&second, &first);
}

static void spin(void *data UNUSED)
{
	if (!perfsim_spin_lock(&first))
		perfsim_spin_unlock(&first);
}

static void spin_masked(void *data)
{
	perfsim_irq_disable();
	spin(data);
	perfsim_irq_enable();
}

static void lock_and_read(void *data UNUSED)
{
	perfsim_rcu_read_lock();
	spin(data);
	perfsim_rcu_read_unlock();
}

static void lock_and_synchronize(void *data UNUSED)
{
	perfsim_mutex_lock(&first);
	perfsim_rcu_synchronize();
	perfsim_mutex_unlock(&first);
}

TEST(deadlocks)
{
	assert_fails(explore(lock_forward, lock_backward, NULL), "deadlock",
		     "CPU 0 waits for the second lock, which CPU 1 holds; "
		     "CPU 1 waits for the first lock, which CPU 0 holds");
	assert_fails(explore(spin, NULL, spin), "deadlock", "holds the first lock already");
	assert_fails(explore(lock_and_read, lock_and_synchronize, NULL), "deadlock",
		     "CPU 1 waits for a grace period");
	assert_passes(explore(lock_forward, lock_forward, NULL));
	assert_passes(explore(spin_masked, spin, spin));
}

static bool is_set(const void *data UNUSED)
{
	return flag;
}

static void wait_for_flag(void *data UNUSED)
{
	perfsim_wait_until(is_set, NULL, "the flag");
	PERFSIM_EXPECT(flag);
}

static void spin_for_flag(void *data UNUSED)
{
	while (!flag)
		perfsim_pass_point("test.spinning", NULL, 0, 0);
}

static void set_flag(void *data UNUSED)
{
	flag = true;
}

TEST(waits)
{
	assert_passes(explore(wait_for_flag, set_flag, NULL));
	assert_passes(explore(wait_for_flag, NULL, set_flag));
	assert_fails(explore(wait_for_flag, read_shared, NULL), "deadlock", "waits for the flag");
	assert_fails(explore(spin_for_flag, set_flag, NULL), "livelock", "after 500 steps");
	assert_contains(report.text, "... 490 more\n");
}

static void keep_lock(void *data UNUSED)
{
	perfsim_spin_lock(&second);
	perfsim_preempt_enable();
}

static void keep_reading(void *data UNUSED)
{
	perfsim_rcu_read_lock();
}

static void keep_preemption_off(void *data UNUSED)
{
	perfsim_preempt_disable();
}

static void keep_masked(void *data UNUSED)
{
	perfsim_irq_disable();
}

static void unlock_unheld(void *data UNUSED)
{
	perfsim_mutex_unlock(&first);
}

TEST(what_is_held_on_return)
{
	assert_fails(explore(set_flag, keep_lock, NULL), "lock-held",
		     "the body on CPU 1 returned with the second lock held");
	assert_fails(explore(set_flag, NULL, keep_lock), "lock-held", "an interrupt handler");
	assert_fails(explore(keep_reading, NULL, NULL), "unbalanced", "inside an RCU read section");
	assert_fails(explore(set_flag, NULL, keep_reading), "unbalanced", "an interrupt handler");
	assert_fails(explore(keep_preemption_off, NULL, NULL), "unbalanced", "preemption disabled");
	assert_fails(explore(set_flag, NULL, keep_preemption_off), "unbalanced", "preemption");
	assert_fails(explore(set_flag, keep_masked, NULL), "unbalanced", "interrupts masked");
	assert_fails(explore(unlock_unheld, NULL, NULL), "unbalanced", "does not hold");
}

static void sleep_while_reading(void *data)
{
	perfsim_rcu_read_lock();
	lock_forward(data);
	perfsim_rcu_read_unlock();
}

static void call_cpu_1(void *data)
{
	perfsim_interrupt_cpu(perfsim_current_machine(), 1, PERFSIM_HARDIRQ, set_flag, data);
}

TEST(a_softirq_may_not_call_another_cpu)
{
	assert_passes(explore(call_cpu_1, read_shared, NULL));
	assert_fails(perfsim_explore(SCENARIO(.bodies = { call_cpu_1, set_flag },
					      .interrupts = { { call_cpu_1, PERFSIM_SOFTIRQ, 0 } }),
				     EXHAUSTIVE(), &report),
		     "sleep-in-atomic", "a call to another CPU");
}

TEST(sleeping_where_one_cannot)
{
	assert_fails(explore(sleep_while_reading, NULL, NULL), "sleep-in-atomic", "RCU read");
	assert_fails(explore(set_flag, NULL, free_after_readers), "sleep-in-atomic", "hardirq");
	ck_assert_uint_eq(perfsim_misuse_count(), 0);
}

static struct perfsim_event *event;
static int descriptor, mapped_rings;

static void *map_ring(size_t length, void *data UNUSED)
{
	mapped_rings++;
	return memset(aligned_alloc(PERFSIM_PAGE_SIZE, length), 0, length);
}

static void unmap_ring(void *memory, size_t length UNUSED, void *data UNUSED)
{
	mapped_rings--;
	free(memory);
}

static void hold_resources(void *data)
{
	struct perfsim_machine *machine = perfsim_current_machine();
	const int id = perfsim_tracepoint_register(machine, &tracepoint_test_checked);
	struct perf_event_mmap_page *page;

	reset(data);
	PERFSIM_EXPECT_OK(
		perfsim_event_open(machine,
				   PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id,
						.sample_period = 1, .wakeup_events = 1),
				   -1, 1, NULL, 0, &event));
	PERFSIM_EXPECT_OK(perfsim_event_map(event, 1, &page));
	PERFSIM_EXPECT_OK(descriptor = perfsim_event_fd(event));
}

TEST(an_abandoned_run_gives_everything_back)
{
	const struct perfsim_scenario *scenario =
		SCENARIO(.machine = PERFSIM_OPTIONS(machine_options, .map_ring = map_ring,
						    .unmap_ring = unmap_ring),
			 .setup = hold_resources,
			 .bodies = { lock_forward, lock_backward, wait_for_flag });

	assert_result(perfsim_explore(scenario, NULL, &report), 1);
	ck_assert_int_gt(descriptor, 0);
	ck_assert_int_eq(fcntl(descriptor, F_GETFD), -1);
	ck_assert_int_eq(mapped_rings, 0);
	ck_assert_uint_eq(tracepoint_test_checked.enabled, 0);
	ck_assert_uint_eq(tracepoint_test_checked.machines, 0);
	ck_assert_int_eq(perfsim_current_cpu(), -1);
}

static void poll_for_an_hour(void *wanted)
{
	PERFSIM_EXPECT(!!(perfsim_event_poll(event, 3600 * 1000) & POLLIN) == *(bool *)wanted);
}

static void fire_if_wanted(void *wanted)
{
	if (*(bool *)wanted)
		trace_test_checked(1);
}

TEST_LOOP(a_poll_times_out_only_when_nothing_else_can_run, 2)
{
	assert_passes(perfsim_explore(SCENARIO(.setup = hold_resources, .teardown = release,
					       .bodies = { poll_for_an_hour, fire_if_wanted },
					       .data = &(bool){ _i }),
				      EXHAUSTIVE(), &report));
}

TEST(outside_a_run_a_failed_check_is_a_misuse)
{
	assert_misuse("check-failed", PERFSIM_EXPECT(flag));
	assert_misuse("no-cpu", ck_assert_int_eq(perfsim_mutex_lock(&first), -ENXIO));
}
