/*
 * The timeline for a terminal: a line for each step, indented by how deeply its context is nested.
 */
#include "sim/error.h"
#include "src/user/timeline/timeline.h"

#include <perfsim/machine.h>
#include <stdio.h>
#include <string.h>

struct listing {
	struct text text;
	bool tells_mistakes;
	uint32_t lines;
	uint8_t depths[PERFSIM_MAX_CPUS + 1]; /* the first is for no CPU */
};

/* The bytes of the control character at @at, in UTF-8, or 0. */
static size_t control_length(const unsigned char *at)
{
	if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
		return 2;
	return at[0] < ' ' || at[0] == 0x7f;
}

/* Names and notes are the user's, and must not move the cursor. */
static void put_line(struct text *text, const char *line)
{
	while (*line) {
		const size_t control = control_length((const unsigned char *)line);

		text_append(text, control ? "?" : line, 1);
		line += control ?: 1;
	}
	text_append(text, "\n", 1);
}

static void list_step(const struct scene *scene, void *data)
{
	struct listing *listing = data;
	const struct timeline_step *step = scene->step;
	uint8_t *depth = &listing->depths[step->cpu + 1];
	const bool is_marked = listing->tells_mistakes && *scene->mistake;
	char cpu[16] = "-";

	*depth += strcmp(step->name, "irq.enter") == 0;
	if (scene->shown || is_marked) {
		if (step->cpu >= 0)
			snprintf(cpu, sizeof(cpu), "cpu%d", step->cpu);
		text_printf(&listing->text, "%4u  %-5s %-8s", ++listing->lines, cpu,
			    timeline_contexts[step->context]);
		for (int i = 0; i < *depth; i++)
			text_printf(&listing->text, "| ");
		if (step->phrase == &note_phrase)
			text_printf(&listing->text, "> ");
		put_line(&listing->text, scene->sentence);
	}
	if (is_marked) {
		text_printf(&listing->text, "%-20s", "      ^^^ MISTAKE:");
		put_line(&listing->text, scene->mistake);
	}
	*depth -= *depth && strcmp(step->name, "irq.exit") == 0;
}

ssize_t perfsim_timeline_text(const struct perfsim_timeline *timeline, char *buffer, size_t size)
{
	if (!timeline)
		return refuse_null("the timeline");

	struct listing listing = { .text = text_start(buffer, size),
				   .tells_mistakes = timeline->tells_mistakes };
	const int error = timeline_play(timeline, list_step, &listing);
	const size_t length = listing.text.length;

	if (error)
		return error;
	sentence_of_cut(&listing.text, timeline);
	if (listing.text.length > length)
		text_printf(&listing.text, "\n");
	if (*timeline->failure)
		put_line(&listing.text, timeline->failure);
	return (ssize_t)listing.text.length;
}
