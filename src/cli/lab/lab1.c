/*
 * The checker of lab 1: hits that borrow buffers, in every context and on every CPU.
 */
#include "labs/lab1.h"
#include "src/cli/lab/run.h"

#include <string.h>

#define CONTEXTS (PERFSIM_NMI + 1)

/* The buffer that each hit holds, from the return of buffer_get() to the call of buffer_put(). */
static unsigned char *held[LAB_CPUS][CONTEXTS];
static bool has_recursed[LAB_CPUS][CONTEXTS];
static int holding_all; /* how many CPUs have come to hold a buffer in each context */

static void set_up(void *data UNUSED)
{
	memset(held, 0, sizeof(held));
	memset(has_recursed, 0, sizeof(has_recursed));
	holding_all = 0;
}

static void check_unshared(const unsigned char *buffer, int cpu, int context)
{
	for (int other = 0; other < LAB_CPUS * CONTEXTS; other++) {
		const unsigned char *theirs = held[other / CONTEXTS][other % CONTEXTS];

		if (theirs && buffer < theirs + RECORD_SIZE && theirs < buffer + RECORD_SIZE)
			lab_fail(1,
				 "The %s on CPU %d gets %s that the %s on CPU %d is still using.",
				 context_names[context], cpu,
				 buffer == theirs ? "the buffer" : "a part of the buffer",
				 context_names[other % CONTEXTS], other / CONTEXTS);
	}
}

static const char *hint_at_refusal(int cpu, int context)
{
	for (int outer = 0; outer < context; outer++)
		if (held[cpu][outer])
			return " To interrupt a hit is not recursion.";
	return has_recursed[cpu][context] ? " A recursive hit was refused there earlier." : "";
}

static void borrow(void)
{
	const int cpu = perfsim_current_cpu(), context = perfsim_current_context();
	unsigned char *buffer = ANSWER(buffer_get);

	if (!buffer)
		lab_fail(3,
			 "buffer_get() refuses the %s on CPU %d, although no hit of that context "
			 "holds a buffer there.%s",
			 context_names[context], cpu, hint_at_refusal(cpu, context));
	if (!lab_owns(buffer, RECORD_SIZE))
		lab_fail(1,
			 "What buffer_get() gives the %s on CPU %d is not %d bytes of a variable "
			 "that outlasts the call.",
			 context_names[context], cpu, RECORD_SIZE);
	lab_note("The hit gets its buffer, and fills %d bytes from %s.", RECORD_SIZE,
		 memory_name(buffer, 1).text);
	check_unshared(buffer, cpu, context);
	held[cpu][context] = memset(buffer, 'R', RECORD_SIZE);
	perfsim_pass_point("lab.filled", NULL, 0, 0);
}

static void give_back(void)
{
	const int cpu = perfsim_current_cpu(), context = perfsim_current_context();
	unsigned char *buffer = held[cpu][context];

	held[cpu][context] = NULL;
	ANSWER(buffer_put, buffer);
}

static void accessed(const struct access *access, void *data UNUSED)
{
	const unsigned char *start = access->address;

	for (int i = 0; access->writes && i < LAB_CPUS * CONTEXTS; i++) {
		const unsigned char *buffer = held[i / CONTEXTS][i % CONTEXTS];

		if (buffer && start < buffer + RECORD_SIZE && buffer < start + access->size)
			lab_fail(1,
				 "Line %d writes into the buffer that the %s on CPU %d is using.",
				 access->line, context_names[i % CONTEXTS], i / CONTEXTS);
	}
}

static void recurse(const char *which)
{
	lab_note("The tracing code hits a tracepoint itself.");
	if (ANSWER(buffer_get))
		lab_fail(2,
			 "buffer_get() lends a buffer to %s, although the %s on CPU %d holds one "
			 "already.",
			 which, context_names[perfsim_current_context()], perfsim_current_cpu());
	has_recursed[perfsim_current_cpu()][perfsim_current_context()] = true;
	lab_note("That hit is refused, as it should be.");
}

