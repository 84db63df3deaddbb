/*
 * Turning what a thread did between two stops into work for the machine, in each of the three
 * modes of --counts. On Linux the hardware does this.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/tasks/tasks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	FIXED_USER_NS = 10000,
	FIXED_KERNEL_NS = 1000,
	/* How much CPU time an interrupt's place stands for, if no other interrupt comes. */
	SAMPLE_LIFE_NS = 2000000,
	/* So long in user mode means that a busy host made us miss it: an old place will do. */
	MISSED_TICK_NS = 600000,
};

/* The first address of the kernel's text. */
static const struct perfsim_frame in_kernel = { .size = sizeof(in_kernel),
						.ip = 0xffffffff81000000,
						.kernel = true };

/* Each of the other events happens once in so many instructions. */
static void derive_counts(struct perfsim_work *work, struct usage *usage)
{
	const uint64_t from = usage->instructions, to = from + work->instructions;

#define ONE_IN(n) (to / (n)-from / (n))
	work->branches = ONE_IN(5);
	work->branch_misses = ONE_IN(250);
	work->cache_references = ONE_IN(100);
	work->cache_misses = ONE_IN(1000);
	work->frontend_stalls = ONE_IN(15);
	work->backend_stalls = ONE_IN(8);
	work->loads = ONE_IN(4);
	work->stores = ONE_IN(10);
	work->l1d_load_misses = ONE_IN(80);
	work->l1i_misses = ONE_IN(500);
	work->llc_loads = ONE_IN(150);
	work->llc_load_misses = ONE_IN(1500);
	work->llc_stores = ONE_IN(300);
	work->llc_store_misses = ONE_IN(3000);
	work->dtlb_load_misses = ONE_IN(2000);
	work->dtlb_store_misses = ONE_IN(10000);
	work->itlb_misses = ONE_IN(20000);
#undef ONE_IN
	usage->instructions = to;
}

/* Three instructions retire in two cycles, and a cycle takes a nanosecond. */
static void run_for(struct tracee *tracee, uint64_t ns, const struct perfsim_frame *frame)
{
	struct perfsim_work work = {
		.size = sizeof(work), .ns = ns, .instructions = ns * 3 / 2, .frame = frame
	};

	if (!ns)
		return;
	derive_counts(&work, &tracee->usage);
	run_check(perfsim_run(&work));
}

static void run_one_instruction(struct tracee *tracee, bool is_branch)
{
	struct perfsim_work work = { .size = sizeof(work), .instructions = 1 };

	derive_counts(&work, &tracee->usage);
	work.branches = is_branch;
	run_check(perfsim_run(&work));
}

/* Returns the CPU time since the last call. @slices gets how often the host has started it. */
static uint64_t take_cpu_time(struct tracee *tracee, uint64_t *slices)
{
	struct usage *usage = &tracee->usage;
	const struct usage before = *usage;
	char text[96] = "";

	if (usage->fd < 0)
		usage->fd = tracee_open(tracee, O_RDONLY, "schedstat");
	if (pread(usage->fd, text, sizeof(text) - 1, 0) > 0)
		sscanf(text, "%" SCNu64 " %*u %" SCNu64, &usage->ns, &usage->slices);
	if (slices)
		*slices = usage->slices - before.slices;
	return usage->ns - min_u64(before.ns, usage->ns);
}

/* The host says how many there were, but not where. */
static void take_faults(struct tracee *tracee)
{
	struct usage *usage = &tracee->usage;
	const bool knew = usage->knows_faults;
	uint64_t minor, major;
	char text[256];

	usage->knows_faults = false;
	if (!demand.faults || run_options.counts == COUNTS_FIXED)
		return;
	tracee_read_file(tracee, "stat", text, sizeof(text));
	if (sscanf(strrchr(text, ')') ?: "",
		   ") %*c %*d %*d %*d %*d %*d %*u %" SCNu64 " %*u %" SCNu64, &minor, &major) != 2)
		return;
	for (uint64_t i = usage->minor_faults; knew && i < minor; i++)
		perfsim_page_fault(0, false);
	for (uint64_t i = usage->major_faults; knew && i < major; i++)
		perfsim_page_fault(0, true);
	usage->minor_faults = minor;
	usage->major_faults = major;
	usage->knows_faults = true;
}

