/*
 * perfsim lesson: list the lessons, or run one. Each is a program of examples/.
 */
#include "src/cli/cli.h"
#include "src/cli/course/lessons.h"

static int list_lessons(void)
{
	for (size_t i = 0; i < lesson_count(); i++)
		printf("%-2d %s\n", lesson_at(i)->number, lesson_at(i)->title);
	return EXIT_SUCCESS;
}

static int run_lesson(int argc, char **argv)
{
	static const struct option options[] = {
		{ "html", required_argument, NULL, 'H' },
		{ "all", no_argument, NULL, 'a' },
		{ "steps", no_argument, NULL, 's' },
		{ "brief", no_argument, NULL, 'b' },
		{ 0 },
	};
	struct lesson_request request = { .ask = question_ask };

	for (int option; (option = cli_next_option(argc, argv, "", options)) != -1;) {
		if (option == 'H')
			request.html = cli_file_name("--html", optarg);
		request.all |= option == 'a';
		request.brief |= option == 'b';
		request.steps_only |= option == 'b' || option == 's';
	}
	if (optind == argc && (request.html || request.all || request.steps_only))
		cli_usage_error("give a lesson's number; 'perfsim lesson' lists them");
	if (optind == argc)
		return list_lessons();
	if (optind + 2 < argc)
		cli_usage_error("give one lesson, and at most one variation");
	if (request.all && request.brief)
		cli_usage_error("give --all or --brief, not both");

	const struct lesson *lesson =
		lesson_at(cli_number("a lesson", argv[optind], 1, lesson_count()) - 1);

	request.variation = argv[optind + 1];
	if (request.variation && !variation_of(lesson, request.variation))
		cli_usage_error("lesson %d has no variation '%s'; 'perfsim lesson %d' lists them",
				lesson->number, request.variation, lesson->number);
	cli_check(lesson->play(lesson, &request));
	return EXIT_SUCCESS;
}

const struct command lesson_command = {
	.name = "lesson",
	.summary = "learn how kernel tracing works, in short runs",
	.help = "Usage: perfsim lesson [OPTION]... [N [VARIATION]]\n"
		"List the lessons, or run lesson N and tell each step. A lesson ends by listing\n"
		"its variations, which change or break something. On a terminal it first asks a\n"
		"question and waits, and it marks each mistake under the step that makes it.\n\n"
		"  --html FILE  also write the run as a page to step through\n"
		"  --all        show every named point, not only those that the lesson is about\n"
		"  --steps      print only the steps, without the text around them\n"
		"  --brief      show only the program's own notes\n",
	.run = run_lesson,
};
