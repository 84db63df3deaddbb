/*
 * What the software family compares of counts and times.
 *
 * On Linux time passes inside a call, and in perfsim none does. So a time that began in the same
 * call is 0 on one side only. Wherever that can happen, the value is noted under its own name.
 */
#include "software.h"
#include "world.h"

#include <string.h>

#define MANY 256 /* more than a sequence has hits, and less than a call has ns */
#define WITHIN_A_CALL "time-within-a-call"

static bool has_clock(void)
{
	for (int event = 0; event < MAX_EVENTS; event++)
		if (world->progress.ids[event] &&
		    is_clock(&world->sequence.events[event].whole.attr))
			return true;
	return false;
}

/* A clock's count is a time. A migration is sampled in the switch that starts the task's clocks. */
static void note_count(int event __attribute__((unused)), uint64_t count)
{
	if (world->progress.is_kernel_sample && has_clock())
		note_under(WITHIN_A_CALL);
	if (count < MANY)
		note("count", count);
	else
		note_word("count", "many");
	note_under(NULL);
}

/* Whether a time is 0, and whether it has grown since the event was last read. */
static void note_time(const char *label, const uint64_t *time, uint64_t *last)
{
	if (!time)
		return;
	note_word(label, !*time		  ? "0"
			 : !last	  ? "set"
			 : *time == *last ? "same"
			 : *time > *last  ? "more"
					  : "less");
	if (last)
		*last = *time;
}

static void note_share(uint64_t enabled, uint64_t running)
{
	note_under(world->progress.is_blurred ? WITHIN_A_CALL : NULL);
	note_word("ran", running == enabled ? "always" : running < enabled ? "less" : "more");
	note_under(NULL);
}

static void note_times(int event, const uint64_t *enabled, const uint64_t *running)
{
	uint64_t *last = event == NONE ? NULL : world->progress.last_times[event];

	note_under(world->progress.is_kernel_sample || world->progress.may_stop_at_once
			   ? WITHIN_A_CALL
			   : NULL);
	note_time("enabled", enabled, last);
	note_time("running", running, last ? last + 1 : NULL);
	note_under(NULL);
	if (enabled && running)
		note_share(*enabled, *running);
}

/* A software event writes its page as it starts. On Linux, some time has passed by then. */
static void note_page(int event, const struct perf_event_mmap_page *page)
{
	bool starts_write = false, clocks_write = false;

	for (int other = 0; other < MAX_EVENTS; other++) {
		const struct perf_event_attr *attr = &world->sequence.events[other].whole.attr;

		if (other == event || world->progress.has_shared_ring) {
			starts_write |=
				world->progress.ids[other] && attr->type == PERF_TYPE_SOFTWARE;
			clocks_write |= world->progress.ids[other] && is_clock(attr);
		}
	}
	note_under(clocks_write ? WITHIN_A_CALL : NULL);
	note_count(event, page->offset);
	note_under(starts_write ? WITHIN_A_CALL : NULL);
	note_opaque("enabled", page->time_enabled);
	note_opaque("running", page->time_running);
	note_under(NULL);
	note_share(page->time_enabled, page->time_running);
}

/* Whether one call can enable a sibling, and start it only with a later one of its leader's PMU. */
static bool has_mixed_group(void)
{
	const struct opening *events = world->sequence.events;

	for (int event = 0; event < MAX_EVENTS; event++) {
		if (!world->progress.ids[event] || events[event].group < 0)
			continue;

		const struct perf_event_attr *attr = &events[event].whole.attr;
		const struct perf_event_attr *leader = &events[events[event].group].whole.attr;

		if (attr->type != leader->type ||
		    ((is_clock(attr) || is_clock(leader)) && attr->config != leader->config))
			return true;
	}
	return false;
}

static void before(const struct step *step)
{
	struct progress *progress = &world->progress;

	if ((step->action == ENABLE || step->action == PRCTL) && step->value)
		progress->is_blurred |= has_mixed_group();
	/* A migration can use up its limit in the very switch that started it. */
	if (step->action == REFRESH && step->value &&
	    counts_migrations(&world->sequence.events[step->event].whole.attr))
		progress->may_stop_at_once = progress->is_blurred = true;
	if (step->action == SET_OUTPUT ||
	    (step->action == OPEN &&
	     world->sequence.events[step->event].flags & PERF_FLAG_FD_OUTPUT))
		progress->has_shared_ring = true;
	/* A group's times are its leader's, and these may give an event another leader. */
	if (step->action == CLOSE || step->action == UNMAP || step->action == EXEC ||
	    step->action == EXIT)
		for (int event = 0; event < MAX_EVENTS; event++)
			if (world->sequence.events[event].whole.attr.read_format &
			    PERF_FORMAT_GROUP)
				memset(progress->last_times[event], 0,
				       sizeof(progress->last_times[event]));
}

const struct family software_family = {
	.name = "software",
	.cpus = 2,
	.generate = software_generate,
	.note_count = note_count,
	.note_times = note_times,
	.note_page = note_page,
	.before = before,
};
