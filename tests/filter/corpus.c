/*
 * Reads a folder of Linux's answers about filters, all but the answers themselves.
 */
#include "tests/filter/corpus.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char escaped[] = "\\\n\r\t", escapes[] = "\\nrt";

long must(long result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", perfsim_error());
	return result;
}

char *corpus_unescape(char *text)
{
	char *to = text;

	for (const char *at = text; *at && *at != '\n'; at++) {
		if (*at != '\\') {
			*to++ = *at;
		} else if (strspn(at + 1, "01234567") >= 3) {
			*to++ = (char)strtol((char[]){ at[1], at[2], at[3], 0 }, NULL, 8);
			at += 3;
		} else if (*++at && strchr(escapes, *at)) {
			*to++ = escaped[strchr(escapes, *at) - escapes];
		} else {
			return NULL;
		}
	}
	*to = '\0';
	return text;
}

void corpus_put_escaped(FILE *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		const uint8_t byte = *at;

		if (strchr(escaped, byte))
			fprintf(out, "\\%c", escapes[strchr(escaped, byte) - escaped]);
		else if (byte < ' ' || byte > '~' || (byte == ' ' && (at == text || !at[1])))
			fprintf(out, "\\%03o", byte);
		else
			fputc(byte, out);
	}
}

static char *read_file(const char *directory, const char *name, const char *extension)
{
	char path[PATH_MAX], *text = NULL;
	size_t room;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s.%s", directory, name, extension);
	file = fopen(path, "r");
	if (!file || getdelim(&text, &room, '\0', file) < 0)
		err(EXIT_FAILURE, "%s", path);
	fclose(file);
	return text;
}

struct perfsim_format *corpus_format(const char *directory, const char *name, int *id)
{
	char *text = read_file(directory, name, "format");
	struct perfsim_format *format;

	must(perfsim_format_parse("probe", text, strlen(text), &format));
	if (id)
		*id = (int)strtol(strstr(text, "ID:") + strlen("ID:"), NULL, 10);
	free(text);
	return format;
}

static char *next_cell(char **row)
{
	char *cell = strsep(row, "\t");

	if (!cell || !corpus_unescape(cell))
		errx(EXIT_FAILURE, "a table has a short row or a bad escape");
	return cell;
}

static void read_table(struct corpus *corpus, const char *directory, const char *name,
		       void (*read_row)(struct corpus *corpus, char *row))
{
	char *text = read_file(directory, name, "tsv"), *rest = text, *row;

	strsep(&rest, "\n");
	while ((row = strsep(&rest, "\n")))
		if (*row)
			read_row(corpus, row);
	free(text);
}

static void read_symbol(struct corpus *corpus, char *row)
{
	struct corpus_symbol *symbol = &corpus->symbols[corpus->symbol_count];

	if (corpus->symbol_count++ == CORPUS_MAX_SYMBOLS)
		errx(EXIT_FAILURE, "more than %d symbols", CORPUS_MAX_SYMBOLS);
	symbol->name = strdup(next_cell(&row));
	symbol->start = strtoull(next_cell(&row), NULL, 0);
	symbol->size = strtoull(next_cell(&row), NULL, 0);
}

static struct corpus_pointee read_pointee(const struct corpus_record *record,
					  const struct perfsim_field *field, const char *cell)
{
	struct corpus_pointee pointee = { 0 };

	if (!field || field->offset + sizeof(pointee.address) > record->size)
		errx(EXIT_FAILURE, "a record lacks the field ptr or uptr");
	memcpy(&pointee.address, record->raw + field->offset, sizeof(pointee.address));
	pointee.space = *cell == 'u' ? PERFSIM_SPACE_USER : PERFSIM_SPACE_KERNEL;
	if (*cell && cell[1] == ':')
		pointee.text = strdup(cell + 2);
	return pointee;
}

static void read_record(struct corpus *corpus, char *row)
{
	struct corpus_record *record = &corpus->records[corpus->record_count];
	const char *hex;

	if (corpus->record_count++ == CORPUS_MAX_RECORDS)
		errx(EXIT_FAILURE, "more than %d records", CORPUS_MAX_RECORDS);
	next_cell(&row);
	record->cpu = (int)strtol(next_cell(&row), NULL, 10);
	strncpy(record->comm, next_cell(&row), sizeof(record->comm) - 1);
	record->pid = (int)strtol(next_cell(&row), NULL, 10);

	hex = next_cell(&row);
	record->size = strlen(hex) / 2;
	record->raw = malloc(record->size);
	for (size_t i = 0; i < record->size; i++, hex += 2)
		record->raw[i] = strtol((char[]){ hex[0], hex[1], 0 }, NULL, 16);

	for (int i = 0; i < 2; i++)
		record->pointees[i] = read_pointee(
			record, perfsim_format_field(corpus->format, i ? "uptr" : "ptr"),
			next_cell(&row));
	record->path = strdup(next_cell(&row));
}

void corpus_declare(const struct corpus *corpus, struct perfsim_memory *memory)
{
	for (int i = 0; i < corpus->symbol_count; i++)
		must(perfsim_memory_add_symbol(memory, corpus->symbols[i].name,
					       corpus->symbols[i].start, corpus->symbols[i].size));
	for (int i = 0; i < 2 * corpus->record_count; i++) {
		const struct corpus_pointee *to = &corpus->records[i / 2].pointees[i % 2];
		const int result = to->text ? perfsim_memory_declare(memory, to->space, to->address,
								     to->text, strlen(to->text) + 1)
					    : 0;

		if (result != -EEXIST) /* two pointers may lead to one string */
			must(result);
	}
}

struct corpus *corpus_load(const char *directory)
{
	struct corpus *corpus = calloc(1, sizeof(*corpus));

	corpus->format = corpus_format(directory, "fields", &corpus->id);
	read_table(corpus, directory, "symbols", read_symbol);
	read_table(corpus, directory, "records", read_record);
	must(perfsim_memory_create(&corpus->memory));
	corpus_declare(corpus, corpus->memory);
	return corpus;
}

void corpus_free(struct corpus *corpus)
{
	for (int i = 0; i < corpus->record_count; i++) {
		free(corpus->records[i].raw);
		free(corpus->records[i].pointees[0].text);
		free(corpus->records[i].pointees[1].text);
		free(corpus->records[i].path);
	}
	for (int i = 0; i < corpus->symbol_count; i++)
		free(corpus->symbols[i].name);
	perfsim_memory_destroy(corpus->memory);
	perfsim_format_free(corpus->format);
	free(corpus);
}
