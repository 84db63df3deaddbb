/*
 * Which machine a call goes to, and what becomes of calls when it is destroyed.
 */
#include "src/intercept/guest.h"
#include "sim/frontend.h"
#include "src/intercept/call.h"
#include "src/intercept/descriptor.h"
#include "src/intercept/rings.h"
#include "src/intercept/signals.h"
#include "src/intercept/threads.h"

#include <perfsim/intercept.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

struct guest {
	struct sys_machine sys;
	uint32_t references;
	uint32_t pins;
	bool has_ended;
	struct cds_list_head node;
};

static CDS_LIST_HEAD(guests);
static const struct perfsim_machine *chosen;
static pid_t process;
static __thread bool wants_host;

static struct guest *guest_of(struct sys_machine *machine)
{
	return container_of(machine, struct guest, sys);
}

pid_t tables_pid(void)
{
	return process;
}

void guest_get(struct sys_machine *machine)
{
	__atomic_add_fetch(&guest_of(machine)->references, 1, __ATOMIC_RELAXED);
}

void guest_put(struct sys_machine *machine)
{
	if (!__atomic_sub_fetch(&guest_of(machine)->references, 1, __ATOMIC_ACQ_REL))
		free(guest_of(machine));
}

struct sys_machine *guest_pin_again(struct sys_machine *machine)
{
	struct guest *guest = guest_of(machine);

	/* Pairs with ended(): either it sees our pin, or we see its flag. */
	__atomic_add_fetch(&guest->pins, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&guest->has_ended, __ATOMIC_SEQ_CST)) {
		__atomic_sub_fetch(&guest->pins, 1, __ATOMIC_RELEASE);
		return NULL;
	}
	guest_get(&guest->sys);
	return &guest->sys;
}

void guest_unpin(struct sys_machine *machine)
{
	__atomic_sub_fetch(&guest_of(machine)->pins, 1, __ATOMIC_RELEASE);
	guest_put(machine);
}

/* Needs the lock. */
static struct guest *find(const struct perfsim_machine *machine)
{
	struct guest *guest;

	cds_list_for_each_entry(guest, &guests, node)
		if (guest->sys.machine == machine)
			return guest;
	return NULL;
}

struct sys_machine *guest_pin(const struct sys_file *file)
{
	if (file)
		return descriptor_is_inherited(file) ? NULL : guest_pin_again(file->machine);

	const struct perfsim_machine *machine = perfsim_current_machine() ?: READ_ONCE(chosen);

	if (!machine || wants_host || getpid() != process)
		return NULL;
	perfsim_private_lock();

	struct guest *guest = find(machine);
	struct sys_machine *pinned = guest ? guest_pin_again(&guest->sys) : NULL;

	perfsim_private_unlock();
	return pinned;
}

void perfsim_intercept_choose(const struct perfsim_machine *machine)
{
	perfsim_private_lock();
	WRITE_ONCE(chosen, machine);
	perfsim_private_unlock();
}

static int created(struct perfsim_machine *machine)
{
	struct guest *guest = malloc(sizeof(*guest));

	if (!guest)
		return -ENOMEM;
	*guest = (struct guest){ .sys = { machine }, .references = 1 };
	perfsim_private_lock();
	list_append(&guest->node, &guests);
	if (!chosen)
		WRITE_ONCE(chosen, machine);
	perfsim_private_unlock();
	return 0;
}

static void ended(const struct perfsim_machine *machine, bool is_whole)
{
	perfsim_private_lock();

	struct guest *guest = find(machine);

	if (guest)
		list_remove(&guest->node);
	if (chosen == machine)
		WRITE_ONCE(chosen, NULL);
	perfsim_private_unlock();
	if (!guest)
		return;
	if (!is_whole)
		call_forget();
	__atomic_store_n(&guest->has_ended, true, __ATOMIC_SEQ_CST);
	while (is_whole && __atomic_load_n(&guest->pins, __ATOMIC_SEQ_CST))
		sched_yield();
	guest_put(&guest->sys);
}

static void use_host(bool wanted)
{
	wants_host = wanted;
}

static void after_fork_in_child(void)
{
	struct guest *guest;

	process = getpid();
	cds_list_for_each_entry(guest, &guests, node)
		guest->pins = 0; /* their threads did not come along */
	threads_after_fork();
	perfsim_private_unlock();
	perfsim_private_unmap_all(&this_process);
}

__attribute__((constructor)) static void attach(void)
{
	static const struct frontend ours = { .created = created,
					      .ended = ended,
					      .map_ring = rings_supply,
					      .unmap_ring = rings_release,
					      .resume = signals_resume,
					      .pin_task = threads_pin_task,
					      .unpin_task = threads_unpin_task,
					      .use_host = use_host };

	process = getpid();
	pthread_atfork(perfsim_private_lock, perfsim_private_unlock, after_fork_in_child);
	perfsim_private_attach(&ours);
}
