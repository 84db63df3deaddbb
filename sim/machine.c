/*
 * Building and freeing a machine's hardware, and what becomes of it in a forked child.
 * Linux: setup_per_cpu_areas() and smp_init().
 */
#include "sim/machine.h"
#include "sim/alloc.h"
#include "sim/cancel.h"
#include "sim/frontend.h"
#include "sim/linux.h"
#include "sim/options.h"
#include "sim/profile.h"

#include <perfsim/memory.h>
#include <pthread.h>

enum {
	DEFAULT_HZ = 250,
	MAX_HZ = 10000,
};

static pthread_mutex_t machines_lock = PTHREAD_MUTEX_INITIALIZER;
static CDS_LIST_HEAD(machines);

static bool has_other_threads(const struct perfsim_machine *machine, uint32_t own_calls)
{
	for_each_cpu(cpu, machine) {
		const struct thread *owner = load_acquire(cpu->owner);

		if (owner && owner != &this_thread)
			return true;
	}
	return load_acquire(machine->calls) > own_calls;
}

static void before_fork(void)
{
	pthread_mutex_lock(&machines_lock);
	urcu_bp_before_fork();
}

static void after_fork_in_parent(void)
{
	urcu_bp_after_fork_parent();
	pthread_mutex_unlock(&machines_lock);
}

/* Other threads did not come along, and may have left the machine half changed. */
static void after_fork_in_child(void)
{
	struct perfsim_machine *machine;

	urcu_bp_after_fork_child();
	cds_list_for_each_entry(machine, &machines, node) {
		machine->unusable |= machine->shared || has_other_threads(machine, 0);
		if (machine->unusable && machine_this_cpu(machine))
			this_thread.cpu = this_thread.home = NULL;
	}
	pthread_mutex_unlock(&machines_lock);
}

static void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static int read_options(struct perfsim_machine_options *options, const void *given,
			const struct linux_version **version)
{
	const int error = options_copy(options, sizeof(*options), given) ?: profile_apply(options);

	if (error)
		return error;
	if (linux_version_find(options->linux_version, version))
		return -EINVAL;
	if (options->linux_version)
		options->linux_version = (*version)->name; /* the caller's string need not last */
	options->hz = options->hz ?: DEFAULT_HZ;
	/* A front end's callers would execute the real instruction. */
	options->no_rdpmc |= frontend != NULL;
	if (options->cpus < 1 || options->cpus > PERFSIM_MAX_CPUS)
		return refuse(EINVAL, "a machine has 1 to %d CPUs, not %d", PERFSIM_MAX_CPUS,
			      options->cpus);
	if (options->hz < 1 || options->hz > MAX_HZ)
		return refuse(EINVAL, "the tick rate is 1 to %d Hz, not %d", MAX_HZ, options->hz);
	if ((unsigned int)options->clock > PERFSIM_CLOCK_HOST_CYCLES)
		return refuse(EINVAL, "there is no clock %d", options->clock);
	if (options->clock == PERFSIM_CLOCK_HOST_CYCLES && options->read_clock)
		return refuse(EINVAL, "give read_clock or PERFSIM_CLOCK_HOST_CYCLES, not both");
	if (!options->map_ring != !options->unmap_ring)
		return refuse(EINVAL, "give both map_ring and unmap_ring, or neither");
	return 0;
}

static void free_machine(struct perfsim_machine *machine)
{
	task_table_free(&machine->tasks);
	perfsim_memory_destroy(machine->memory);
	sim_free(machine->counters);
	sim_free(machine->cpus);
	sim_free(machine);
}

static void unlist(void *machine)
{
	if (frontend)
		frontend->ended(machine, false);
	pthread_mutex_lock(&machines_lock);
	cds_list_del(&((struct perfsim_machine *)machine)->node);
	pthread_mutex_unlock(&machines_lock);
}

