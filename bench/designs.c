/*
 * The five designs, as more events watch the tracepoint that fires, and as more watch others.
 */
#include "bench/question.h"

#include <math.h>

#define POINTS 6
#define ROUNDS 21

/* Oldest first, each with its look in the plot. */
static const struct {
	enum perfsim_design design;
	const char *colour, *dashes;
} series[DESIGN_COUNT] = {
	{ PERFSIM_DESIGN_WALK, "#d55e00", "none" },
	{ PERFSIM_DESIGN_HASH, "#e69f00", "8 3" },
	{ PERFSIM_DESIGN_SINGLE, "#009e73", "2 3" },
	{ PERFSIM_DESIGN_UNMASKED, "#cc79a7", "8 3 2 3" },
	{ PERFSIM_DESIGN_PERCPU, "#0072b2", "none" },
};

static const struct panel {
	const char *title;
	bool grows_unrelated;
	int counts[POINTS];
} panels[] = {
	{ "events on the tracepoint that fires", false, { 1, 2, 4, 8, 16, 32 } },
	{ "events on other tracepoints", true, { 0, 4, 16, 64, 256, 1024 } },
};

struct medians {
	double ns[ARRAY_SIZE(panels)][POINTS][DESIGN_COUNT];
};

enum {
	PANEL_WIDTH = 400,
	LEFT = 60,
	STEP = 64,
	TOP = 45,
	BOTTOM = 305,
};

/* A logarithmic axis that runs between two of 1, 2, 5, 10, 20, 50, ..., given by their places. */
struct axis {
	int first, last;
};

static double tick(int place)
{
	return (const int[]){ 1, 2, 5 }[place % 3] * pow(10, floor(place / 3.0));
}

static double y_of(struct axis axis, double ns)
{
	return BOTTOM - (BOTTOM - TOP) * log(ns / tick(axis.first)) /
				log(tick(axis.last) / tick(axis.first));
}

static struct axis axis_for(const double ns[POINTS][DESIGN_COUNT])
{
	struct axis axis = { 30, 1 };

	for (int i = 0; i < POINTS * DESIGN_COUNT; i++) {
		while (axis.first && tick(axis.first) >= ns[i / DESIGN_COUNT][i % DESIGN_COUNT])
			axis.first--;
		while (tick(axis.last) < ns[i / DESIGN_COUNT][i % DESIGN_COUNT])
			axis.last++;
	}
	return axis;
}

static void draw_line(FILE *file, int line, const char *points)
{
	fprintf(file,
		"<polyline fill='none' stroke-width='2' stroke='%s' stroke-dasharray='%s' points='%s'/>\n",
		series[line].colour, series[line].dashes, points);
}

static void draw_panel(FILE *file, const struct panel *panel, const double ns[POINTS][DESIGN_COUNT])
{
	const struct axis axis = axis_for(ns);

	for (int place = axis.first; place <= axis.last; place++)
		fprintf(file,
			"<path stroke='#ddd' d='M%d %.1fh%d'/><text x='%d' y='%.1f' text-anchor='end'>%.0f</text>\n",
			LEFT, y_of(axis, tick(place)), STEP * (POINTS - 1), LEFT - 8,
			y_of(axis, tick(place)) + 4, tick(place));
	for (int i = 0; i < POINTS; i++)
		fprintf(file, "<text x='%d' y='%d' text-anchor='middle'>%d</text>\n",
			LEFT + i * STEP, BOTTOM + 20, panel->counts[i]);
	fprintf(file, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n",
		LEFT + STEP * (POINTS - 1) / 2, BOTTOM + 42, panel->title);
	for (int line = 0; line < DESIGN_COUNT; line++) {
		char points[POINTS * 24], *end = points;

		for (int i = 0; i < POINTS; i++)
			end += snprintf(end, 24, "%d,%.1f ", LEFT + i * STEP,
					y_of(axis, ns[i][line]));
		draw_line(file, line, points);
	}
}

static void draw(FILE *file, const void *data)
{
	const struct medians *medians = data;

	fputs("<svg xmlns='http://www.w3.org/2000/svg' width='810' height='365' "
	      "font-family='sans-serif' font-size='13'>\n"
	      "<title>Nanoseconds for one hit, under each design</title>\n"
	      "<rect width='100%' height='100%' fill='white'/>\n"
	      "<text transform='translate(16 175) rotate(-90)' text-anchor='middle'>"
	      "ns for one hit (log scale)</text>\n",
	      file);
	for (int line = 0; line < DESIGN_COUNT; line++) {
		fprintf(file, "<g transform='translate(%d 18)'><text x='42' y='4'>%s</text>\n",
			130 + 120 * line, perfsim_design_name(series[line].design));
		draw_line(file, line, "0,0 35,0");
		fputs("</g>\n", file);
	}
	for (size_t i = 0; i < ARRAY_SIZE(panels); i++) {
		fprintf(file, "<g transform='translate(%zu)'>\n", i * PANEL_WIDTH);
		draw_panel(file, &panels[i], medians->ns[i]);
		fputs("</g>\n", file);
	}
	fputs("</svg>\n", file);
}

/* The designs take turns in each round, so that they can be compared with each other. */
static void compare_at(struct report *report, const struct question *asked,
		       double medians[DESIGN_COUNT])
{
	struct question questions[DESIGN_COUNT];
	struct subject subjects[DESIGN_COUNT];
	struct timing timings[DESIGN_COUNT];

	for (int i = 0; i < DESIGN_COUNT; i++) {
		questions[i] = *asked;
		questions[i].plan.machine.design = series[i].design;
		subjects[i] = question_subject(&questions[i]);
	}
	measure(subjects, DESIGN_COUNT, report->rounds ?: ROUNDS, timings);
	for (int i = 0; i < DESIGN_COUNT; i++) {
		const char *design = perfsim_design_name(series[i].design);
		char name[CELL_SIZE];

		snprintf(name, sizeof(name), "%s/%d/%d", design, asked->plan.events,
			 asked->plan.unrelated);
		question_report(report, name, &questions[i], timings[i].ns);
		medians[i] = timings[i].ns.median;
	}
}

void designs_compare(struct report *report, const struct question *question, const char *plot)
{
	struct medians medians;

	for (size_t panel = 0; panel < ARRAY_SIZE(panels); panel++)
		for (int i = 0; i < POINTS; i++) {
			struct question asked = *question;

			if (panels[panel].grows_unrelated)
				asked.plan.unrelated = panels[panel].counts[i];
			else
				asked.plan.events = panels[panel].counts[i];
			if (panel && !i) /* both panels start from one event and no others */
				memcpy(medians.ns[panel][0], medians.ns[0][0],
				       sizeof(medians.ns[0][0]));
			else
				compare_at(report, &asked, medians.ns[panel][i]);
		}
	if (plot)
		cli_write_file(plot, false, draw, &medians);
}
