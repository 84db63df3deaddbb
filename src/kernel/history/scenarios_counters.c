/*
 * The scenarios of the gallery's faults that concern hardware counters. As in scenarios.c, each is
 * an ordinary use of the public API.
 */
#include "sim/compiler.h"
#include "src/kernel/history/gallery.h"

#include <errno.h>
#include <perfsim/perfsim.h>
#include <sys/prctl.h>

#define X86_CYCLES 0x3c

static void run_instructions(uint64_t count)
{
	PERFSIM_EXPECT_OK(perfsim_run(PERFSIM_OPTIONS(work, .instructions = count)));
}

static void count_own_instructions(void *data)
{
	struct stage *stage = data;
	struct perfsim_machine *machine = perfsim_current_machine();

	*stage = (struct stage){ .attr = *PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS) };
	PERFSIM_EXPECT_OK(perfsim_task_fork(NULL, &stage->task));
	PERFSIM_EXPECT_OK(perfsim_event_open(machine, &stage->attr, 0, -1, NULL, 0, &stage->event));
}

/* Whichever CPU asks second finds the task busy, and goes on without it. */
static bool switch_if_free(struct perfsim_task *task)
{
	const int error = perfsim_task_switch(task);

	PERFSIM_EXPECT(!error || error == -EBUSY);
	return !error;
}

static void gate_and_leave(void *stage)
{
	if (!switch_if_free(((struct stage *)stage)->task))
		return;
	PERFSIM_EXPECT_OK(perfsim_task_prctl(PR_TASK_PERF_EVENTS_DISABLE));
	PERFSIM_EXPECT_OK(perfsim_task_block(NULL));
}

static void run_both_tasks(void *data)
{
	const struct stage *stage = data;

	run_instructions(100);
	if (switch_if_free(stage->task))
		run_instructions(1000);

	const int64_t count = perfsim_event_count(stage->event);

	if (count != 100)
		perfsim_fail("the task ran 100 instructions, but its event counted %d", (int)count);
}

const struct perfsim_scenario switch_against_gate = {
	.size = sizeof(struct perfsim_scenario),
	.name = "a switch against a gate",
	.machine = PERFSIM_OPTIONS(machine_options, .task_gating = true),
	.setup = count_own_instructions,
	.bodies = { run_both_tasks, gate_and_leave },
};

static void set_profile_up(void *data)
{
	struct perfsim_machine *machine = perfsim_current_machine();

	*(struct stage *)data = (struct stage){ .attr = *PERFSIM_ATTR(.pinned = 1) };
	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "0/enabled", 1));
	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "0/event", X86_CYCLES));
	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "0/count", 100000));
	PERFSIM_EXPECT_OK(perfsim_oprofile_write(machine, "cpu_buffer_size", 1));
	PERFSIM_EXPECT_OK(perfsim_oprofile_setup(machine));
}

static void profile_briefly(void *stage UNUSED)
{
	const int error = perfsim_oprofile_start(perfsim_current_machine());

	PERFSIM_EXPECT(!error || error == -EBUSY);
	if (!error)
		PERFSIM_EXPECT_OK(perfsim_oprofile_stop(perfsim_current_machine()));
}

static void pin_on_cpu_1(void *data)
{
	struct stage *stage = data;

	PERFSIM_EXPECT_OK(perfsim_event_open(perfsim_current_machine(), &stage->attr, -1, 1, NULL,
					     0, &stage->event));
}

static void check_cpu_0_is_free(void *data)
{
	struct stage *stage = data;

	PERFSIM_EXPECT_OK(perfsim_event_open(perfsim_current_machine(), &stage->attr, -1, 0, NULL,
					     0, &stage->second));
	if (perfsim_event_get_state(stage->second) != PERFSIM_EVENT_ACTIVE)
		perfsim_fail("OProfile is not running, but it still holds the counter of CPU 0");
}

const struct perfsim_scenario profile_against_pinned = {
	.size = sizeof(struct perfsim_scenario),
	.name = "OProfile against a pinned event",
	.machine = PERFSIM_OPTIONS(machine_options, .counters = 1),
	.setup = set_profile_up,
	.bodies = { profile_briefly, pin_on_cpu_1 },
	.check = check_cpu_0_is_free,
};
