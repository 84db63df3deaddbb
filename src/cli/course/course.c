/*
 * perfsim course: write the lessons, their runs and the labs' tasks as one site.
 */
#include "src/cli/cli.h"
#include "src/cli/course/folder.h"
#include "src/cli/course/html.h"
#include "src/cli/lab/labs.h"

static void print_as_it_is(FILE *out, const void *file)
{
	fputs(((const struct course_file *)file)->text, out);
}

static struct page_name name_of_lab(const struct lab *lab)
{
	struct page_name page;

	snprintf(page.text, sizeof(page.text), "lab-%d.html", lab->number);
	return page;
}

/* Those that go with @lesson, or with NULL, all. */
static void list_labs(FILE *out, const struct lesson *lesson)
{
	const struct lab *lab;
	bool has_any = false;

	for (size_t i = 0; (lab = lab_at(i)); i++) {
		if (lesson && lab->lesson != lesson->number)
			continue;
		if (!has_any)
			fputs("<h2 id=\"labs\">Labs</h2>\n<p>In a lab you write the code, and perfsim "
			      "looks for a way to break it.</p>\n<ul>\n",
			      out);
		has_any = true;
		fprintf(out, "<li><a href=\"%s\">Lab %d: ", name_of_lab(lab).text, lab->number);
		html_text(out, lab->title);
		fputs("</a>", out);
		if (!lesson)
			fprintf(out, ", after lesson %d", lab->lesson);
		fputs("</li>\n", out);
	}
	if (has_any)
		fputs("</ul>\n", out);
}

static void list_runs(FILE *out, const struct lesson *lesson)
{
	fprintf(out,
		"<h2 id=\"variations\">Variations</h2>\n<p>Step through <a href=\"%s\">the lesson's "
		"own run</a>, or one with a change:</p>\n<ul>\n",
		name_of_run(lesson->number, NULL).text);
	for (const struct variation *each = lesson->variations; each->name; each++) {
		fprintf(out,
			"<li><a href=\"%s\">%s</a>: ", name_of_run(lesson->number, each->name).text,
			each->name);
		html_text(out, each->change);
		fputs("</li>\n", out);
	}
	fputs("</ul>\n", out);
}

/* Print @page, with what the command knows put in before the heading @before, or at its end. */
static void print_page(FILE *out, const struct course_file *page, const char *before,
		       void (*add)(FILE *out, const struct lesson *lesson),
		       const struct lesson *lesson)
{
	const char *text = page->text, *rest = strstr(text, before) ?: strchr(text, '\0');
	char *title =
		cli_format("%.*s", (int)strcspn(text + strlen("# "), "\n"), text + strlen("# "));

	html_begin(out, title, NULL);
	html_markdown(out, text, rest - text);
	if (add)
		add(out, lesson);
	html_markdown(out, rest, strlen(rest));
	html_end(out);
	free(title);
}

static void list_runs_and_labs(FILE *out, const struct lesson *lesson)
{
	list_runs(out, lesson);
	list_labs(out, lesson);
}

static void print_lesson_page(FILE *out, const void *lesson)
{
	print_page(out, lesson_page(lesson), "\n## In the source", list_runs_and_labs, lesson);
}

static void print_index(FILE *out, const void *page)
{
	print_page(out, page, "\n## ", list_labs, NULL);
}

static void print_glossary(FILE *out, const void *page)
{
	print_page(out, page, "", NULL, NULL);
}

static void print_program(FILE *out, const void *data)
{
	const struct course_file *file = data;

	html_begin(out, file->name,
		   lesson_at(strtoul(file->name + strlen("lesson"), NULL, 10) - 1));
	fprintf(out, "<h1>examples/%s</h1>\n", file->name);
	html_listing(out, file->text);
	html_end(out);
}

static void print_lab(FILE *out, const void *data)
{
	const struct lab *lab = data;
	char *title = cli_format("Lab %d: %s", lab->number, lab->title);

	html_begin(out, title, lesson_at(lab->lesson - 1));
	fputs("<h1>", out);
	html_text(out, title);
	fputs("</h1>\n", out);
	html_markdown(out, lab_task(lab), strlen(lab_task(lab)));
	fprintf(out,
		"<h2>Do it</h2>\n<p>The first command gives you the files below. Edit the skeleton, "
		"and run the second until it passes.</p>\n"
		"<pre><code>perfsim lab %d start my-lab\nperfsim lab %d check my-lab</code></pre>\n",
		lab->number, lab->number);
	fputs("<h2>The interface</h2>\n", out);
	html_listing(out, lab_file(lab, "h"));
	fputs("<h2>The skeleton</h2>\n", out);
	html_listing(out, lab_file(lab, "c"));
	fputs("<h2>What every lab may call</h2>\n", out);
	html_listing(out, lab_common_header());
	html_end(out);
	free(title);
}

static void add_file(const char *name, void (*print)(FILE *out, const void *data), const void *data)
{
	cli_write_file(folder_draft(name), false, print, data);
}

static void add_run(const struct lesson *lesson, const char *variation)
{
	const struct page_name parent = name_of_file(lesson_page(lesson));
	const struct lesson_request request = {
		.variation = variation,
		.html = folder_draft(name_of_run(lesson->number, variation).text),
		.parent = parent.text,
	};

	cli_check(lesson->play(lesson, &request));
}

static void add_all(void)
{
	const struct course_file *file;
	const struct lesson *lesson;
	const struct lab *lab;

	add_file(STYLE_FILE, print_as_it_is, course_file("course.css"));
	add_file(SCRIPT_FILE, print_as_it_is, course_file("course.js"));
	add_file("glossary.html", print_glossary, course_file("glossary.md"));
	for (size_t i = 0; (file = course_file_at(i)); i++)
		if (strncmp(file->name, "lesson", strlen("lesson")) == 0)
			add_file(name_of_file(file).text, print_program, file);
	for (size_t i = 0; (lab = lab_at(i)); i++)
		add_file(name_of_lab(lab).text, print_lab, lab);
	for (size_t i = 0; (lesson = lesson_at(i)); i++) {
		add_run(lesson, NULL);
		for (const struct variation *each = lesson->variations; each->name; each++)
			add_run(lesson, each->name);
		add_file(name_of_file(lesson_page(lesson)).text, print_lesson_page, lesson);
	}
	add_file("index.html", print_index, course_file("README.md"));
}

static int run_course(int argc, char **argv)
{
	cli_next_option(argc, argv, "", (struct option[]){ { 0 } });
	if (optind + 1 != argc || !*argv[optind] || strcmp(argv[optind], "-") == 0)
		cli_usage_error("name one folder");

	folder_begin(argv[optind]);
	add_all();
	printf("Wrote %d files. Open %s/index.html in a browser.\n", folder_commit(), argv[optind]);
	return EXIT_SUCCESS;
}

const struct command course_command = {
	.name = "course",
	.summary = "write the lessons as a web site",
	.help = "Usage: perfsim course DIR\n"
		"Write the lessons into the folder DIR as one linked site, which needs no server\n"
		"and no network: an index, and each lesson's text, questions, timelines and labs.\n\n"
		"DIR is made if it is missing, and the files of an earlier course are replaced.\n"
		"If one of them has been edited, or a file of yours has the name of a page,\n"
		"nothing is written.\n",
	.run = run_course,
};
