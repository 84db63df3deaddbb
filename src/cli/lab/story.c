/*
 * Telling a failing run: every step on a timeline, and each interrupt and switch in a sentence.
 */
#include "src/cli/lab/answer.h"
#include "src/cli/lab/run.h"

#include <string.h>

enum {
	MAX_TURNS = 12, /* of the interleaving: the last ones are kept */
	MAX_LINES = 80, /* of the timeline as text, likewise */
};

bool is_telling;

static struct perfsim_timeline *timeline;
static struct words turns[MAX_TURNS];
static size_t turn_count;
static int last_cpu, last_context;
static bool is_racing; /* the set-up is over */

void story_begin(void)
{
	char *focus = cli_format("irq lock rcu %s", current_attack->focus ?: "");

	cli_check(perfsim_timeline_create(
		PERFSIM_OPTIONS(timeline_options, .title = "The run that broke your answer",
				.intro = current_attack->story, .focus = focus,
				.max_steps = PERFSIM_MAX_TIMELINE_STEPS),
		&timeline));
	free(focus);
	is_telling = true;
}

PRINTF(1, 2) static void add_turn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(turns[turn_count++ % MAX_TURNS].text, sizeof(turns->text), format, arguments);
	va_end(arguments);
}

static void move_to(int cpu, int context)
{
	if (cpu != last_cpu && call_on(last_cpu))
		add_turn("CPU %d runs while the %s on CPU %d is %s.", cpu,
			 context_names[call_on(last_cpu)->context], last_cpu,
			 call_place(call_on(last_cpu)).text);
	else if (cpu != last_cpu)
		add_turn("CPU %d runs.", cpu);
	last_cpu = cpu;
	last_context = context;
}

bool story_has_moved(void)
{
	return this_call()->cpu != last_cpu || (int)this_call()->context != last_context;
}

static void add_interrupt(const struct perfsim_point *point)
{
	const struct call *call = call_on(point->cpu);

	add_turn("%s %s interrupts the %s on CPU %d, %s.", point->a == PERFSIM_NMI ? "An" : "A",
		 context_names[point->a], context_names[point->b], point->cpu,
		 call && call->context == point->b ? call_place(call).text : "outside your code");
}

static bool is_of_family(const struct perfsim_point *point, const char *family)
{
	return strncmp(point->name, family, strlen(family)) == 0;
}

/* A note tells each step of ours, once it is taken. The checker's own locks are of no interest. */
static bool is_left_out(const struct perfsim_point *point)
{
	const struct call *call = call_on(point->cpu);

	if (point->is_yours)
		return !is_of_family(point, "reader.");
	return (is_of_family(point, "lock.") || is_of_family(point, "rcu.")) &&
	       (!call || call->context != point->context);
}

void story_observe(const struct perfsim_point *point)
{
	if (!is_telling || is_left_out(point))
		return;
	perfsim_timeline_observe(point, timeline);
	is_racing |= strcmp(point->name, "body.begin") == 0;
	if (point->cpu < 0 || is_of_family(point, "body."))
		return;
	move_to(point->cpu, point->context);
	if (is_racing && strcmp(point->name, "irq.enter") == 0)
		add_interrupt(point);
}

void lab_note(const char *format, ...)
{
	char text[2 * PERFSIM_NOTE_SIZE];
	va_list arguments;

	if (!is_telling)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (perfsim_current_cpu() >= 0)
		move_to(perfsim_current_cpu(), perfsim_current_context());
	perfsim_timeline_note(timeline, "%s", text);
}

void story_mark(const char *message)
{
	if (lab_line())
		lab_note("It goes wrong here, at line %d.", lab_line());
	else
		lab_note("It goes wrong here.");
	perfsim_timeline_mark(timeline, "%s", message);
}

static void keep_interleaving(void)
{
	const size_t first = turn_count > MAX_TURNS ? turn_count - MAX_TURNS : 0;
	FILE *out =
		cli_allocated(fmemopen(verdict->interleaving, sizeof(verdict->interleaving), "w"));

	if (first)
		fprintf(out, "(%zu earlier turns are left out.)\n", first);
	for (size_t i = first; i < turn_count; i++)
		fprintf(out, "%s\n", turns[i % MAX_TURNS].text);
	if (!turn_count)
		fputs("None is needed: no interrupt comes, and no other CPU runs.\n", out);
	fclose(out);
}

static void keep_timeline(void)
{
	const size_t size = cli_check(perfsim_timeline_text(timeline, NULL, 0)) + 1;
	char *text = cli_allocated(malloc(size)), *start = text + size - 1;

	cli_check(perfsim_timeline_text(timeline, text, size));
	for (int lines = 0; start > text && (start[-1] != '\n' || lines++ < MAX_LINES);)
		start--;
	snprintf(verdict->timeline, sizeof(verdict->timeline), "%s%s",
		 start > text ? "(Earlier steps are left out. --html FILE shows them.)\n" : "",
		 start);
	free(text);
}

void story_end(const struct perfsim_report *report)
{
	keep_interleaving();
	keep_timeline();
	perfsim_timeline_conclude(timeline, report);
	if (process_page && perfsim_timeline_write_html(timeline, process_page) < 0)
		snprintf(verdict->page_error, sizeof(verdict->page_error), "%s", perfsim_error());
}
