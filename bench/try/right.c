/*
 * Is it still right? The patched side runs the trials, and then both sides play the same scripts.
 */
#include "bench/try/try.h"

#define SCRIPT_TOKEN "script-"
#define LIBRARY "libperfsim.so"
#define INLINED_SHOWN 3
#define BLANKS " \n"

/* The next line of @child, without its end, or NULL. It lasts until the next use of *@line. */
static char *next_line(struct child *child, char **line)
{
	size_t room = 0;

	free(*line);
	*line = NULL;
	if (getline(line, &room, child->output) < 0)
		return NULL;
	(*line)[strcspn(*line, "\n")] = '\0';
	return *line;
}

/* The library is gone once the try is over, so the places in it are looked up now. */
static void print_source(FILE *text, const char *folder, const char *place)
{
	char *library = cli_format("%s/" LIBRARY, folder), *line = NULL;
	char *offset = cli_format("%.*s", (int)strcspn(place, ")"), place);
	struct child child =
		child_start(NULL, "addr2line",
			    (const char *[]){ "-p", "-f", "-i", "-e", library, offset, NULL });

	for (int depth = 0; depth < INLINED_SHOWN && next_line(&child, &line); depth++)
		fprintf(text, "%-10s %s\n", depth ? "" : offset, line + strspn(line, " "));
	child_finish(&child, false);
	free(line);
	free(offset);
	free(library);
}

static void copy_report(FILE *text, struct child *child, const char *folder)
{
	char *line = NULL;

	while (next_line(child, &line)) {
		if (strstr(line, "to repeat it: ") == line)
			continue;
		fprintf(text, "%s\n", line);
		for (const char *at = line;
		     (at = strstr(at, "(" LIBRARY)) && (at = strchr(at, '+'));)
			print_source(text, folder, ++at);
	}
	free(line);
}

/* Returns whether the trial of this line of perfsim-trials passed. */
static bool take_trial(struct finding *finding, char *line)
{
	const bool passed = strcmp(strsep(&line, BLANKS), "passed") == 0;
	const char *method = strsep(&line, BLANKS) ?: "";
	const uint64_t runs = strtoull(strsep(&line, BLANKS) ?: "", NULL, 10);

	if (strcmp(method, "instructions") == 0)
		finding->instructions += runs;
	else if (strcmp(method, "points") == 0)
		finding->points += runs;
	else
		finding->schedules += runs;
	if (!passed) {
		finding->trial = cli_format("%s", strsep(&line, BLANKS) ?: "");
		finding->token = line && *line ? cli_format("%s", line) : NULL;
	}
	return passed;
}

static void run_trials(struct finding *finding, const struct request *request, FILE *text)
{
	struct child child = child_start(request->folders[AFTER], "perfsim-trials",
					 (const char *[]){ request->token, NULL });
	char *line = NULL;

	while (next_line(&child, &line) && take_trial(finding, line))
		continue;
	if (finding->trial) {
		fprintf(text, "The trial %s: ", finding->trial);
		copy_report(text, &child, request->folders[AFTER]);
	}

	const char *failure = child_finish(&child, false);

	if (failure && !finding->trial)
		fprintf(text, "During the trials, the patched side %s.\n", failure);
	free(line);
}

/* A line that starts with a blank shows an effect of the step before it. */
static void compare_script(struct finding *finding, const struct request *request, int number,
			   FILE *text)
{
	char *name = cli_format("%d", number), *step = NULL, *lines[SIDE_COUNT] = { NULL };
	const char *before, *after;
	struct child sides[SIDE_COUNT];

	for (int side = 0; side < SIDE_COUNT; side++)
		sides[side] = child_start(request->folders[side], "perfsim-try",
					  (const char *[]){ "script", name, NULL });
	for (;;) {
		before = next_line(&sides[BEFORE], &lines[BEFORE]);
		after = next_line(&sides[AFTER], &lines[AFTER]);
		if (!before || !after || strcmp(before, after) != 0)
			break;
		if (*before == ' ')
			continue;
		finding->steps++;
		free(step);
		step = cli_format("%s", before);
	}

	const char *broken = child_finish(&sides[BEFORE], before);
	const char *failure = child_finish(&sides[AFTER], after);

	bench_require(before || !broken, "in script %d, the side without the patch %s", number,
		      broken);
	if (before || after || failure) {
		finding->trial = cli_format("records");
		finding->token = cli_format(SCRIPT_TOKEN "%d", number);
		fprintf(text, "The two sides differ in script %d, after %s\nbefore: %s\nafter:  %s\n",
			number, step ?: "its start", before ? before + strspn(before, " ") : "ended",
			after ? after + strspn(after, " ") : failure ?: "ended");
	}
	free(lines[BEFORE]);
	free(lines[AFTER]);
	free(step);
	free(name);
}

static void seek(struct finding *finding, const struct request *request, FILE *text)
{
	const char *token = request->token;

	if (token && strstr(token, SCRIPT_TOKEN) == token) {
		compare_script(finding, request,
			       (int)cli_number("a script's token", token + strlen(SCRIPT_TOKEN), 0,
					       SCRIPT_COUNT - 1),
			       text);
		return;
	}
	run_trials(finding, request, text);
	for (int number = 0; number < SCRIPT_COUNT && !token && !ftell(text); number++)
		compare_script(finding, request, number, text);
}

void finding_seek(struct finding *finding, const struct request *request)
{
	size_t length;
	FILE *text = cli_allocated(open_memstream(&finding->text, &length));

	seek(finding, request, text);
	fclose(text);
	/* A token that cannot be replayed says nothing of the patch. */
	if (request->token && strstr(finding->text, "\nerror: "))
		cli_fail("%s", strstr(finding->text, "\nerror: ") + strlen("\nerror: "));
	bench_require(length || finding->instructions + finding->points + finding->schedules +
					finding->steps,
		      "the token %s belongs to no trial", request->token);
	if (!length) {
		free(finding->text);
		finding->text = NULL;
	}
}
