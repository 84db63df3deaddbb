/*
 * count PROGRAM [ARGUMENT...]: run a program, and print how many instructions it took. It is
 * perf stat without the time that perf takes to start.
 */
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const struct perf_event_attr attr = { .size = sizeof(attr),
					      .config = PERF_COUNT_HW_INSTRUCTIONS,
					      .disabled = 1,
					      .inherit = 1,
					      .enable_on_exec = 1,
					      .exclude_kernel = 1 };
	const int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	uint64_t count;
	int status;

	if (argc < 2)
		errx(2, "name a program");
	if (fd < 0)
		err(1, "perf_event_open");
	if (fork() == 0) {
		execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	}
	if (wait(&status) < 0 || status || read(fd, &count, sizeof(count)) != sizeof(count) ||
	    !count)
		errx(1, "%s failed, or was not counted", argv[1]);
	printf("%" PRIu64 "\n", count);
	return 0;
}
