/*
 * CPUs, their threads and contexts, and the misuse of them.
 */
#include "tests/support/rig.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct perfsim_machine *machine;
static char order[64];

static void note(void *letter)
{
	order[strlen(order)] = *(const char *)letter;
}

static void on_a_thread(void *(*function)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, NULL);
	pthread_join(thread, NULL);
}

TEST(the_creator_lands_on_cpu_0_in_a_task)
{
	ck_assert_int_eq(perfsim_current_cpu(), -1);
	machine = RIG(.cpus = PERFSIM_MAX_CPUS);
	ck_assert_ptr_eq(perfsim_current_machine(), machine);
	ck_assert_int_eq(perfsim_current_cpu(), 0);
	ck_assert_int_eq(perfsim_current_context(), PERFSIM_TASK);
	ck_assert_int_eq(perfsim_task_pid(perfsim_current_task()), PERFSIM_FIRST_PID);

	assert_ok(perfsim_cpu_enter(machine, 1023));
	ck_assert_str_eq(perfsim_task_comm(perfsim_current_task()), "swapper/1023");
	ck_assert_int_eq(perfsim_cpu_enter(machine, 1024), -EINVAL);
	assert_ok(perfsim_cpu_enter(machine, 0));
	ck_assert_str_eq(perfsim_task_comm(perfsim_current_task()), "main");
}

TEST(bad_options_are_refused)
{
	const struct perfsim_machine_options *const bad[] = {
		PERFSIM_OPTIONS(machine_options, .cpus = 1025),
		PERFSIM_OPTIONS(machine_options, .cpus = -1),
		PERFSIM_OPTIONS(machine_options, .hz = 10001),
		PERFSIM_OPTIONS(machine_options, .clock = 99),
		&(struct perfsim_machine_options){ .cpus = 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_int_eq(perfsim_machine_create(bad[i], &machine), -EINVAL);
	machine = RIG();
	ck_assert_int_eq(perfsim_machine_set(machine, PERFSIM_MAX_SAMPLE_RATE, 0), -EINVAL);
	ck_assert_int_eq(perfsim_machine_set(machine, 99, 1), -EINVAL);
}

TEST(interrupts_wait_for_their_context_and_keep_their_order)
{
	RIG();
	assert_ok(perfsim_bh_disable());
	ck_assert_int_eq(perfsim_irq_disable(), 0);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_SOFTIRQ, note, "s"), 1);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_HARDIRQ, note, "h"), 1);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_HARDIRQ, note, "H"), 1);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_NMI, note, "n"), 0);
	ck_assert_str_eq(order, "n");
	assert_ok(perfsim_irq_enable());
	ck_assert_str_eq(order, "nhH");
	assert_ok(perfsim_bh_enable());
	ck_assert_str_eq(order, "nhHs");
}

static void raise_from_an_nmi(void *unused UNUSED)
{
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_SOFTIRQ, note, "s"), 1);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_HARDIRQ, note, "h"), 1);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_NMI, note, "n"), 1);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_NMI, note, "x"), -EBUSY);
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_TASK, note, "x"), -EINVAL);
	note("N");
}

TEST(an_nmi_never_nests_and_one_more_is_latched)
{
	RIG();
	assert_ok(perfsim_interrupt(PERFSIM_NMI, raise_from_an_nmi, NULL));
	ck_assert_str_eq(order, "Nnhs");
}

TEST(only_so_many_handlers_can_wait)
{
	RIG();
	assert_ok(perfsim_irq_disable());
	for (int i = 0; i < PERFSIM_MAX_WAITING_HANDLERS; i++)
		assert_ok(perfsim_interrupt(PERFSIM_HARDIRQ, note, "h"));
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_HARDIRQ, note, "x"), -EBUSY);
	assert_ok(perfsim_irq_enable());
	ck_assert_uint_eq(strlen(order), PERFSIM_MAX_WAITING_HANDLERS);
}

static void leak_preemption(void *unused UNUSED)
{
	perfsim_preempt_disable();
}

static void unmask(void *unused UNUSED)
{
	perfsim_irq_enable();
}

static void try_to_sleep(void *unused UNUSED)
{
	ck_assert_int_eq(try_open(MARKS(), 0, -1, NULL, 0), -EDEADLK);
}

TEST(misuse_is_reported_by_name_and_changes_nothing)
{
	machine = RIG(.cpus = 2);
	assert_misuse("unbalanced", ck_assert_int_eq(perfsim_preempt_enable(), -EINVAL));
	assert_misuse("unbalanced", perfsim_bh_enable());
	assert_misuse("unbalanced", perfsim_migrate_enable());
	assert_misuse("unbalanced", perfsim_interrupt(PERFSIM_HARDIRQ, leak_preemption, NULL));
	assert_misuse("unbalanced", perfsim_interrupt(PERFSIM_NMI, unmask, NULL));
	for (enum perfsim_context context = PERFSIM_SOFTIRQ; context <= PERFSIM_NMI; context++)
		assert_misuse("sleep-in-atomic", perfsim_interrupt(context, try_to_sleep, NULL));

	assert_ok(perfsim_preempt_disable());
	assert_misuse("sleep-in-atomic", perfsim_cpu_enter(machine, 1));
	assert_misuse("sleep-in-atomic", perfsim_task_switch(NULL));
	assert_ok(perfsim_preempt_enable());
	assert_ok(perfsim_irq_disable());
	assert_misuse("sleep-in-atomic", perfsim_interrupt_cpu(machine, 1, PERFSIM_NMI, note, "x"));
	assert_ok(perfsim_irq_enable());

	assert_ok(perfsim_cpu_leave());
	assert_misuse("no-cpu", ck_assert_int_eq(perfsim_preempt_disable(), -ENXIO));
	assert_misuse("no-cpu", perfsim_delay(1));
}

