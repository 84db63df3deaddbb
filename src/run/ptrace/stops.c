/*
 * The stops that waitpid() has reported and the supervisor has not yet handled.
 *
 * waitpid() always prefers the same thread, so all that are ready are taken before any is handled.
 */
#include "src/run/ptrace/thread.h"

#include <sys/ptrace.h>
#include <sys/queue.h>
#include <sys/wait.h>

struct entry {
	struct stop stop;
	TAILQ_ENTRY(entry) node;
};

TAILQ_HEAD(queue, entry);

static struct queue ready = TAILQ_HEAD_INITIALIZER(ready), held = TAILQ_HEAD_INITIALIZER(held);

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

int stops_next(struct stop *stop)
{
	static bool has_company; /* it is worth a second call only once there has been a fork */
	int status;

	if (take(&ready, 0, stop))
		return 1;

	pid_t tid = waitpid(-1, &status, __WALL | WNOHANG);

	if (tid <= 0)
		return tid ? -ECHILD : 0;
	*stop = decode(tid, status);
	has_company |= stop->kind == STOP_FORK;
	while (has_company && (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0)
		add_ready(decode(tid, status));
	return 1;
}

/* It waits for anyone, since a leader's death is reported only after its threads are reaped. */
struct stop stops_wait_for(pid_t tid)
{
	struct stop stop;
	int status;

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
	for (struct stop stop; take(&held, tid, &stop);)
		append(&ready, stop);
}

pid_t stops_first_held(void)
{
	return TAILQ_EMPTY(&held) ? 0 : TAILQ_FIRST(&held)->stop.tid;
}
