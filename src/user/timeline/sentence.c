/*
 * Filling in a phrase's pattern. Between braces stands one of:
 *
 *     a, b, a+b      the point's values          n         its object's number
 *     subject        as in struct scene          context   where it was passed
 *     name, task     the point's, the CPU's      state     b, as an event's state
 *     object         " with object n", if any    place     a, as a byte of one of ftrace's pages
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
	else if (is_word(field, "place"))
		text_printf(text, "byte %" PRIu64 " of page %" PRIu64, step->a % PERFSIM_PAGE_SIZE,
			    step->a / PERFSIM_PAGE_SIZE);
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

static const char *object_of(const struct timeline_step *step)
{
	static const char *const of_role[ROLE_COUNT] = {
		[ROLE_EVENT] = "an event",     [ROLE_HANDLE] = "an event",
		[ROLE_TASK] = "a task",	       [ROLE_LOCK] = "a lock",
		[ROLE_RING] = "a ring",	       [ROLE_AUX] = "an AUX area",
		[ROLE_BUFFER] = "the buffers",
	};

	if (!step)
		return "a block of memory";
	if (step_is(step, "hit.list") || strncmp(step->name, "list", strlen("list")) == 0)
		return "the lists";
	if (of_role[step->phrase->role])
		return of_role[step->phrase->role];
	return step->phrase->flags & OF_EVENT ? "an event" : "a block of memory";
}

/* A report has numbers of its own for blocks and for steps, which mean nothing on a timeline. */
void sentence_of_failure(struct text *text, const struct perfsim_report *report,
			 const struct timeline_step *late_use)
{
	const bool is_of_heap =
		strcmp(report->kind, "use-after-free") == 0 || strcmp(report->kind, "leak") == 0;
	const char *rest = report->message, *block = is_of_heap ? strstr(rest, "block #") : NULL;

	text_printf(text, "The run fails (%s): ", report->kind);
	if (block) {
		if (late_use)
			text_printf(text, "the %s on CPU %d uses ",
				    timeline_contexts[late_use->context], late_use->cpu);
		else
			text_append(text, rest, block - rest);
		text_printf(text, "%s", object_of(late_use));
		rest = block + strlen("block #");
		rest += strspn(rest, "0123456789");
	}

	const char *step = is_of_heap ? strstr(rest, " after step ") : NULL;

	text_append(text, rest, step ? (size_t)(step - rest) : strlen(rest));
}

void sentence_of_cut(struct text *text, const struct perfsim_timeline *timeline)
{
	if (timeline->passed > timeline->capacity)
		text_printf(text,
			    "The timeline is cut at its limit of %u steps: the run had %" PRIu64
			    ".",
			    timeline->capacity, timeline->passed);
}
