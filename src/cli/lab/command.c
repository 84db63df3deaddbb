/*
 * perfsim lab: list the labs, give a student the files of one, or check an answer.
 */
#include "src/cli/lab/answer.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t count_labs(void)
{
	size_t count = 0;

	while (lab_at(count))
		count++;
	return count;
}

static int list_labs(void)
{
	const struct lab *lab;

	for (size_t i = 0; (lab = lab_at(i)); i++)
		printf("%d  %s (after lesson %d)\n", lab->number, lab->title, lab->lesson);
	return EXIT_SUCCESS;
}

static void print_text(FILE *out, const void *text)
{
	fputs(text, out);
}

static char *task_of(const struct lab *lab)
{
	return cli_format(
		"# Lab %d: %s\n\n%s\nWrite your answer in lab%d.c. lab.h lists what it can "
		"use, and lesson %d is the one to read first.\nTo check it, run `perfsim lab "
		"%d check DIR`, where DIR is the folder of that file.\n",
		lab->number, lab->title, lab_task(lab), lab->number, lab->lesson, lab->number);
}

/* Whatever has the name already may be the student's work, so it stays. It frees @path. */
static void give_file(char *path, const char *text)
{
	struct stat status;
	const bool exists = lstat(path, &status) == 0;

	if (!exists)
		cli_write_file(path, false, print_text, text);
	printf(exists ? "Kept %s, which was there already.\n" : "Wrote %s.\n", path);
	free(path);
}

static int start_lab(const struct lab *lab, const char *folder)
{
	char *task = task_of(lab);

	cli_make_folders(folder);
	give_file(cli_format("%s/lab%d.c", folder, lab->number), lab_file(lab, "c"));
	give_file(cli_format("%s/lab%d.h", folder, lab->number), lab_file(lab, "h"));
	give_file(cli_format("%s/lab%d.md", folder, lab->number), task);
	give_file(cli_format("%s/lab.h", folder), lab_common_header());
	printf("\n%s", task);
	free(task);
	return EXIT_SUCCESS;
}

static void refuse_page_over_answer(const struct lab *lab, const char *folder, const char *page)
{
	char *path = cli_format("%s/lab%d.c", folder, lab->number);
	struct stat source, target;
	const bool is_same = stat(path, &source) == 0 && stat(page, &target) == 0 &&
			     source.st_dev == target.st_dev && source.st_ino == target.st_ino;

	free(path);
	if (is_same)
		cli_usage_error("--html would write the page over your answer, %s", page);
}

/*
 * gcc and the answer get standard streams of their own, which would replace any file of ours that
 * had one of those numbers. A write to a stream that was closed still fails.
 */
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

static int check_lab(const struct lab *lab, const char *folder, bool as_json, const char *page)
{
	if (page)
		refuse_page_over_answer(lab, folder, page);
	fill_closed_streams();
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
	verdict_open();
	if (answer_build(lab, folder))
		answer_check(lab, page);
	if (as_json)
		verdict_print_json(lab);
	else
		verdict_print(lab, answer.source);
	if (*verdict->page_error)
		cli_warn("%s", verdict->page_error);
	return verdict_is_pass() ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_lab(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "html", required_argument, NULL, 'H' },
		{ 0 },
	};
	const char *page = NULL;
	bool as_json = false;

	for (int option; (option = cli_next_option(argc, argv, "", options)) != -1;) {
		if (option == 'H')
			page = cli_file_name("--html", optarg);
		as_json |= option == 'j';
	}

	const int count = argc - optind;
	const char *verb = count > 1 ? argv[optind + 1] : "";

	if ((as_json || page) && strcmp(verb, "check") != 0)
		cli_usage_error("--json and --html go with 'perfsim lab N check DIR'");
	if (!count)
		return list_labs();

	const struct lab *lab = lab_at(cli_number("a lab", argv[optind], 1, count_labs()) - 1);

	if (count == 1) {
		char *task = task_of(lab);

		fputs(task, stdout);
		free(task);
		return EXIT_SUCCESS;
	}
	if (strcmp(verb, "start") != 0 && strcmp(verb, "check") != 0)
		cli_usage_error("after a lab's number comes 'start' or 'check', not '%s'", verb);
	if (count != 3 || !*argv[optind + 2])
		cli_usage_error("name one folder");
	if (strcmp(verb, "start") == 0)
		return start_lab(lab, argv[optind + 2]);
	return check_lab(lab, argv[optind + 2], as_json, page);
}

const struct command lab_command = {
	.name = "lab",
	.summary = "write a part of the kernel, and have it attacked",
	.help = "Usage: perfsim lab [N]\n"
		"       perfsim lab N start DIR\n"
		"       perfsim lab N check DIR [--json] [--html FILE]\n"
		"List the labs, or show the task of lab N.\n\n"
		"'start' puts the task and a skeleton, labN.c, in the folder DIR. It never\n"
		"replaces a file. 'check' builds DIR/labN.c with gcc, and runs it with interrupts\n"
		"and other CPUs at each of its steps. It exits with 0 if the answer survives, or\n"
		"with 1 and the interleaving that broke it. The answer runs with your rights.\n\n"
		"  --json       print the verdict as one JSON object\n"
		"  --html FILE  also write a failing run as a page to step through\n",
	.run = run_lab,
};
