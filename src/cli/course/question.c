/*
 * A lesson's questions, on a terminal. They are read from its page, where each has this form:
 *
 *     A paragraph that asks.
 *
 *     - **A.** A choice, on one line.
 *     - **B.** Another.
 *
 *     <details><summary>Answer</summary>
 *
 *     It is **B**. The reason, with the command that runs a variation if it is about one.
 */
#include "src/cli/cli.h"
#include "src/cli/course/lessons.h"

#include <ctype.h>

#define FIRST_CHOICE "\n\n- **A.** "
#define CHOICE_START "- **"
#define ANSWER_START "It is **"

static struct excerpt paragraph_before(const char *page, const char *end)
{
	const char *start = end;

	while (start > page + 1 && !(start[-1] == '\n' && start[-2] == '\n'))
		start--;
	/* An exercise starts with its number. */
	if (strncmp(start, "**", 2) == 0 && isdigit((unsigned char)start[2]))
		start += strcspn(start, " ") + 1;
	return (struct excerpt){ start, (int)(end - start) };
}

static bool runs(const char *answer, const struct lesson *lesson, const char *variation)
{
	char *command = cli_format("$ perfsim lesson %d %s ", lesson->number, variation);
	const char *found = strstr(answer, command), *end = strstr(answer, "</details>");

	free(command);
	return found && end && found < end;
}

bool question_find(const struct lesson *lesson, const char *variation, struct question *question)
{
	const char *page = lesson_page(lesson)->text;

	for (const char *at = page; (at = strstr(at, FIRST_CHOICE));) {
		*question = (struct question){ .text = paragraph_before(page, at) };
		for (at += 2; strncmp(at, CHOICE_START, strlen(CHOICE_START)) == 0 &&
			      question->choice_count < MOST_CHOICES;) {
			const char *start = at + strlen(CHOICE_START "A.** ");
			const int length = (int)strcspn(start, "\n");

			question->choices[question->choice_count++] =
				(struct excerpt){ start, length };
			at = start + length + !!start[length];
		}

		const char *answer = strstr(at, ANSWER_START);

		if (!answer)
			return false;
		question->answer = answer[strlen(ANSWER_START)] - 'A';
		if (!variation || runs(answer, lesson, variation))
			return question->answer >= 0 && question->answer < question->choice_count;
	}
	return false;
}

/* On one line, and without the marks of code and of emphasis. The caller frees it. */
static char *plain_text(struct excerpt excerpt)
{
	char *text = cli_allocated(malloc(excerpt.length + 1)), *end = text;
	bool is_code = false;

	for (const char *at = excerpt.start; at < excerpt.start + excerpt.length; at++) {
		is_code ^= *at == '`';
		if (*at != '`' && (is_code || *at != '*'))
			*end++ = (char)(*at == '\n' ? ' ' : *at);
	}
	*end = '\0';
	return text;
}

static void print_question(const struct question *question)
{
	char *text = plain_text(question->text), *line = cli_format("Predict: %s", text);

	print_wrapped(line);
	free(line);
	free(text);
	for (int i = 0; i < question->choice_count; i++) {
		text = plain_text(question->choices[i]);
		printf("  %c. %s\n", 'A' + i, text);
		free(text);
	}
}

/* The index of a choice, or -1 for an empty line or the end of the input. */
static int read_choice(int count)
{
	char *line = NULL, letter, more[2];
	size_t size = 0;
	int choice;

	do {
		printf("\nType a letter from A to %c, or press Enter to see the steps: ",
		       'A' + count - 1);
		fflush(stdout);

		const int fields = getline(&line, &size, stdin) > 0
					   ? sscanf(line, " %c %1[^.\r\n]", &letter, more)
					   : EOF;

		if (fields == EOF) {
			choice = -1;
			break;
		}
		choice = fields == 1 ? toupper((unsigned char)letter) - 'A' : count;
	} while (choice < 0 || choice >= count);
	free(line);
	return choice;
}

void question_ask(const struct lesson *lesson, const char *variation)
{
	struct question question;

	if (!question_find(lesson, variation, &question))
		cli_fail("the page of lesson %d has no question on this run", lesson->number);
	print_question(&question);

	const int choice = read_choice(question.choice_count);

	if (choice == question.answer)
		puts("Right. The steps show why.");
	else if (choice >= 0)
		printf("No, it is %c. The steps show why.\n", 'A' + question.answer);
	putchar('\n');
}
