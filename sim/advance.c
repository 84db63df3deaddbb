/*
 * Moving all of a machine's clocks together, so that timers fire in order of deadline, then CPU.
 * Linux has no counterpart: its time passes by itself.
 */
#include "sim/machine.h"

struct due {
	uint64_t deadline;
	int cpu;
};

/* A binary heap of each CPU's next timer, so that a firing costs little on many CPUs. */
struct agenda {
	struct due items[PERFSIM_MAX_CPUS];
	int count;
};

static bool is_before(struct due a, struct due b)
{
	return a.deadline != b.deadline ? a.deadline < b.deadline : a.cpu < b.cpu;
}

static void sift_down(struct agenda *agenda, int at)
{
	const struct due item = agenda->items[at];

	for (int child; (child = 2 * at + 1) < agenda->count; at = child) {
		if (child + 1 < agenda->count &&
		    is_before(agenda->items[child + 1], agenda->items[child]))
			child++;
		if (!is_before(agenda->items[child], item))
			break;
		agenda->items[at] = agenda->items[child];
	}
	agenda->items[at] = item;
}

static void arrive(void *unused UNUSED)
{
}

static void fire_timers(struct perfsim_machine *machine, uint64_t end)
{
	struct agenda agenda;

	agenda.count = 0;
	for_each_cpu(cpu, machine)
		agenda.items[agenda.count++] =
			(struct due){ READ_ONCE(cpu->clock.next_deadline), cpu->number };
	for (int at = agenda.count / 2 - 1; at >= 0; at--)
		sift_down(&agenda, at);

	while (agenda.count && agenda.items[0].deadline <= end) {
		struct cpu *cpu = machine_cpu(machine, agenda.items[0].cpu);

		cpu_visit(cpu, agenda.items[0].deadline, arrive, NULL);
		agenda.items[0].deadline = READ_ONCE(cpu->clock.next_deadline);
		sift_down(&agenda, 0);
	}
}

int perfsim_machine_advance(struct perfsim_machine *machine, uint64_t ns)
{
	int error = machine_call_begin(machine);
	uint64_t latest = 0;

	if (error)
		return error;
	for_each_cpu(cpu, machine)
		latest = max_u64(latest, clock_now(cpu));
	error = clock_check_advance(machine, latest, ns);
	if (!error) {
		fire_timers(machine, latest + ns);
		for_each_cpu(cpu, machine)
			if (!cpu->clock.is_host)
				cpu_visit(cpu, latest + ns, arrive, NULL);
	}
	machine_call_end(machine);
	return error;
}
