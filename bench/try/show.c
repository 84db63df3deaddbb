/*
 * The answers of a try: as text that fits a commit message, as JSON, and as a plot.
 */
#include "bench/try/try.h"

#include <inttypes.h>
#include <math.h>

/* A mean over records that take different ways has a fraction. */
static void print_instructions(const char *sign, int width, double count)
{
	if (isnan(count))
		printf(" %*s", width, "-");
	else
		printf(*sign ? " %+*.*f" : " %*.*f", width, count == round(count) ? 0 : 1, count);
}

static void print_speeds(const struct speeds *speeds)
{
	printf("%-16s %-12s  %s\n", "", "instructions", "nanoseconds");
	printf("%-16s %6s %5s %7s %6s %6s %14s\n", "hit", "before", "more", "before", "after",
	       "change", "interval");
	for (const struct speed *row = speeds->rows; row < speeds->rows + speeds->count; row++) {
		char *interval = cli_format("%+.1f..%+.1f%%", row->low, row->high);

		printf("%-16s", row->name);
		print_instructions("", 6, row->instructions[BEFORE]);
		print_instructions("+", 5, row->instructions[AFTER] - row->instructions[BEFORE]);
		printf(" %7.1f %6.1f %+5.1f%% %14s %s\n", row->ns[BEFORE], row->ns[AFTER],
		       row->change, interval, row->verdict);
		free(interval);
	}
	printf("Medians of %d pairs of processes, with %g%% confidence intervals.\n", speeds->pairs,
	       CONFIDENCE);
}

static void print_tried(uint64_t count, const char *what)
{
	if (count)
		printf("%8" PRIu64 " %s\n", count, what);
}

static void print_finding(const struct finding *finding)
{
	if (finding->text) {
		printf("It is wrong. %s", finding->text);
		if (finding->token)
			printf("To repeat it, run the same command with PERFSIM_REPLAY=%s\n",
			       finding->token);
		return;
	}
	puts("It is still right, in:");
	print_tried(finding->instructions, "runs with an interrupt at one instruction");
	print_tried(finding->points,
		    "runs with one at a named point: no instruction can be stepped");
	print_tried(finding->schedules, "schedules");
	print_tried(finding->steps, "steps of scripts, with the same records on both sides");
}

void show_text(const struct speeds *speeds, const struct finding *finding)
{
	if (speeds)
		print_speeds(speeds);
	if (speeds && finding)
		putchar('\n');
	if (finding)
		print_finding(finding);
}

static void json_text(const char *name, const char *text)
{
	printf(", \"%s\": %s", name, text ? "\"" : "null");
	for (const unsigned char *at = (const unsigned char *)text; at && *at; at++) {
		if (*at == '\n')
			fputs("\\n", stdout);
		else
			printf(*at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? "\\u%04x"
										   : "%c",
			       *at);
	}
	fputs(text ? "\"" : "", stdout);
}

static void json_number(const char *name, double number)
{
	printf(isnan(number) ? ", \"%s\": null" : ", \"%s\": %.10g", name,
	       round(number * 1e4) / 1e4);
}

static void json_speeds(const struct speeds *speeds)
{
	printf("{\"pairs\": %d, \"confidence_percent\": %g, \"hits\": [", speeds->pairs,
	       CONFIDENCE);
	for (const struct speed *row = speeds->rows; row < speeds->rows + speeds->count; row++) {
		printf("%s\n    {\"hit\": \"%s\"", row == speeds->rows ? "" : ",", row->name);
		json_number("instructions_before", row->instructions[BEFORE]);
		json_number("instructions_after", row->instructions[AFTER]);
		json_number("instructions_change",
			    row->instructions[AFTER] - row->instructions[BEFORE]);
		json_number("ns_before", row->ns[BEFORE]);
		json_number("ns_after", row->ns[AFTER]);
		json_number("change_percent", row->change);
		json_number("low_percent", row->low);
		json_number("high_percent", row->high);
		json_text("verdict", row->verdict);
		putchar('}');
	}
	fputs("\n  ]}", stdout);
}

