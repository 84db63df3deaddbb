/*
 * Options and errors, the same way in every subcommand. Linux: tools/lib/subcmd.
 */
#include "src/cli/cli.h"

#include "src/user/write_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const struct command *current_command;

static void print_name(void)
{
	fputs(program_invocation_short_name, stderr);
	if (current_command && current_command->name)
		fprintf(stderr, " %s", current_command->name);
}

PRINTF(1, 0) static void report(const char *format, va_list arguments)
{
	print_name();
	fputs(": ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
}

void cli_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(format, arguments);
	va_end(arguments);
}

void cli_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void cli_usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(format, arguments);
	va_end(arguments);
	fputs("Try '", stderr);
	print_name();
	fputs(" --help'.\n", stderr);
	exit(EXIT_USAGE);
}

long cli_check(long result)
{
	if (result < 0)
		cli_fail("%s", perfsim_error());
	return result;
}

void *cli_allocated(void *block)
{
	if (!block)
		cli_fail("out of memory");
	return block;
}

char *cli_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);

	const int length = vasprintf(&text, format, arguments);

	va_end(arguments);
	return cli_allocated(length < 0 ? NULL : text);
}

/* Why getopt_long() refused @word: it starts the names of several @options, of one, or of none. */
static void refuse_long_option(const char *word, const struct option *options)
{
	const int length = (int)strcspn(word, "=");
	const char *found[2] = { NULL };

	for (; options->name; options++)
		if (strncmp(options->name, word + 2, length - 2) == 0)
			found[found[0] != NULL] = options->name;
	/* optopt is set only if the name was understood. */
	if (optopt)
		cli_usage_error("%.*s takes no value", length, word);
	if (found[1])
		cli_usage_error("%.*s is ambiguous: it could be --%s or --%s", length, word,
				found[0], found[1]);
	cli_usage_error("unknown option %s", word);
}

int cli_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	const bool in_order = *letters == '+';
	const int first = optind;
	char all_letters[128];

	snprintf(all_letters, sizeof(all_letters), "%s:%s", in_order ? "+" : "",
		 letters + in_order);

	const int option = getopt_long(argc, argv, all_letters, options, NULL);

	if (option != '?' && option != ':')
		return option;

	/* Inside a cluster such as -qa, optind has not yet moved past the word. */
	const char *word = argv[optind - 1];
	const bool is_long = optind > first && strncmp(word, "--", 2) == 0;
	const char *name = is_long ? word : (char[]){ '-', (char)optopt, 0 };

	if (option == ':')
		cli_usage_error("%s needs a value", name);
	if (strcmp(name, "-h") == 0 || strcmp(name, "--help") == 0) {
		fputs(current_command->help, stdout);
		cli_exit(EXIT_SUCCESS);
	}
	if (is_long)
		refuse_long_option(word, options);
	cli_usage_error("unknown option %s", name);
}

uint64_t cli_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
	char *end;

	errno = 0;

	const uint64_t value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);

	if (*text < '0' || *text > '9' || *end || errno || value < least || value > most)
		cli_usage_error("%s needs a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
				option, least, most, text);
	return value;
}

const char *cli_file_name(const char *option, const char *text)
{
	if (strcmp(text, "-") == 0)
		cli_usage_error("%s needs a file: it does not write to a pipe", option);
	return text;
}

size_t cli_make_folders(const char *folder)
{
	char *path = cli_format("%s/", folder);
	size_t first_made = 0;

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(path, 0777) == 0)
			first_made = first_made ?: strlen(path);
		else if (errno != EEXIST)
			cli_fail("cannot make the folder %s: %s", path, strerror(errno));
		*slash = '/';
	}
	free(path);
	return first_made;
}

void cli_write_file(const char *path, bool append, void (*print)(FILE *file, const void *data),
		    const void *data)
{
	char *text;
	size_t size;
	FILE *file = cli_allocated(open_memstream(&text, &size));

	print(file, data);
	if (ferror(file) || fclose(file) != 0)
		cli_fail("out of memory");

	const int error = perfsim_private_write_file(path, text, size, append);

	free(text);
	cli_check(error);
}

void cli_exit(int status)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		cli_fail("cannot write to standard output: %s", strerror(errno));
	exit(status);
}
