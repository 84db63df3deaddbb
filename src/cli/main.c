/*
 * The perfsim command: the table of subcommands, each of which has a file of its own.
 * Linux: tools/perf/perf.c.
 */
#include "src/cli/cli.h"

#include <perfsim/jemalloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct command help_command;

static const struct command *const commands[] = {
	&list_command, &stat_command,	&record_command,  &oprofile_command,
	&run_command,  &filter_command, &explore_command, &lesson_command,
	&lab_command,  &course_command, &help_command,
};

static void print_overview(FILE *stream)
{
	fputs("Usage: perfsim COMMAND [OPTION]...\n"
	      "Linux perf and tracepoints on a simulated machine.\n\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n  -h, --help     show this, or after a command, its options\n"
	      "  -v, --version  show the version\n",
	      stream);
}

static const struct command *find_command(const char *name)
{
	static const char *const readers[] = { "annotate", "diff", "evlist", "report", "script" };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strcmp(commands[i]->name, name) == 0)
			return commands[i];
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (strcmp(readers[i], name) == 0)
			cli_usage_error("stock perf reads the recordings: use 'perf %s'", name);
	cli_usage_error("unknown %s '%s'", *name == '-' ? "option" : "command", name);
}

static int run_help(int argc, char **argv)
{
	cli_next_option(argc, argv, "", (struct option[]){ { 0 } });
	if (optind + 1 < argc)
		cli_usage_error("name one command");
	if (optind < argc)
		fputs(find_command(argv[optind])->help, stdout);
	else
		print_overview(stdout);
	return EXIT_SUCCESS;
}

static const struct command help_command = {
	.name = "help",
	.summary = "show a command's options",
	.help = "Usage: perfsim help [COMMAND]\nShow the commands, or the options of one.\n",
	.run = run_help,
};

static void on_misuse(const struct perfsim_misuse *misuse, void *data UNUSED)
{
	cli_warn("misuse %s: %s", misuse->name, misuse->message);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-v") == 0 ||
	    strcmp(argv[1], "version") == 0) {
		printf("perfsim %s\n", perfsim_version());
		cli_exit(EXIT_SUCCESS);
	}
#ifdef PERFSIM_WITH_JEMALLOC
	cli_check(perfsim_set_allocator(perfsim_jemalloc()));
#endif
	perfsim_set_misuse_handler(on_misuse, NULL);

	const bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;

	current_command = wants_help ? &help_command : find_command(argv[1]);
	/* Make a limit on file size an ordinary error, but not for a program that we run. */
	if (current_command != &run_command)
		signal(SIGXFSZ, SIG_IGN);
	cli_exit(current_command->run(argc - 1, argv + 1));
}
