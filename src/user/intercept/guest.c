/*
 * Which machine a call goes to, and what becomes of calls when it is destroyed.
 * Linux: the system call boundary.
 */
#include "src/user/intercept/guest.h"
#include "src/user/intercept/mapping.h"
#include "src/user/intercept/signals.h"

#include <perfsim/intercept.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

const struct frontend_services *services;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t handovers;
static sigset_t holder_mask;

static CDS_LIST_HEAD(guests);
static const struct perfsim_machine *chosen;
static pid_t process;

static __thread uint32_t call_depth;
static __thread bool wants_host;

/* ThreadSanitizer ignores a mutex inside poll() and its like, but it does see the atomics. */
void tables_lock(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_mutex_lock(&lock);
	__atomic_add_fetch(&handovers, 1, __ATOMIC_ACQUIRE);
	holder_mask = before;
}

void tables_unlock(void)
{
	const sigset_t before = holder_mask;

	__atomic_add_fetch(&handovers, 1, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&lock);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

pid_t tables_pid(void)
{
	return process;
}

void guest_get(struct guest *guest)
{
	__atomic_add_fetch(&guest->references, 1, __ATOMIC_RELAXED);
}

void guest_put(struct guest *guest)
{
	if (!__atomic_sub_fetch(&guest->references, 1, __ATOMIC_ACQ_REL))
		free(guest);
}

bool guest_enter(struct guest *guest)
{
	/* Pairs with ended(): either it sees our call, or we see its flag. */
	__atomic_add_fetch(&guest->calls, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&guest->has_ended, __ATOMIC_SEQ_CST)) {
		__atomic_sub_fetch(&guest->calls, 1, __ATOMIC_RELEASE);
		return false;
	}
	guest_get(guest);
	call_depth++;
	return true;
}

/* A handler runs when the system call is over, so it may jump away, or destroy the machine. */
static void resume(void)
{
	if (!call_depth)
		signals_deliver();
}

void guest_leave(struct guest *guest)
{
	__atomic_sub_fetch(&guest->calls, 1, __ATOMIC_RELEASE);
	guest_put(guest);
	call_depth--;
	resume();
}

/* Needs the lock. */
static struct guest *find(const struct perfsim_machine *machine)
{
	struct guest *guest;

	cds_list_for_each_entry(guest, &guests, node)
		if (guest->machine == machine)
			return guest;
	return NULL;
}

struct guest *guest_enter_current(void)
{
	const struct perfsim_machine *machine = perfsim_current_machine() ?: READ_ONCE(chosen);

	if (!machine || wants_host || getpid() != process)
		return NULL;
	tables_lock();

	struct guest *guest = find(machine);

	if (guest)
		guest_enter(guest); /* one that is listed has not ended */
	tables_unlock();
	return guest;
}

void perfsim_intercept_choose(const struct perfsim_machine *machine)
{
	tables_lock();
	WRITE_ONCE(chosen, machine);
	tables_unlock();
}

static int created(struct perfsim_machine *machine)
{
	struct guest *guest = malloc(sizeof(*guest));

	if (!guest)
		return decline(ENOMEM, "out of memory");
	*guest = (struct guest){ .machine = machine, .references = 1 };
	tables_lock();
	list_append(&guest->node, &guests);
	if (!chosen)
		WRITE_ONCE(chosen, machine);
	tables_unlock();
	return 0;
}

static void ended(const struct perfsim_machine *machine, bool is_whole)
{
	tables_lock();

	struct guest *guest = find(machine);

	if (guest)
		list_remove(&guest->node);
	if (chosen == machine)
		WRITE_ONCE(chosen, NULL);
	tables_unlock();
	if (!guest)
		return;
	__atomic_store_n(&guest->has_ended, true, __ATOMIC_SEQ_CST);
	while (is_whole && __atomic_load_n(&guest->calls, __ATOMIC_SEQ_CST))
		sched_yield();
	guest_put(guest);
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
		guest->calls = 0; /* their threads did not come along */
	tables_unlock();
}

__attribute__((constructor)) static void attach(void)
{
	static const struct frontend ours = { .created = created,
					      .ended = ended,
					      .map_ring = mapping_supply_ring,
					      .unmap_ring = mapping_release_ring,
					      .resume = resume,
					      .use_host = use_host };

	process = getpid();
	pthread_atfork(tables_lock, tables_unlock, after_fork_in_child);
	services = perfsim_private_attach(&ours);
}
