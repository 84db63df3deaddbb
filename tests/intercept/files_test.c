/*
 * A machine's sysfs, tracefs and sysctl files, through libc's calls.
 */
#include "tests/intercept/plain.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ONLINE "/sys/devices/system/cpu/online"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define PMUS "/sys/bus/event_source/devices"
#define MARK "/sys/kernel/tracing/events/test/mark"

int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int directory, const char *path, int flags);
int __openat64_2(int directory, const char *path, int flags);

/* Read and close @fd. The text lasts until the next call. */
static const char *text_of(int fd)
{
	static char text[256];
	const ssize_t length = read(fd, text, sizeof(text) - 1);

	ck_assert(length >= 0 && !close(fd));
	text[length] = '\0';
	return text;
}

#define assert_text(path, text) ck_assert_str_eq(text_of(open(path, O_RDONLY)), text)

TEST(every_form_of_open_shows_the_machine)
{
	RIG(.profile = PERFSIM_PROFILE_SPARSE);

	FILE *const streams[] = { fopen(ONLINE, "r"), fopen64(ONLINE, "re") };
	const int fds[] = { open(ONLINE, O_RDONLY),
			    open64(ONLINE, O_RDONLY | O_CLOEXEC),
			    openat(AT_FDCWD, ONLINE, O_RDONLY),
			    openat64(AT_FDCWD, ONLINE, O_RDONLY),
			    __open_2(ONLINE, O_RDONLY),
			    __open64_2(ONLINE, O_RDONLY),
			    __openat_2(AT_FDCWD, ONLINE, O_RDONLY),
			    __openat64_2(AT_FDCWD, ONLINE, O_RDONLY) };
	char line[16];

	for (int i = 0; i < (int)ARRAY_SIZE(streams); i++) {
		ck_assert_int_eq(fcntl(fds[i], F_GETFD), i);
		ck_assert_int_eq(fcntl(fileno(streams[i]), F_GETFD), i);
		ck_assert_pstr_eq(fgets(line, sizeof(line), streams[i]), "0-1,4-5\n");
		ck_assert(!fclose(streams[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		ck_assert_str_eq(text_of(fds[i]), "0-1,4-5\n");
}

TEST(a_file_has_the_names_that_linux_gives_it)
{
	assert_ok(perfsim_machine_set(RIG(), PERFSIM_PARANOID, -1));
	assert_text(PARANOID, "-1\n");
	assert_text(MARK "/id", "1\n");
	assert_text("/sys/kernel/debug/tracing/events/test/mark/id", "1\n");
	assert_text("//sys/kernel/./tracing/events//test/mark/../mark/id", "1\n");
	assert_text(PMUS "/cpu/type", "4\n");
	assert_text("/sys/devices/cpu/type", "4\n");
	assert_text("/sys/devices/tracepoint/type", "2\n");
}

TEST(a_file_is_read_when_it_is_read_and_a_setting_can_be_written)
{
	struct perfsim_machine *machine = RIG();
	const int fd = open(PARANOID, O_RDONLY);
	FILE *stream = fopen(PARANOID, "w");
	int level;

	ck_assert(fputs("1\n", stream) >= 0 && !fclose(stream));
	assert_ok(perfsim_machine_get(machine, PERFSIM_PARANOID, &level));
	ck_assert_int_eq(level, 1);
	ck_assert_str_eq(text_of(fd), "1\n");

	stream = fopen(PARANOID, "w");
	ck_assert(fputs("none\n", stream) >= 0 && fclose(stream) == EOF);
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	assert_errno(open(PARANOID, O_WRONLY), EACCES);
	assert_text(PARANOID, "1\n");
}

TEST(an_open_file_goes_with_its_tracepoint)
{
	struct perfsim_machine *machine = RIG();
	const int fd = open(MARK "/id", O_RDONLY);
	char text[8];

	assert_ok(perfsim_tracepoint_unregister(machine, &tracepoint_test_mark));
	assert_errno(read(fd, text, sizeof(text)), ENODEV);
}

TEST(what_the_machine_lacks_or_forbids_has_an_errno)
{
	RIG(.profile = PERFSIM_PROFILE_NO_PMU);
	assert_errno(open(PMUS "/cpu/type", O_RDONLY), ENOENT);
	assert_errno(open("/sys/devices/cpu/type", O_RDONLY), ENOENT);
	assert_errno(open(MARK "/i", O_RDONLY), ENOENT);
	assert_errno(open(MARK "/id/", O_RDONLY), ENOTDIR);
	assert_errno(open(MARK "/id", O_RDONLY | O_DIRECTORY), ENOTDIR);
	assert_errno(open(MARK "/id", O_WRONLY), EACCES);
	assert_errno(open(MARK, O_WRONLY), EISDIR);
	ck_assert(!fopen(MARK "/id", "r+") && errno == EACCES);
	ck_assert(!fopen(MARK "/none", "r") && errno == ENOENT);
	ck_assert(!opendir(MARK "/id") && errno == ENOTDIR);
	ck_assert(!opendir(MARK "/none") && errno == ENOENT);
	ck_assert_int_eq(write(open(MARK "/id", O_RDONLY), "2", 1), -1);
}

TEST(stat_and_access_tell_files_from_directories)
{
	struct stat status;
	struct stat64 status64;

	RIG();
	ck_assert(!stat(MARK "/id", &status) && S_ISREG(status.st_mode) && !status.st_size);
	ck_assert(!lstat(MARK "/", &status) && S_ISDIR(status.st_mode));
	ck_assert(!stat64(MARK "/id", &status64) && S_ISREG(status64.st_mode));
	ck_assert(!lstat64(MARK, &status64) && S_ISDIR(status64.st_mode));
	ck_assert(!fstatat64(AT_FDCWD, MARK "/id", &status64, 0) && S_ISREG(status64.st_mode));
	ck_assert(!access(MARK "/format", R_OK) && !faccessat(AT_FDCWD, MARK, X_OK, AT_EACCESS));
	assert_errno(fstatat(AT_FDCWD, MARK "/none", &status, 0), ENOENT);
	assert_errno(access(MARK "/none", F_OK), ENOENT);
	assert_errno(access(MARK "/id", W_OK), EACCES);
}

static const char *names_in(DIR *directory)
{
	static char names[256];
	size_t length = 0;

	for (const struct dirent *entry; (entry = readdir(directory));)
		length += snprintf(names + length, sizeof(names) - length, "%s%s ", entry->d_name,
				   entry->d_type == DT_DIR ? "/" : "");
	return names;
}

static int is_core_pmu(const struct dirent *entry)
{
	return !strncmp(entry->d_name, "cpu", 3);
}

TEST(directories_can_be_listed)
{
	RIG(.profile = PERFSIM_PROFILE_HYBRID);

	DIR *events = opendir("/sys/kernel/tracing/events"), *host = opendir("/");
	struct dirent **entries;

	ck_assert_str_eq(names_in(events), "./ ../ enable header_event header_page test/ ");
	rewinddir(events);
	ck_assert_str_eq(readdir64(events)->d_name, ".");
	ck_assert(readdir(host) && !closedir(host) && !closedir(events));

	ck_assert_int_eq(scandir(PMUS, &entries, is_core_pmu, alphasort), 2);
	ck_assert_str_eq(entries[0]->d_name, "cpu_atom");
	ck_assert_str_eq(entries[1]->d_name, "cpu_core");
	free(entries[0]);
	free(entries[1]);
	free(entries);
	assert_errno(scandir(MARK "/id", &entries, NULL, NULL), ENOTDIR);
}

TEST(other_files_are_the_hosts_and_so_are_all_without_a_machine)
{
	char online[256];
	struct stat status;

	snprintf(online, sizeof(online), "%s",
		 text_of((int)syscall(SYS_openat, AT_FDCWD, ONLINE, O_RDONLY)));
	assert_text(ONLINE, online);
	RIG(.cpus = 777);
	assert_text(ONLINE, "0-776\n");
	assert_text("/proc/sys/kernel/ostype", "Linux\n");
	ck_assert(!stat("/sys/devices/system/cpu/cpu0", &status) && S_ISDIR(status.st_mode));
	assert_errno(open("/sys/no such file", O_RDONLY), ENOENT);

	const mode_t mask = umask(0);

	ck_assert(!fstat(open(".", O_TMPFILE | O_RDWR, 0604), &status));
	umask(mask);
	ck_assert_uint_eq(status.st_mode & 0777, 0604);
}

TEST(a_kprobe_is_defined_by_a_line_or_by_its_pmu)
{
	static const char line[] = "p:worked work n=$arg1:u8\n";
	struct perfsim_machine *machine = RIG();
	struct perfsim_call *call = PERFSIM_OPTIONS(call, .function = 0xffffffff81200000);
	const int lines = open("/sys/kernel/tracing/kprobe_events", O_WRONLY | O_APPEND);
	const int type = atoi(text_of(open(PMUS "/kprobe/type", O_RDONLY)));

	assert_ok(perfsim_memory_add_symbol(perfsim_machine_memory(machine), "work", call->function,
					    64));
	ck_assert_int_eq(write(lines, line, strlen(line)), strlen(line));

	const int id =
		atoi(text_of(open("/sys/kernel/tracing/events/kprobes/worked/id", O_RDONLY)));
	struct perf_event_attr *const attrs[] = {
		PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id),
		PERFSIM_ATTR(.type = type, .config1 = (uintptr_t) "work"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
		const int fd = (int)syscall(SYS_perf_event_open, attrs[i], 0, -1, -1, 0);
		uint64_t count;

		assert_ok(perfsim_call_enter(call));
		ck_assert(read(fd, &count, sizeof(count)) == sizeof(count) && !close(fd));
		ck_assert_uint_eq(count, 1);
	}
	ck_assert(!close(lines));
}
