/*
 * From the words of a line to a probe's fetches. Linux: struct traceprobe_parse_context.
 */
#ifndef KERNEL_TRACE_DYNAMIC_FETCH_PARSE_H
#define KERNEL_TRACE_DYNAMIC_FETCH_PARSE_H

#include "src/kernel/trace/dynamic/fetch.h"
#include "src/kernel/trace/dynamic/line.h"
#include "src/kernel/trace/dynamic/prototype.h"

struct parser {
	struct line *line;
	const struct perfsim_machine *machine;

	/* What the probe's place allows. */
	bool is_user, has_result, has_arguments;
	const struct prototype *prototype; /* or NULL */

	/* Linux looks for the symbols of "@name" last of all. This is the first error of that. */
	int symbol_error;

	/* About the fetch that is being read. */
	struct fetch *fetch;
	size_t column;			 /* in its word, that a problem is reported from */
	unsigned int steps;		 /* that Linux would take for it, after the first */
	const struct variable *variable; /* that its value is so far, or NULL */
};

/* Read @word into the last of @fetches. It is the line's current one, or stands for it. */
int fetch_parse(struct parser *parser, const struct fetches *fetches, const char *word);

/* For that: read all of a fetch but its name and type. Each returns 0 or the line's errno. */
int fetch_parse_value(struct parser *parser, char *text);

/* Count one more step, or refuse it with @error if there are too many. */
int fetch_add_step(struct parser *parser, int error);

/* Read memory @offset bytes from the value so far, in one more step. */
int fetch_add_level(struct parser *parser, int64_t offset, bool is_user);

static inline int parser_refuse(const struct parser *parser, int error, size_t offset,
				const char *problem)
{
	return line_refuse(parser->line, error, parser->column + offset, problem);
}

/* The address of the kernel symbol @name, or 0. */
uint64_t kernel_symbol(const struct perfsim_machine *machine, const char *name);

#endif
