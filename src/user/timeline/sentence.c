/*
 * Filling in a phrase's pattern. Between braces stands one of:
 *
 *     a, b, a+b      the point's values          n         its object's number
 *     subject        as in struct scene          context   where it was passed
 *     name, task     the point's, the CPU's      state     b, as an event's state
 *
 * After a, b or n, ":first|second" chooses words by the value, and the last serves for the rest.
 */
#include "src/user/timeline/timeline.h"

#include <inttypes.h>
#include <perfsim/event.h>
#include <string.h>

const char *const timeline_contexts[] = { "task", "softirq", "hardirq", "NMI" };

/* Returns the place after the closing brace. */
static const char *choose(struct text *text, const char *choices, uint64_t value)
{
	for (; value && choices[strcspn(choices, "|}")] == '|'; value--)
		choices = strchr(choices, '|') + 1;
	text_append(text, choices, strcspn(choices, "|}"));
	return strchr(choices, '}') + 1;
}

static bool is_word(const char *field, const char *word)
{
	return strcspn(field, ":}") == strlen(word) && strncmp(field, word, strlen(word)) == 0;
}

static const char *fill(struct text *text, const char *field, const struct scene *scene)
{
	const struct timeline_step *step = scene->step;
	const char *end = field + strcspn(field, ":}");
	const uint64_t value = is_word(field, "a")     ? step->a
			       : is_word(field, "b")   ? step->b
			       : is_word(field, "a+b") ? step->a + step->b
						       : scene->number;

	if (*end == ':')
		return choose(text, end + 1, value);
	if (is_word(field, "state"))
		choose(text,
		       "dead|exited|in error: it is pinned, and found no counter|off|"
		       "inactive: enabled, but not counting|active: it is counting}",
		       step->b - PERFSIM_EVENT_DEAD);
	else if (is_word(field, "subject"))
		text_printf(text, "%s", scene->subject);
	else if (is_word(field, "context"))
		text_printf(text, "%s", timeline_contexts[step->context]);
	else if (is_word(field, "name"))
		text_printf(text, "%s", step->name);
	else if (is_word(field, "task"))
		text_printf(text, "%s", step->task);
	else
		text_printf(text, "%" PRId64, (int64_t)value);
	return end + 1;
}

void sentence_write(struct text *text, const struct scene *scene)
{
	for (const char *at = scene->step->phrase->pattern; *at;) {
		const size_t plain = strcspn(at, "{");

		text_append(text, at, plain);
		at = at[plain] ? fill(text, at + plain + 1, scene) : at + plain;
	}
}

void sentence_of_cut(struct text *text, const struct perfsim_timeline *timeline)
{
	if (timeline->passed > timeline->capacity)
		text_printf(text,
			    "The timeline is cut at its limit of %u steps: the run had %" PRIu64
			    ".",
			    timeline->capacity, timeline->passed);
}