static void json_finding(const struct finding *finding)
{
	printf("{\"right\": %s", finding->text ? "false" : "true");
	json_number("instructions", (double)finding->instructions);
	json_number("points", (double)finding->points);
	json_number("schedules", (double)finding->schedules);
	json_number("script_steps", (double)finding->steps);
	json_text("trial", finding->trial);
	json_text("token", finding->token);
	json_text("report", finding->text);
	putchar('}');
}

void show_json(const struct speeds *speeds, const struct finding *finding)
{
	fputs("{\n  \"speed\": ", stdout);
	if (speeds)
		json_speeds(speeds);
	printf("%s,\n  \"checks\": ", speeds ? "" : "null");
	if (finding)
		json_finding(finding);
	printf("%s\n}\n", finding ? "" : "null");
}

enum {
	PLOT_WIDTH = 760,
	MIDDLE = 380,
	HALF_WIDTH = 220,
	TOP = 40,
	ROW_HEIGHT = 30,
};

/* The least of 2, 4, 10, 20, 40, ... percent that holds every interval. */
static double reach_of(const struct speeds *speeds)
{
	double reach = 2;

	for (size_t i = 0, step = 0; i < speeds->count; i++)
		while (fmax(-speeds->rows[i].low, speeds->rows[i].high) > reach)
			reach *= step++ % 3 == 1 ? 2.5 : 2;
	return reach;
}

static void plot_row(FILE *file, const struct speed *row, int y, double scale)
{
	const char *colour = *row->verdict == 'f'		   ? "#0072b2"
			     : strcmp(row->verdict, "slower") == 0 ? "#d55e00"
								   : "#666";
	const double more = row->instructions[AFTER] - row->instructions[BEFORE];

	fprintf(file,
		"<text x='%d' y='%d' text-anchor='end'>%s</text>\n"
		"<path stroke='%s' stroke-width='2' d='M%.1f %dH%.1f'/>"
		"<circle fill='%s' cx='%.1f' cy='%d' r='4'/>\n<text x='%d' y='%d'>%s",
		MIDDLE - HALF_WIDTH - 16, y + 4, row->name, colour, MIDDLE + scale * row->low, y,
		MIDDLE + scale * row->high, colour, MIDDLE + scale * row->change, y,
		MIDDLE + HALF_WIDTH + 16, y + 4, row->verdict);
	if (!isnan(more))
		fprintf(file, ", %+.4g instr.", more);
	fputs("</text>\n", file);
}

void show_plot(FILE *file, const void *data)
{
	const struct speeds *speeds = data;
	const int bottom = TOP + ROW_HEIGHT * (int)speeds->count;
	const double reach = reach_of(speeds);

	fprintf(file,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
		"font-family='sans-serif' font-size='13'>\n<title>What the patch changes</title>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n"
		"<text x='%d' y='22' text-anchor='middle'>Change in the time of one hit, with its "
		"%g%% confidence interval</text>\n",
		PLOT_WIDTH, bottom + 32, MIDDLE, CONFIDENCE);
	for (int tick = -2; tick <= 2; tick++)
		fprintf(file,
			"<path stroke='%s' d='M%d %dV%d'/>"
			"<text x='%d' y='%d' text-anchor='middle'>%+g%%</text>\n",
			tick ? "#ddd" : "#000", MIDDLE + tick * HALF_WIDTH / 2, TOP, bottom,
			MIDDLE + tick * HALF_WIDTH / 2, bottom + 18, tick * reach / 2);
	for (size_t i = 0; i < speeds->count; i++)
		plot_row(file, &speeds->rows[i], TOP + ROW_HEIGHT * (int)i + ROW_HEIGHT / 2,
			 HALF_WIDTH / reach);
	fputs("</svg>\n", file);
}
