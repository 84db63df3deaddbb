/*
 * An event as the program holds it. Its descriptor is the read end of a pipe, known by its inode,
 * so that dup, fork, exec and SCM_RIGHTS are the host's business, and so is sleeping in poll.
 */
#ifndef CLI_RUN_DESCRIPTOR_H
#define CLI_RUN_DESCRIPTOR_H

#include "src/cli/run/tracee.h"

#include <fcntl.h>

#define EVENT_FILE_NAME "anon_inode:[perf_event]"

/* What the open events need from the supervisor. Each member but the last counts events. */
struct demand {
	int events;
	int work; /* counters and clocks */
	int faults;
	int switches; /* records or samples of them */
	int callers, stacks;
	int code_maps, data_maps, build_ids;
	uint32_t stack_size;
};

extern struct demand demand;

struct descriptor {
	ino_t inode;
	struct perfsim_event *event;
	struct perf_event_attr attr;
	int cpu;	       /* if it watches a whole CPU, or -1 */
	unsigned int mappings; /* which keep it open, as they do a file */
	LIST_ENTRY(descriptor) node;

	/* The pipe shows what poll would say: a byte for POLLIN, and no writer for POLLHUP. */
	int pipe;   /* by O_PATH, which is neither a reader nor a writer */
	int writer; /* or -1 */
	int shown;
	bool is_stale;

	/* What fcntl() has set. */
	bool is_async;
	struct f_owner_ex owner;
	int signal, async_fd;
};

/* ---- descriptor.c ---- */

/* Give @tracee a descriptor for @event. Returns its number, or -errno having closed @event. */
long descriptor_create(struct tracee *tracee, struct perfsim_event *event,
		       const struct perf_event_attr *attr, int cpu, bool close_on_exec);

/* These give NULL for anything but an event. */
struct descriptor *descriptor_of_fd(const struct tracee *tracee, int fd);
struct descriptor *descriptor_of_inode(dev_t device, ino_t inode);
struct descriptor *descriptor_of_pipe(ino_t inode);

/* poll(2) without waiting: it uses up a wakeup. */
int descriptor_poll(struct descriptor *descriptor);

/* Close the event, or every event, that has no descriptor and no mapping left. */
void descriptor_collect(struct descriptor *descriptor);
void descriptors_collect(void);

/* Note that any event may have gained or lost a ring. */
void descriptors_touch(void);

/* Bring the pipes up to date. It is due before any thread is resumed. */
void descriptors_flush(void);

/* ---- async.c ---- */

void async_set(struct descriptor *descriptor, bool is_async, int fd);

/* Make a signal that we sent look as Linux's would. Returns false for any other signal. */
bool async_unwrap(siginfo_t *info);

/* ---- rings.c ---- */

void *rings_allocate(size_t length, void *unused);
void rings_release(void *memory, size_t length, void *unused);

/* ---- views.c ---- */

/* The mmap() that @tracee is in has put the library's @memory at @start. */
void views_add(struct tracee *tracee, struct descriptor *descriptor, void *memory, uint64_t start);
void views_unmap_all(struct process *process);

/* Make one of the host's mappings what Linux would have. Returns false if it would have none. */
bool views_correct(const struct process *process, struct perfsim_mapping *mapping);

/* Returns whether the signal is for a write to a ring's data, and has been made Linux's. */
bool views_take_fault(const struct tracee *tracee, siginfo_t *info);

#endif
