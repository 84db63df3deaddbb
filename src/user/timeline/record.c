/*
 * Keeping a run's points. All of the room is taken beforehand, and a step claims its place with
 * one atomic addition, so that any thread or handler can add one, inside a search too.
 */
#include "sim/alloc.h"
#include "sim/options.h"
#include "src/user/timeline/timeline.h"

#include <perfsim/perfsim.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_STEPS 10000

int perfsim_timeline_create(const struct perfsim_timeline_options *given,
			    struct perfsim_timeline **created)
{
	struct perfsim_timeline_options options;
	const int error = options_copy(&options, sizeof(options), given);

	if (error)
		return error;
	if (!created)
		return refuse_null("the place for the timeline");
	if (options.max_steps > PERFSIM_MAX_TIMELINE_STEPS)
		return refuse(EINVAL, "a timeline keeps at most %d steps, not %u",
			      PERFSIM_MAX_TIMELINE_STEPS, options.max_steps);

	const uint32_t capacity = options.max_steps ?: DEFAULT_STEPS;
	struct perfsim_timeline *timeline =
		sim_alloc(sizeof(*timeline) + capacity * sizeof(*timeline->steps));

	if (!timeline)
		return -ENOMEM;
	timeline->capacity = capacity;
	timeline->title = sim_strdup(options.title ?: "A perfsim timeline");
	timeline->intro = sim_strdup(options.intro ?: "");
	timeline->focus = options.focus ? sim_strdup(options.focus) : NULL;
	timeline->parent = sim_strdup(options.parent ?: "");
	timeline->tells_mistakes = options.tells_mistakes;
	if (!timeline->title || !timeline->intro || !timeline->parent ||
	    (options.focus && !timeline->focus)) {
		perfsim_timeline_destroy(timeline);
		return -ENOMEM;
	}
	*created = timeline;
	return 0;
}

void perfsim_timeline_destroy(struct perfsim_timeline *timeline)
{
	if (!timeline)
		return;
	sim_free(timeline->title);
	sim_free(timeline->intro);
	sim_free(timeline->focus);
	sim_free(timeline->parent);
	sim_free(timeline);
}

void perfsim_timeline_clear(struct perfsim_timeline *timeline)
{
	if (!timeline)
		return;
	timeline->passed = timeline->mark_count = 0;
	timeline->ends_in_late_use = false;
	timeline->failure[0] = '\0';
}

/* Returns NULL if there is no room. The step is shown only once it has its phrase. */
static struct timeline_step *add_step(struct perfsim_timeline *timeline,
				      const struct perfsim_point *point)
{
	if (!timeline)
		return NULL;

	const uint64_t index = __atomic_fetch_add(&timeline->passed, 1, __ATOMIC_RELAXED);

	if (index >= timeline->capacity)
		return NULL;

	struct timeline_step *step = &timeline->steps[index];

	*step = (struct timeline_step){ .object = point->object,
					.a = point->a,
					.b = point->b,
					.cpu = point->cpu,
					.context = point->context };
	snprintf(step->name, sizeof(step->name), "%s", point->name);
	if (point->cpu >= 0 && perfsim_current_task()) {
		step->time = perfsim_now();
		snprintf(step->task, sizeof(step->task), "%s",
			 perfsim_task_comm(perfsim_current_task()));
	}
	return step;
}

/* perf's name for a generic event, or NULL. */
static const char *generic_name(const struct perf_event_attr *attr)
{
	static const char *const names[][PERF_COUNT_SW_MAX] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults" },
	};

	if (attr->type >= ARRAY_SIZE(names) || attr->config >= ARRAY_SIZE(*names))
		return NULL;
	return names[attr->type][attr->config];
}

static void describe_event(struct timeline_step *step, struct text *text)
{
	const struct perf_event_attr *attr =
		perfsim_event_hw((struct perfsim_event *)step->object)->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT)
		step->source = attr->config;
	else if (generic_name(attr))
		text_printf(text, "%s", generic_name(attr));
	else if (attr->type == PERF_TYPE_RAW)
		text_printf(text, "raw %#llx", attr->config);
	else
		text_printf(text, "PMU %u, config %#llx", attr->type, attr->config);
}

static void describe_object(struct timeline_step *step)
{
	struct text text = text_start(step->text, sizeof(step->text));
	const struct perfsim_tracepoint *tracepoint = step->object;
	const struct perfsim_lock *lock = step->object;

	switch (step->phrase->role) {
	case ROLE_TRACEPOINT:
		text_printf(&text, "%s:%s", tracepoint->format->system, tracepoint->format->name);
		break;
	case ROLE_EVENT:
		describe_event(step, &text);
		break;
	case ROLE_TASK:
		text_printf(&text, "%s", perfsim_task_comm(step->object));
		break;
	case ROLE_LOCK:
		text_printf(&text, "%s", lock->name ?: "unnamed");
		break;
	default:
		break;
	}
}

