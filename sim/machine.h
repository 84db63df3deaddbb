/*
 * The hardware of one machine. The layer above keeps its own state behind each of these structs,
 * and says how large the whole is. Linux: the per-CPU areas and the CPU masks.
 */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include "sim/branch_tracer.h"
#include "sim/cpu.h"
#include "sim/point.h"
#include "sim/rcu.h"
#include "sim/task.h"

#include <perfsim/machine.h>

struct perfsim_machine {
	struct perfsim_machine_options options; /* with the defaults filled in */
	const struct linux_version *version;
	int cpu_count;
	size_t cpu_size;
	char *cpus;
	uint64_t tick_ns;
	struct cycle_scale cycles; /* if its own clock is the cycle counter */
	struct perfsim_memory *memory;
	struct task_table tasks;
	struct points points;
	struct rcu_queue rcu;
	struct counter_banks *counters;	       /* NULL until a hardware event is opened */
	uint32_t branch_tracers[TRACER_KINDS]; /* how many events use each */
	uint64_t wide_code_bits; /* of a raw config, that select the event besides the PMU's own */
	struct perfsim_constraint constraints[PERFSIM_MAX_CONSTRAINTS]; /* the options' */

	/* Called on a CPU whose thread is ending where it could not sleep, to clear up after it. */
	void (*cpu_abandoned)(struct cpu *cpu);
	/* Call @function with @task current on some CPU. Returns 0 or an errno. */
	int (*visit_task)(struct perfsim_task *task, perfsim_handler_fn *function, void *data);

	const struct irq_tracer *irq_tracer; /* or NULL */

	/* What decides whether a forked child can go on using the machine. */
	struct cds_list_head node;
	uint32_t calls;	 /* sleeping calls in progress */
	uint32_t shared; /* rings and descriptors that a child would share with its parent */
	bool unusable;
};

/* The sizes of the upper layer's structs, each of which starts with ours. */
struct machine_sizes {
	size_t machine, cpu, task;
};

/* Returns 0, -EINVAL, -E2BIG or -ENOMEM. Every CPU is online and idle. */
int machine_create(const struct perfsim_machine_options *options, const struct machine_sizes *sizes,
		   struct perfsim_machine **created);

/* Tell the front end that @machine is about to be destroyed, unless that will be refused. */
void machine_announce_end(const struct perfsim_machine *machine);

/* Returns 0 if no other thread is using @machine, or reports the misuse. */
int machine_check_unused(const struct perfsim_machine *machine);
void machine_destroy(struct perfsim_machine *machine);

/* Bracket a public call that may sleep. Returns 0, -EDEADLK or -EOWNERDEAD. */
int machine_call_begin(struct perfsim_machine *machine);
void machine_call_end(struct perfsim_machine *machine);

/* The same, for a call that holds the sleeping @lock throughout. */
int machine_enter(struct perfsim_machine *machine, struct lock *lock);
void machine_leave(struct perfsim_machine *machine, struct lock *lock);

/* Returns 0, -EINVAL for NULL, or -EOWNERDEAD in a forked child that cannot use @machine. */
int machine_check_usable(const struct perfsim_machine *machine);

/* Returns 0, or -EINVAL if there is no such CPU. */
int machine_check_possible(const struct perfsim_machine *machine, int number);

/* The same, or -ENODEV if it is offline. */
int machine_check_cpu(const struct perfsim_machine *machine, int number);

static inline struct cpu *machine_cpu(const struct perfsim_machine *machine, int number)
{
	return (struct cpu *)(machine->cpus + number * machine->cpu_size);
}

/* This thread's CPU if it is one of @machine's, or NULL. */
static inline struct cpu *machine_this_cpu(const struct perfsim_machine *machine)
{
	struct cpu *cpu = this_thread.cpu;

	return cpu && cpu->machine == machine ? cpu : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared here */
#define for_each_cpu(each, machine)                              \
	for (struct cpu *each = machine_cpu(machine, 0);         \
	     each != machine_cpu(machine, (machine)->cpu_count); \
	     each = (struct cpu *)((char *)each + (machine)->cpu_size))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Pass a named point off the hot path, where testing for them at run time costs nothing. */
static inline void point(struct perfsim_machine *machine, const char *name, const void *object,
			 uint64_t a, uint64_t b)
{
	if (unlikely(machine->options.points))
		point_pass(machine, name, object, a, b);
}

/* Pass one on the hot path. If @points is a constant false, nothing is left, not even the loads. */
#define point_if(points, name, object, a, b) \
	((points) ? point(this_thread.cpu->machine, name, object, a, b) : (void)0)

#endif
