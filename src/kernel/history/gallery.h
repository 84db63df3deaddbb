/*
 * The gallery of faults. Each has a file in faults/, which replaces only what is wrong, and a row
 * in gallery.c. Linux had each of them, or has a comment that warns of it.
 */
#ifndef KERNEL_HISTORY_GALLERY_H
#define KERNEL_HISTORY_GALLERY_H

#include <perfsim/event.h>
#include <perfsim/gallery.h>

struct kernel;
struct path;

struct fault {
	struct perfsim_fault about;
	const struct path *path;		  /* for a fault in the hit or the ring write */
	void (*set_hooks)(struct kernel *kernel); /* for one in any other code */
	const struct perfsim_scenario *scenario;  /* its functions get a struct stage */
};

/* What a scenario's functions share. It is the set-up's to fill in. */
struct stage {
	struct perf_event_attr attr;
	struct perfsim_event *event, *second;
	struct perf_event_mmap_page *page;
	struct perfsim_task *task;
	int successes;
};

extern const struct fault no_grace_period, unlocked_close, preempt_leak, filter_lock_leak,
	two_buffers_unmasked, nested_publish, no_head_recheck, gated_switch, oprofile_leak;

/* scenarios.c */
extern const struct perfsim_scenario close_against_hit, close_against_open, fault_inside_fault,
	filter_against_filter, hit_under_interrupts;

/* scenarios_counters.c */
extern const struct perfsim_scenario switch_against_gate, profile_against_pinned;

/*
 * Tell the observer that the fault has just left something out, which no other point would show.
 * A search does not see it, so it adds no schedule.
 */
void gallery_mark(const char *sentence);

/* Build into @kernel the fault that its options name, if any. Returns 0 or -EINVAL. */
int gallery_install(struct kernel *kernel);

#endif
