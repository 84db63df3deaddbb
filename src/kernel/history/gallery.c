/*
 * The table of faults, and searching for one.
 */
#include "src/kernel/history/gallery.h"
#include "sim/cancel.h"
#include "sim/explore/run.h"
#include "src/kernel/events/kernel.h"

#include <string.h>

static const struct fault *const faults[] = {
	&no_grace_period, &unlocked_close,  &preempt_leak, &filter_lock_leak, &two_buffers_unmasked,
	&nested_publish,  &no_head_recheck, &gated_switch, &oprofile_leak,
};

const struct perfsim_fault *perfsim_fault_at(size_t index)
{
	return index < ARRAY_SIZE(faults) ? &faults[index]->about : NULL;
}

/* NULL comes with a reason: return -EINVAL. */
static const struct fault *find(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(faults); i++)
		if (strcmp(faults[i]->about.name, name) == 0)
			return faults[i];
	error_explain("the gallery has no fault called '%.60s'", name ?: "");
	return NULL;
}

void gallery_mark(const char *sentence)
{
	const struct cpu *cpu = this_thread.cpu;

	if (!cpu || !cpu->machine->points.observer || this_thread.observing)
		return;

	const struct perfsim_point point = { .name = "fault.made",
					     .object = sentence,
					     .cpu = cpu->number,
					     .context = cpu->context };

	CANCEL_HELD();
	this_thread.observing = true;
	cpu->machine->points.observer(&point, cpu->machine->points.observer_data);
	this_thread.observing = false;
}

int gallery_install(struct kernel *kernel)
{
	const char *name = kernel->sim.options.fault;
	const struct fault *fault = name ? find(name) : NULL;

	if (fault && fault->path)
		kernel->path = fault->path;
	if (fault && fault->set_hooks)
		fault->set_hooks(kernel);
	return name && !fault ? -EINVAL : 0;
}

int perfsim_fault_explore(const char *name, bool mended, const struct perfsim_search *search,
			  struct perfsim_report *report)
{
	if (!report)
		return refuse_null("the place for the report");

	const struct fault *fault = find(name);

	if (!fault) {
		*report = (struct perfsim_report){ 0 };
		return story_conclude(report, -EINVAL, "");
	}

	struct perfsim_scenario scenario = *fault->scenario;
	struct perfsim_machine_options machine =
		*(scenario.machine ?: PERFSIM_OPTIONS(machine_options, .cpus = 0));
	struct stage stage;

	if (!mended)
		scenario.name = machine.fault = fault->about.name;
	scenario.machine = &machine;
	scenario.data = &stage;
	return perfsim_explore(&scenario, search, report);
}
