/*
 * Named points. One mechanism serves the observer, the injector and the scheduler.
 * Linux has no counterpart; its fault injection comes nearest.
 */
#include "sim/cancel.h"
#include "sim/machine.h"

#include <string.h>

enum injection_state {
	INJECTION_FREE,
	INJECTION_BUSY, /* being filled in, or being read by the pass that fires it */
	INJECTION_WAITING,
};

static bool claim(struct injection *injection, uint32_t state)
{
	return __atomic_compare_exchange_n(&injection->state, &state, INJECTION_BUSY, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static void retire(struct points *points, struct injection *injection)
{
	__atomic_sub_fetch(&points->waiting, 1, __ATOMIC_RELAXED);
	store_release(injection->state, INJECTION_FREE);
}

static bool is_due(struct injection *injection, const char *name)
{
	return load_acquire(injection->state) == INJECTION_WAITING &&
	       !strcmp(READ_ONCE(injection->name), name) &&
	       !__atomic_sub_fetch(&injection->passes_left, 1, __ATOMIC_RELAXED) &&
	       claim(injection, INJECTION_WAITING);
}

/* All are counted before any runs, so that a handler's own passes come after this one. */
static void inject(struct cpu *cpu, const char *name)
{
	struct points *points = &cpu->machine->points;
	struct injection due[PERFSIM_MAX_INJECTIONS];
	size_t count = 0;

	CANCEL_HELD();
	for (size_t i = 0; i < ARRAY_SIZE(points->injections); i++) {
		if (is_due(&points->injections[i], name)) {
			due[count].context = points->injections[i].context;
			due[count].handler = points->injections[i].handler;
			due[count++].data = points->injections[i].data;
			retire(points, &points->injections[i]);
		}
	}
	for (size_t i = 0; i < count; i++)
		if (irq_raise(cpu, due[i].context, due[i].handler, due[i].data) < 0)
			error_report_misuse("injection-unused", "cannot inject at %s: %s", name,
					    perfsim_error());
}

static void pass(struct perfsim_machine *machine, struct perfsim_point *passed)
{
	struct cpu *cpu = machine_this_cpu(machine);
	const struct points *points = &machine->points;

	if (this_thread.observing)
		return;
	passed->cpu = cpu ? cpu->number : -1;
	passed->context = cpu ? cpu->context : PERFSIM_TASK;
	if (cpu)
		cpu->point_depth++;
	if (points->observer) {
		CANCEL_HELD();
		this_thread.observing = true;
		points->observer(passed, points->observer_data);
		this_thread.observing = false;
	}
	if (this_thread.scheduler)
		this_thread.scheduler->point(passed);
	if (!cpu)
		return;
	if (READ_ONCE(points->waiting))
		inject(cpu, passed->name);
	cpu->point_depth--;
	cpu_poll(cpu);
}

void point_pass(struct perfsim_machine *machine, const char *name, const void *object, uint64_t a,
		uint64_t b)
{
	pass(machine, &(struct perfsim_point){ .name = name, .object = object, .a = a, .b = b });
}

void perfsim_pass_point(const char *name, const void *object, uint64_t a, uint64_t b)
{
	struct perfsim_point passed = { name ?: "unnamed", object, a, b, .is_yours = true };

	if (!this_thread.cpu || !this_thread.cpu->machine->options.points)
		return;
	library_enter();
	pass(this_thread.cpu->machine, &passed);
	library_leave();
}

static int check_points(const struct perfsim_machine *machine)
{
	if (!machine)
		return refuse_null("the machine");
	if (!machine->options.points)
		return refuse(EOPNOTSUPP, "this machine passes no points: create it with .points");
	return 0;
}

int perfsim_observe(struct perfsim_machine *machine, perfsim_observer_fn *observer, void *data)
{
	const int error = check_points(machine);

	if (!error) {
		machine->points.observer = observer;
		machine->points.observer_data = data;
	}
	return error;
}

int perfsim_inject_at(struct perfsim_machine *machine, const char *name, uint64_t nth,
		      enum perfsim_context context, perfsim_handler_fn *handler, void *data)
{
	const int error = check_points(machine);

	if (error)
		return error;
	if (!name || !nth || !handler || (unsigned int)context >= CONTEXT_COUNT)
		return refuse(EINVAL,
			      "an injection needs a name, a pass from 1, a context and a handler");

	struct points *points = &machine->points;

	for (size_t i = 0; i < ARRAY_SIZE(points->injections); i++) {
		struct injection *injection = &points->injections[i];

		if (!claim(injection, INJECTION_FREE))
			continue;
		WRITE_ONCE(injection->name, name);
		WRITE_ONCE(injection->passes_left, nth);
		injection->context = context;
		injection->handler = handler;
		injection->data = data;
		__atomic_add_fetch(&points->waiting, 1, __ATOMIC_RELAXED);
		store_release(injection->state, INJECTION_WAITING);
		return 0;
	}
	return refuse(EBUSY, "%d injections are waiting already", PERFSIM_MAX_INJECTIONS);
}

int perfsim_inject_cancel(struct perfsim_machine *machine)
{
	if (!machine)
		return refuse_null("the machine");

	struct points *points = &machine->points;
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(points->injections); i++) {
		if (claim(&points->injections[i], INJECTION_WAITING)) {
			retire(points, &points->injections[i]);
			count++;
		}
	}
	return count;
}

void points_check_used(const struct perfsim_machine *machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machine->points.injections); i++)
		if (machine->points.injections[i].state == INJECTION_WAITING)
			error_report_misuse("injection-unused", "the injection at %s never ran",
					    machine->points.injections[i].name);
}
