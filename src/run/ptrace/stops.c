/*
 * The stops that waitpid() has reported and the supervisor has not yet handled.
 *
 * waitpid() always prefers the same thread, so all that are ready are taken before any is handled.
 *
 * To wait for any thread, the host looks at each in turn, which would make a program of many
 * threads take quadratic time. So there we ask by name for those that are likely to have stopped,
 * and search them all only now and then. SIGCHLD names one, but says nothing of others that stop
 * meanwhile.
 */
#include "src/run/tracee.h"

#include <sys/ptrace.h>
#include <sys/queue.h>
#include <sys/wait.h>

enum {
	FEW_THREADS = 32, /* which are searched every time */
	LIKELY_THREADS = 4,
	PATIENCE_NS = 2000, /* for each thread: how long an unannounced stop may go unseen */
};

struct entry {
	struct stop stop;
	TAILQ_ENTRY(entry) node;
};

TAILQ_HEAD(queue, entry);

static struct queue ready = TAILQ_HEAD_INITIALIZER(ready), held = TAILQ_HEAD_INITIALIZER(held);

static pid_t likely[LIKELY_THREADS]; /* that were lately resumed, made or announced; or 0 */
static size_t turns_since_search;
static uint64_t search_due; /* 0 if no SIGCHLD has been taken since the last search */

static void append(struct queue *queue, struct stop stop)
{
	struct entry *entry = run_allocated(malloc(sizeof(*entry)));

	entry->stop = stop;
	TAILQ_INSERT_TAIL(queue, entry, node);
}

/* Take the first stop of @tid, or of any thread if that is 0. */
static bool take(struct queue *queue, pid_t tid, struct stop *stop)
{
	struct entry *entry = TAILQ_FIRST(queue);

	while (entry && tid && entry->stop.tid != tid)
		entry = TAILQ_NEXT(entry, node);
	if (!entry)
		return false;
	*stop = entry->stop;
	TAILQ_REMOVE(queue, entry, node);
	free(entry);
	return true;
}

static struct stop decode(pid_t tid, int status)
{
	const int event = status >> 16, signal = WSTOPSIG(status);
	struct stop stop = { tid, STOP_FORK, signal };

	if (!WIFSTOPPED(status))
		stop = (struct stop){ tid, STOP_ENDED, status };
	else if (signal == (SIGTRAP | 0x80))
		stop.kind = STOP_CALL;
	else if (event == PTRACE_EVENT_STOP)
		stop.kind = signal == SIGTRAP ? STOP_INTERRUPT : STOP_JOB;
	else if (event == PTRACE_EVENT_EXEC)
		stop.kind = STOP_EXEC;
	else if (!event)
		stop.kind = STOP_SIGNAL;
	return stop;
}

/* A thread that execs takes its leader's id, so a stop with that id from before is not its own. */
static void add_ready(struct stop stop)
{
	struct stop earlier;

	while (stop.kind == STOP_EXEC && take(&ready, stop.tid, &earlier))
		continue;
	append(&ready, stop);
}

/* Take the stop of @tid, or of any thread if that is -1. Returns as waitpid() does. */
static pid_t collect(pid_t tid)
{
	int status;
	const pid_t found = waitpid(tid, &status, __WALL | WNOHANG);

	if (found > 0)
		add_ready(decode(found, status));
	return found;
}

static bool has_many_threads(void)
{
	return tracee_count > FEW_THREADS;
}

/* Take every stop that there is. Returns false if no thread is left. */
static bool search(void)
{
	const struct tracee *tracee;
	pid_t found;

	turns_since_search = search_due = 0;
	if (has_many_threads())
		LIST_FOREACH(tracee, &tracees, node)
			collect(tracee->tid);
	/* A lone thread is not worth a second call. */
	do
		found = collect(-1);
	while (found > 0 && tracee_count > 1);
	return found >= 0;
}

static void expect(pid_t tid)
{
	static size_t oldest;

	for (size_t i = 0; i < ARRAY_SIZE(likely); i++)
		if (likely[i] == tid)
			return;
	likely[oldest++ % ARRAY_SIZE(likely)] = tid;
}

static void collect_likely(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(likely); i++)
		if (likely[i] && collect(likely[i]))
			likely[i] = 0;
}

void stops_announced(pid_t tid)
{
	expect(tid);
	search_due = host_time(CLOCK_MONOTONIC) + tracee_count * PATIENCE_NS;
}

uint64_t stops_deadline(void)
{
	return search_due ?: UINT64_MAX;
}

static bool must_search(void)
{
	return !has_many_threads() || turns_since_search >= tracee_count ||
	       (search_due && host_time(CLOCK_MONOTONIC) >= search_due);
}

int stops_next(struct stop *stop)
{
	thread_flush();
	if (TAILQ_EMPTY(&ready)) {
		if (!must_search())
			collect_likely();
		else if (!search() && TAILQ_EMPTY(&ready))
			return -ECHILD;
	}
	if (!take(&ready, 0, stop))
		return 0;
	turns_since_search++;
	expect(stop->tid);
	return 1;
}

/* Wait a little for @tid alone. Returns false if the stop is not that quick to come. */
static bool wait_by_name(pid_t tid, int *status)
{
	const struct timespec timeout = timespec_of(tracee_count * PATIENCE_NS);
	sigset_t child;
	siginfo_t info;
	pid_t found;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	while (!(found = waitpid(tid, status, __WALL | WNOHANG)) &&
	       sigtimedwait(&child, &info, &timeout) > 0)
		stops_announced(info.si_pid);
	return found == tid;
}

/* It ends by waiting for any thread: a leader's death is told only after the others are reaped. */
struct stop stops_wait_for(pid_t tid)
{
	struct stop stop;
	int status;

	thread_flush();
	if (has_many_threads() && wait_by_name(tid, &status))
		return decode(tid, status);
	if (take(&ready, tid, &stop))
		return stop;
	for (pid_t found; (found = waitpid(-1, &status, __WALL)) != tid;) {
		if (found > 0)
			add_ready(decode(found, status));
		else if (errno != EINTR)
			return decode(tid, W_EXITCODE(0, SIGKILL));
	}
	return decode(tid, status);
}

void stops_put_back(struct stop stop)
{
	append(&ready, stop);
}

void stops_hold(struct stop stop)
{
	append(&held, stop);
}

void stops_release(pid_t tid)
{
	expect(tid);
	for (struct stop stop; take(&held, tid, &stop);)
		append(&ready, stop);
}

pid_t stops_first_held(void)
{
	return TAILQ_EMPTY(&held) ? 0 : TAILQ_FIRST(&held)->stop.tid;
}
