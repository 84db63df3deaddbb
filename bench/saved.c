/*
 * A saved run. docs/benchmark.md describes the file.
 */
#include "bench/report.h"

#include <math.h>

#define MAGIC "perfsim-bench-run"
#define VERSION "1"
#define MAX_FILE_SIZE 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_WORDS 4

static void write_results(FILE *file, const void *data)
{
	const struct results *results = data;

	fputs(MAGIC "\t" VERSION "\n", file);
	for (const struct result *row = results->rows; row < results->rows + results->count; row++)
		fprintf(file, "%s\t%.4f\t%.4f\t%.4f\n", row->name, row->ns.median, row->ns.low,
			row->ns.high);
	fprintf(file, "end\t%zu\n", results->count);
}

void results_save(const struct results *results, const char *path)
{
	file_write(path, write_results, results);
}

struct lines {
	const char *path;
	char *rest;
	int number;
	char *words[MAX_WORDS];
};

#define refuse_line(lines, format, ...) \
	cli_fail("%s, line %d: " format, (lines)->path, (lines)->number, ##__VA_ARGS__)

/* Split the next line that is not blank. Returns its number of words, or 0 at the end. */
static int next_line(struct lines *lines)
{
	int count = 0;

	while (lines->rest && !count) {
		char *line = strsep(&lines->rest, "\n");

		lines->number++;
		for (char *word; (word = strsep(&line, " \t\r"));)
			if (*word && count++ < MAX_WORDS)
				lines->words[count - 1] = word;
	}
	return count;
}

static double time_in(const struct lines *lines, int word)
{
	char *end;
	const double ns = strtod(lines->words[word], &end);

	if (*end || !isfinite(ns) || ns < 1e-4 || ns > 1e15)
		refuse_line(lines, "'%.20s' is not a time in nanoseconds", lines->words[word]);
	return ns;
}

static void take_row(struct results *results, const struct lines *lines)
{
	const char *name = lines->words[0];
	struct result *row = &results->rows[results->count];

	if (results->count == MAX_ROWS)
		refuse_line(lines, "more than %d rows", MAX_ROWS);
	if (snprintf(row->name, sizeof(row->name), "%s", name) >= CELL_SIZE)
		refuse_line(lines, "a name is longer than %d bytes", CELL_SIZE - 1);
	row->ns.median = time_in(lines, 1);
	row->ns.low = time_in(lines, 2);
	row->ns.high = time_in(lines, 3);
	if (row->ns.low > row->ns.median || row->ns.median > row->ns.high)
		refuse_line(lines, "the median is not between its quartiles");
	results->count++;
}

void results_load(struct results *results, const char *path)
{
	size_t length;
	char *text = file_read(path, MAX_FILE_SIZE, &length), rows[16];
	struct lines lines = { .path = path, .rest = text };
	int words;

	bench_require(strlen(text) == length, "%s: it has NUL bytes; is it UTF-16, or not text?",
		      path);
	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		lines.rest += strlen(BYTE_ORDER_MARK);
	bench_require(next_line(&lines) == 2 && strcmp(lines.words[0], MAGIC) == 0,
		      "%s: not a run from --save, which starts with '" MAGIC " " VERSION "'", path);
	if (strcmp(lines.words[1], VERSION) != 0)
		refuse_line(&lines, "version %.20s, and this program reads version " VERSION,
			    lines.words[1]);

	while ((words = next_line(&lines)) == MAX_WORDS)
		take_row(results, &lines);
	bench_require(words, "%s: it is cut short, with no 'end' line", path);
	if (words != 2 || strcmp(lines.words[0], "end") != 0)
		refuse_line(&lines, "damaged or cut short: a row is a name and three times");
	snprintf(rows, sizeof(rows), "%zu", results->count);
	if (strcmp(lines.words[1], rows) != 0)
		refuse_line(&lines, "it should have %.20s rows, and has %s", lines.words[1], rows);
	if (next_line(&lines))
		refuse_line(&lines, "there is more after the 'end' line");
	free(text);
}
