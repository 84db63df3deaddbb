/*
 * The timeline for a terminal: a line for each step, indented by how deeply its context is nested.
 */
#include "src/user/timeline/timeline.h"

#include <perfsim/machine.h>
#include <stdio.h>
#include <string.h>

struct listing {
	struct text text;
	uint32_t lines;
	uint8_t depths[PERFSIM_MAX_CPUS + 1]; /* the first is for no CPU */
};

/* Names and notes are the user's, and must not move the cursor. */
static void put_line(struct text *text, const char *line)
{
	for (; *line; line++)
		text_append(text, (unsigned char)*line < ' ' || *line == 0x7f ? "?" : line, 1);
	text_append(text, "\n", 1);
}

static void list_step(const struct scene *scene, void *data)
{
	struct listing *listing = data;
	const struct timeline_step *step = scene->step;
	uint8_t *depth = &listing->depths[step->cpu + 1];
	char cpu[16] = "-";

	*depth += strcmp(step->name, "irq.enter") == 0;
	if (scene->shown) {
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
	*depth -= *depth && strcmp(step->name, "irq.exit") == 0;
}

ssize_t perfsim_timeline_text(const struct perfsim_timeline *timeline, char *buffer, size_t size)
{
	struct listing listing = { .text = text_start(buffer, size) };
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
