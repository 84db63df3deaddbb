/*
 * Filling in a phrase's pattern. Between braces stands one of:
 *
 *     a, b, a+b      the point's values          n         its object's number
 *     subject        as in struct scene          context   where it was passed
 *     name, task     the point's, the CPU's      state     b, as an event's state
 *     object         " with object n", if any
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
	else if (is_word(field, "object") && scene->number)
		text_printf(text, " with object %u", scene->number);
	else if (!is_word(field, "object"))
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

/* A report numbers its steps in its own way, so the step of a free would point at a wrong line. */
void sentence_of_failure(struct text *text, const struct perfsim_report *report)
{
	const char *message = report->message;
	const char *step = strcmp(report->kind, "use-after-free") == 0
				   ? strstr(message, " after step ")
				   : NULL;

	text_printf(text, "The run fails (%s): ", report->kind);
	text_append(text, message, step ? (size_t)(step - message) : strlen(message));
}

void sentence_of_cut(struct text *text, const struct perfsim_timeline *timeline)
{
	if (timeline->passed > timeline->capacity)
		text_printf(text,
			    "The timeline is cut at its limit of %u steps: the run had %" PRIu64
			    ".",
			    timeline->capacity, timeline->passed);
}