static void move_to(struct tracee *tracee, struct place *place, const struct user_regs_struct *regs)
{
	place_read(place, tracee, regs);
	run_check(perfsim_task_set_frame(&place->frame));
}

/*
 * Charging the time to the call that ends it would put a whole profile in libc. The last interrupt
 * found the thread at a random place, which is a fair guess at where the time went.
 */
void counts_at_entry(struct tracee *tracee)
{
	const struct usage *usage = &tracee->usage;

	move_to(tracee, &tracee->here, &tracee->regs);
	if (run_options.counts == COUNTS_CPU_TIME) {
		const uint64_t ns = take_cpu_time(tracee, NULL);
		const bool is_usable =
			usage->sampled_at &&
			(ns > MISSED_TICK_NS || usage->ns - usage->sampled_at < SAMPLE_LIFE_NS);

		run_for(tracee, ns, is_usable ? &tracee->sampled.frame : NULL);
	} else if (run_options.counts == COUNTS_FIXED) {
		run_for(tracee, FIXED_USER_NS, NULL);
	} else {
		run_one_instruction(tracee, false);
	}
	take_faults(tracee);
}

/* The host starts a thread once after each stop. If it did so again, the call has slept. */
void counts_at_exit(struct tracee *tracee)
{
	const struct call *call = &tracee->call;
	uint64_t slices;

	if (call->number == SYS_execve || call->number == SYS_execveat)
		move_to(tracee, &tracee->here, &tracee->regs);
	if (run_options.counts == COUNTS_CPU_TIME) {
		run_for(tracee, take_cpu_time(tracee, &slices), &in_kernel);
		if (slices > 1 && !call->answered)
			cpus_sleep(tracee);
	} else if (run_options.counts == COUNTS_FIXED) {
		run_for(tracee, FIXED_KERNEL_NS, &in_kernel);
	} else {
		run_check(perfsim_run(
			PERFSIM_OPTIONS(work, .ns = FIXED_KERNEL_NS, .frame = &in_kernel)));
	}
	run_check(perfsim_task_set_frame(&in_kernel));
	take_faults(tracee);
	run_check(perfsim_task_set_frame(&tracee->here.frame));
}

/* A child's first stop is its return from the call that made it, which ptrace does not show. */
static void start(struct tracee *tracee)
{
	move_to(tracee, &tracee->here, &tracee->regs);
	tracee->usage.knows_faults = true;
	if (tracee->call.native)
		perfsim_syscall_exit(tracee->call.number, 0);
}

void counts_at_interrupt(struct tracee *tracee)
{
	if (!tracee->here.frame.size)
		start(tracee);
	if (run_options.counts != COUNTS_CPU_TIME)
		return;

	/* A thread that is on its way out of a call was not found at random. */
	const bool is_random = (long)tracee->regs.orig_rax < 0;

	move_to(tracee, is_random ? &tracee->sampled : &tracee->here, &tracee->regs);
	run_for(tracee, take_cpu_time(tracee, NULL), NULL);
	if (is_random)
		tracee->usage.sampled_at = tracee->usage.ns;
	take_faults(tracee);
}

void counts_at_step(struct tracee *tracee, const struct user_regs_struct *before)
{
	const bool is_branch = place_is_branch(tracee, before->rip);

	/* A string instruction traps at each repeat, and retires once. */
	if (tracee->regs.rip == before->rip && !is_branch)
		return;
	move_to(tracee, &tracee->here, before);
	run_one_instruction(tracee, is_branch);
}
