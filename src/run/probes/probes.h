/*
 * uprobes on the program's real code. Linux: kernel/events/uprobes.c.
 *
 * As on Linux, the first byte of a probed instruction becomes a breakpoint, and a thread that has
 * hit it steps over a copy of the instruction elsewhere. So no thread ever waits for another, or
 * slips past. Where a function takes a thread, that is stopped, and its task is the current one.
 *
 *   spots.c     the probed files, and the places in them
 *   sites.c     the breakpoints of one address space
 *   uprobes.c   a thread's hits and returns
 *   detour.c    its step over the copy
 *
 * kprobes need only open_files.c here. src/kernel/sys/functions.c does the rest.
 */
#ifndef RUN_PROBES_PROBES_H
#define RUN_PROBES_PROBES_H

#include "sim/index.h"
#include "src/kernel/sys/probes.h"
#include "src/run/translate/translator.h"

#define BREAKPOINT 0xcc
#define MAX_RETURNS 64

/* A space's area has the place that probed functions return to, and then a copy for each spot. */
#define COPY_SIZE 16
#define MAX_SPOTS 65535
#define AREA_SIZE ((1 + MAX_SPOTS) * (uint64_t)COPY_SIZE)

/* ---- spots.c ---- */

/* A place that has had a uprobe. It is never forgotten, since its trap can come late. */
struct spot {
	struct index_node by_offset;
	struct uprobe_place place;
	const struct probed_file *file;
	uint32_t number;
	uint64_t wanted_in, set_in; /* the last round of sites.c in which it was so */
	bool has_warned;
};

extern struct probe_host probe_host;
extern struct index spots;

struct spot *spot_at(const struct uprobe_place *place);
bool spot_is_in(const struct spot *spot, const struct perfsim_mapping *mapping);

/*
 * Decode the spot's instruction from its file, as if it were at @address. Returns NULL, or the
 * reason why it cannot be probed.
 */
const char *spot_decode(const struct spot *spot, uint64_t address, struct instruction *instruction);

/* ---- sites.c ---- */

/* A spot, where one address space has it. */
struct site {
	uint64_t address;
	struct spot *spot;
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	bool is_set, has_copy;
};

struct sites {
	struct site *each; /* in order of address */
	size_t count;
	struct site *counters; /* the reference counters that we have raised */
	size_t counter_count;
	uint64_t area;	    /* or 0, until the first hit */
	uint64_t known_at;  /* probe_host.changes, or 0 if its mappings have changed since */
	bool is_watched;    /* by some uprobe, in a file that it need not have mapped yet */
	bool may_be_marked; /* with a breakpoint, perhaps from before a fork */
	bool is_withdrawn;  /* during a call that may hide its memory from us */
	bool has_no_area, has_warned;
};

extern const struct hook site_hooks[];

/* Those of the thread's address space, or NULL if no uprobe has ever been enabled. */
struct sites *sites_of(const struct tracee *tracee);

/* Bring them up to date, before the thread goes on. It may stop other threads. */
void sites_update(struct tracee *tracee);
struct site *site_at(const struct sites *sites, uint64_t address);

/* Returns false if the space can have no area, and then takes its breakpoints away. */
bool sites_map_area(struct tracee *tracee);

void sites_fork(const struct tracee *parent, struct tracee *child);
void sites_free(struct sites *sites);

/* ---- uprobes.c ---- */

/* A call that a uretprobe is waiting for. Linux: struct return_instance. */
struct pending_return {
	const struct spot *spot;
	uint64_t function, stack, to;
	bool is_chained; /* it is a tail call from the one before, and they return together */
};

/* A thread's part in all this, from its first hit. */
struct probing {
	struct pending_return returns[MAX_RETURNS];
	size_t return_count;
	uint64_t passing; /* the address of the instruction that it has hit but not yet run, or 0 */
	bool has_just_passed;
	bool is_at_entry; /* while a hit is reported, before the function has made its frame */

	struct detour {
		uint64_t copy; /* its address, or 0 if the thread is on no detour */
		struct perfsim_op op;
		int base; /* the number of the register that stands in for rip, or -1 */
		uint64_t own_base, signal_mask;
	} detour;
};

/* Whether the thread could meet a breakpoint of ours. */
bool uprobes_may_trap(const struct tracee *tracee);

/* Whether it has just met one, and the SIGTRAP is still pending. */
bool uprobes_are_trapping(const struct tracee *tracee);

/*
 * The thread is about to go on: fire the probes of the place that it is at, unless it has. Returns
 * whether it needs a detour, and if so gives its @next instruction as the program has it.
 */
bool uprobes_reach(struct tracee *tracee, struct instruction *next);

/* Due first at each stop. One for a breakpoint of ours becomes STOP_INTERRUPT, back before that. */
void uprobes_settle(struct tracee *tracee, struct stop *stop);

/* Give the @count @callers that the stack has their true addresses. Returns how many there are. */
size_t uprobes_correct_callers(const struct tracee *tracee, uint64_t *callers, size_t count,
			       size_t room);

/* @parent's call has made @child. */
void uprobes_fork(const struct tracee *parent, struct tracee *child);

/* The thread has left its address space, by exec or exit. */
void uprobes_forget(struct tracee *tracee);

/* ---- detour.c ---- */

/* Make the thread's next single step go over a copy of @instruction. */
void detour_begin(struct tracee *tracee, const struct instruction *instruction);

/* The step has ended at @stop. Make it look as if the instruction had run in its own place. */
void detour_end(struct tracee *tracee, const struct stop *stop);

/* ---- open_files.c ---- */

/* For probe_host: the address of the struct file behind the current task's @fd, or 0. */
uint64_t open_files_find(int fd);

#endif
