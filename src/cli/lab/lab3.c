/*
 * The checker of lab 3: opens, closes and hits, side by side. It sees only the counters.
 */
#include "labs/lab3.h"
#include "src/cli/lab/run.h"

#include <string.h>

enum {
	MAX_OPEN = 8,
	MAX_COUNTERS = 40,
	MAX_STORES = 256,
};

struct counter {
	enum {
		UNUSED_YET,
		OPENING,
		OPEN,
		CLOSING,
		CLOSED
	} state;
	struct event *event;
};

/* A store of an open or a close. They are numbered from 1, in the order in which they come. */
struct store {
	const char *start;
	size_t size;
	const struct counter *opener; /* or NULL */
	int cpu, line;
	int ordered_after; /* whoever sees it also sees its open's stores up to this one */
	bool publishes;
};

struct hit {
	bool is_running;
	bool had_opened[MAX_COUNTERS], was_open[MAX_COUNTERS], has_counted[MAX_COUNTERS];
	/* Of each open's stores: the newest that it has read, and the newest that it must see. */
	int newest[MAX_COUNTERS], ordered[MAX_COUNTERS];
};

/* What each CPU's task does: a digit closes that event, 'o' opens one, and 'h' is a hit. */
struct plan {
	const char *story;
	int preemptions;
	int opened; /* how many events are open at the start */
	const char *tasks[LAB_CPUS];
	struct perfsim_scenario_interrupt interrupt;
};

static struct {
	struct counter counters[MAX_COUNTERS];
	int count;
	struct hit hits[LAB_CPUS][PERFSIM_NMI + 1];
	struct {
		const struct counter *counter; /* or NULL */
		int barrier;		       /* how many stores there were at its last one */
	} opens[LAB_CPUS];
	struct store stores[MAX_STORES];
	int store_count;
} run;

static int number_of(const struct counter *counter)
{
	return (int)(counter - run.counters) + 1;
}

static struct hit *this_hit(void)
{
	return &run.hits[perfsim_current_cpu()][perfsim_current_context()];
}

static void keep_store(const struct access *access, int cpu)
{
	const int count = run.store_count, barrier = run.opens[cpu].barrier;

	if (access->writes && count < MAX_STORES)
		run.stores[run.store_count++] = (struct store){
			.start = access->address,
			.size = access->size,
			.opener = run.opens[cpu].counter,
			.cpu = cpu,
			.line = access->line,
			.ordered_after = access->releases ? count : barrier,
			.publishes = access->releases || (access->is_atomic && barrier == count),
		};
	if (access->releases && (!access->size || access->acquires))
		run.opens[cpu].barrier = run.store_count;
}

/*
 * The search shows a hit every store at once, and a real CPU need not. So a hit that has read one
 * store of an open must not go on to rely on an earlier one, unless something orders the two.
 */
static void check_order(const struct access *access, struct hit *hit)
{
	int number = run.store_count;

	while (number && !is_within(access->address, 1, run.stores[number - 1].start,
				    run.stores[number - 1].size))
		number--;
	if (!number || run.store_count == MAX_STORES)
		return;

	const struct store *store = &run.stores[number - 1];
	const int open = store->opener ? number_of(store->opener) - 1 : -1;

	/* Opens and closes are taken to be in order with each other, as a lock makes them. */
	for (int other = 0; other < run.count; other++)
		if (other != open && number > hit->ordered[other])
			hit->ordered[other] = number;
	if (open < 0 || hit->had_opened[open] || store->cpu == perfsim_current_cpu())
		return;
	if (number < hit->newest[open] && number > hit->ordered[open] && !store->publishes)
		lab_fail(
			5,
			"A hit finds event %d by the store of line %d, and then reads what line %d "
			"stored. Nothing orders those two stores, so its CPU could see the event "
			"before it is filled in.",
			open + 1, run.stores[hit->newest[open] - 1].line, store->line);
	if (number > hit->newest[open])
		hit->newest[open] = number;
	if (store->ordered_after > hit->ordered[open])
		hit->ordered[open] = store->ordered_after;
}

static void accessed(const struct access *access, void *data UNUSED)
{
	const int cpu = perfsim_current_cpu();
	struct hit *hit = this_hit();

	if (hit->is_running && access->reads)
		check_order(access, hit);
	else if (!hit->is_running)
		keep_store(access, cpu);
}

GIVEN(void, counter_add, (struct counter * counter))
{
	GIVEN_ENTER();
	call_step();

	struct hit *hit = this_hit();

	if (!is_within(counter, sizeof(*counter), run.counters, run.count * sizeof(*counter)))
		lab_fail(1, "Line %d passes %s to counter_add(), which is no event's counter.",
			 lab_line(), counter ? "a pointer" : "NULL");
	lab_note("Line %d adds to the counter of event %d.", lab_line(), number_of(counter));
	if (counter->state == CLOSED)
		lab_fail(2,
			 "Line %d uses the counter of event %d after event_close() has returned, "
			 "and its owner has freed it.",
			 lab_line(), number_of(counter));
	if (!hit->is_running)
		lab_fail(1, "Line %d counts for event %d outside any hit.", lab_line(),
			 number_of(counter));
	if (hit->has_counted[number_of(counter) - 1])
		lab_fail(1, "One hit counts twice for event %d.", number_of(counter));
	hit->has_counted[number_of(counter) - 1] = true;
}

static void fire(void *data UNUSED)
{
	struct hit *hit = this_hit();

	*hit = (struct hit){ .is_running = true };
	for (int i = 0; i < run.count; i++) {
		hit->had_opened[i] = run.counters[i].state >= OPEN;
		hit->was_open[i] = run.counters[i].state == OPEN;
	}
	ANSWER(tracepoint_hit);
	hit->is_running = false;
	for (int i = 0; i < run.count; i++)
		if (hit->was_open[i] && run.counters[i].state == OPEN && !hit->has_counted[i])
			lab_fail(1,
				 "A hit does not count for event %d, which was open from the hit's "
				 "start to its end.",
				 i + 1);
}

