/*
 * The stops that waitpid() has reported and the supervisor has not yet handled.
 *
 * waitpid() always prefers the same thread, so all that are ready are taken before any is handled.
 */
#include "src/cli/run/tracee.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

struct entry {
	struct stop stop;
	TAILQ_ENTRY(entry) node;
};

TAILQ_HEAD(queue, entry);

static struct queue ready = TAILQ_HEAD_INITIALIZER(ready), held = TAILQ_HEAD_INITIALIZER(held);

static void append(struct queue *queue, struct stop stop)
{
	struct entry *entry = cli_allocated(malloc(sizeof(*entry)));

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

/* A thread that execs takes its leader's id, so a stop with that id from before is not its own. */
static void add_ready(struct stop stop)
{
	struct stop earlier;

	while (stop.status >> 16 == PTRACE_EVENT_EXEC && take(&ready, stop.tid, &earlier))
		continue;
	append(&ready, stop);
}

int stops_next(struct stop *stop)
{
	if (take(&ready, 0, stop))
		return 1;

	const bool is_alone = LIST_EMPTY(&tracees) || !LIST_NEXT(LIST_FIRST(&tracees), node);

	stop->tid = waitpid(-1, &stop->status, __WALL | WNOHANG);
	if (stop->tid <= 0)
		return stop->tid ? -ECHILD : 0;
	for (struct stop more;
	     !is_alone && (more.tid = waitpid(-1, &more.status, __WALL | WNOHANG)) > 0;)
		add_ready(more);
	return 1;
}

/* It waits for anyone, since a leader's death is reported only after its threads are reaped. */
int stops_wait_for(pid_t tid)
{
	struct stop stop;

	if (take(&ready, tid, &stop))
		return stop.status;
	while ((stop.tid = waitpid(-1, &stop.status, __WALL)) != tid) {
		if (stop.tid > 0)
			add_ready(stop);
		else if (errno != EINTR)
			return W_EXITCODE(0, SIGKILL);
	}
	return stop.status;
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
