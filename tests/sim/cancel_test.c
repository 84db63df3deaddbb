/*
 * pthread_cancel(): a wait ends, no other call is cut short, and the machine goes on either way.
 */
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static struct perfsim_machine *machine;
static struct perfsim_event *event;
static bool finished, waiting;

static pthread_t start(void *(*body)(void *data), void *data)
{
	pthread_t thread;

	ck_assert_int_eq(pthread_create(&thread, NULL, body, data), 0);
	return thread;
}

static void assert_cancelled(pthread_t thread)
{
	void *result;

	pthread_join(thread, &result);
	ck_assert_ptr_eq(result, PTHREAD_CANCELED);
}

/* No lock is held, CPU 1 is free and unmasked, and a hit there is counted. */
static void assert_machine_is_whole(void)
{
	struct perfsim_event *counter = open_on(MARKS(), -1, 1);

	assert_ok(perfsim_cpu_enter(machine, 1));
	trace_test_mark(1);
	assert_ok(perfsim_cpu_enter(machine, 0));
	assert_count(counter, 1);
}

static void nothing(void *unused UNUSED)
{
}

/* Only by way of a handler does AddressSanitizer hear that a cancelled thread's frames are gone. */
static void be_cancelled(void *unused UNUSED)
{
	pthread_cleanup_push(nothing, NULL);
	pthread_testcancel();
	pthread_cleanup_pop(false);
}

static void close_with_descriptor(void)
{
	perfsim_event_fd(event);
	perfsim_event_close(event);
}

static void on_wakeup(struct perfsim_event *woken UNUSED, void *unused UNUSED)
{
	be_cancelled(NULL);
}

static void hit_that_wakes(void)
{
	trace_test_mark(1);
}

static void interrupt_here_and_there(void)
{
	perfsim_interrupt(PERFSIM_NMI, be_cancelled, NULL);
	perfsim_interrupt_cpu(machine, 0, PERFSIM_HARDIRQ, be_cancelled, NULL);
}

static void observe(const struct perfsim_point *point UNUSED, void *unused UNUSED)
{
	be_cancelled(NULL);
}

static void pass_points(void)
{
	perfsim_observe(machine, observe, NULL);
	perfsim_inject_at(machine, "record.begun", 1, PERFSIM_TASK, be_cancelled, NULL);
	trace_test_mark(1);
}

static void poll_inside(const struct perfsim_point *point, void *unused UNUSED)
{
	if (!strcmp(point->name, "lock.wanted"))
		perfsim_event_poll(event, 1);
}

static void poll_within_a_call(void)
{
	perfsim_observe(machine, poll_inside, NULL);
	perfsim_event_count(event);
	perfsim_observe(machine, NULL, NULL);
}

static void write_a_file(void)
{
	struct perfsim_timeline *timeline;

	perfsim_timeline_create(NULL, &timeline);
	perfsim_timeline_write_html(timeline, "page.html");
	perfsim_timeline_destroy(timeline);
}

static void search(void)
{
	static struct perfsim_report report;

	perfsim_cpu_leave();
	perfsim_explore(PERFSIM_OPTIONS(scenario, .bodies = { nothing, nothing }),
			PERFSIM_OPTIONS(search, .runs = 2), &report);
}

static void another_machine(void)
{
	struct perfsim_machine *other;
	struct perfsim_event *clock;

	perfsim_machine_create(NULL, &other);
	perfsim_event_open(other, SOFTWARE(CPU_CLOCK), -1, 0, NULL, 0, &clock);
	perfsim_event_fd(clock);
	perfsim_machine_destroy(other);
}

static int step(struct perfsim_job *job UNUSED)
{
	be_cancelled(NULL);
	return PERFSIM_STEP_EXIT;
}

static void schedule(void)
{
	static struct perfsim_job job = {
		.size = sizeof(job), .step = step, .bound = true, .cpu = 1
	};

	perfsim_task_fork(NULL, &job.task);
	perfsim_schedule((struct perfsim_job *[]){ &job }, 1, 0);
}

static void pin(void)
{
	perfsim_cpu_pin();
}

static void (*const calls[])(void) = {
	close_with_descriptor,
	hit_that_wakes,
	interrupt_here_and_there,
	pass_points,
	poll_within_a_call,
	write_a_file,
	search,
	another_machine,
	pin,
	schedule,
};