static void hit(void *data UNUSED)
{
	borrow();
	give_back();
}

static void hit_twice(void *data)
{
	hit(data);
	hit(data);
}

static void hit_often(void *data)
{
	for (int i = 0; i < 300; i++)
		hit(data);
}

static void hit_recursively(void *data UNUSED)
{
	borrow();
	recurse("a recursive hit");
	give_back();
}

static void recurse_twice(void *data)
{
	borrow();
	recurse("a recursive hit");
	recurse("a second recursive hit");
	give_back();
	hit(data);
}

static bool all_hold_all(const void *cpus)
{
	return holding_all >= *(const int *)cpus;
}

/* Hold a buffer in this context and each after it, until @cpus CPUs do. */
static void nest(void *cpus)
{
	const int context = perfsim_current_context();

	borrow();
	if (context < PERFSIM_NMI) {
		perfsim_interrupt(context + 1, nest, cpus);
	} else {
		holding_all++;
		perfsim_wait_until(all_hold_all, cpus, "the other CPUs");
	}
	recurse("a recursive hit");
	give_back();
}

/* A guard that was left set would refuse one of these. */
static void hit_in_each_context(void *data)
{
	for (int context = 0; context < CONTEXTS; context++)
		perfsim_interrupt(context, hit, data);
}

static void hit_then_each(void *data)
{
	hit_recursively(data);
	hit_in_each_context(data);
}

static void attack(const char *story, int preemptions, struct perfsim_scenario scenario)
{
	scenario.setup = set_up;
	attack_run(&(struct attack){ .story = story,
				     .scenario = scenario,
				     .preemptions = preemptions,
				     .accessed = accessed,
				     .may_hold_across_calls = true,
				     .rule_against_allocating = 4 });
}

#define ATTACK(story, preemptions, ...) \
	attack(story, preemptions, (struct perfsim_scenario){ __VA_ARGS__ })

void lab1_check(void)
{
	ATTACK("One task hits the tracepoint twice.", 0, .bodies = { hit_twice });
	ATTACK("A task's hit causes two recursive hits. Then the task hits again.", 0,
	       .bodies = { recurse_twice });
	ATTACK("One task hits the tracepoint 300 times.", 0, .bodies = { hit_often });
	ATTACK("Hits nest on one CPU: a task, a softirq, a hardirq and an NMI. Each also recurses.",
	       0, .bodies = { nest }, .data = &(int){ 1 });
	ATTACK("An NMI with a hit comes at each step of a task's hit.", 1,
	       .bodies = { hit_recursively }, .interrupts = { { hit, PERFSIM_NMI, 0 } },
	       .check = hit_in_each_context);
	ATTACK("A softirq, a hardirq and an NMI, each with a hit, come during a task's hit.", 3,
	       .bodies = { hit },
	       .interrupts = { { hit, PERFSIM_SOFTIRQ, 0 },
			       { hit, PERFSIM_HARDIRQ, 0 },
			       { hit, PERFSIM_NMI, 0 } },
	       .check = hit_in_each_context);
	ATTACK("Tasks on two CPUs hit the tracepoint at the same time.", 2, .bodies = { hit, hit },
	       .check = hit_in_each_context);
	ATTACK("Tasks on two CPUs hit the tracepoint at the same time, and both recurse.", 2,
	       .bodies = { hit_recursively, hit_recursively }, .check = hit_in_each_context);
	ATTACK("Hits nest four deep on all four CPUs at once.", 0,
	       .bodies = { nest, nest, nest, nest }, .data = &(int){ LAB_CPUS });
	ATTACK("Tasks on two CPUs hit the tracepoint, and one of them takes an NMI with a hit.", 2,
	       .bodies = { hit, NULL, NULL, hit_then_each },
	       .interrupts = { { hit_recursively, PERFSIM_NMI, 3 } });
}
