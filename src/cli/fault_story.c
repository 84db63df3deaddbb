/*
 * Telling one fault of the gallery: its mistake, the steps of a run that shows it, and its mend.
 */
#include "src/cli/fault_story.h"

#include <string.h>
#include <unistd.h>

enum {
	TEXT_WIDTH = 88,
};

static void print_paragraph(const char *label, const char *text)
{
	const int indent = printf("%-10s", label);

	for (int column = indent; *text; text += strspn(text, " ")) {
		const int length = (int)strcspn(text, " ");

		if (column + length >= TEXT_WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		column += printf(" %.*s", length, text);
		text += length;
	}
	putchar('\n');
}

void fault_print_opening(const struct perfsim_fault *fault)
{
	printf("%s\n\n", fault->name);
	print_paragraph("Mistake:", fault->mistake);
	print_paragraph("Scenario:", fault->scenario);
}

struct replay {
	struct perfsim_timeline *timeline;
	size_t set_up_steps; /* before the first body */
	bool has_begun;
};

static void observe_replay(const struct perfsim_point *point, void *data)
{
	struct replay *replay = data;

	replay->has_begun |= strcmp(point->name, "body.begin") == 0;
	replay->set_up_steps += !replay->has_begun;
	perfsim_timeline_observe(point, replay->timeline);
}

static struct perfsim_timeline *timeline_for(const struct perfsim_fault *fault)
{
	struct perfsim_timeline *timeline;
	char title[128], intro[2048];

	snprintf(title, sizeof(title), "The fault %s", fault->name);
	snprintf(intro, sizeof(intro), "The mistake: %s\nThe scenario: %s\nThe mend: %s",
		 fault->mistake, fault->scenario, fault->mend);
	cli_check(perfsim_timeline_create(PERFSIM_OPTIONS(timeline_options, .title = title,
							  .intro = intro,
							  .tells_mistakes = isatty(STDOUT_FILENO)),
					  &timeline));
	return timeline;
}

/* The set-up is left out, but the steps keep the numbers that they have on the page. */
static void print_steps(const struct replay *replay)
{
	const size_t size = cli_check(perfsim_timeline_text(replay->timeline, NULL, 0)) + 1;
	char *text = cli_allocated(malloc(size));
	const char *line = text;

	cli_check(perfsim_timeline_text(replay->timeline, text, size));
	for (size_t i = 0; i < replay->set_up_steps; i++)
		line = strchr(line, '\n') + 1;
	printf("\n%s\n", line);
	free(text);
}

void fault_print_run(const struct perfsim_fault *fault, const char *token, const char *html)
{
	struct replay replay = { .timeline = timeline_for(fault) };
	struct perfsim_report report;
	const int result =
		perfsim_fault_explore(fault->name, false,
				      PERFSIM_OPTIONS(search, .replay = token,
						      .observer = observe_replay, .data = &replay),
				      &report);

	perfsim_timeline_conclude(replay.timeline, &report);
	print_steps(&replay);
	cli_check(result);
	print_paragraph("Failure:", report.kind);
	print_paragraph("Mend:", fault->mend);
	printf("%-10s PERFSIM_REPLAY=%s perfsim explore %s\n", "Replay:", report.token,
	       fault->name);
	if (html) {
		cli_check(perfsim_timeline_write_html(replay.timeline, html));
		printf("%-10s %s\n", "Page:", html);
	}
	perfsim_timeline_destroy(replay.timeline);
}
