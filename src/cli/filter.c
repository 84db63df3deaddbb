/*
 * perfsim filter: what Linux would make of a filter, given a format file or a recording.
 * Linux: writing to events/SYSTEM/EVENT/filter in tracefs, and reading it back.
 */
#include "src/cli/sift.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void add_symbol(struct perfsim_memory *memory, char *argument)
{
	const char *name = strsep(&argument, "="), *start = strsep(&argument, ",");

	if (!argument)
		cli_usage_error("--symbol takes NAME=START,SIZE");
	if (perfsim_memory_add_symbol(memory, name, cli_number("--symbol", start, 1, UINT64_MAX),
				      cli_number("--symbol", argument, 1, UINT64_MAX)))
		cli_usage_error("--symbol: %s", perfsim_error());
}

static struct perfsim_format *read_format(const char *path)
{
	/* One byte over the limit, so that the library can refuse a longer file. */
	static char text[PERFSIM_MAX_FORMAT_SIZE + 1];
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
	const size_t length = file ? fread(text, 1, sizeof(text), file) : 0;
	struct perfsim_format *format;

	if (!file || ferror(file))
		cli_fail("%s: %s", path, strerror(errno));
	fclose(file);
	if (perfsim_format_parse("tracefs", text, length, &format))
		cli_fail("%s: %s", path, perfsim_error());
	return format;
}

/* The same lines as the filter file, which drops white space from the end, and then our own. */
static void print_refusal(const char *text, const struct perfsim_filter_error *error)
{
	int length = (int)strlen(text);

	if (!error->message) {
		cli_warn("%s", perfsim_error());
		return;
	}
	while (length && strchr(" \t\n\v\f\r\xa0", text[length - 1]))
		length--;
	fprintf(stderr, "%.*s\n", length, text);
	if (error->caret >= 0)
		fprintf(stderr, "%*s^\nparse_error: ", (int)min_u64(error->caret, length), "");
	fprintf(stderr, "%s\nerrno: %s\n", error->message, strerrorname_np(error->error));
	if (*error->hint)
		fprintf(stderr, "hint: %s\n", error->hint);
	if (strcmp(error->message, "Function not found") == 0)
		fprintf(stderr, "hint: declare one with --symbol NAME=START,SIZE\n");
}

static void print_lines(FILE *stream, const char *prefix, const struct perfsim_filter *filter,
			ssize_t (*describe)(const struct perfsim_filter *, char *, size_t))
{
	const size_t size = describe(filter, NULL, 0) + 1;
	char *text = cli_allocated(malloc(size));

	describe(filter, text, size);
	for (char *rest = text; *rest;)
		fprintf(stream, "%s%s\n", prefix, strsep(&rest, "\n"));
	free(text);
}

/* @played is NULL if there is only a format. */
static bool check_filter(const struct perfsim_format *format, const char *text,
			 const struct perfsim_filter_options *options, const struct played *played)
{
	struct perfsim_filter *filter = NULL;
	struct perfsim_filter_error error;

	if (perfsim_filter_compile(format, text, options, &filter, &error)) {
		print_refusal(text, &error);
		return false;
	}
	print_lines(stderr, "warning: ", filter, perfsim_filter_warnings);

	const bool cannot_tell = played && sift_would_guess(format, text, options);

	if (cannot_tell)
		cli_warn(
			"the filter reads a string through a pointer, and a recording has only its address");
	else if (played)
		sift_recording(played, filter);
	else
		print_lines(stdout, "", filter, perfsim_filter_explain);
	perfsim_filter_free(filter);
	return !cannot_tell;
}

static int run_filter(int argc, char **argv)
{
	static const struct option table[] = {
		{ "cpus", required_argument, NULL, 'c' },
		{ "data", required_argument, NULL, 'd' },
		{ "symbol", required_argument, NULL, 's' },
		{ "tracepoint", required_argument, NULL, 't' },
		{ 0 },
	};
	/* Static, so that it is still reachable when a bad argument ends the process. */
	static struct perfsim_memory *memory;
	struct perfsim_filter_options options = { .size = sizeof(options) };
	const char *data_path = NULL, *name = NULL;
	bool is_good;

	cli_check(perfsim_memory_create(&memory));
	options.memory = memory;
	for (int option; (option = cli_next_option(argc, argv, "+c:d:s:t:", table)) != -1;) {
		if (option == 'c')
			options.cpus = (int)cli_number("--cpus", optarg, 1, 8192);
		else if (option == 's')
			add_symbol(memory, optarg);
		else
			*(option == 'd' ? &data_path : &name) = optarg;
	}
	if (name && !data_path)
		cli_usage_error("--tracepoint goes with --data");
	if (argc - optind != (data_path ? 1 : 2))
		cli_usage_error("give any options, %sthen one expression in quotes",
				data_path ? "" : "then a format file, ");

	if (data_path) {
		const struct played played = played_open(data_path, name);

		options.cpus = options.cpus ?: perfsim_machine_cpus(played.machine);
		is_good = check_filter(played.format, argv[optind], &options, &played);
		perfsim_machine_destroy(played.machine);
	} else {
		struct perfsim_format *format = read_format(argv[optind]);

		is_good = check_filter(format, argv[optind + 1], &options, NULL);
		perfsim_format_free(format);
	}
	perfsim_memory_destroy(memory);
	return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command filter_command = {
	.name = "filter",
	.summary = "check an event filter as Linux 6.12 would",
	.help = "Usage: perfsim filter [OPTION]... FORMAT_FILE 'EXPRESSION'\n"
		"       perfsim filter [OPTION]... --data FILE 'EXPRESSION'\n"
		"Show the program that a filter compiles to, or exit 1 with Linux's complaint.\n"
		"FORMAT_FILE is a copy of tracefs's events/SYSTEM/EVENT/format, or - for standard input.\n\n"
		"  -d, --data FILE               show which samples of a perf.data file, or -, it would keep\n"
		"  -t, --tracepoint NAME         the tracepoint of that file to filter, if it has several\n"
		"  -c, --cpus N                  the number of possible CPUs (default 4, or the recording's)\n"
		"  -s, --symbol NAME=START,SIZE  declare a kernel symbol, for .function; may be repeated\n",
	.run = run_filter,
};
