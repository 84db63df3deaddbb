/*
 * gated-switch: a switch to a gated task leaves the last task's events counting.
 * Linux: perf_event_task_sched_out(), as task gating was posted in 2011.
 */
#include "src/kernel/events/kernel.h"
#include "src/kernel/history/gallery.h"

static void switch_out_unless_next_is_gated(struct kernel_cpu *cpu, const struct perfsim_task *next)
{
	if (!next->gated)
		task_context_out(cpu);
	else
		gallery_mark("The next task is gated, so the switch skips perf's work. The last "
			     "task's events stay on the CPU, and go on counting.");
}

static void set_hooks(struct kernel *kernel)
{
	kernel->switch_out = switch_out_unless_next_is_gated;
}

const struct fault gated_switch = {
	.about = {
		.name = "gated-switch",
		.mistake = "A switch to a gated task skips all of perf's work. That leaves the events "
			   "of the task before it on the CPU, where they go on counting.",
		.scenario = "On CPU 1 a task gates itself and leaves. CPU 0 switches to it if it is "
			    "free, from a task whose instructions are being counted.",
		.mend = "Always schedule the last task's events out. Skip only scheduling in.",
	},
	.set_hooks = set_hooks,
	.scenario = &switch_against_gate,
};
