/*
 * Turning the manual's Markdown into a course's HTML. md4c does the turning. What is left is to
 * lead the links to the course's own files.
 */
#include "src/cli/course/html.h"

#include "src/cli/cli.h"

#include <ctype.h>
#include <md4c-html.h>

#define LINK_START "<a href=\""
#define RUN_START "<pre><code class=\"language-console\">$ perfsim lesson "

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

struct page_name name_of_file(const struct course_file *file)
{
	const char *name = strcmp(file->name, "README.md") == 0 ? "index" : file->name;
	struct page_name page;

	snprintf(page.text, sizeof(page.text), "%.*s.html", (int)strcspn(name, "."), name);
	return page;
}

struct page_name name_of_run(int lesson, const char *variation)
{
	struct page_name page;

	snprintf(page.text, sizeof(page.text), "%d-run%s%s.html", lesson, variation ? "-" : "",
		 variation ?: "");
	return page;
}

void html_text(FILE *out, const char *text)
{
	for (; *text; text++)
		if (strchr("<>&\"", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
}

void html_listing(FILE *out, const char *code)
{
	fputs("<pre><code>", out);
	html_text(out, code);
	fputs("</code></pre>\n", out);
}

static void link_to_lesson(FILE *out, const struct lesson *lesson)
{
	if (lesson)
		fprintf(out, "<a href=\"%s\">Lesson %d</a>\n",
			name_of_file(lesson_page(lesson)).text, lesson->number);
}

void html_begin(FILE *out, const char *title, const struct lesson *lesson)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<link rel=\"stylesheet\" href=\"" STYLE_FILE "\">\n<title>",
	      out);
	html_text(out, title);
	fputs("</title>\n</head>\n<body>\n<nav aria-label=\"The course\">\n"
	      "<a href=\"index.html\">All lessons</a>\n",
	      out);
	link_to_lesson(out, lesson);
	fputs("<a href=\"glossary.html\">Glossary</a>\n</nav>\n<main>\n", out);
}

void html_end(FILE *out)
{
	fputs("</main>\n<script src=\"" SCRIPT_FILE "\"></script>\n</body>\n</html>\n", out);
}

/* A page of the manual that is no part of the course is only named. Returns the place after. */
static const char *put_link(FILE *out, const char *link)
{
	const char *start = link + strlen(LINK_START), *end = strchr(start, '"');
	const int length = (int)strcspn(start, "#\"");
	const char *slash = memrchr(start, '/', length), *name = slash ? slash + 1 : start;
	char *wanted = cli_format("%.*s", (int)(start + length - name), name);
	const struct course_file *file = *wanted ? course_file(wanted) : NULL;

	if (file)
		fprintf(out, LINK_START "%s%.*s\"", name_of_file(file).text,
			(int)(end - start) - length, start + length);
	else if (strcmp(wanted, "labs.md") == 0)
		fputs(LINK_START "index.html#labs\"", out);
	else if (*wanted)
		fprintf(out, "<a data-manual=\"%s\"", wanted);
	else
		fwrite(link, 1, end + 1 - link, out);
	free(wanted);
	return end + 1;
}

/* With the id that GitHub would give it. */
static const char *put_heading(FILE *out, const char *heading)
{
	fputs("<h2 id=\"", out);
	for (const char *at = heading + strlen("<h2>"); *at != '<'; at++)
		if (isalnum((unsigned char)*at) || *at == ' ' || *at == '-')
			fputc(*at == ' ' ? '-' : tolower((unsigned char)*at), out);
	fputs("\">", out);
	return heading + strlen("<h2>");
}

static const char *put_run(FILE *out, const char *block)
{
	const char *end = strstr(block, "</pre>") + strlen("</pre>");
	char *rest;
	const struct lesson *lesson = lesson_at(strtoul(block + strlen(RUN_START), &rest, 10) - 1);
	char *word = cli_format("%.*s", (int)strcspn(rest + 1, " \n"), rest + 1);

	if (lesson)
		fprintf(out, "<p><a class=\"run\" href=\"%s\">Step through this run</a></p>\n",
			name_of_run(lesson->number, variation_of(lesson, word) ? word : NULL).text);
	fwrite(block, 1, end - block, out);
	free(word);
	return end;
}

static void append(const MD_CHAR *text, MD_SIZE size, void *file)
{
	fwrite(text, 1, size, file);
}

void html_markdown(FILE *out, const char *markdown, size_t length)
{
	char *html;
	size_t size;
	FILE *file = cli_allocated(open_memstream(&html, &size));

	if (md_html(markdown, length, append, file, MD_FLAG_TABLES, 0) != 0 || ferror(file) ||
	    fclose(file) != 0)
		cli_fail("out of memory");
	for (const char *at = html; *at;) {
		if (starts_with(at, LINK_START))
			at = put_link(out, at);
		else if (starts_with(at, "<h2>"))
			at = put_heading(out, at);
		else if (starts_with(at, RUN_START))
			at = put_run(out, at);
		else
			fputc(*at++, out);
	}
	free(html);
}
