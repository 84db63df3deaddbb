/*
 * The machine's files as the program holds them: their descriptors, rings and signals.
 */
#ifndef RUN_FILES_FILES_H
#define RUN_FILES_FILES_H

#include "src/run/calls.h"

extern const struct sys_front run_front;
extern const struct hook descriptor_hooks[], front_hooks[], signal_hooks[];

/* What the open events need from the supervisor. Each member but the last counts events. */
struct demand {
	int events;
	int work; /* counters, clocks and faults */
	int counters, clocks, tracepoints, traces, breakpoints, whole_cpus;
	int classes;	  /* counters that may count something other than instructions or cycles */
	int branch_kinds; /* counters that depend on where branches go */
	int faults;
	int switches; /* records or samples of them */
	int sleeps;   /* anything that depends on them */
	int callers, stacks, branch_stacks;
	int code_maps, data_maps, build_ids;
	uint32_t stack_size;
};

extern struct demand demand;

/* ---- descriptor.c ---- */

/* Give @tracee a descriptor for @file. Returns its number, or an errno. */
long descriptor_create(struct tracee *tracee, struct sys_file *file, bool close_on_exec);

/* The file of the descriptor @fd of the thread @tid, with no new reference; or NULL. */
struct sys_file *descriptor_find(pid_t tid, int fd);
void descriptor_show(struct sys_file *file, bool is_ready);

/* Let go of each file whose last descriptor has been closed. */
void descriptors_collect(void);

/* ---- signals.c ---- */

bool signals_send(struct f_owner_ex owner, const siginfo_t *info);

/* @tracee is on its way to user mode, where a sigtrap reaches it. None interrupts a call. */
void signals_send_due_trap(struct tracee *tracee);

/* Make a signal that we sent look as Linux's would. Returns false for any other signal. */
bool signals_unwrap(siginfo_t *info);

/* ---- rings.c ---- */

long rings_map(struct sys_call *call, struct perfsim_event *event, uint64_t address, void **memory);
void *rings_allocate(size_t length, void *unused);
void rings_release(void *memory, size_t length, void *unused);

/* Make one of the host's mappings what Linux would have. Returns false if it would have none. */
bool rings_correct_mapping(const struct process *process, struct perfsim_mapping *mapping);

/* Returns whether the signal is for a write to a ring's data, and has been made Linux's. */
bool rings_take_fault(const struct tracee *tracee, siginfo_t *info);

#endif
