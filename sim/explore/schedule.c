/*
 * The deterministic scheduler: at each point and wait, list the choices and make the strategy's.
 * Linux has no counterpart: this stands for the accidents of timing between real CPUs.
 */
#include "sim/explore/run.h"
#include "sim/tsan.h"

#include <string.h>

const char body_begin[] = "body.begin", body_end[] = "body.end";

/* ThreadSanitizer does not see the calls of libc that are made inside an intercepted poll(). */
void baton_give(struct actor *next)
{
	tsan_release(&next->baton);
	sem_post(&next->baton);
}

void baton_take(struct actor *self)
{
	const int saved_errno = errno;

	while (sem_wait(&self->baton))
		continue;
	tsan_acquire(&self->baton);
	errno = saved_errno;
}

static uint32_t runnable_actors(struct run *run)
{
	uint32_t runnable = 0;

	for_each_actor(actor, run) {
		if (!actor->done && (!actor->ready || actor->ready(actor->object)))
			runnable |= 1U << actor->number;
	}
	return runnable;
}

/* Whether @actor's wait lets interrupts in, and one of its own has yet to come. */
static bool awaits_interrupt(const struct actor *actor)
{
	return !actor->thread->inside && actor->thread->home && run_unraised_for(actor);
}

static bool awaits_time(const struct actor *actor)
{
	return actor->may_time_out;
}

static uint32_t waiting_actors(struct run *run, bool (*awaits)(const struct actor *actor))
{
	uint32_t actors = 0;

	for_each_actor(actor, run) {
		if (actor->ready && awaits(actor))
			actors |= 1U << actor->number;
	}
	return actors;
}

/* When nobody can run, an interrupt may end a wait, and failing that, the passing of time. */
static uint32_t actors_to_wake(struct run *run)
{
	const uint32_t actors = runnable_actors(run) ?: waiting_actors(run, awaits_interrupt) ?:
				waiting_actors(run, awaits_time);

	if (!actors)
		fail_deadlocked(run);
	return actors;
}

/* An interrupt comes to a CPU, whether its own thread is running it or one that borrowed it. */
static uint32_t raisable_interrupts(const struct run *run)
{
	const struct cpu *cpu = this_thread.cpu;
	uint32_t raisable = 0;

	for (uint32_t left = cpu ? run->unraised : 0; left; left &= left - 1) {
		const struct perfsim_scenario_interrupt *interrupt =
			&run->scenario.interrupts[lowest_bit(left) - FIRST_INTERRUPT];
		const bool latch_full = interrupt->context == PERFSIM_NMI &&
					READ_ONCE(cpu->irqs.newest[PERFSIM_NMI]);

		if (cpu->owner == run->actors[interrupt->cpu].thread && !latch_full)
			raisable |= 1U << lowest_bit(left);
	}
	return raisable;
}

/* Log @step, which has its point and its choices, and return the choice that is made there. */
static int decide(struct run *run, struct step step)
{
	const int self = this_actor->number;
	const uint32_t index = run->step_count;

	if (index == run->search.max_steps)
		run_fail(run, "livelock", "the run has not ended after %u steps", index);
	if (run->failed)
		return self;
	step.actor = self;
	step.usual = step.choices >> self & 1 ? self : lowest_bit(step.choices);
	step.chosen =
		run->strategy ? run->strategy->choose(run->strategy, &step, index) : step.usual;
	run->steps[run->step_count++] = step;
	run->trail = hash_mix(hash_text(run->trail, step.point.name), self << 8 | step.chosen);
	return step.chosen;
}

static void act(struct run *run, int choice)
{
	if (choice >= FIRST_INTERRUPT) {
		run_raise(run, choice - FIRST_INTERRUPT);
	} else if (choice != this_actor->number) {
		baton_give(&run->actors[choice]);
		baton_take(this_actor);
	}
}

