/*
 * preempt-leak: a dropped software event leaves preemption disabled.
 * Linux: __perf_sw_event(), as the per-CPU lists were first posted in May 2010.
 */
#include "src/kernel/events/software.h"
#include "src/kernel/history/gallery.h"

static void drop_and_return(const struct variant *variant, struct kernel_cpu *cpu, uint32_t id)
{
	software_count_refusal(variant, cpu, id);
	gallery_mark("The dropped hit returns early, and never enables preemption again.");
	hit_read_unlock(variant);
}

static const struct variant path_variant = { .points = true, .drop_software = drop_and_return };

#include "src/kernel/trace/define_path.h"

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
