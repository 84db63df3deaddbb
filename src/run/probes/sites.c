/*
 * Keeping the breakpoints of an address space, and its reference counters, as the uprobes want
 * them. Linux: register_for_each_vma(), uprobe_mmap() and update_ref_ctr().
 *
 * Each round finds the sites afresh, from the mappings and the bytes that are there. So it does not
 * matter what a fork has copied, or which round its child was too early for.
 */
#include "src/run/probes/probes.h"
#include "src/run/tasks/tasks.h"
#include "src/run/translate/space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static uint64_t round_number;
static bool is_any_wanted; /* in this round */

struct round {
	struct sites *sites;
	int memory; /* its file in /proc, by which even code can be written */
	bool has_area;
	struct site *counters; /* those that are raised once it is over */
	size_t counter_count;
};

struct sites *sites_of(const struct tracee *tracee)
{
	return tracee->translation.space ? tracee->translation.space->sites : NULL;
}

static int compare_sites(const void *a, const void *b)
{
	const struct site *first = a, *second = b;

	return (first->address > second->address) - (first->address < second->address);
}

struct site *site_at(const struct sites *sites, uint64_t address)
{
	return sites && sites->count ? bsearch(&(struct site){ .address = address }, sites->each,
					       sites->count, sizeof(*sites->each), compare_sites)
				     : NULL;
}

static void append(struct site **list, size_t *count, struct site site)
{
	*list = run_grown(*list, *count, sizeof(site));
	(*list)[(*count)++] = site;
}

static void want(const struct uprobe_place *place)
{
	spot_at(place)->wanted_in = round_number;
	is_any_wanted = true;
}

/* Mark the spots that any process in this space wants. A child of vfork() shares its parent's. */
static void find_wanted(const struct tracee *tracee)
{
	const struct space *space = tracee->translation.space;
	const struct tracee *other;

	round_number++;
	is_any_wanted = false;
	if (space->sites->has_no_area || space->sites->is_withdrawn)
		return;
	run_check(perfsim_private_list_uprobes(run_machine, tracee->process->pid, want));
	LIST_FOREACH(other, &tracees, node)
		if (other->translation.space == space && other->process != tracee->process)
			run_check(perfsim_private_list_uprobes(run_machine, other->process->pid,
							       want));
}

static void warn_of(struct spot *spot, const struct perfsim_mapping *mapping, const char *reason)
{
	if (!spot->has_warned)
		run_warn("the uprobe at %s:%#" PRIx64 " will not fire, since %s", mapping->path,
			 spot->place.offset, reason);
	spot->has_warned = true;
}

/* Linux puts no new breakpoint in a mapping that can be written. */
static void update_site(struct tracee *tracee, const struct round *round, struct spot *spot,
			const struct perfsim_mapping *mapping)
{
	struct site site = { mapping->start + spot->place.offset - mapping->offset, .spot = spot };
	const bool is_wanted = spot->wanted_in == round_number;
	struct instruction own;
	uint8_t found[sizeof(own.bytes)];
	const char *obstacle = spot_decode(spot, site.address, &own);
	const ssize_t length = own.op.length;

	if (!obstacle && pread(round->memory, found, length, (off_t)site.address) != length)
		return;
	if (!obstacle && ((found[0] != BREAKPOINT && found[0] != own.bytes[0]) ||
			  memcmp(found + 1, own.bytes + 1, length - 1) != 0))
		obstacle = "the program has changed that instruction";
	if (obstacle) {
		if (is_wanted)
			warn_of(spot, mapping, obstacle);
		return;
	}
	site.is_set = is_wanted && (found[0] == BREAKPOINT || !(mapping->prot & PROT_WRITE));

	const uint8_t byte = site.is_set ? BREAKPOINT : own.bytes[0];

	if (byte != found[0]) {
		if (pwrite(round->memory, &byte, 1, (off_t)site.address) != 1) {
			if (errno)
				warn_of(spot, mapping, "the host lets nobody write there");
			return;
		}
		space_code_changed(tracee, site.address, site.address + 1);
	}
	if (site.is_set)
		spot->set_in = round_number;
	memcpy(site.bytes, own.bytes, sizeof(site.bytes));
	append(&round->sites->each, &round->sites->count, site);
}

static void update_code(struct tracee *tracee, struct perfsim_mapping *mapping, void *data)
{
	struct round *round = data;

	round->has_area |= round->sites->area - mapping->start < mapping->length;
	if (!mapping->inode || !(mapping->prot & PROT_EXEC) ||
	    mapping->prot == (uint32_t)PERFSIM_NONE || mapping->flags != MAP_PRIVATE)
		return;
	for (struct index_node *node = index_from(&spots, mapping->offset);
	     node && node->key - mapping->offset < mapping->length; node = index_next(node)) {
		struct spot *spot = index_entry(node, struct spot, by_offset);

		if (spot_is_in(spot, mapping))
			update_site(tracee, round, spot, mapping);
	}
}

