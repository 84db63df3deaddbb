/*
 * A profiler that knows nothing of perfsim reads a recording, on a thread of its own.
 */
#include "tests/intercept/plain.h"
#include "tests/playback/recordings.h"

#include <poll.h>
#include <pthread.h>

#define ATTR                                                                            \
	SOFTWARE(CPU_CLOCK, .sample_period = 1000000, .inherit = 1, .wakeup_events = 1, \
		 .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

static struct pollfd fds[WIDE_CPUS];
static struct perfsim_reader readers[WIDE_CPUS];
static int samples;
static uint64_t helper_time = UINT64_MAX;

/* Until the workload and all that it started have exited. */
static void *profile(void *unused UNUSED)
{
	for (int open = WIDE_CPUS; open;) {
		assert_that(poll(fds, WIDE_CPUS, -1) > 0);
		for (int cpu = 0; cpu < WIDE_CPUS; cpu++) {
			struct perfsim_sample sample;

			for (; perfsim_reader_next_sample(&readers[cpu], &sample) > 0; samples++)
				if (cpu == 0 && sample.tid == WIDE_HELPER)
					helper_time = min_u64(helper_time, sample.time);
			if (fds[cpu].revents & POLLHUP) {
				fds[cpu].fd = ~fds[cpu].fd;
				open--;
			}
		}
	}
	return NULL;
}

TEST(a_plain_profiler_follows_the_recorded_workload)
{
	struct perfsim_machine *machine = RIG(.recording = WIDE);
	struct perf_event_mmap_page *pages[WIDE_CPUS];
	pthread_t thread;

	for (int cpu = 0; cpu < WIDE_CPUS; cpu++) {
		fds[cpu] = (struct pollfd){ sys_open(ATTR, WIDE_WORKLOAD, cpu, -1, 0), POLLIN, 0 };
		ck_assert_int_ge(fds[cpu].fd, 0);
		pages[cpu] = map_fd(fds[cpu].fd);
		assert_ok(perfsim_reader_init(&readers[cpu], pages[cpu], ATTR, 0));
	}
	ck_assert_int_eq(pthread_create(&thread, NULL, profile, NULL), 0);
	while (assert_ok(perfsim_playback_play(machine, 10)))
		continue;
	ck_assert_int_eq(pthread_join(thread, NULL), 0);
	ck_assert_int_eq(samples, WIDE_WORKLOAD_CLOCKS);
	ck_assert_uint_eq(helper_time, WIDE_HELPER_TIME);
	for (int cpu = 0; cpu < WIDE_CPUS; cpu++)
		ck_assert(!munmap(pages[cpu], RING_SIZE) && !close(~fds[cpu].fd));
}
