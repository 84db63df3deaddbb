/*
 * preempt-leak: a dropped software event leaves preemption disabled.
 * Linux: __perf_sw_event(), as the per-CPU lists were first posted in May 2010.
 */
#include "src/kernel/events/software.h"
#include "src/kernel/history/gallery.h"

static void drop_and_return(const struct steps *steps, struct kernel_cpu *cpu, uint32_t id)
{
	software_count_refusal(steps, cpu, id);
	step_read_unlock(steps);
}

static const struct steps path_steps = { .points = true, .drop_software = drop_and_return };

#include "src/kernel/define_path.h"

const struct fault preempt_leak = {
	.about = {
		.name = "preempt-leak",
		.mistake = "A software event that the recursion guard drops returns early, with "
			   "preemption still disabled.",
		.scenario = "A task and an IRQ each take a page fault. The profiler that samples "
			    "it takes another.",
		.mend = "Enable preemption again on every way out.",
	},
	.path = &(const struct path){ PATH_FUNCTIONS },
	.scenario = &fault_inside_fault,
};