int machine_create(const struct perfsim_machine_options *options, const struct machine_sizes *sizes,
		   struct perfsim_machine **created)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct perfsim_machine_options chosen;
	const struct linux_version *version;
	const int error = read_options(&chosen, options, &version);

	if (error)
		return error;

	struct perfsim_machine *machine = sim_alloc_aligned(sizes->machine, CACHE_LINE);

	if (!machine)
		return -ENOMEM;
	machine->options = chosen;
	machine->version = version;
	machine->options.constraints = machine->constraints;
	for (size_t i = 0; i < chosen.constraint_count; i++)
		machine->constraints[i] = chosen.constraints[i];
	machine->cpu_count = chosen.cpus;
	machine->tick_ns = NS_PER_SECOND / chosen.hz;
	if (chosen.clock == PERFSIM_CLOCK_HOST_CYCLES)
		machine->cycles = cycle_scale_now();
	machine->cpu_size = round_up(sizes->cpu, CACHE_LINE);
	machine->cpus = sim_alloc_aligned(chosen.cpus * machine->cpu_size, CACHE_LINE);
	if (!machine->cpus || task_table_init(machine, sizes->task) ||
	    perfsim_memory_create(&machine->memory)) {
		free_machine(machine);
		return -ENOMEM;
	}
	for (int number = 0; number < machine->cpu_count; number++)
		cpu_init(machine_cpu(machine, number), machine, number);

	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&machines_lock);
	cds_list_add(&machine->node, &machines);
	pthread_mutex_unlock(&machines_lock);
	sim_if_abandoned(machine, unlist);
	*created = machine;
	return 0;
}

void machine_announce_end(const struct perfsim_machine *machine)
{
	if (!frontend)
		return;

	CANCEL_HELD();
	library_enter(); /* another thread may have borrowed this CPU */

	const struct cpu *own = machine_this_cpu(machine);
	const bool may_go = !cannot_sleep_reason() && !(own && own->point_depth);

	library_leave();
	/* Other threads' calls do not count, as the front end waits for its own to finish. */
	if (may_go && !machine->unusable && !has_other_threads(machine, UINT32_MAX))
		frontend->ended(machine, true);
}

int machine_check_unused(const struct perfsim_machine *machine)
{
	if (has_other_threads(machine, 1))
		return misuse(EBUSY, "machine-in-use", "another thread is still using the machine");
	return machine_this_cpu(machine) ? cpu_check_may_leave() : 0;
}

void machine_destroy(struct perfsim_machine *machine)
{
	points_check_used(machine);
	rcu_run_deferred(machine, 1);
	if (machine_this_cpu(machine))
		cpu_disown();

	unlist(machine);
	free_machine(machine);
}

int machine_check_usable(const struct perfsim_machine *machine)
{
	if (!machine)
		return refuse_null("the machine");
	if (machine->unusable)
		return misuse(
			EOWNERDEAD, "forked-machine",
			"at fork() this machine had other threads, a shared ring or a descriptor");
	return 0;
}

int machine_check_possible(const struct perfsim_machine *machine, int number)
{
	if (!machine)
		return refuse_null("the machine");
	if (number < 0 || number >= machine->cpu_count)
		return refuse(EINVAL, "there is no CPU %d: the machine has %d", number,
			      machine->cpu_count);
	return 0;
}

int machine_check_cpu(const struct perfsim_machine *machine, int number)
{
	const int error = machine_check_possible(machine, number);

	if (!error && !READ_ONCE(machine_cpu(machine, number)->online))
		return refuse(ENODEV, "CPU %d is offline", number);
	return error;
}

int machine_call_begin(struct perfsim_machine *machine)
{
	int error = machine_check_usable(machine);

	if (error)
		return error;
	library_enter();
	error = might_sleep();
	if (error) {
		library_leave();
		return error;
	}
	sleeping_call_begin();
	__atomic_add_fetch(&machine->calls, 1, __ATOMIC_RELAXED);
	return 0;
}

void machine_call_end(struct perfsim_machine *machine)
{
	rcu_run_deferred(machine, machine->rcu.is_unbatched ? 1 : RCU_BATCH);
	__atomic_sub_fetch(&machine->calls, 1, __ATOMIC_RELEASE);
	sleeping_call_end();
	library_leave();
}

int perfsim_machine_cpus(const struct perfsim_machine *machine)
{
	return machine ? machine->cpu_count : refuse_null("the machine");
}

struct perfsim_memory *perfsim_machine_memory(const struct perfsim_machine *machine)
{
	return machine ? machine->memory : NULL;
}

bool perfsim_cpu_is_online(const struct perfsim_machine *machine, int cpu)
{
	return machine && cpu >= 0 && cpu < machine->cpu_count &&
	       READ_ONCE(machine_cpu(machine, cpu)->online);
}

int machine_enter(struct perfsim_machine *machine, struct lock *lock)
{
	int error = machine_call_begin(machine);

	if (error)
		return error;
	error = mutex_lock(machine, lock);
	if (error)
		machine_call_end(machine);
	return error;
}

void machine_leave(struct perfsim_machine *machine, struct lock *lock)
{
	mutex_unlock(machine, lock);
	machine_call_end(machine);
}
