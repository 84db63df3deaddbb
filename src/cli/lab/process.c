/*
 * The process in which an answer runs. However it ends, and whatever it prints, the command is left
 * whole to give the verdict. It guards against mistakes, and not against malice.
 */
#include "src/cli/lab/answer.h"
#include "src/cli/lab/run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* For one run. A loop is caught much sooner, by counting: this is for a call that blocks. */
#define WATCHDOG_SECONDS 10

#define TICK_MICROSECONDS 50000
#define IDLE_TICKS 4

const char *process_page;

void process_is_alive(void)
{
	alarm(WATCHDOG_SECONDS);
}

void process_end(void)
{
	fflush(stdout);
	_exit(EXIT_SUCCESS);
}

/* The run is left by longjmp(), like any other that fails. */
static void on_crash(int number, siginfo_t *info, void *context UNUSED)
{
	if (!this_call()) {
		signal(number, SIG_DFL);
		raise(number);
	}
	if (number == SIGFPE || number == SIGILL)
		call_reaches((char *)info->si_addr + 1);
	fail_at_line("crash", 0, "crashes with SIG%s%s.", sigabbrev_np(number),
		     number == SIGFPE ? ", as a division by zero does" : "");
}

/* gcc puts no hook in a loop that is quite empty, so a timer of CPU time looks for those. */
static void on_tick(int number)
{
	static uint64_t serial, work, idle_ticks;
	const struct call *call = running_call;

	if (call && !pthread_equal(call->thread, pthread_self())) {
		pthread_kill(call->thread, number);
		return;
	}
	idle_ticks = call && call->serial == serial && call->work == work ? idle_ticks + 1 : 0;
	serial = call ? call->serial : 0;
	work = call ? call->work : 0;
	if (idle_ticks == IDLE_TICKS)
		fail_at_line("hang", 0, "leads into a loop that does nothing, and never ends.");
}

static void catch_signals(void)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT };
	const struct sigaction action = { .sa_sigaction = on_crash,
					  .sa_flags = SA_SIGINFO | SA_NODEFER };
	const struct sigaction tick = { .sa_handler = on_tick,
					.sa_flags = SA_NODEFER | SA_RESTART };
	const struct timeval period = { .tv_usec = TICK_MICROSECONDS };
	sigset_t none;

	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		sigaction(crashes[i], &action, NULL);
	sigaction(SIGVTALRM, &tick, NULL);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ period, period }, NULL);
	signal(SIGALRM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void give_pass(void)
{
	char sampled[128] = "";

	if (verdict->sampled_attacks)
		snprintf(sampled, sizeof(sampled),
			 " As is usual, %" PRIu32 " had too many schedules to try them all, "
			 "and got a random sample.",
			 verdict->sampled_attacks);
	*verdict->story = '\0';
	verdict_give("pass", "Your answer survived %" PRIu32 " attacks, in %" PRIu64 " runs.%s",
		     verdict->attacks, verdict->runs, sampled);
}

static void run_checker(const struct lab *lab, int printed)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	dup2(printed, STDOUT_FILENO);
	dup2(printed, STDERR_FILENO);
	dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
	stderr = stdout;
	setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
	__fsetlocking(stdout, FSETLOCKING_BYCALLER); /* a run may be left from inside printf() */
	catch_signals();
	process_is_alive();
	if (answer_load()) {
		lab->check();
		give_pass();
	}
	process_end();
}

static void judge_ending(int status)
{
	if (WIFEXITED(status))
		verdict_give("exit", "Your code ended the process, with status %d.",
			     WEXITSTATUS(status));
	else if (WTERMSIG(status) == SIGALRM)
		verdict_give("hang", "Your code has not returned after %d seconds.",
			     WATCHDOG_SECONDS);
	else
		verdict_give("crash", "Your code crashed: %s.%s", strsignal(WTERMSIG(status)),
			     WTERMSIG(status) == SIGSEGV ? " Is a local variable too big?" : "");
}

void answer_check(const struct lab *lab, const char *page)
{
	/* It cannot grow, so an answer may print without end. */
	const int printed = memfd_create("printed", MFD_ALLOW_SEALING);
	int status;

	if (ftruncate(printed, 1 << 16) != 0 || fcntl(printed, F_ADD_SEALS, F_SEAL_GROW) != 0)
		cli_fail("cannot make a file in memory: %s", strerror(errno));
	process_page = page;

	const pid_t child = fork();

	if (child == 0)
		run_checker(lab, printed);
	if (child < 0 || waitpid(child, &status, 0) < 0 ||
	    pread(printed, verdict->printed, sizeof(verdict->printed) - 1, 0) < 0)
		cli_fail("cannot run the answer: %s", strerror(errno));
	close(printed);
	judge_ending(status);
}
