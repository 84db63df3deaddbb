/*
 * Building and printing the table of results.
 */
#include "bench/report.h"

#include <math.h>

void report_row(struct report *report, const char *name, struct spread ns)
{
	bench_require(report->results.count < MAX_ROWS, "more than %d rows", MAX_ROWS);

	struct result *result = &report->results.rows[report->results.count++];

	snprintf(result->name, sizeof(result->name), "%s", name);
	result->ns = ns;
}

static char *cell(struct report *report, size_t row, const char *name, bool is_text)
{
	size_t column = 0;

	while (column < report->column_count && strcmp(report->columns[column], name) != 0)
		column++;
	bench_require(column < MAX_COLUMNS, "more than %d columns", MAX_COLUMNS);
	report->column_count = max_u64(report->column_count, column + 1);
	report->columns[column] = name;
	report->is_text[column] = is_text;
	return report->cells[row][column];
}

void report_text(struct report *report, const char *column, const char *text)
{
	snprintf(cell(report, report->results.count - 1, column, true), CELL_SIZE, "%s", text);
}

static void set_number(char *text, int decimals, double number)
{
	if (isfinite(number))
		snprintf(text, CELL_SIZE, "%.*f", decimals, number);
}

void report_number(struct report *report, const char *column, int decimals, double number)
{
	set_number(cell(report, report->results.count - 1, column, false), decimals, number);
}

static const struct result *counterpart(const struct results *saved, const char *name)
{
	for (size_t i = 0; i < saved->count; i++)
		if (strcmp(saved->rows[i].name, name) == 0)
			return &saved->rows[i];
	return NULL;
}

/* A difference counts only if the middle halves of the two runs' rounds do not overlap. */
static const char *verdict(struct spread now, struct spread then)
{
	if (now.high < then.low)
		return "faster";
	return now.low > then.high ? "slower" : "same";
}

void report_compare(struct report *report, const struct results *saved)
{
	for (size_t i = 0; i < report->results.count; i++) {
		const struct result *now = &report->results.rows[i];
		const struct result *then = counterpart(saved, now->name);
		char *saved_ns = cell(report, i, "saved_ns", false);
		char *change = cell(report, i, "change_percent", false);
		char *words = cell(report, i, "verdict", true);

		if (!then) {
			cli_warn("the saved run has no row called %s", now->name);
			continue;
		}
		set_number(saved_ns, 2, then->ns.median);
		set_number(change, 1, 100 * (now->ns.median / then->ns.median - 1));
		snprintf(words, CELL_SIZE, "%s", verdict(now->ns, then->ns));
	}
}

/* Row -1 is the heading. */
static const char *shown(const struct report *report, int row, size_t column)
{
	if (row < 0)
		return report->columns[column];
	return *report->cells[row][column] ? report->cells[row][column] : "-";
}

static void print_lines(const struct report *report, bool aligned)
{
	const int rows = (int)report->results.count;
	int widths[MAX_COLUMNS] = { 0 };

	for (int row = -1; aligned && row < rows; row++)
		for (size_t i = 0; i < report->column_count; i++)
			widths[i] = (int)max_u64(widths[i], strlen(shown(report, row, i)));
	for (int row = aligned ? -1 : 0; row < rows; row++)
		for (size_t i = 0; i < report->column_count; i++) {
			const bool is_last = i + 1 == report->column_count;
			const int text_width = is_last ? 0 : -widths[i];

			printf("%*s", report->is_text[i] ? text_width : widths[i],
			       shown(report, row, i));
			fputs(is_last ? "\n" : aligned ? "  " : "\t", stdout);
		}
}

static void print_json(const struct report *report)
{
	puts("[");
	for (size_t row = 0; row < report->results.count; row++) {
		for (size_t i = 0; i < report->column_count; i++) {
			const char *text = report->cells[row][i];
			const char *quote = *text && report->is_text[i] ? "\"" : "";

			printf("%s\"%s\": %s%s%s", i ? ", " : "  {", report->columns[i], quote,
			       *text ? text : "null", quote);
		}
		puts(row + 1 < report->results.count ? "}," : "}");
	}
	puts("]");
}

void report_print(const struct report *report)
{
	if (report->style == STYLE_JSON)
		print_json(report);
	else
		print_lines(report, report->style == STYLE_TABLE);
}
