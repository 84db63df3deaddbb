/*
 * Tracing through libc's calls. What these tests write to does not exist in a real tracefs.
 */
#include "tests/intercept/plain.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#define OWN "/sys/kernel/tracing/instances/perfsim-test"
#define ENABLE OWN "/events/test/mark/enable"

static struct perfsim_machine *start(void)
{
	struct perfsim_machine *machine = RIG();

	assert_ok(perfsim_file_mkdir(machine, OWN));
	return machine;
}

static void echo(const char *text, const char *path)
{
	FILE *file = fopen(path, "w");

	ck_assert(file && fputs(text, file) >= 0 && !fclose(file));
}

static void *read_a_line(void *fd)
{
	char line[64] = "";

	ck_assert_int_gt(read(*(int *)fd, line, sizeof(line) - 1), 0);
	ck_assert_str_eq(line, "mark: value=2\n");
	return NULL;
}

TEST(trace_pipe_is_ready_and_wakes_its_reader_when_there_is_an_event)
{
	start();

	struct pollfd entry = { open(OWN "/trace_pipe", O_RDONLY | O_NONBLOCK), POLLIN, 0 };
	char line[64] = "";
	pthread_t reader;

	echo("1", ENABLE);
	echo("0", OWN "/options/context-info");
	ck_assert_int_eq(poll(&entry, 1, 0), 0);
	assert_errno(read(entry.fd, line, sizeof(line)), EAGAIN);
	mark_range(1, 1);
	ck_assert_int_eq(poll(&entry, 1, 0), 1);
	ck_assert(read(entry.fd, line, 5) == 5 && read(entry.fd, line + 5, 50) == 9);
	ck_assert_str_eq(line, "mark: value=1\n");

	ck_assert(!fcntl(entry.fd, F_SETFL, 0) &&
		  !pthread_create(&reader, NULL, read_a_line, &entry.fd));
	mark_range(2, 2);
	ck_assert(!pthread_join(reader, NULL));
	assert_errno(remove(OWN), EBUSY);
	ck_assert(!close(entry.fd) && !remove(OWN));
	assert_errno(access(OWN, F_OK), ENOENT);
}

TEST(splice_moves_only_whole_pages_and_poll_waits_for_buffer_percent)
{
	start();

	struct pollfd entry = { open(OWN "/per_cpu/cpu0/trace_pipe_raw", O_RDONLY | O_NONBLOCK),
				POLLIN, 0 };
	uint64_t page[PERFSIM_PAGE_SIZE / sizeof(uint64_t)];
	int ends[2];

	ck_assert(!pipe(ends));
	echo("31", OWN "/buffer_size_kb"); /* 8 pages, each for 255 marks */
	echo("1", ENABLE);
	mark_range(1, 254);
	assert_errno(splice(entry.fd, NULL, ends[1], NULL, 8 * sizeof(page), 0), EAGAIN);
	mark_range(255, 2 * 255);
	ck_assert_int_eq(poll(&entry, 1, 0), 0);
	mark_range(1, 4 * 255 + 1);
	ck_assert_int_eq(poll(&entry, 1, 0), 1);
	ck_assert_int_eq(splice(entry.fd, NULL, ends[1], NULL, 8 * sizeof(page), 0),
			 6 * sizeof(page));
	ck_assert(read(ends[0], page, sizeof(page)) == sizeof(page) && page[1] == 4080);
	ck_assert(read(entry.fd, page, sizeof(page)) == sizeof(page) && page[1] == 16);
	assert_errno(read(entry.fd, page, sizeof(page)), EAGAIN);
	ck_assert(!close(dup(entry.fd)) && read(entry.fd, page, sizeof(page)) == 0);
	ck_assert(!close(entry.fd) && !close(ends[0]) && !close(ends[1]));
}

PERFSIM_TRACEPOINT(test, gone, NULL, PERFSIM_INT(int, value));
PERFSIM_TRACEPOINT(test, heir, NULL, PERFSIM_INT(int, value));

TEST(a_file_that_outlives_its_event_does_not_enable_the_next_with_that_id)
{
	struct perfsim_machine *machine = start();
	const int id = perfsim_tracepoint_register(machine, &tracepoint_test_gone);
	const int fd = open(OWN "/events/test/gone/enable", O_WRONLY);
	char text[8];

	assert_ok(perfsim_tracepoint_unregister(machine, &tracepoint_test_gone));
	ck_assert_int_eq(perfsim_tracepoint_register(machine, &tracepoint_test_heir), id);
	assert_errno(write(fd, "1", 1), ENODEV);
	ck_assert_int_eq(perfsim_file_read(machine, OWN "/set_event", text, sizeof(text)), 0);
	ck_assert(!close(fd));
}

