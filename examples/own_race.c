/*
 * Two CPUs add to one total. A search finds the order that loses an update, and its token repeats
 * that run for a timeline. Name a file to get the timeline as a page too.
 */
#undef NDEBUG /* the asserts are the test */
#include <assert.h>
#include <perfsim/perfsim.h>
#include <stdio.h>

static void reset(void *total)
{
	*(int *)total = 0;
}

static void add_one(void *total)
{
	const int seen = *(int *)total;

	perfsim_pass_point("total.loaded", total, seen, 0); /* the search may switch CPUs here */
	*(int *)total = seen + 1;
}

static void both_were_added(void *total)
{
	PERFSIM_EXPECT(*(int *)total == 2);
}

int main(int argc, char **argv)
{
	int total;
	const struct perfsim_scenario *scenario = PERFSIM_OPTIONS(
		scenario, .name = "add", .setup = reset, .bodies = { add_one, add_one },
		.check = both_were_added, .data = &total);
	struct perfsim_report found, replayed;
	struct perfsim_timeline *timeline;
	char text[4096];

	assert(perfsim_explore(scenario, NULL, &found) == 1);
	puts(found.text);

	assert(perfsim_timeline_create(NULL, &timeline) == 0);
	const struct perfsim_search *replay =
		PERFSIM_OPTIONS(search, .replay = found.token, .observer = perfsim_timeline_observe,
				.data = timeline);

	assert(perfsim_explore(scenario, replay, &replayed) == 1 && replayed.runs == 1);
	perfsim_timeline_conclude(timeline, &replayed);
	assert(perfsim_timeline_text(timeline, text, sizeof(text)) > 0);
	fputs(text, stdout);
	assert(argc < 2 || perfsim_timeline_write_html(timeline, argv[1]) == 0);
	perfsim_timeline_destroy(timeline);
	return 0;
}
