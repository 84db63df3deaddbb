#undef NDEBUG /* the asserts are the test */
#include <assert.h>
#include <perfsim/perfsim.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The code under test. It knows nothing of perfsim. */
static uint64_t count_instructions(void (*function)(void))
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS };
	const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	uint64_t count = 0;

	function();
	if (read(fd, &count, sizeof(count)) != sizeof(count))
		perror("read");
	close(fd);
	return count;
}

static void workload(void)
{
	perfsim_run(PERFSIM_OPTIONS(work, .instructions = 12345));
}

int main(void)
{
	struct perfsim_machine *machine;

	assert(perfsim_machine_create(NULL, &machine) == 0);
	assert(count_instructions(workload) == 12345);
	puts("perf_event_open() and read() gave exactly 12345 instructions");
	return perfsim_machine_destroy(machine);
}
