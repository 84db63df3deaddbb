/*
 * ftrace's ring with its writer and its readers on threads that run freely.
 */
#include "tests/ftrace_ring/serial.h"
#include "tests/support/test.h"

#include <pthread.h>

#define THREAD_EVENTS 20000

static void *write_on_cpu_1(void *buffer)
{
	assert_ok(perfsim_cpu_enter(((struct ftrace_buffer *)buffer)->machine, 1));
	for (uint32_t serial = 1; serial <= THREAD_EVENTS; serial++)
		assert_that(write_serial(buffer, serial, 12 + serial % 64 * FTRACE_WORD));
	perfsim_cpu_leave();
	return NULL;
}

TEST(a_reader_on_another_thread_gets_or_is_told_of_every_event)
{
	struct perfsim_machine *machine;
	struct ftrace_event event;
	pthread_t writer;

	assert_ok(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 2), &machine));

	struct ftrace_buffer *buffer = ftrace_buffer_create(machine, NULL, NULL);
	struct ftrace_iterator *iterator = ftrace_iterator_create(buffer, 1);

	assert_ok(ftrace_buffer_allocate(buffer));
	ck_assert_int_eq(pthread_create(&writer, NULL, write_on_cpu_1, buffer), 0);
	for (uint32_t last = 0; last < THREAD_EVENTS;) {
		if (ftrace_iterator_peek(iterator, &event))
			assert_that(serial_of(event.data, event.size) > last);
		if (!ftrace_consume(buffer, 1, &event)) {
			sched_yield();
			continue;
		}
		last += 1 + event.lost;
		assert_that(serial_of(event.data, event.size) == last);
	}
	pthread_join(writer, NULL);
	ftrace_iterator_free(iterator);
	ftrace_buffer_destroy(buffer);
	assert_ok(perfsim_machine_destroy(machine));
}
