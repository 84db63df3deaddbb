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

static const struct {
	const char *name, *text;
} pages[] = {
#include "timeline_page.inc" /* made by cmake/embed.cmake */
};

static void put(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text));
}

/* The length of the character that @text starts with, or 0 if that is not valid UTF-8. */
static size_t character_length(const unsigned char *text)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (*text < 0x80)
		return 1;
	if (*text < 0xc0 || *text > 0xf7)
		return 0;

	const size_t length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
	uint32_t code = *text & 0x7f >> length;

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)
		       ? 0
		       : length;
}

/*
 * With no '<' in it, nothing can end the script element that holds it. A name can hold any bytes,
 * or be cut inside a character: each such byte becomes the replacement character.
 */
static void put_string(struct output *out, const char *before, const char *text)
{
	put(out, before);
	put(out, "\"");
	for (size_t length; *text; text += length ?: 1) {
		char escape[8];

		length = character_length((const unsigned char *)text);
		if (length && (unsigned char)*text >= ' ' && !strchr("\"\\<>&", *text)) {
			output_bytes(out, text, length);
			continue;
		}
		snprintf(escape, sizeof(escape), "\\u%04x", length ? (unsigned char)*text : 0xfffd);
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
	put_string(out, ",", scene->mistake);
	put(out, "],\n");
}

static int put_run(struct output *out, const struct perfsim_timeline *timeline)
{
	char cut[SENTENCE_SIZE];
	struct text text = text_start(cut, sizeof(cut));

	sentence_of_cut(&text, timeline);
	put_string(out, "{\"title\":", timeline->title);
	put_string(out, ",\"intro\":", timeline->intro);
	put_string(out, ",\"parent\":", timeline->parent);
	put_string(out, ",\"failure\":", timeline->failure);
	put_string(out, ",\"cut\":", cut);
	put(out, ",\"steps\":[\n");

	const int error = timeline_play(timeline, put_step, out);

	put(out, "null]}");
	return error;
}

int perfsim_timeline_write_html(const struct perfsim_timeline *timeline, const char *path)
{
	const char *start = pages[0].text, *mark = strstr(start, RUN_MARK);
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