static void open_event(void)
{
	const int cpu = perfsim_current_cpu();
	struct counter *counter = &run.counters[run.count++];

	lab_note("The task opens event %d.", number_of(counter));
	counter->state = OPENING;
	run.opens[cpu].counter = counter;
	run.opens[cpu].barrier = -1;
	counter->event = ANSWER(event_open, counter);
	run.opens[cpu].counter = NULL;
	if (!counter->event)
		lab_fail(1, "event_open() returns NULL, with no more than %d events open.",
			 MAX_OPEN);
	counter->state = OPEN;
	lab_note("Event %d is open.", number_of(counter));
}

static void close_event(struct counter *counter)
{
	lab_note("The task closes event %d.", number_of(counter));
	counter->state = CLOSING;
	ANSWER(event_close, counter->event);
	counter->state = CLOSED;
	lab_note("Event %d is closed, and its owner frees the counter.", number_of(counter));
}

static void set_up(void *data)
{
	const struct plan *plan = data;

	memset(&run, 0, sizeof(run));
	while (run.count < plan->opened)
		open_event();
}

static void run_task(void *data)
{
	const struct plan *plan = data;

	for (const char *action = plan->tasks[perfsim_current_cpu()]; *action; action++) {
		if (*action == 'h')
			fire(NULL);
		else if (*action == 'o')
			open_event();
		else
			close_event(&run.counters[*action - '1']);
	}
}

static void hit_and_close_all(void *data)
{
	fire(data);
	for (int i = 0; i < run.count; i++)
		if (run.counters[i].state == OPEN)
			close_event(&run.counters[i]);
	fire(data);
	lab_expect_all_freed(3);
}

/* Each event is followed by another, so whatever it took must be given back. */
static void replace_events(void *data)
{
	for (int oldest = 0; run.count < MAX_COUNTERS; oldest++) {
		close_event(&run.counters[oldest]);
		open_event();
		fire(data);
	}
}

static void attack(struct plan plan, perfsim_handler_fn *body)
{
	struct attack attack = {
		.story = plan.story,
		.scenario = { .setup = set_up,
			      .interrupts = { plan.interrupt },
			      .check = hit_and_close_all,
			      .data = &plan },
		.preemptions = plan.preemptions,
		.effort = 150000,
		.accessed = accessed,
	};

	for (int cpu = 0; cpu < LAB_CPUS; cpu++)
		attack.scenario.bodies[cpu] = plan.tasks[cpu] ? body : NULL;
	attack_run(&attack);
}

/* clang-format off */
#define NO_INTERRUPT { 0 }
#define NMI_ON(cpu) { fire, PERFSIM_NMI, cpu }

static const struct plan plans[] = {
	{ "One task opens an event, hits the tracepoint and closes the event.",
	  0, 0, { "hoh1hoh2" }, NO_INTERRUPT },
	{ "One task opens eight events, and closes them in another order, with hits in between.",
	  0, MAX_OPEN, { "h4h8h1hoh2h7h" }, NO_INTERRUPT },
	{ "CPU 0 closes the only event while CPU 1 hits the tracepoint.",
	  2, 1, { "1", "h" }, NO_INTERRUPT },
	{ "An NMI hits the tracepoint at each step of two opens.",
	  1, 1, { "oo" }, NMI_ON(0) },
	{ "An NMI hits the tracepoint at each step of three closes.",
	  1, 3, { "213" }, NMI_ON(0) },
	{ "CPU 0 opens an event while CPU 1 hits the tracepoint.",
	  2, 1, { "o", "h" }, NO_INTERRUPT },
	{ "CPU 0 closes the first of three events while CPU 1 hits the tracepoint.",
	  2, 3, { "1", "h" }, NO_INTERRUPT },
	{ "CPU 0 closes the second of three events while CPU 1 hits the tracepoint.",
	  2, 3, { "2", "h" }, NO_INTERRUPT },
	{ "CPU 0 closes the last of three events while CPU 1 hits the tracepoint.",
	  2, 3, { "3", "h" }, NO_INTERRUPT },
	{ "Two CPUs each open an event.",
	  2, 0, { "o", "o" }, NO_INTERRUPT },
	{ "Two CPUs each close an event.",
	  2, 3, { "2", "3" }, NO_INTERRUPT },
	{ "CPU 0 closes an event while CPU 1 opens one.",
	  2, 2, { "2", "o" }, NO_INTERRUPT },
	{ "CPU 0 closes an event and opens another, while CPU 3 hits the tracepoint.",
	  2, 2, { "1o", NULL, NULL, "h" }, NO_INTERRUPT },
	{ "CPU 0 closes an event while CPU 1 hits the tracepoint, in a task and in an NMI.",
	  2, 1, { "1", "h" }, NMI_ON(1) },
	{ "CPU 0 closes an event while two other CPUs hit the tracepoint.",
	  2, 1, { "1", "h", "h" }, NO_INTERRUPT },
	{ "Two CPUs each close an event while a third hits the tracepoint.",
	  2, 3, { "1", "2", "h" }, NO_INTERRUPT },
	{ "One CPU closes an event and one opens another, while a third hits the tracepoint.",
	  2, 1, { "1", "o", "h" }, NO_INTERRUPT },
};
/* clang-format on */

void lab3_check(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(plans); i++)
		attack(plans[i], run_task);
	attack(
		(struct plan){
			.story = "One task keeps eight events open, and replaces each in turn.",
			.opened = MAX_OPEN,
			.tasks = { "" } },
		replace_events);
}