/* Check's assertions write to a file, and so are cancellation points: there is none in here. */
static void *call_while_cancelled(void *number)
{
	perfsim_cpu_enter(machine, 1);
	pthread_cancel(pthread_self());
	calls[*(const int *)number]();
	finished = true;
	be_cancelled(NULL);
	return NULL;
}

TEST_LOOP(a_call_finishes_and_the_request_waits, ARRAY_SIZE(calls))
{
	test_enter_scratch_folder();
	machine = RIG(.cpus = 2, .points = true);
	event = open_on(MARK_SAMPLES(.wakeup_events = 1), -1, 1);
	map_pages(event, 1);
	assert_ok(perfsim_event_fd(event));
	assert_ok(perfsim_event_on_wakeup(event, on_wakeup, NULL));

	assert_cancelled(start(call_while_cancelled, &_i));
	ck_assert(finished);
	ck_assert_int_eq(access("page.html", F_OK) == 0, calls[_i] == write_a_file);
	assert_machine_is_whole();
}

static bool is_never_ready(const void *unused UNUSED)
{
	store_release(waiting, true);
	return false;
}

static void note_sleep(const struct perfsim_point *point, void *unused UNUSED)
{
	if (!strcmp(point->name, "lock.released"))
		store_release(waiting, true);
}

enum wait {
	POLL_ON_A_CPU,
	POLL_ON_NO_CPU,
	POLL_OF_A_CLOSED_EVENT,
	WAIT_UNTIL,
	WAIT_COUNT,
};

static void *wait_for_ever(void *number)
{
	const enum wait wait = *(const int *)number;

	if (wait != POLL_ON_NO_CPU)
		perfsim_cpu_enter(machine, 1);
	if (wait == WAIT_UNTIL)
		perfsim_wait_until(is_never_ready, NULL, NULL);
	else
		perfsim_event_poll(event, -1);
	return NULL;
}

TEST_LOOP(a_wait_is_cancelled_and_leaves_nothing, WAIT_COUNT)
{
	machine = RIG(.cpus = 2, .points = true);
	event = open_on(MARK_SAMPLES(), -1, 0);

	struct perfsim_event *owner = open_on(SOFTWARE(DUMMY), -1, 0);

	map_pages(owner, 1);
	assert_ok(perfsim_event_set_output(event, owner));
	assert_ok(perfsim_observe(machine, note_sleep, NULL));

	const pthread_t thread = start(wait_for_ever, &_i);

	while (!load_acquire(waiting))
		sched_yield();
	if (_i == POLL_OF_A_CLOSED_EVENT)
		assert_ok(perfsim_event_close(event));
	pthread_cancel(thread);
	assert_cancelled(thread);
	if (_i != POLL_OF_A_CLOSED_EVENT)
		assert_ok(perfsim_event_close(event));
	ck_assert_msg(!perfsim_tracepoint_enabled(&tracepoint_test_mark), "the event lives on");
	assert_machine_is_whole();
}

static void *poll_while_cancelled(void *unused UNUSED)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	pthread_cancel(pthread_self());
	finished = perfsim_event_poll(event, 2) == 0;
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	perfsim_event_poll(event, 0);
	return NULL;
}

TEST(poll_obeys_the_threads_state_and_acts_even_with_no_wait)
{
	machine = RIG();
	event = open_self(MARK_SAMPLES());
	map_pages(event, 1);
	assert_cancelled(start(poll_while_cancelled, NULL));
	ck_assert(finished);
}

static void on_overflow(struct perfsim_event *counter UNUSED,
			const struct perfsim_overflow *overflow UNUSED, void *unused UNUSED)
{
	be_cancelled(NULL);
}

TEST(a_thread_that_is_cancelled_in_a_hit_is_reported_and_its_cpu_is_mended)
{
	int hit = 1;

	ck_assert(calls[hit] == hit_that_wakes);
	machine = RIG(.cpus = 2);
	assert_ok(perfsim_counter_create(machine, MARK_SAMPLES(), NULL, 1, on_overflow, NULL,
					 &event));
	assert_misuse("unbalanced", assert_cancelled(start(call_while_cancelled, &hit)));
	ck_assert(!finished);
	assert_ok(perfsim_event_close(event)); /* its grace period does not wait for the thread */
	assert_machine_is_whole();
}
