/*
 * The life of a run: a new machine, set-up, the bodies side by side, the checks, and clearing up
 * however it ended. The threads last for a whole search.
 */
#include "sim/explore/run.h"
#include "sim/alloc.h"
#include "sim/options.h"

#include <string.h>

__thread struct actor *this_actor;

static void on_interrupt(void *data)
{
	const struct perfsim_scenario_interrupt *interrupt = data;
	struct run *run = this_actor->run;

	check_handler(run, interrupt->handler);
	if (run->watcher)
		check_watched(run, false);
	if (run->scenario.after_handler)
		run->scenario.after_handler(run->scenario.data);
}

void run_raise(struct run *run, int number)
{
	struct perfsim_scenario_interrupt *interrupt = &run->scenario.interrupts[number];

	run->unraised &= ~(1U << (FIRST_INTERRUPT + number));
	if (perfsim_interrupt(interrupt->context, on_interrupt, interrupt) < 0)
		run_fail(run, "injection-unused", "cannot raise an interrupt: %s", perfsim_error());
}

uint32_t run_unraised_for(const struct actor *actor)
{
	const struct run *run = actor->run;
	uint32_t own = 0;

	for (int i = 0; i < PERFSIM_MAX_SCENARIO_INTERRUPTS; i++)
		if (run->scenario.interrupts[i].cpu == actor->number)
			own |= 1U << i;
	return own & run->unraised >> FIRST_INTERRUPT;
}

static void call_balanced(struct run *run, perfsim_handler_fn *function, const char *what)
{
	if (function)
		function(run->scenario.data);
	check_balanced(run, what);
}

static void pass(struct run *run, const char *name)
{
	library_enter();
	point(run->machine, name, NULL, this_actor->number, 0);
	library_leave();
}

static void play_body(struct run *run)
{
	pass(run, body_begin);
	this_actor->is_in_body = true;
	call_balanced(run, run->scenario.bodies[this_actor->number], "the body");
	this_actor->is_in_body = false;
	for (uint32_t left; (left = run_unraised_for(this_actor));)
		run_raise(run, lowest_bit(left));
	pass(run, body_end);
}

/* Run @stage on this thread, to its end or to the run's failure. */
static void attempt(struct run *run, void (*stage)(struct run *run))
{
	/* A hit on the plain path is in liburcu's read section, which a jump leaves open. */
	const int read_depth = urcu_bp_read_ongoing();

	if (!_setjmp(this_actor->start)) {
		stage(run);
		return;
	}
	while (urcu_bp_read_ongoing() > read_depth)
		rcu_read_unlock_plain();
	this_thread = (struct thread){ .scheduler = &deterministic_scheduler };
	this_actor->ready = NULL;
}

static void *actor_main(void *data)
{
	struct actor *self = this_actor = data;
	struct run *run = self->run;

	urcu_bp_register_thread();
	self->thread = &this_thread;
	baton_give(run->actors);
	for (baton_take(self); !run->closing; baton_take(self)) {
		this_thread.scheduler = &deterministic_scheduler;
		this_thread.cpu = this_thread.home = machine_cpu(run->machine, self->number);
		self->started = true;
		attempt(run, play_body);
		self->done = true;

		struct actor *next = schedule_successor(run);

		/* The CPU stays ours until the race ends, and others borrow it as they need to. */
		this_thread = (struct thread){ .rcu_sections = this_thread.rcu_sections };
		baton_give(next);
	}
	return NULL;
}

static void begin_race(struct run *run)
{
	PERFSIM_EXPECT_OK(perfsim_cpu_enter(run->machine, 0));
	for_each_actor(actor, run) {
		PERFSIM_EXPECT_OK(machine_check_cpu(run->machine, actor->number));
		machine_cpu(run->machine, actor->number)->owner = actor->thread;
		actor->done = false;
	}
	for (int i = 0; i < PERFSIM_MAX_SCENARIO_INTERRUPTS; i++)
		if (run->scenario.interrupts[i].handler)
			run->unraised |= 1U << (FIRST_INTERRUPT + i);
	run->racing = true;
}

static void end_race(struct run *run)
{
	struct actor *self = this_actor;

	self->done = true;

	struct actor *next = schedule_successor(run);

	if (next != self) {
		baton_give(next);
		baton_take(self);
	}
	run_stop_if_failed(run);
	run->racing = false;
	for_each_cpu(cpu, run->machine)
		if (cpu->owner != &this_thread)
			cpu->owner = NULL;
}

static void conclude_watch(struct run *run)
{
	struct watcher *watcher = run->watcher;

	check_watched(run, false);
	run->watcher = NULL;
	if (watcher)
		watcher->conclude(watcher);
	run_stop_if_failed(run);
}

static void play(struct run *run)
{
	run->error = run->builder->create(&run->options, &run->machine);
	if (run->error)
		return;
	run->machine->points.observer = run->search.observer;
	run->machine->points.observer_data = run->search.data;
	if (run->search.observer)
		run->search.observer(&(struct perfsim_point){ .name = "run.begin" },
				     run->search.data);
	run->setting_up = true;
	call_balanced(run, run->scenario.setup, "the set-up");
	run->setting_up = false;
	begin_race(run);
	play_body(run);
	end_race(run);
	heap_check_writes(run);
	conclude_watch(run);
	call_balanced(run, run->scenario.check, "the check");
	run->builder->destroy(run->machine);
	run_stop_if_failed(run);
}

