/*
 * What the lessons share: a timeline, a choice of variation, and main().
 *
 *     cc lesson1_hit.c $(pkg-config --cflags --libs perfsim) && ./a.out [VARIATION] [FILE.html]
 */
#ifndef EXAMPLES_LESSON_H
#define EXAMPLES_LESSON_H

#include <inttypes.h>
#include <perfsim/perfsim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct variation {
	const char *name, *change;
};

struct lesson;

struct lesson_request {
	const char *variation, *html; /* or NULL */
	bool all, brief;	      /* show every point, or only the notes */
	bool steps_only;
	const char *parent; /* the page of a course that the HTML is for; then nothing is printed */
	/* On a terminal, this asks the question and waits. If it is NULL, Enter goes on. */
	void (*ask)(const struct lesson *lesson, const char *variation);
};

struct lesson {
	int number;
	const char *title;
	const char *framing, *question; /* the question is about the run without a variation */
	const char *focus;		/* the points that it is about */
	struct variation variations[6]; /* up to one without a name */
	void (*run)(void);
	int (*play)(const struct lesson *lesson, const struct lesson_request *request);
};

static struct perfsim_timeline *lesson_timeline;
static const char *lesson_variation;

/* For the lessons themselves. */

#define note(...) perfsim_timeline_note(lesson_timeline, __VA_ARGS__)
#define mistake(...) perfsim_timeline_mark(lesson_timeline, __VA_ARGS__) /* of the last step */
#define must(call) lesson_check((call), #call)

static inline int64_t lesson_check(int64_t result, const char *call)
{
	if (result < 0) {
		fprintf(stderr, "%s: %s\n", call, perfsim_error());
		exit(EXIT_FAILURE);
	}
	return result;
}

static inline bool trying(const char *variation)
{
	return lesson_variation && strcmp(lesson_variation, variation) == 0;
}

/* A machine whose every step goes on the timeline. */
static inline struct perfsim_machine *boot(struct perfsim_machine_options *options)
{
	struct perfsim_machine *machine;

	options->points = true;
	must(perfsim_machine_create(options, &machine));
	must(perfsim_observe(machine, perfsim_timeline_observe, lesson_timeline));
	return machine;
}

static inline void shut_down(struct perfsim_machine *machine)
{
	must(perfsim_observe(machine, NULL, NULL));
	must(perfsim_machine_destroy(machine));
}

static inline const char *context_name(int context)
{
	return (const char *[]){ "task", "softirq", "hardirq", "NMI" }[context & PERFSIM_NMI];
}

/* For running one. */

static inline const struct variation *variation_of(const struct lesson *lesson, const char *name)
{
	for (const struct variation *each = lesson->variations; each->name; each++)
		if (strcmp(each->name, name) == 0)
			return each;
	return NULL;
}

static inline void print_wrapped(const char *text)
{
	while (*text) {
		int length = (int)strcspn(text, "\n");

		while (length > 92 || (text[length] > ' ' && length))
			length--;
		printf("%.*s\n%s", length, text, text[length] == ' ' ? "" : "\n");
		text += length + !!text[length];
	}
}

static inline void print_timeline(void)
{
	const size_t size = must(perfsim_timeline_text(lesson_timeline, NULL, 0)) + 1;
	char text[size];

	must(perfsim_timeline_text(lesson_timeline, text, size));
	fputs(text, stdout);
}

/* Only a person at a terminal is kept waiting: a script gets everything at once. */
static inline void print_opening(const struct lesson *lesson, const struct lesson_request *request,
				 const char *title, const char *intro)
{
	const bool waits = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);

	print_wrapped(title);
	print_wrapped(waits && request->ask ? lesson->framing : intro);
	if (waits && request->ask) {
		request->ask(lesson, request->variation);
	} else if (waits) {
		puts("Press Enter to see the steps.");
		for (int key = 0; key != '\n' && key != EOF;)
			key = getchar();
	}
}

static inline void print_lesson(const struct lesson *lesson, const struct lesson_request *request,
				const char *title, const char *intro)
{
	if (!request->steps_only)
		print_opening(lesson, request, title, intro);
	print_timeline();
	if (request->steps_only || request->variation)
		return;
	printf("\nNow try 'perfsim lesson %d VARIATION':\n", lesson->number);
	for (const struct variation *each = lesson->variations; each->name; each++)
		printf("  %-12s %s\n", each->name, each->change);
}

/* @request's variation is one of @lesson's. Returns 0 or a negative errno. */
static inline int lesson_play(const struct lesson *lesson, const struct lesson_request *request)
{
	const char *focus = request->all ? NULL : request->brief ? "" : lesson->focus;
	char title[128], page_title[192], intro[1024];

	lesson_variation = request->variation;
	snprintf(title, sizeof(title), "Lesson %d: %s", lesson->number, lesson->title);
	snprintf(page_title, sizeof(page_title), lesson_variation ? "%s (%s)" : "%s%s", title,
		 lesson_variation ?: "");
	snprintf(intro, sizeof(intro), "%s\n%s: %s", lesson->framing,
		 lesson_variation ? "In this variation" : "Predict",
		 lesson_variation ? variation_of(lesson, lesson_variation)->change
				  : lesson->question);
	must(perfsim_timeline_create(PERFSIM_OPTIONS(timeline_options, .title = page_title,
						     .intro = intro, .focus = focus,
						     .parent = request->parent,
						     .tells_mistakes = isatty(STDOUT_FILENO)),
				     &lesson_timeline));
	lesson->run();
	if (!request->parent)
		print_lesson(lesson, request, title, intro);

	const int error =
		request->html ? perfsim_timeline_write_html(lesson_timeline, request->html) : 0;

	perfsim_timeline_destroy(lesson_timeline);
	return error;
}

static inline int lesson_main(const struct lesson *lesson, int argc, char **argv)
{
	struct lesson_request request = { 0 };

	for (int i = 1; i < argc; i++) {
		if (variation_of(lesson, argv[i]) && !request.variation) {
			request.variation = argv[i];
		} else if (strstr(argv[i], ".html") && !request.html) {
			request.html = argv[i];
		} else {
			fprintf(stderr, "Usage: %s [VARIATION] [FILE.html]\n", argv[0]);
			return 2;
		}
	}
	must(lesson_play(lesson, &request));
	return EXIT_SUCCESS;
}

#define LESSON_OBJECT(n, ...) \
	const struct lesson lesson_##n = { .number = (n), .play = lesson_play, __VA_ARGS__ }

#ifdef LESSON_WITHOUT_MAIN
#define LESSON LESSON_OBJECT
#else
#define LESSON(n, ...)                                       \
	extern const struct lesson lesson_##n;               \
	int main(int argc, char **argv)                      \
	{                                                    \
		return lesson_main(&lesson_##n, argc, argv); \
	}                                                    \
	LESSON_OBJECT(n, __VA_ARGS__)
#endif

#endif
