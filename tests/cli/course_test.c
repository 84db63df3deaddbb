/*
 * perfsim course as files, and perfsim lesson on a terminal. tests/timeline/ has them in browsers.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <perfsim/perfsim.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_course_has_the_same_bytes_wherever_it_is_written)
{
	test_enter_scratch_folder();
	test_shell(
		0,
		"perfsim course a && script -qec \"perfsim course 'b/c d/'\" /dev/null </dev/null"
		" && diff -r a 'b/c d'");
	test_shell(1, "grep -rE 'https?://' a | grep -v www.w3.org/2000/svg");
}

TEST(every_link_leads_to_a_file_and_every_file_has_a_link)
{
	test_enter_scratch_folder();
	test_shell(0, "perfsim course site && cd site && ls >../files && "
		      "grep -ohE '(href|src)=\"[^\"#]+' *.html | cut -d'\"' -f2 | sort -u | "
		      "diff - ../files");
	assert_contains(test_shell(0, "cat site/index.html"), "<h2 id=\"labs\">");
	assert_contains(test_shell(0, "cat site/2-contexts.html"), "href=\"lab-1.html\"");
	assert_contains(test_shell(0, "cat site/5-filters.html"), "<a data-manual=\"filters.md\">");
	assert_contains(test_shell(0, "cat site/lesson1_hit.html"), "#include &#34;lesson.h&#34;");
}

static void assert_in_the_way(const char *change, const char *name)
{
	test_shell(0, "rm -rf before && (cd site && %s) && cp -a site before", change);

	const char *message = test_shell(1, "perfsim course site");

	assert_contains(message, name);
	assert_contains(message, "is in the way");
	test_shell(0, "diff -r --no-dereference before site && rm -r site/%s", name);
}

TEST(only_what_a_course_left_is_written_over)
{
	test_enter_scratch_folder();
	test_shell(0, "mkdir site && echo precious >site/notes");
	assert_in_the_way("echo mine >index.html", "index.html");
	test_shell(0, "perfsim course site && cp -r site first");
	assert_in_the_way("sed -i s/Predict/Suppose/ 1-hit.html", "1-hit.html");
	assert_in_the_way("echo 'p { color: red }' >>perfsim-course.css", "perfsim-course.css");
	assert_in_the_way("ln -sf notes 2-run.html", "2-run.html");
	assert_in_the_way("mkdir 2-run.html", "2-run.html");

	/* As if an earlier release had written it. */
	test_shell(0, "cp site/3-run.html site/4-run.html && perfsim course site && "
		      "diff -r first site");
	ck_assert_str_eq(test_shell(0, "cat site/notes"), "precious\n");
}

/* The limit lets the first files through, and stops a timeline. */
TEST(a_full_disk_leaves_everything_as_it_was)
{
	test_enter_scratch_folder();
	assert_contains(test_shell(1, "mkdir empty; ulimit -f 60; perfsim course empty/new/site"),
			"cannot write");
	ck_assert_str_eq(test_shell(0, "find"), ".\n./empty\n");
	test_shell(0, "perfsim course site && rm site/glossary.html && cp -r site before");
	test_shell(1, "ulimit -f 60; perfsim course site");
	test_shell(0, "diff -r before site");
}

TEST(course_refuses_what_it_cannot_do)
{
	test_enter_scratch_folder();
	assert_contains(test_shell(2, "perfsim course"), "name one folder");
	assert_contains(test_shell(2, "perfsim course a b"), "name one folder");
	assert_contains(test_shell(2, "perfsim course ''"), "name one folder");
	assert_contains(test_shell(1, "touch file && perfsim course file"), "Not a directory");
}

static int terminal;
static pid_t lesson;

static void start_on_terminal(const char *number, const char *variation)
{
	terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	assert_that(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);

	const int other_end = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);

	lesson = fork();
	assert_that(other_end >= 0 && lesson >= 0);
	if (!lesson) {
		dup2(other_end, STDIN_FILENO);
		dup2(other_end, STDOUT_FILENO);
		execl(COMMAND_DIR "/perfsim", "perfsim", "lesson", number, variation, NULL);
		_exit(EXIT_FAILURE);
	}
	close(other_end);
}

/* Type @keys, and read up to the next prompt or to the end. */
static const char *type(const char *keys)
{
	static char text[1 << 16];
	size_t length = 0;
	ssize_t part;

	assert_that(write(terminal, keys, strlen(keys)) == (ssize_t)strlen(keys));
	*text = '\0';
	while (!strstr(text, "see the steps: ") &&
	       (part = read(terminal, text + length, sizeof(text) - 1 - length)) > 0)
		text[length += part] = '\0';
	return text;
}

static void assert_ends_well(void)
{
	int status;

	assert_that(waitpid(lesson, &status, 0) == lesson && status == 0);
	close(terminal);
}

TEST(on_a_terminal_a_lesson_waits_for_an_answer)
{
	start_on_terminal("2", NULL);

	const char *text = type("");

	assert_contains(text, "  C. Four, in the order NMI");
	assert_that(!strstr(text, "cpu0"));
	assert_that(!strstr(type("e\n"), "cpu0") && !strstr(type("all of them\n"), "cpu0"));
	text = type(" c \n");
	assert_contains(text, "Right.");
	assert_contains(text, "The records in the ring say");
	assert_that(!strstr(text, "MISTAKE"));
	assert_ends_well();
}

TEST(on_a_terminal_a_mistake_is_marked_where_it_happens)
{
	start_on_terminal("4", "eager");
	assert_contains(type(""), "Let the nested writer publish too.");

	const char *text = type("a\n");

	assert_contains(text, "No, it is B.");
	assert_contains(text, "The NMI publishes the head: the reader may read up to 2000.\r\n"
			      "      ^^^ MISTAKE:  The reader can now see the task's record");
	assert_ends_well();
}

TEST(the_end_of_the_input_is_no_answer)
{
	start_on_terminal("1", NULL);
	type("");
	assert_contains(type("\004"), "Event 1 has counted 1.");
	assert_ends_well();
}

/* Its input is a terminal on which nothing is typed. */
TEST(into_a_pipe_a_lesson_neither_waits_nor_marks)
{
	const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

	assert_that(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);

	const char *text = test_shell(0, "perfsim lesson 4 eager <%s", ptsname(master));

	assert_contains(text, "The NMI publishes the head");
	assert_that(!strstr(text, "MISTAKE") && !strstr(text, "Type a letter"));
	close(master);
}
