/*
 * A saved run. docs/benchmark.md describes the file.
 */
#include "bench/report.h"

#include <ctype.h>
#include <math.h>

#define MAGIC "perfsim-bench-run"
#define VERSION "2"
#define MAX_FILE_SIZE 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_WORDS 4

static const char *const asked_names[ASKED_COUNT] = {
	"kind", "format", "filter", "sample", "clock", "threads", "design", "events", "unrelated",
};

/*
 * A value is one word, so that the blanks in a filter outlast an editor's changes to the file's.
 * It has nothing at which a spreadsheet would start a formula.
 */
static void write_asked(FILE *file, const char *name, const char *value)
{
	fprintf(file, "question\t%s\t", name);
	for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
		const bool starts_cell = at == (const unsigned char *)value || strchr(",;", at[-1]);
		const char *special = starts_cell ? "%\"=+-@" : "%";

		fprintf(file, isgraph(*at) && !strchr(special, *at) ? "%c" : "%%%02x", *at);
	}
	fputc('\n', file);
}

static void write_results(FILE *file, const void *data)
{
	const struct results *results = data;

	fputs(MAGIC "\t" VERSION "\n", file);
	for (int part = 0; part < ASKED_COUNT; part++)
		if (results->asked[part] && *results->asked[part])
			write_asked(file, asked_names[part], results->asked[part]);
	for (const struct result *row = results->rows; row < results->rows + results->count; row++)
		fprintf(file, "%s\t%.4f\t%.4f\t%.4f\n", row->name, row->ns.median, row->ns.low,
			row->ns.high);
	fprintf(file, "end\t%zu\n", results->count);
}

void results_save(const struct results *results, const char *path)
{
	cli_write_file(path, false, write_results, results);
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

static void unescape(const struct lines *lines, char *word)
{
	for (const char *at = word; (*word = *at++); word++) {
		if (*word != '%')
			continue;
		if (!isxdigit((unsigned char)at[0]) || !isxdigit((unsigned char)at[1]))
			refuse_line(lines, "a '%%' needs two hexadecimal digits after it");
		*word = (char)strtol((char[]){ at[0], at[1], 0 }, NULL, 16);
		at += 2;
	}
}

static void take_asked(struct results *results, const struct lines *lines)
{
	int part = 0;

	while (part < ASKED_COUNT && strcmp(asked_names[part], lines->words[1]) != 0)
		part++;
	if (part == ASKED_COUNT || results->asked[part])
		refuse_line(lines, "'%.20s' is no part of a question, or comes twice",
			    lines->words[1]);
	unescape(lines, lines->words[2]);
	results->asked[part] = cli_format("%s", lines->words[2]);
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

	const bool has_question = strcmp(lines.words[1], VERSION) == 0;

	if (!has_question && strcmp(lines.words[1], "1") != 0)
		refuse_line(&lines, "version %.20s, and this program reads versions 1 and " VERSION,
			    lines.words[1]);
	while ((words = next_line(&lines)) == 3 && has_question &&
	       strcmp(lines.words[0], "question") == 0)
		take_asked(results, &lines);
	for (; words == MAX_WORDS; words = next_line(&lines))
		take_row(results, &lines);
	/* In version 1, this case called clock_gettime(). */
	for (size_t i = 0; !has_question && i < results->count; i++)
		if (strcmp(results->rows[i].name, "sample-host-clock") == 0)
			snprintf(results->rows[i].name, CELL_SIZE, "sample-monotonic-clock");
	bench_require(words, "%s: it is cut short, with no 'end' line", path);
	if (words != 2 || strcmp(lines.words[0], "end") != 0)
		refuse_line(&lines, "damaged or cut short: a row is a name and three times");
	snprintf(rows, sizeof(rows), "%zu", results->count);
	if (strcmp(lines.words[1], rows) != 0)
		refuse_line(&lines, "it should have %.20s rows, and has %s", lines.words[1], rows);
	if (next_line(&lines))
		refuse_line(&lines, "there is more after the 'end' line");
	bench_require(!has_question || results->asked[ASKED_KIND],
		      "%s: it is damaged, with no 'question kind' line", path);
	free(text);
}

void results_require_same_question(const struct results *saved, const struct results *now,
				   const char *path)
{
	if (!saved->asked[ASKED_KIND]) {
		cli_warn("%s is of version 1, which does not say what it was asked", path);
		return;
	}
	for (int part = 0; part < ASKED_COUNT; part++) {
		const char *then = saved->asked[part] ?: "", *asked = now->asked[part] ?: "";

		bench_require(strcmp(then, asked) == 0,
			      "%s answers another question, with %s '%s' in place of '%s'", path,
			      asked_names[part], then, asked);
	}
}
