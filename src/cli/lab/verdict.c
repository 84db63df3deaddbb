/*
 * The verdict, for a student and for a script. Whatever bytes an answer puts in it, they stay text.
 */
#include "src/cli/lab/verdict.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <wchar.h>

struct verdict *verdict;

void verdict_open(void)
{
	verdict = mmap(NULL, sizeof(*verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	if (verdict == MAP_FAILED)
		cli_fail("out of memory");
}

bool verdict_give(const char *kind, const char *format, ...)
{
	va_list arguments;

	if (*verdict->kind)
		return false;
	snprintf(verdict->kind, sizeof(verdict->kind), "%s", kind);
	va_start(arguments, format);
	vsnprintf(verdict->message, sizeof(verdict->message), format, arguments);
	va_end(arguments);
	return false;
}

bool verdict_is_pass(void)
{
	return strcmp(verdict->kind, "pass") == 0;
}

/* Print up to the end of the line, and return the next. What is not printable UTF-8 becomes "?". */
static const char *put_line(const char *text, bool as_json)
{
	const char *end = strchrnul(text, '\n');

	for (size_t length; text < end; text += length) {
		wchar_t code;

		length = mbrtowc(&code, text, end - text, &(mbstate_t){ 0 });
		if (length > 4 || code > 0x10ffff) {
			length = 1;
			putchar('?');
		} else if (as_json && strchr("\"\\\t", *text)) {
			printf("\\%c", code == '\t' ? 't' : *text);
		} else if (code == '\t' || (code >= ' ' && (code < 0x7f || code >= 0xa0))) {
			fwrite(text, 1, length, stdout);
		} else if (code != '\r') {
			putchar('?');
		}
	}
	return *end ? end + 1 : end;
}

static void print_section(const char *heading, const char *text)
{
	if (*text)
		printf("\n%s\n", heading);
	while (*text) {
		fputs("  ", stdout);
		text = put_line(text, false);
		putchar('\n');
	}
}

static void print_source_line(const struct lab *lab, const char *source, int line)
{
	for (int at = 1; source && at < line; at++)
		if ((source = strchr(source, '\n')))
			source++;
	if (!source || !line)
		return;
	printf("  lab%d.c:%d: ", lab->number, line);
	put_line(source + strspn(source, " \t"), false);
	putchar('\n');
}

static const char *outcome(void)
{
	if (strcmp(verdict->kind, "error") == 0)
		return "error";
	return verdict_is_pass() ? "pass" : "fail";
}

void verdict_print(const struct lab *lab, const char *source)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	printf("Lab %d: %s\n", lab->number, lab->title);
	print_section("The compiler says:", verdict->compiler);
	print_section("Your code printed this. To put a line on the timeline, use printk().",
		      verdict->printed);
	print_section("The attack:", verdict->story);
	print_section("The timeline:", verdict->timeline);
	print_section("The interleaving:", verdict->interleaving);
	if (verdict_is_pass())
		fputs("\nPASS: ", stdout);
	else if (verdict->rule)
		printf("\nFAIL (rule %d): ", verdict->rule);
	else if (strcmp(outcome(), "error") == 0)
		fputs("\nNOT CHECKED: ", stdout);
	else
		printf("\nFAIL (%s): ", verdict->kind);
	put_line(verdict->message, false);
	putchar('\n');
	print_source_line(lab, source, verdict->line);
}

static void print_string(const char *key, const char *text)
{
	printf(",\n  \"%s\": \"", key);
	while (*(text = put_line(text, true)))
		fputs("\\n", stdout);
	putchar('"');
}

static void print_lines(const char *key, const char *text)
{
	printf(",\n  \"%s\": [", key);
	for (const char *comma = ""; *text; comma = ",") {
		printf("%s\n    \"", comma);
		text = put_line(text, true);
		putchar('"');
	}
	putchar(']');
}

static void print_number_or_null(const char *key, int number)
{
	if (number)
		printf(",\n  \"%s\": %d", key, number);
	else
		printf(",\n  \"%s\": null", key);
}

void verdict_print_json(const struct lab *lab)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	printf("{\n  \"lab\": %d", lab->number);
	print_string("verdict", outcome());
	print_string("kind", verdict->kind);
	print_number_or_null("rule", verdict->rule);
	print_number_or_null("line", verdict->line);
	print_string("message", verdict->message);
	print_string("attack", verdict->story);
	print_lines("interleaving", verdict->interleaving);
	print_lines("timeline", verdict->timeline);
	print_string("compiler", verdict->compiler);
	print_string("printed", verdict->printed);
	printf(",\n  \"attacks\": %" PRIu32 ",\n  \"sampled_attacks\": %" PRIu32
	       ",\n  \"runs\": %" PRIu64 "\n}\n",
	       verdict->attacks, verdict->sampled_attacks, verdict->runs);
}
