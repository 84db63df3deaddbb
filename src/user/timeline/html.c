/*
 * The timeline as a page: page/page.html with its style and scripts, and the run as JSON.
 * The scripts put a run's words only into text nodes.
 */
#include "sim/error.h"
#include "src/user/output.h"
#include "src/user/timeline/timeline.h"

#include <inttypes.h>
#include <string.h>

#define RUN_MARK "RUN_AS_JSON"

static const unsigned char page[] = {
#include "timeline_page.inc" /* made by cmake/timeline.cmake */
	0
};

static void put(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text));
}

/* With no '<' in it, nothing can end the script element that holds it. */
static void put_string(struct output *out, const char *before, const char *text)
{
	put(out, before);
	put(out, "\"");
	for (; *text; text++) {
		char escape[8];

		if ((unsigned char)*text >= ' ' && !strchr("\"\\<>&", *text)) {
			output_bytes(out, text, 1);
			continue;
		}
		snprintf(escape, sizeof(escape), "\\u%04x", (unsigned char)*text);
		put(out, escape);
	}
	put(out, "\"");
}

/* In the order that page/state.js reads. The values are strings, as a double has only 53 bits. */
static void put_step(const struct scene *scene, void *out)
{
	const struct timeline_step *step = scene->step;
	char numbers[160];

	snprintf(numbers, sizeof(numbers),
		 "[%d,%d,\"%" PRId64 "\",\"%" PRId64 "\",%u,%" PRIu64 ",%d,%d,", step->cpu,
		 step->context, (int64_t)step->a, (int64_t)step->b, scene->number, step->time,
		 scene->shown, !!(step->phrase->flags & NOTABLE));
	put_string(out, numbers, step->name);
	put_string(out, ",", step->task);
	put_string(out, ",", scene->subject);
	put_string(out, ",", scene->sentence);
	put(out, "],\n");
}

static int put_run(struct output *out, const struct perfsim_timeline *timeline)
{
	char cut[SENTENCE_SIZE];
	struct text text = text_start(cut, sizeof(cut));

	sentence_of_cut(&text, timeline);
	put_string(out, "{\"title\":", timeline->title);
	put_string(out, ",\"intro\":", timeline->intro);
	put_string(out, ",\"failure\":", timeline->failure);
	put_string(out, ",\"cut\":", cut);
	put(out, ",\"steps\":[\n");

	const int error = timeline_play(timeline, put_step, out);

	put(out, "null]}");
	return error;
}

int perfsim_timeline_write_html(const struct perfsim_timeline *timeline, const char *path)
{
	const char *start = (const char *)page, *mark = strstr(start, RUN_MARK);
	struct output out;
	int error = timeline ? output_open(&out, path, 0666) : refuse_null("the timeline");

	if (error)
		return error;
	output_bytes(&out, start, mark - start);
	error = put_run(&out, timeline);
	if (error) {
		output_discard(&out);
		return error;
	}
	put(&out, mark + strlen(RUN_MARK));
	return output_commit(&out);
}
