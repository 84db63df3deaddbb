/*
 * Failing a run, and the checkers for locks and balance. Misuse that sim/ reports anywhere, such
 * as sleeping in atomic context, ends up here too. Linux: lockdep and CONFIG_DEBUG_PREEMPT.
 */
#include "sim/explore/run.h"
#include "sim/text.h"

#include <stdarg.h>
#include <stdio.h>

void run_fail(struct run *run, const char *kind, const char *format, ...)
{
	struct perfsim_report *report = run->report;
	va_list arguments;

	if (run->failed)
		return;
	run->failed = true;
	snprintf(report->kind, sizeof(report->kind), "%s", kind);
	va_start(arguments, format);
	vsnprintf(report->message, sizeof(report->message), format, arguments);
	va_end(arguments);
	story_tell(run);
}

void run_stop_if_failed(const struct run *run)
{
	void (*unwind)(void *data) = this_thread.unwind;

	if (!run->failed)
		return;
	this_thread.unwind = NULL;
	if (unwind)
		unwind(this_thread.unwind_data);
	_longjmp(this_actor->start, 1);
}

void perfsim_fail(const char *format, ...)
{
	char message[sizeof(((struct perfsim_report *)NULL)->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	if (!this_thread.scheduler) {
		error_report_misuse("check-failed", "%s", message);
		return;
	}
	checker_misused("check-failed", message);
	run_stop_if_failed(this_actor->run);
}

void checker_misused(const char *name, const char *message)
{
	run_fail(this_actor->run, name, "%s", message);
}

void checker_locked(const struct lock *lock)
{
	struct actor *self = this_actor;

	if (self->held_count < MAX_HELD_LOCKS)
		self->held[self->held_count++] = lock;
	else
		run_fail(self->run, "lock-held", "one thread holds more than %d locks",
			 MAX_HELD_LOCKS);
}

static int find_held(const struct actor *actor, const void *lock)
{
	int at = actor->held_count - 1;

	while (at >= 0 && actor->held[at] != lock)
		at--;
	return at;
}

void checker_unlocked(const struct lock *lock)
{
	struct actor *self = this_actor;
	const int at = find_held(self, lock);

	if (at >= 0)
		self->held[at] = self->held[--self->held_count];
}

bool checker_in_read_section(void)
{
	return this_thread.rcu_depth || urcu_bp_read_ongoing();
}

void check_watched(struct run *run, bool stepped)
{
	if (run->watcher)
		run->watcher->look(run->watcher, stepped);
	run_stop_if_failed(run);
}

static void check_released(struct run *run, const char *what, int locks, uint32_t rcu_depth)
{
	const struct actor *self = this_actor;

	if (self->held_count > locks)
		run_fail(run, "lock-held", "%s on CPU %d returned with the %s lock held", what,
			 perfsim_current_cpu(), lock_name(self->held[self->held_count - 1]));
	if (this_thread.rcu_depth != rcu_depth)
		run_fail(run, "unbalanced", "%s on CPU %d returned %s an RCU read section", what,
			 perfsim_current_cpu(),
			 this_thread.rcu_depth > rcu_depth ? "inside" : "having ended");
}

void check_balanced(struct run *run, const char *what)
{
	library_enter(); /* wait out a borrower, whose masking is not ours */
	check_released(run, what, 0, 0);
	if (this_thread.cpu && cpu_atomic_reason(this_thread.cpu))
		run_fail(run, "unbalanced", "%s on CPU %d returned %s", what,
			 this_thread.cpu->number, cpu_atomic_reason(this_thread.cpu));
	library_leave();
	run_stop_if_failed(run);
}

/* irq_run() watches preemption and masking, and reports a change before it mends it. */
void check_handler(struct run *run, perfsim_handler_fn *handler)
{
	const int locks = this_actor->held_count;
	const uint32_t rcu_depth = this_thread.rcu_depth;

	handler(run->scenario.data);
	check_released(run, "an interrupt handler", locks, rcu_depth);
}

static void describe_wait(struct text *text, struct run *run, const struct actor *waiter)
{
	text_printf(text, "%sCPU %d waits for ", text->length ? "; " : "", waiter->number);
	for_each_actor(holder, run) {
		if (find_held(holder, waiter->object) >= 0) {
			text_printf(text, "the %s lock, which CPU %d holds", waiter->waits_for,
				    holder->number);
			return;
		}
	}
	text_printf(text, "%s", waiter->waits_for);
}

void fail_deadlocked(struct run *run)
{
	char message[sizeof(run->report->message)];
	struct text text = text_start(message, sizeof(message));

	for_each_actor(actor, run) {
		if (actor->ready)
			describe_wait(&text, run, actor);
	}
	run_fail(run, "deadlock", "%s", message);
}