static void add_to_counter(const struct round *round, uint64_t address, int step)
{
	int16_t value;

	if (pread(round->memory, &value, sizeof(value), (off_t)address) != sizeof(value) ||
	    value + step < 0)
		return;
	value = (int16_t)(value + step);
	if (pwrite(round->memory, &value, sizeof(value), (off_t)address) < 0)
		run_warn("a uprobe's reference counter at %#" PRIx64 " cannot be written", address);
}

static bool has_counter(const struct site *list, size_t count, const struct site *wanted)
{
	while (count &&
	       (list[count - 1].spot != wanted->spot || list[count - 1].address != wanted->address))
		count--;
	return count;
}

static void find_counters(struct tracee *tracee UNUSED, struct perfsim_mapping *mapping, void *data)
{
	struct round *round = data;

	if (!(mapping->prot & PROT_WRITE) || mapping->prot == (uint32_t)PERFSIM_NONE ||
	    mapping->flags != MAP_PRIVATE || !mapping->inode)
		return;
	index_for_each(spot, &spots, struct spot, by_offset) {
		const uint64_t inside = spot->place.counter - mapping->offset;

		if (spot->place.counter && spot->set_in == round_number &&
		    inside < mapping->length && spot_is_in(spot, mapping))
			append(&round->counters, &round->counter_count,
			       (struct site){ mapping->start + inside, .spot = spot });
	}
}

static void update_counters(struct tracee *tracee, struct round *round)
{
	struct sites *sites = round->sites;
	bool has_any = false;

	for (size_t i = 0; i < sites->count; i++)
		has_any |= sites->each[i].is_set && sites->each[i].spot->place.counter;
	if (has_any)
		maps_visit(tracee, 0, INT64_MAX, find_counters, round);
	for (size_t i = 0; i < sites->counter_count; i++)
		if (!has_counter(round->counters, round->counter_count, &sites->counters[i]))
			add_to_counter(round, sites->counters[i].address, -1);
	for (size_t i = 0; i < round->counter_count; i++)
		if (!has_counter(sites->counters, sites->counter_count, &round->counters[i]))
			add_to_counter(round, round->counters[i].address, 1);
	free(sites->counters);
	sites->counters = round->counters;
	sites->counter_count = round->counter_count;
}

static void run_round(struct tracee *tracee, struct sites *sites)
{
	find_wanted(tracee);
	sites->known_at = probe_host.changes;
	sites->is_watched = is_any_wanted || (sites->is_withdrawn && sites->is_watched);
	if (!is_any_wanted && !sites->may_be_marked)
		return;
	sites->may_be_marked = true;

	struct round round = { sites, .memory = tracee_open(tracee, O_RDWR, "mem") };

	if (round.memory < 0) {
		if (is_any_wanted && !sites->has_warned && round.memory != -ENOENT &&
		    round.memory != -ESRCH) {
			run_warn("the uprobes of process %d will not fire, "
				 "since its memory cannot be opened (%s)",
				 tracee->process->pid, strerror(-round.memory));
			sites->has_warned = true;
		}
		/* A breakpoint that can be neither passed nor removed is left to kill it. */
		if (sites->has_no_area)
			sites->count = 0;
		return;
	}
	sites->count = 0;
	maps_visit(tracee, 0, INT64_MAX, update_code, &round);
	update_counters(tracee, &round);
	if (!round.has_area)
		sites->area = 0;
	close(round.memory);
}

static struct sites *require_sites(struct tracee *tracee)
{
	struct space *space = space_of(tracee);

	space->sites = space->sites ?: run_allocated(calloc(1, sizeof(*space->sites)));
	return space->sites;
}

/* A thread that is running learns of a change only if it is stopped. */
void sites_update(struct tracee *tracee)
{
	static uint64_t held_at;

	if (!spots.count)
		return;
	if (held_at != probe_host.changes) {
		held_at = probe_host.changes;
		supervise_hold(tracee, NULL);
	}

	struct sites *sites = require_sites(tracee);

	if (sites->known_at != probe_host.changes)
		run_round(tracee, sites);
}

static long inject_mmap(struct tracee *tracee)
{
	const uint64_t system_call = translator_find_system_call(tracee);
	struct call saved;

	if (!system_call)
		return -ENOEXEC;
	call_borrow(tracee, system_call, &saved);

	const long result = INJECT(tracee, mmap, 0, AREA_SIZE, PROT_READ | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1ULL, 0);

	call_give_back(tracee, &saved);
	return result;
}