static struct step step_at(struct run *run, const struct perfsim_point *point)
{
	const uint32_t self = 1U << this_actor->number;
	struct step step = { .point = *point, .choices = self | raisable_interrupts(run) };

	/* A switch at either end of a body would only repeat the choice that is made beside it. */
	if (!run->step_count || (point->name != body_begin && point->name != body_end))
		step.choices |= runnable_actors(run);
	step.preempts = run->step_count > 0;
	return step;
}

static void at_point(const struct perfsim_point *point)
{
	struct run *run = this_actor->run;

	heap_check_point(run, point);
	if (run->watcher)
		run->watcher->at_point(run->watcher, point);
	run->heard |= (uint32_t)this_actor->is_in_body << this_actor->number;
	if (run->racing)
		act(run, decide(run, step_at(run, point)));
	/* The object must outlast the point, but a lock that was let go is anybody's to free. */
	if (point->object && strcmp(point->name, "lock.released") != 0)
		heap_check_point(run, point);
	run_stop_if_failed(run);
}

/* A step after which this thread cannot go on. */
static struct step step_aside(struct run *run, const char *name, const char *waits_for)
{
	const struct cpu *cpu = this_thread.cpu;

	return (struct step){
		.point = { .name = name,
			   .cpu = cpu ? cpu->number : -1,
			   .context = cpu ? cpu->context : PERFSIM_TASK },
		.waits_for = waits_for,
		.choices = actors_to_wake(run),
	};
}

static void wait_once(ready_fn *ready, const void *object, const char *what, bool may_time_out)
{
	struct actor *self = this_actor;
	struct run *run = self->run;

	self->ready = ready;
	self->object = object;
	self->waits_for = what;
	self->may_time_out = may_time_out;
	run->heard |= (uint32_t)self->is_in_body << self->number;
	if (run->racing)
		act(run, decide(run, step_aside(run, "wait", what)));
	else if (!may_time_out && !ready(object))
		fail_deadlocked(run);
	self->ready = NULL;
	run_stop_if_failed(run);
}

static void at_wait(ready_fn *ready, const void *object, const char *what, bool may_time_out)
{
	const struct actor *self = this_actor;

	do {
		wait_once(ready, object, what, may_time_out);
		if (ready(object) || !awaits_interrupt(self))
			return;
		run_raise(self->run, lowest_bit(run_unraised_for(self)));
	} while (!ready(object));
}

struct actor *schedule_successor(struct run *run)
{
	bool any_left = false;

	for_each_actor(actor, run) {
		any_left |= !actor->done;
	}
	if (!any_left || run->failed)
		return run->actors;

	const int choice = decide(run, step_aside(run, "exit", NULL));

	return run->failed ? run->actors : &run->actors[choice];
}

/* The readers that a grace period waits for. Those that begin later do not hold it up. */
struct readers {
	int count;
	const struct thread *threads[PERFSIM_MAX_BODIES];
	uint64_t sections[PERFSIM_MAX_BODIES];
};

static bool have_left(const void *object)
{
	const struct readers *readers = object;

	for (int i = 0; i < readers->count; i++)
		if (readers->threads[i]->rcu_sections == readers->sections[i])
			return false;
	return true;
}

static void at_grace_period(void)
{
	struct readers readers = { 0 };

	for_each_actor(actor, this_actor->run) {
		if (actor->thread->rcu_depth) {
			readers.threads[readers.count] = actor->thread;
			readers.sections[readers.count++] = actor->thread->rcu_sections;
		}
	}
	if (readers.count)
		at_wait(have_left, &readers, "a grace period", false);
}

const struct scheduler deterministic_scheduler = {
	.point = at_point,
	.wait = at_wait,
	.synchronize = at_grace_period,
	.locked = checker_locked,
	.unlocked = checker_unlocked,
	.allocated = heap_allocated,
	.freed = heap_freed,
	.if_abandoned = heap_if_abandoned,
	.misused = checker_misused,
};