/* Have each thread that is parked part of the way through its body jump back to its start. */
static void unwind_others(struct run *run)
{
	for_each_actor(actor, run) {
		if (actor->started && !actor->done) {
			baton_give(actor);
			baton_take(this_actor);
		}
		actor->done = true;
	}
	run->racing = false;
	this_actor->held_count = 0;
}

static void tear_down(struct run *run)
{
	if (run->scenario.teardown && !run->error)
		run->scenario.teardown(run->scenario.data);
}

int run_once(struct run *run, struct strategy *strategy)
{
	run->strategy = strategy;
	run->step_count = run->unraised = run->trail = 0;
	run->failed = false;
	for_each_actor(actor, run) {
		actor->started = false;
		actor->done = true;
		actor->held_count = 0;
	}

	this_thread.scheduler = &deterministic_scheduler;
	attempt(run, play);
	run->watcher = NULL;
	run->setting_up = false;
	if (run->failed) {
		unwind_others(run);
		heap_abandon(&run->heap);
	}
	attempt(run, tear_down);
	heap_check_leaks(run);
	heap_abandon(&run->heap);
	this_thread = (struct thread){ 0 };
	heap_empty(&run->heap);
	return run->error ?: run->failed;
}

/* Work out who takes part, and the machine that they need. */
static int cast_actors(struct run *run)
{
	const struct perfsim_scenario *scenario = &run->scenario;
	const int error = options_copy(&run->options, sizeof(run->options), scenario->machine);

	if (error)
		return error;
	for (int number = 0; number < PERFSIM_MAX_BODIES; number++)
		if (scenario->bodies[number])
			run->cast |= 1U << number;
	if (!run->cast)
		return refuse(EINVAL, "a scenario needs a body");
	for (size_t i = 0; i < ARRAY_SIZE(scenario->interrupts); i++) {
		const struct perfsim_scenario_interrupt *interrupt = &scenario->interrupts[i];

		if (!interrupt->handler)
			continue;
		if (interrupt->context < PERFSIM_SOFTIRQ || interrupt->context > PERFSIM_NMI)
			return refuse(EINVAL, "an interrupt needs a context other than task");
		if (interrupt->cpu < 0 || interrupt->cpu >= PERFSIM_MAX_BODIES)
			return refuse(EINVAL, "an interrupt comes to CPU 0 to %d, not %d",
				      PERFSIM_MAX_BODIES - 1, interrupt->cpu);
		run->cast |= 1U << interrupt->cpu;
	}
	run->cast |= 1;

	const int needed = 32 - __builtin_clz(run->cast);

	run->options.size = sizeof(run->options);
	if (!run->options.cpus && run->options.profile == PERFSIM_PROFILE_DEFAULT)
		run->options.cpus = needed;
	if (run->options.cpus && run->options.cpus < needed)
		return refuse(EINVAL, "the scenario needs %d CPUs, and its machine has %d", needed,
			      run->options.cpus);
	return 0;
}

static int start_threads(struct run *run)
{
	for_each_actor(actor, run) {
		if (actor->thread)
			continue;

		const int error = pthread_create(&actor->id, NULL, actor_main, actor);

		if (error)
			return refuse(error, "cannot start a thread: %s", strerror(error));
		baton_take(this_actor);
	}
	return 0;
}

int run_open(struct run *run, const struct machine_builder *builder,
	     const struct perfsim_scenario *scenario, const struct perfsim_search *search,
	     struct perfsim_report *report)
{
	if (this_thread.cpu || this_actor)
		return refuse(EBUSY, "each run makes its own machine: call this outside any run, "
				     "after perfsim_cpu_leave()");
	*run = (struct run){ .builder = builder, .search = *search, .report = report };
	run->search.max_steps = search->max_steps ?: DEFAULT_MAX_STEPS;

	int error =
		options_copy(&run->scenario, sizeof(run->scenario), scenario) ?: cast_actors(run);

	if (error)
		return error;
	run->steps = sim_alloc_array(run->search.max_steps, sizeof(*run->steps));
	if (!run->steps)
		return -ENOMEM;
	for (int number = 0; number < PERFSIM_MAX_BODIES; number++) {
		run->actors[number].run = run;
		run->actors[number].number = number;
		sem_init(&run->actors[number].baton, 0, 0);
	}
	urcu_bp_register_thread();
	this_actor = run->actors;
	this_actor->thread = &this_thread;
	error = start_threads(run);
	if (error)
		run_close(run);
	return error;
}

void run_close(struct run *run)
{
	run->closing = true;
	for (struct actor *actor = run->actors; actor < run->actors + PERFSIM_MAX_BODIES; actor++) {
		if (actor->thread && actor != this_actor) {
			baton_give(actor);
			pthread_join(actor->id, NULL);
		}
		sem_destroy(&actor->baton);
	}
	this_actor = NULL;
	sim_free(run->heap.blocks);
	sim_free(run->steps);
}