bool sites_map_area(struct tracee *tracee)
{
	struct sites *sites = sites_of(tracee);

	if (sites->area)
		return true;

	const long area = inject_mmap(tracee);

	if (tracee->lost)
		return false;
	if (!sys_is_error(area)) {
		sites->area = area;
		return true;
	}
	run_warn("the uprobes of process %d will not fire, since it cannot map their code (%s)",
		 tracee->process->pid, strerror((int)-area));
	sites->has_no_area = true;
	run_round(tracee, sites);
	return false;
}

void sites_fork(const struct tracee *parent, struct tracee *child)
{
	const struct sites *from = sites_of(parent);

	if (!from || from == sites_of(child))
		return;

	struct sites *sites = require_sites(child);

	sites->area = from->area;
	sites->may_be_marked = from->may_be_marked;
	sites->has_warned = from->has_warned;
	for (size_t i = 0; i < from->count; i++) {
		append(&sites->each, &sites->count, from->each[i]);
		sites->each[i].has_copy = false;
	}
	for (size_t i = 0; i < from->counter_count; i++)
		append(&sites->counters, &sites->counter_count, from->counters[i]);
}

void sites_free(struct sites *sites)
{
	if (!sites)
		return;
	free(sites->each);
	free(sites->counters);
	free(sites);
}

/* What was in a range has gone, and its counters with it. */
static void replace(struct sites *sites, uint64_t start, uint64_t length)
{
	size_t kept = 0;

	length = round_up(length, PAGE_SIZE);
	for (size_t i = 0; i < sites->counter_count; i++)
		if (sites->counters[i].address - start >= length)
			sites->counters[kept++] = sites->counters[i];
	sites->counter_count = kept;
	for (size_t i = 0; i < sites->count; i++)
		if (sites->each[i].address - start < length)
			sites->known_at = 0;
	if (sites->area && sites->area - start < length)
		sites->area = sites->known_at = 0;
}

static void leave_mapping_call(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	struct sites *sites = sites_of(tracee);

	if (!sites || sys_is_error(call->result))
		return;
	if (call->number == SYS_mmap) {
		replace(sites, call->result, call->args[1]);
		if (!(call->args[3] & MAP_ANONYMOUS) && (call->args[2] & (PROT_EXEC | PROT_WRITE)))
			sites->known_at = 0;
	} else if (call->number == SYS_munmap || call->number == SYS_mremap) {
		replace(sites, call->args[0], call->args[1]);
	} else if (call->args[2] & PROT_EXEC) {
		sites->known_at = 0;
	}
}

static bool may_hide_memory(const struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	return sites_of(tracee) &&
	       (call->number != SYS_prctl || (int)call->args[0] == PR_SET_DUMPABLE);
}

/*
 * A change of user, or PR_SET_DUMPABLE, can close the memory to us. We could then neither remove a
 * breakpoint nor help a thread past it, so they all come out for the length of the call.
 */
static void enter_hiding_call(struct tracee *tracee)
{
	if (!may_hide_memory(tracee))
		return;
	sites_of(tracee)->is_withdrawn = true;
	run_round(tracee, sites_of(tracee));
}

static void leave_hiding_call(struct tracee *tracee)
{
	if (!may_hide_memory(tracee))
		return;
	sites_of(tracee)->is_withdrawn = false;
	sites_of(tracee)->known_at = 0;
}

const struct hook site_hooks[] = {
	{ SYS_mmap, NULL, leave_mapping_call },
	{ SYS_munmap, NULL, leave_mapping_call },
	{ SYS_mremap, NULL, leave_mapping_call },
	{ SYS_mprotect, NULL, leave_mapping_call },
	{ SYS_pkey_mprotect, NULL, leave_mapping_call },
	{ SYS_prctl, enter_hiding_call, leave_hiding_call },
	{ SYS_setuid, enter_hiding_call, leave_hiding_call },
	{ SYS_setgid, enter_hiding_call, leave_hiding_call },
	{ SYS_setreuid, enter_hiding_call, leave_hiding_call },
	{ SYS_setregid, enter_hiding_call, leave_hiding_call },
	{ SYS_setresuid, enter_hiding_call, leave_hiding_call },
	{ SYS_setresgid, enter_hiding_call, leave_hiding_call },
	{ SYS_setfsuid, enter_hiding_call, leave_hiding_call },
	{ SYS_setfsgid, enter_hiding_call, leave_hiding_call },
	{ 0 },
};
