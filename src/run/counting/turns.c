/*
 * Taking turns on a CPU. Usually a thread whose CPU is taken just runs on, and is counted at its
 * next stop. But one that reads counters with rdpmc would see in its page that they are switched
 * out, which on Linux it never can. And a trace of the scheduler would show a switch at every stop.
 * So in those cases a thread keeps its CPU until it sleeps or until a tick, and other stops wait.
 */
#include "src/run/counting/counting.h"
#include "src/run/tasks/tasks.h"

struct waiter {
	struct stop stop;
	TAILQ_ENTRY(waiter) node;
};

static TAILQ_HEAD(, waiter) waiters = TAILQ_HEAD_INITIALIZER(waiters);

static bool may_read_counters(const struct tracee *tracee)
{
	if (!run_is_exact() || !tracee || !tracee->in_user_mode || tracee->pace == PACE_FREE)
		return false;
	for (const struct sys_view *view = tracee->process->sys.views; view; view = view->next)
		if (!view->file->attr.sample_period && view->file->attr.type != PERF_TYPE_SOFTWARE)
			return true;
	return false;
}

static bool must_wait(const struct tracee *tracee)
{
	const struct tracee *rival = cpus_rival(tracee);

	return may_read_counters(rival) ||
	       (rival && cpus_are_traced() && cpus_state_of(rival) == TASK_RUNNABLE);
}

static void end_wait(struct waiter *waiter, bool is_handled)
{
	if (is_handled)
		stops_put_back(waiter->stop);
	TAILQ_REMOVE(&waiters, waiter, node);
	free(waiter);
}

bool turns_defer(const struct tracee *tracee, struct stop stop)
{
	struct waiter *waiter;

	if (stop.kind == STOP_ENDED || stop.kind == STOP_EXEC) {
		waiter = TAILQ_FIRST(&waiters);
		while (waiter && waiter->stop.tid != stop.tid)
			waiter = TAILQ_NEXT(waiter, node);
		if (waiter)
			end_wait(waiter, false);
		return false;
	}
	if (!must_wait(tracee))
		return false;
	cpus_queue(tracee_find(stop.tid));
	waiter = run_allocated(malloc(sizeof(*waiter)));
	waiter->stop = stop;
	TAILQ_INSERT_TAIL(&waiters, waiter, node);
	return true;
}

bool turns_are_awaited(void)
{
	return !TAILQ_EMPTY(&waiters);
}

void turns_end_all_waits(void)
{
	while (turns_are_awaited())
		end_wait(TAILQ_FIRST(&waiters), true);
}

static bool is_rival(const struct tracee *other, const struct tracee *tracee)
{
	return other == cpus_rival(tracee);
}

void turns_pass(bool is_tick)
{
	if (!turns_are_awaited())
		return;

	struct tracee *first = tracee_find(TAILQ_FIRST(&waiters)->stop.tid);

	if (!must_wait(first))
		end_wait(TAILQ_FIRST(&waiters), true);
	else if (is_tick)
		supervise_hold(first, is_rival);
}
