/*
 * The program as a job: starting it, passing signals on, and stopping and ending as it does.
 *
 * It shares the supervisor's process group, so a terminal's signals reach it by themselves.
 */
#include "src/run/job.h"
#include "src/run/tasks/tasks.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the program's children get to act on a stop signal, before we stop serving them. */
#define STOP_GRACE_NS 100000000

static struct {
	pid_t pid; /* 0 once it has ended */
	int status;
	bool is_stopped;
	int stop_signal; /* that the supervisor was sent, and takes once the program has stopped */
	uint64_t stop_time;
	sigset_t signals;
} job;

__attribute__((noreturn)) static void give_up(const char *what, const char *hint)
{
	run_fail(EXIT_CANNOT_SUPERVISE, "%s: %s%s", what, strerror(errno), hint);
}

/* If the supervisor dies before it is tracing, the pipe is empty and the program never starts. */
__attribute__((noreturn)) static void become_program(char **argv, const int go[2])
{
	char byte;

	close(go[1]);
	if (read(go[0], &byte, 1) != 1)
		_exit(EXIT_CANNOT_SUPERVISE);
	execvp(argv[0], argv);
	run_fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "cannot run '%s': %s",
		 argv[0], strerror(errno));
}

static void take_over_signals(void)
{
	static const int own[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS };

	sigfillset(&job.signals);
	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		sigdelset(&job.signals, own[i]);
	sigprocmask(SIG_BLOCK, &job.signals, NULL);
	signal(SIGCHLD, SIG_DFL);
}

/* Whoever reads what the program writes sees the end when the program closes it. */
static void give_up_descriptors(void)
{
	const int null = open("/dev/null", O_RDWR);
	struct rlimit files;

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);

	/* There is one here for each thread, event and ring of every process. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

pid_t job_start(char **argv)
{
	int go[2];

	if (access("/proc/self/schedstat", R_OK))
		give_up("cannot read /proc/self/schedstat", "; this command needs it");
	if (pipe2(go, O_CLOEXEC) || (job.pid = fork()) < 0)
		give_up("cannot start a process", "");
	if (!job.pid)
		become_program(argv, go);
	take_over_signals();
	if (!thread_seize(job.pid))
		give_up("ptrace is not allowed here",
			"\nThe cause may be a seccomp filter, kernel.yama.ptrace_scope above 1, or a "
			"tracer such as strace or another perfsim run.");
	if (write(go[1], "", 1) != 1)
		give_up("cannot start the program", "");
	give_up_descriptors();
	return job.pid;
}

/* Take the default action of a signal that is blocked. */
static void suffer(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

/*
 * The shell is waiting for the supervisor to stop. That waits for the program, which may have a
 * handler to run. A stop of the program alone is not followed: nobody would continue us.
 */
static void follow_stop(void)
{
	const int number = job.stop_signal;

	if (!number || (job.pid && !job.is_stopped) || host_time(CLOCK_MONOTONIC) < job.stop_time)
		return;
	job.stop_signal = 0;
	suffer(number);
}

static void pass_on(const siginfo_t *info)
{
	const struct tracee *tracee;
	const bool from_terminal = info->si_code == SI_KERNEL && info->si_signo != SIGALRM &&
				   !(info->si_signo == SIGHUP && getsid(0) == getpid());

	if (job.pid) {
		if (!from_terminal)
			kill(job.pid, info->si_signo);
		return;
	}
	LIST_FOREACH(tracee, &tracees, node)
		if (tracee->tid == tracee->process->pid &&
		    !(from_terminal && getpgid(tracee->tid) == getpgrp()))
			kill(tracee->tid, info->si_signo);
}

static void take_signal(const siginfo_t *info)
{
	const int number = info->si_signo;

	/* What the program sends to its parent or its group is not sent back to it. */
	if (info->si_code > 0 || (info->si_pid != getpid() && !tracee_find(info->si_pid)))
		pass_on(info);
	if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) {
		job.stop_signal = number;
		job.stop_time = host_time(CLOCK_MONOTONIC) + STOP_GRACE_NS;
	} else if (number == SIGCONT) {
		job.stop_signal = 0;
		job.is_stopped = false;
	}
}

void job_wait(const struct timespec *timeout)
{
	static const struct timespec grace = { .tv_nsec = STOP_GRACE_NS };
	siginfo_t info;

	if (!timeout && job.stop_signal)
		timeout = &grace;

	const int number = sigtimedwait(&job.signals, &info, timeout);

	if (number == SIGCHLD)
		stops_announced(info.si_pid);
	else if (number > 0)
		take_signal(&info);
	follow_stop();
}

bool job_is_first(pid_t pid)
{
	return pid == job.pid;
}

bool job_has_ended(void)
{
	return !job.pid;
}

void job_note_stop(pid_t tid, bool stopped)
{
	if (tid == job.pid)
		job.is_stopped = stopped;
}

void job_note_end(pid_t tid, int status)
{
	if (tid != job.pid)
		return;
	job.pid = job.stop_signal = 0;
	job.status = status;
}

int job_finish(void)
{
	if (WIFEXITED(job.status))
		return WEXITSTATUS(job.status);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }); /* the program's core is the one to keep */
	suffer(WTERMSIG(job.status));
	return 128 + WTERMSIG(job.status);
}
