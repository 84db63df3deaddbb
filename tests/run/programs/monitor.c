/*
 * monitor SCENE: a program that watches itself, and prints what it saw.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ATTR(...) (&(struct perf_event_attr){ .size = sizeof(struct perf_event_attr), __VA_ARGS__ })
#define COUNTER(name, ...) ATTR(.config = PERF_COUNT_HW_##name, .exclude_kernel = 1, __VA_ARGS__)

static volatile sig_atomic_t signals;

static int try_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, 0);
}

static int open_self(struct perf_event_attr *attr)
{
	const int fd = try_open(attr, 0, -1);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static long count_turns(int fd, long turns)
{
	long count;

	ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "read");
	return count;
}

static void loop(void)
{
	const int instructions = open_self(COUNTER(INSTRUCTIONS, .disabled = 1));
	const int branches = open_self(COUNTER(BRANCH_INSTRUCTIONS, .disabled = 1));

	printf("%ld more instructions\n",
	       count_turns(instructions, 10001) - count_turns(instructions, 1));
	printf("%ld more branches\n", count_turns(branches, 101) - count_turns(branches, 1));
}

static void count_signal(int number __attribute__((unused)))
{
	signals++;
}

/* The handler runs with SIGTRAP blocked, and its own instructions are counted too. */
static void traps(void)
{
	const int fd = open_self(COUNTER(INSTRUCTIONS, .disabled = 1, .sample_period = 500,
					 .sigtrap = 1, .remove_on_exec = 1));

	signal(SIGTRAP, count_signal);

	const long count = count_turns(fd, 1100);

	printf("%d traps for %ld periods\n", signals, count / 500);
}

/* It makes no system call until the signal comes. */
static void overflow(void)
{
	const int fd = open_self(COUNTER(CPU_CYCLES, .disabled = 1, .sample_period = 5000000));

	signal(SIGIO, count_signal);
	fcntl(fd, F_SETOWN, getpid());
	fcntl(fd, F_SETFL, O_ASYNC);
	ioctl(fd, PERF_EVENT_IOC_REFRESH, 1);
	while (!signals)
		continue;
	printf("%d signal\n", signals);
}

static void say_result(const char *label, long result)
{
	printf("%s: %s\n", label, result < 0 ? strerrorname_np(errno) : "ok");
	fflush(stdout);
}

static void permissions(void)
{
	say_result("user", try_open(COUNTER(CPU_CYCLES), 0, -1));
	say_result("kernel", try_open(ATTR(), 0, -1));
	say_result("cpu", try_open(COUNTER(CPU_CYCLES), -1, 0));
}

static void lock_limit(void)
{
	const int fd = open_self(COUNTER(CPU_CYCLES));
	const size_t page = sysconf(_SC_PAGESIZE);

	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0 });
	say_result("4 MiB", (long)mmap(NULL, 1025 * page, PROT_READ, MAP_SHARED, fd, 0));
	say_result("2 MiB", (long)mmap(NULL, 513 * page, PROT_READ, MAP_SHARED, fd, 0));
}

static void other_ways(void)
{
	say_result("x32", syscall(0x40000000 | SYS_perf_event_open, ATTR(), 0, -1, -1, 0));
	if (syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0) == 0) {
		say_result("untraced child", try_open(ATTR(), 0, -1));
		_exit(0);
	}
	wait(NULL);
}

static void *use_an_event(void *unused)
{
	const int fd = open_self(COUNTER(CPU_CYCLES, .sample_period = 100000));
	const size_t size = 2 * sysconf(_SC_PAGESIZE);

	close(open("/sys/kernel/tracing/available_events", O_RDONLY));
	munmap(mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0), size);
	close(fd);
	return unused;
}

/* Every kind of work that the supervisor does, without end. */
static void churn(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	for (pthread_t thread;;) {
		pthread_create(&thread, NULL, use_an_event, NULL);
		if (fork() == 0) {
			use_an_event(NULL);
			execl("/proc/self/exe", "monitor", "nothing", NULL);
			_exit(1);
		}
		use_an_event(NULL);
		pthread_join(thread, NULL);
		wait(NULL);
	}
}

static void nothing(void)
{
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "loop", loop },
		{ "traps", traps },
		{ "overflow", overflow },
		{ "permissions", permissions },
		{ "lock-limit", lock_limit },
		{ "other-ways", other_ways },
		{ "churn", churn },
		{ "nothing", nothing },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "name a scene");
}
