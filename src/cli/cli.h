/*
 * What every subcommand uses: its row in the table, options, and errors.
 */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "sim/compiler.h"

#include <getopt.h>
#include <perfsim/perfsim.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	EXIT_USAGE = 2
};

struct command {
	const char *name;
	const char *summary; /* one line, for perfsim --help */
	const char *help;    /* all that perfsim NAME --help prints */
	/* @argv[0] is the subcommand's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command course_command;
extern const struct command explore_command;
extern const struct command filter_command;
extern const struct command lab_command;
extern const struct command lesson_command;
extern const struct command list_command;
extern const struct command oprofile_command;
extern const struct command record_command;
extern const struct command run_command;
extern const struct command stat_command;

/* The one that is running, or NULL. */
extern const struct command *current_command;

/* Write "perfsim NAME: ..." to standard error. The last two then end the process. */
void cli_warn(const char *format, ...) PRINTF(1, 2);
void cli_fail(const char *format, ...) PRINTF(1, 2) __attribute__((noreturn));
void cli_usage_error(const char *format, ...) PRINTF(1, 2) __attribute__((noreturn));

/* Returns a library call's @result, unless it is negative: then fails with perfsim_error(). */
long cli_check(long result);

/* Returns @block, unless it is NULL: then fails for lack of memory. */
void *cli_allocated(void *block);

/* A new string, which the caller frees. */
char *cli_format(const char *format, ...) PRINTF(1, 2);

/**
 * getopt_long(), which also answers -h and --help, and refuses bad options. @letters may start
 * with "+", to stop at the first word that is not an option. @options ends with a zeroed row.
 *
 * @return the option's letter or value, with its argument in optarg, or -1 after the last.
 */
int cli_next_option(int argc, char **argv, const char *letters, const struct option *options);

/* @text as a decimal or 0x number from @least to @most, or a usage error that names @option. */
uint64_t cli_number(const char *option, const char *text, uint64_t least, uint64_t most);

/* @text as the name of a file to write, or a usage error that names @option if it is "-". */
const char *cli_file_name(const char *option, const char *text);

/**
 * Make @folder and those that lead to it, unless they are there; or else fail.
 *
 * @return how much of @folder names the first that was made, or 0 if none was.
 */
size_t cli_make_folders(const char *folder);

/* Put what @print prints in the file @path, or at its end, whole or not at all; or else fail. */
void cli_write_file(const char *path, bool append, void (*print)(FILE *file, const void *data),
		    const void *data);

/* End the process with @status, or with a failure if standard output could not be written. */
void cli_exit(int status) __attribute__((noreturn));

#endif