static void *end_on_cpu_1_masked(void *unused UNUSED)
{
	ck_assert_int_eq(perfsim_cpu_enter(machine, 0), -EBUSY);
	assert_ok(perfsim_cpu_enter(machine, 1));
	assert_ok(perfsim_irq_disable());
	return NULL;
}

TEST(a_cpu_has_one_thread_and_is_left_when_that_ends)
{
	machine = RIG(.cpus = 2);
	assert_misuse("unbalanced", on_a_thread(end_on_cpu_1_masked));
	assert_ok(perfsim_cpu_enter(machine, 1));
	ck_assert_int_eq(perfsim_irq_disable(), 0);
	assert_ok(perfsim_irq_enable());
}

static sem_t entered, may_leave;

static void *block_on_cpu_1(void *unused UNUSED)
{
	assert_ok(perfsim_cpu_enter(machine, 1));
	sem_post(&entered);
	sem_wait(&may_leave);
	return NULL;
}

static pthread_t start_blocked_owner(void)
{
	pthread_t thread;

	sem_init(&entered, 0, 0);
	sem_init(&may_leave, 0, 0);
	pthread_create(&thread, NULL, block_on_cpu_1, NULL);
	sem_wait(&entered);
	return thread;
}

static void finish(pthread_t owner)
{
	sem_post(&may_leave);
	pthread_join(owner, NULL);
}

static void note_place(void *unused UNUSED)
{
	note(&"01"[perfsim_current_cpu()]);
	note(&"tshn"[perfsim_current_context()]);
}

TEST(a_call_ends_though_the_owner_is_blocked_elsewhere)
{
	machine = RIG(.cpus = 2);

	const pthread_t owner = start_blocked_owner();

	for (enum perfsim_context context = PERFSIM_SOFTIRQ; context <= PERFSIM_NMI; context++)
		assert_ok(perfsim_interrupt_cpu(machine, 1, context, note_place, NULL));
	ck_assert_str_eq(order, "1s1h1n");
	ck_assert_int_eq(perfsim_cpu_set_online(machine, 1, false), -EBUSY);
	assert_misuse("machine-in-use", ck_assert_int_eq(perfsim_machine_destroy(machine), -EBUSY));
	finish(owner);
}

enum {
	CALLERS = 3,
	CALLS = 1500
};

/* Plain variables: only mutual exclusion on each CPU keeps them right. */
static struct {
	uint64_t sum;
	bool is_masked;
} per_cpu[CALLERS];

static void add_one(void *unused UNUSED)
{
	assert_that(!per_cpu[perfsim_current_cpu()].is_masked);
	per_cpu[perfsim_current_cpu()].sum++;
}

static void *call_the_others(void *number)
{
	const int own = *(const int *)number;

	assert_ok(perfsim_cpu_enter(machine, own));
	for (int i = 0; i < CALLS; i++) {
		assert_ok(perfsim_interrupt_cpu(machine, (own + 1 + i % 2) % CALLERS,
						PERFSIM_HARDIRQ, add_one, NULL));
		assert_ok(perfsim_irq_disable());
		per_cpu[own].is_masked = true;
		per_cpu[own].sum++;
		if (i % 64 == 0)
			sched_yield();
		per_cpu[own].is_masked = false;
		assert_ok(perfsim_irq_enable());
	}
	return NULL;
}

TEST(cpus_that_call_each_other_never_run_as_one_at_once)
{
	static int numbers[CALLERS] = { 0, 1, 2 };
	pthread_t threads[CALLERS];

	machine = RIG(.cpus = CALLERS);
	assert_ok(perfsim_cpu_leave());
	for (int i = 0; i < CALLERS; i++)
		pthread_create(&threads[i], NULL, call_the_others, &numbers[i]);
	for (int i = 0; i < CALLERS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < CALLERS; i++)
		ck_assert_uint_eq(per_cpu[i].sum, 2 * CALLS);
}

TEST(pinning_binds_the_thread_within_what_is_allowed)
{
	cpu_set_t allowed, bound;

	machine = RIG(.cpus = 600);
	ck_assert_int_eq(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	assert_ok(perfsim_cpu_enter(machine, 599));

	const int host_cpu = assert_ok(perfsim_cpu_pin());

	ck_assert_int_eq(sched_getaffinity(0, sizeof(bound), &bound), 0);
	ck_assert_int_eq(CPU_COUNT(&bound), 1);
	ck_assert(CPU_ISSET(host_cpu, &bound) && CPU_ISSET(host_cpu, &allowed));
	ck_assert_int_eq(sched_setaffinity(0, sizeof(allowed), &allowed), 0);
}

/* In a child, fire and read. Returns the count, or the errno. */
static int count_in_a_child(struct perfsim_event *event)
{
	int status;

	if (!fork()) {
		perfsim_set_misuse_handler(NULL, NULL);
		mark_range(1, 3);
		_exit((int)llabs(perfsim_event_count(event)));
	}
	wait(&status);
	return WEXITSTATUS(status);
}

TEST(a_forked_child_can_use_only_a_machine_that_is_all_its_own)
{
	machine = RIG(.cpus = 2);

	struct perfsim_event *event = open_self(MARKS());

	ck_assert_int_eq(count_in_a_child(event), 3);
	assert_count(event, 0);

	const pthread_t owner = start_blocked_owner();

	ck_assert_int_eq(count_in_a_child(event), EOWNERDEAD);
	finish(owner);
	ck_assert_int_eq(count_in_a_child(event), 3);
	assert_ok(perfsim_event_fd(event));
	ck_assert_int_eq(count_in_a_child(event), EOWNERDEAD);
}
