/*
 * A small profiler of page faults: a ring for each CPU, and a thread that reads them.
 */
#include "profiler.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_CPUS 64
#define PAGE_BYTES 4096
#define RING_BYTES (2 * (size_t)PAGE_BYTES)

struct profiler {
	int count;
	struct pollfd waits[MAX_CPUS + 1]; /* each ring's event, and then the order to stop */
	struct perf_event_mmap_page *rings[MAX_CPUS];
	struct profile profile;
	pthread_t thread;
	bool is_started;
	int error; /* that ended the thread */
};

static int open_event(int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_ADDR,
					.build_id = 1, /* since Linux 5.12 */
					.wakeup_events = 1 };
	long fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 && errno == EINVAL) {
		attr.build_id = 0;
		fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	}
	return (int)fd;
}

static int add_cpu(struct profiler *profiler, int cpu)
{
	const int fd = open_event(cpu);

	if (fd < 0)
		return errno == ENODEV ? 0 : errno;

	void *ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED) {
		const int error = errno;

		close(fd);
		return error;
	}
	profiler->rings[profiler->count] = ring;
	profiler->waits[profiler->count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
	return 0;
}

int profiler_open(struct profiler **opened)
{
	const long cpus = sysconf(_SC_NPROCESSORS_CONF);
	struct profiler *profiler = cpus <= MAX_CPUS ? calloc(1, sizeof(*profiler)) : NULL;
	int error = profiler ? 0 : ENOMEM;

	for (int cpu = 0; !error && cpu < cpus; cpu++)
		error = add_cpu(profiler, cpu);
	if (error && profiler)
		profiler_close(profiler, &(struct profile){ 0 });
	*opened = error ? NULL : profiler;
	return error;
}

/* Records are whole words, so a word never crosses the end of the ring. */
static const void *word_at(const struct perf_event_mmap_page *ring, uint64_t position)
{
	return (const char *)ring + PAGE_BYTES + position % PAGE_BYTES;
}

static void read_ring(struct perf_event_mmap_page *ring, struct profile *profile)
{
	const uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t position = ring->data_tail;

	while (position < head) {
		const struct perf_event_header *header = word_at(ring, position);
		const uint64_t *address = word_at(ring, position + sizeof(*header));

		if (header->type == PERF_RECORD_SAMPLE)
			profile->faults[*address / PAGE_BYTES % PROFILE_PAGES]++;
		position += header->size ?: sizeof(*header);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

void profiler_collect(struct profiler *profiler)
{
	for (int i = 0; i < profiler->count; i++)
		read_ring(profiler->rings[i], &profiler->profile);
}

static void *read_until_stopped(void *data)
{
	struct profiler *profiler = data;

	while (!profiler->error && !profiler->waits[profiler->count].revents) {
		if (poll(profiler->waits, profiler->count + 1, -1) < 0 && errno != EINTR)
			profiler->error = errno;
		profiler_collect(profiler);
	}
	return NULL;
}

int profiler_start(struct profiler *profiler)
{
	const int stop = eventfd(0, EFD_CLOEXEC);

	if (stop < 0)
		return errno;
	profiler->waits[profiler->count] = (struct pollfd){ .fd = stop, .events = POLLIN };

	const int error = pthread_create(&profiler->thread, NULL, read_until_stopped, profiler);

	if (error)
		close(stop);
	profiler->is_started = !error;
	return error;
}

int profiler_close(struct profiler *profiler, struct profile *profile)
{
	if (profiler->is_started) {
		eventfd_write(profiler->waits[profiler->count].fd, 1);
		pthread_join(profiler->thread, NULL);
		close(profiler->waits[profiler->count].fd);
	}
	profiler_collect(profiler);
	for (int i = 0; i < profiler->count; i++) {
		munmap(profiler->rings[i], RING_BYTES);
		close(profiler->waits[i].fd);
	}

	const int error = profiler->error;

	*profile = profiler->profile;
	free(profiler);
	return error;
}
