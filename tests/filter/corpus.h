/*
 * The event, records and symbols that Linux was asked about. tests/linux/filters/README.md
 * describes the files. A file that cannot be read ends the program.
 */
#ifndef TESTS_FILTER_CORPUS_H
#define TESTS_FILTER_CORPUS_H

#include <perfsim/filter.h>
#include <stdio.h>

#define CORPUS_DIR SOURCE_DIR "/tests/linux/filters"
#define CORPUS_CPUS 4
#define CORPUS_MAX_RECORDS 256
#define CORPUS_MAX_SYMBOLS 64

struct corpus_pointee {
	char *text; /* NULL if nothing is readable there */
	enum perfsim_space space;
	uint64_t address;
};

struct corpus_record {
	int cpu, pid;
	char comm[16];
	uint8_t *raw;
	size_t size;
	struct corpus_pointee pointees[2];
	char *path;
};

struct corpus {
	struct perfsim_format *format;
	int id; /* in the format file */
	struct corpus_record records[CORPUS_MAX_RECORDS];
	int record_count;
	struct corpus_symbol {
		char *name;
		uint64_t start, size;
	} symbols[CORPUS_MAX_SYMBOLS];
	int symbol_count;
	struct perfsim_memory *memory; /* with all of it declared */
};

struct corpus *corpus_load(const char *directory);
void corpus_free(struct corpus *corpus);
void corpus_declare(const struct corpus *corpus, struct perfsim_memory *memory);

/* The format of probe:@name, and the id in its file if @id is not NULL. */
struct perfsim_format *corpus_format(const char *directory, const char *name, int *id);

/* Undo the tables' escapes in place, up to a newline. Returns NULL if one is malformed. */
char *corpus_unescape(char *text);
void corpus_put_escaped(FILE *out, const char *text);

/* Returns @result, unless it is negative: then the program ends with perfsim_error(). */
long must(long result);

#endif