TEST(splice_takes_nothing_from_a_pipe_that_is_not_open_for_reading)
{
	struct perfsim_machine *machine = start();
	const int named = open(OWN "/trace_pipe", O_PATH), set = epoll_create1(0);
	const int written = open(OWN "/trace_pipe", O_WRONLY);
	char line[64];
	int ends[2];

	ck_assert(named >= 0 && written >= 0 && !pipe(ends));
	echo("1", ENABLE);
	echo("0", OWN "/options/context-info");
	mark_range(1, 1);
	assert_errno(splice(named, NULL, ends[1], NULL, sizeof(line), 0), EBADF);
	assert_errno(splice(written, NULL, ends[1], NULL, sizeof(line), 0), EBADF);
	assert_errno(
		epoll_ctl(set, EPOLL_CTL_ADD, named, &(struct epoll_event){ .events = EPOLLIN }),
		EBADF);
	ck_assert(!close(named) && !close(written) && !close(set));
	ck_assert(!close(ends[0]) && !close(ends[1]));
	assert_ok(perfsim_file_read(machine, OWN "/trace_pipe", line, sizeof(line)));
	ck_assert_str_eq(line, "mark: value=1\n");
}

TEST(a_long_write_of_pids_is_not_cut_inside_one)
{
	struct perfsim_machine *machine = start();
	const int fd = open(OWN "/set_event_pid", O_WRONLY);
	char pids[6001], listed[2 * sizeof(pids)];
	size_t size = 0;

	for (int pid = 10000; pid < 11000; pid++)
		size += sprintf(pids + size, "%d\n", pid);
	for (ssize_t done = 0, taken; done < (ssize_t)size; done += taken) {
		taken = write(fd, pids + done, size - done);
		ck_assert_int_gt(taken, 0);
	}
	ck_assert(!close(fd));
	assert_ok(perfsim_file_read(machine, OWN "/set_event_pid", listed, sizeof(listed)));
	ck_assert(!strcmp(listed, pids));
}

TEST(a_probes_line_with_a_nul_is_refused_after_the_lines_before_it)
{
	static const char alone[] = "p:alone work",
			  lines[] = "p:first work\np:cut work\0p:last work\n";
	struct perfsim_machine *machine = start();
	const int fd = open(OWN "/../../kprobe_events", O_WRONLY | O_APPEND);
	char listed[128];

	assert_ok(perfsim_memory_add_symbol(perfsim_machine_memory(machine), "work",
					    0xffffffff81200000, 0x100));
	assert_errno(write(fd, alone, sizeof(alone)), EINVAL);
	assert_errno(write(fd, lines, sizeof(lines) - 1), EINVAL);
	ck_assert(!close(fd));
	assert_ok(perfsim_file_read(machine, "/sys/kernel/tracing/kprobe_events", listed,
				    sizeof(listed)));
	ck_assert_str_eq(listed, "p:kprobes/first work\n");
}

TEST(rmdir_removes_nothing_by_a_path_that_ends_in_dots)
{
	char scratch[] = "/tmp/perfsim-dots-XXXXXX", path[128];

	start();
	assert_errno(rmdir(OWN "/."), EINVAL);
	assert_errno(rmdir(OWN "/events/.."), ENOTEMPTY);
	ck_assert(mkdtemp(scratch));
	snprintf(path, sizeof(path), OWN "/../../../../..%s/.", scratch);
	assert_errno(rmdir(path), EINVAL);
	ck_assert(!rmdir(scratch) && !rmdir(OWN "/"));
}

TEST(a_link_of_the_hosts_leads_to_the_machines_file)
{
	struct perfsim_machine *machine = start();
	struct stat status;
	char text[64] = "", scratch[] = "/tmp/perfsim-links-XXXXXX";
	const int before = open(".", O_PATH);

	ck_assert(mkdtemp(scratch) && !chdir(scratch));
	ck_assert(!symlink(OWN, "folder") && !symlink("folder/events/test/mark/enable", "file"));
	echo("1", "file");
	assert_ok(perfsim_file_read(machine, OWN "/set_event", text, sizeof(text)));
	ck_assert_str_eq(text, "test:mark\n");

	ck_assert(!stat("folder", &status) && S_ISDIR(status.st_mode));
	ck_assert(!lstat("folder", &status) && S_ISLNK(status.st_mode));
	ck_assert_int_eq(readlink("folder", text, sizeof(text)), strlen(OWN));
	assert_errno(open("file", O_RDONLY | O_NOFOLLOW), ELOOP);
	assert_errno(open("file", O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);
	assert_errno(rename("folder/trace", "moved"), EXDEV);
	assert_errno(rename("folder/trace", "folder/moved"), EPERM);
	ck_assert(!freopen("file", "w", stdout) && errno == EOPNOTSUPP);
	ck_assert(!rename("file", "renamed") && !unlink("renamed") && !unlink("folder"));
	ck_assert(!access(ENABLE, W_OK));
	ck_assert(!fchdir(before) && !close(before) && !rmdir(scratch));
}
