/*
 * The text of a report: what failed, the steps that led there, and how to see it again.
 * It holds no host address, so the same run gives the same bytes.
 */
#include "sim/explore/run.h"
#include "sim/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
	MAX_LINES = 32,	 /* of steps; Check takes messages of up to 4 KiB */
	LAST_STEPS = 10, /* are always shown */
	STEPS_SIZE = 2600,
};

static const char *const context_names[] = { "task", "softirq", "hardirq", "nmi" };

static void print_step(struct text *text, const struct run *run, uint32_t index)
{
	const struct step *step = &run->steps[index];
	const struct perfsim_point *point = &step->point;
	const struct heap_block *block = heap_find(&run->heap, point->object);

	text_printf(text, "%6u  cpu%-2d %-8s %.40s", index + 1, point->cpu,
		    context_names[point->context], point->name);
	if (step->waits_for)
		text_printf(text, ": %.40s", step->waits_for);
	if (block)
		text_printf(text, " #%zu", heap_number(&run->heap, block));
	if (point->a || point->b)
		text_printf(text, " (%" PRId64 ", %" PRId64 ")", (int64_t)point->a,
			    (int64_t)point->b);
	if (step->chosen >= FIRST_INTERRUPT)
		text_printf(text, "  <- %s",
			    context_names[run->scenario.interrupts[step->chosen - FIRST_INTERRUPT]
						  .context]);
	else if (step->preempts && step->chosen != step->actor)
		text_printf(text, "  <- preempted");
	text_printf(text, "\n");
}

/* A long run is cut down to its last steps, and those on either side of a switch. */
static bool is_shown(const struct run *run, uint32_t index)
{
	const struct step *step = &run->steps[index];

	return run->step_count <= MAX_LINES || index + LAST_STEPS >= run->step_count ||
	       step->chosen != step->actor || (index && step[-1].chosen != step[-1].actor);
}

void story_tell(const struct run *run)
{
	struct text text = text_start(run->report->text, STEPS_SIZE);
	uint32_t first = run->step_count, shown = 0, skipped;

	while (first && shown < MAX_LINES)
		shown += is_shown(run, --first);
	skipped = first;
	for (uint32_t index = first; index < run->step_count; index++) {
		if (!is_shown(run, index)) {
			skipped++;
			continue;
		}
		if (skipped)
			text_printf(&text, "        ... %u more\n", skipped);
		skipped = 0;
		print_step(&text, run, index);
	}
}

int story_conclude(struct perfsim_report *report, int result, const char *how)
{
	char steps[STEPS_SIZE];

	snprintf(steps, sizeof(steps), "%.*s", STEPS_SIZE - 1, report->text);

	struct text text = text_start(report->text, sizeof(report->text));

	if (result < 0)
		text_printf(&text, "error: %s\n", perfsim_error());
	if (*report->kind)
		text_printf(&text, "%s: %s\nin run %" PRIu64 " of %s\n%s", report->kind,
			    report->message, report->runs, how, steps);
	else if (!result)
		text_printf(&text, "no failure in %" PRIu64 " run%s of %s\n", report->runs,
			    report->runs == 1 ? "" : "s", how);
	if (*report->token)
		text_printf(&text, "to repeat it: PERFSIM_REPLAY=%s\n", report->token);
	return result;
}