/* Whether a user's point has the name of one of ours, other than those meant for a reader. */
static bool is_namesake(const struct perfsim_point *point)
{
	return point->is_yours && strncmp(point->name, "reader.", strlen("reader.")) != 0 &&
	       *phrase_of(point->name)->point;
}

void perfsim_timeline_observe(const struct perfsim_point *point, void *data)
{
	struct perfsim_timeline *timeline = data;

	if (!point->is_yours && strcmp(point->name, "run.begin") == 0)
		perfsim_timeline_clear(timeline);
	if (!point->is_yours && strcmp(point->name, "fault.made") == 0) {
		perfsim_timeline_mark(timeline, "%s", (const char *)point->object);
		return;
	}

	struct timeline_step *step = add_step(timeline, point);

	if (!step)
		return;
	if (is_namesake(point))
		snprintf(step->name, sizeof(step->name), "your %s", point->name);
	step->phrase = phrase_of(step->name);
	if (point->object)
		describe_object(step);
}

static enum perfsim_context current_context(void)
{
	return perfsim_current_cpu() >= 0 ? perfsim_current_context() : PERFSIM_TASK;
}

PRINTF(2, 0)
static void print_note(char text[PERFSIM_NOTE_SIZE], const char *format, va_list arguments)
{
	if (vsnprintf(text, PERFSIM_NOTE_SIZE, format, arguments) < PERFSIM_NOTE_SIZE)
		return;

	char *end = text + PERFSIM_NOTE_SIZE - sizeof("...");

	/* Do not cut a UTF-8 character in two. */
	while (end > text && (*end & 0xc0) == 0x80)
		end--;
	memcpy(end, "...", sizeof("..."));
}

void perfsim_timeline_note(struct perfsim_timeline *timeline, const char *format, ...)
{
	const struct perfsim_point point = { .name = note_phrase.point,
					     .cpu = perfsim_current_cpu(),
					     .context = current_context() };
	struct timeline_step *step = add_step(timeline, &point);
	va_list arguments;

	if (!step)
		return;
	step->phrase = &note_phrase;
	va_start(arguments, format);
	print_note(step->text, format, arguments);
	va_end(arguments);
}

void perfsim_timeline_mark(struct perfsim_timeline *timeline, const char *format, ...)
{
	if (!timeline)
		return;

	const uint64_t index = __atomic_fetch_add(&timeline->mark_count, 1, __ATOMIC_RELAXED);
	va_list arguments;

	if (index >= PERFSIM_MAX_MARKS)
		return;

	struct timeline_mark *mark = &timeline->marks[index];

	*mark = (struct timeline_mark){
		.passed = __atomic_load_n(&timeline->passed, __ATOMIC_RELAXED),
		.cpu = perfsim_current_cpu(),
		.context = current_context(),
	};
	va_start(arguments, format);
	print_note(mark->text, format, arguments);
	va_end(arguments);
}

/*
 * Such a message starts with the name of a point, after which its task took no other step. So it
 * is the newest of that name that no step of its CPU's task follows.
 */
static const struct timeline_step *find_late_use(const struct perfsim_timeline *timeline,
						 const struct perfsim_report *report)
{
	const char *verb = strstr(report->message, " touches block #");
	bool has_gone_on[PERFSIM_MAX_CPUS] = { false };

	if (strcmp(report->kind, "use-after-free") != 0 || !verb ||
	    timeline->passed > timeline->capacity)
		return NULL;
	for (size_t i = timeline->passed; i--;) {
		const struct timeline_step *step = &timeline->steps[i];
		const size_t length = strlen(step->name);

		if (!step->phrase || step->cpu < 0 || step->cpu >= PERFSIM_MAX_CPUS ||
		    has_gone_on[step->cpu])
			continue;
		if (report->message + length == verb &&
		    strncmp(report->message, step->name, length) == 0)
			return step;
		has_gone_on[step->cpu] = step->context == PERFSIM_TASK;
	}
	return NULL;
}

void perfsim_timeline_conclude(struct perfsim_timeline *timeline,
			       const struct perfsim_report *report)
{
	if (!timeline)
		return;

	struct text text = text_start(timeline->failure, sizeof(timeline->failure));

	timeline->ends_in_late_use = false;
	if (!report || !*report->kind)
		return;

	const struct timeline_step *late_use = find_late_use(timeline, report);

	timeline->ends_in_late_use = late_use && late_use + 1 == timeline->steps + timeline->passed;
	sentence_of_failure(&text, report, late_use);
}
