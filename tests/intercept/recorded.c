/*
 * Runs the programs of tests/linux through perfsim::intercept: recorded NAME.
 *
 * They expect a kernel that fires a tracepoint at each system call, lets time pass, and follows
 * their name and their CPU. Here that is the test's part, and the linker sends those calls our way.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <perfsim/perfsim.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define CALL_NS 1000

DIR *__real_opendir(const char *path);
DIR *__wrap_opendir(const char *path);
long __real_syscall(long number, ...);
int __real_prctl(int option, ...);
long __wrap_syscall(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);
int __wrap_prctl(int option, const char *argument);
int __wrap_sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *cpus);

static void check(long result)
{
	if (result < 0) {
		fprintf(stderr, "%s\n", perfsim_error());
		exit(EXIT_FAILURE);
	}
}

/* One program never closes its folder, which is no leak of ours. */
DIR *__wrap_opendir(const char *path)
{
	static DIR *volatile latest;

	return latest = __real_opendir(path);
}

/* The machine's registers are x86's, whatever the host's are. */
enum {
	REG_DX = 3,
	REG_SI,
	REG_DI,
	REG_COUNT
};

long __wrap_syscall(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
	static uint64_t regs[REG_COUNT], stack[8];

	regs[REG_DI] = a;
	regs[REG_SI] = b;
	regs[REG_DX] = c;
	check(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = 0x401000, .regs = regs,
						     .reg_count = REG_COUNT, .stack = stack,
						     .stack_size = sizeof(stack))));
	check(perfsim_delay(CALL_NS));
	perfsim_syscall_enter((int)number, (uint64_t[PERFSIM_SYSCALL_ARGUMENTS]){ a, b, c, d, e });

	const long result = __real_syscall(number, a, b, c, d, e, 0L);
	const int error = errno;

	perfsim_syscall_exit((int)number, result == -1 ? -error : result);
	check(perfsim_delay(CALL_NS));
	errno = error;
	return result;
}

int __wrap_prctl(int option, const char *argument)
{
	if (option == PR_SET_NAME)
		check(perfsim_task_set_comm(argument));
	return __real_prctl(option, argument, 0L, 0L, 0L);
}

int __wrap_sched_setaffinity(pid_t pid __attribute__((unused)), size_t size, const cpu_set_t *cpus)
{
	if (!CPU_ISSET_S(perfsim_current_cpu(), size, cpus))
		check(perfsim_task_migrate(!perfsim_current_cpu()));
	return 0;
}

static uint64_t read_clock(int id, void *unused __attribute__((unused)))
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* The guest has two CPUs, no PMU and an init. The program's task has the program's real id. */
static void boot(const char *name)
{
	struct perfsim_machine *machine;
	struct perfsim_task *task;

	check(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 2,
						     .profile = PERFSIM_PROFILE_NO_PMU,
						     .read_clock = read_clock),
				     &machine));
	check(perfsim_syscalls_register(machine));
	check(perfsim_task_exit());
	check(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .tid = 1, .comm = "init"), &task));
	check(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .tid = getpid(), .comm = name),
				&task));
	check(perfsim_task_switch(task));
}

int main(int argc, char **argv)
{
	char symbol[64];

	snprintf(symbol, sizeof(symbol), "recorded_%s", argc == 2 ? argv[1] : "");
	for (char *each = symbol; *each; each++)
		*each = *each == '-' ? '_' : *each;

	int (*program)(void) = dlsym(RTLD_DEFAULT, symbol);

	if (!program)
		return EXIT_FAILURE;
	boot(argv[1]);
	/* Its result means nothing: only a function called main() returns 0 by falling off its end.
	 */
	program();
	return EXIT_SUCCESS;
}
