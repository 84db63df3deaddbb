/*
 * One line that defines or removes a probe: its words, its numbers, and what is wrong with it.
 * Linux: argv_split(), kstrtoul() and struct trace_probe_log.
 */
#ifndef KERNEL_TRACE_DYNAMIC_LINE_H
#define KERNEL_TRACE_DYNAMIC_LINE_H

#include "sim/error.h"

#define MAX_LINE_LENGTH 4094
#define MAX_LINE_GROWTH 256
#define MAX_EVENT_NAME 63

/* The words of a definition, before its fetches. */
enum {
	WORD_EVENT,
	WORD_PLACE,
	WORD_FIRST_FETCH,
};

/* It is too large for the stack. */
struct line {
	/* As error_log shows it, with one space between words. */
	char command[MAX_LINE_LENGTH + MAX_LINE_GROWTH + 1];
	char cut[MAX_LINE_LENGTH + 1]; /* the same, for a parser to cut up */
	char *words[MAX_LINE_LENGTH / 2 + 1];
	size_t count;

	size_t word;	     /* the one that is being read */
	const char *problem; /* in Linux's words, or NULL if Linux logs none */
	size_t caret;
};

/* Take the @length bytes at @text, up to any comment. They are at most MAX_LINE_LENGTH. */
void line_split(struct line *line, const char *text, size_t length);

/* Show @text in place of the @word with that number. In all they add MAX_LINE_GROWTH at most. */
void line_show_as(struct line *line, size_t word, const char *text);

/* Note @problem, @offset bytes into the word that is being read. Returns -@error. */
int line_refuse(struct line *line, int error, size_t offset, const char *problem);

/* All of @text is one number, in base 8, 10 or 16 as in C. Each returns 0, -EINVAL or -ERANGE. */
int parse_unsigned(const char *text, uint64_t *number);
int parse_signed(const char *text, int64_t *number);
int parse_decimal(const char *text, uint64_t *number);

/* Cut "+8" or "-8" off the end of @symbol. Returns as those do. */
int cut_offset(char *symbol, int64_t *offset);

/* Whether @name is a C identifier, in which @also counts as a letter unless it is '\0'. */
bool is_good_name(const char *name, char also);

struct event_name {
	char system[MAX_EVENT_NAME + 1], name[MAX_EVENT_NAME + 1];
};

/* Fill in what "[SYSTEM/][NAME]" gives, at @text in the first word. Returns 0 or -EINVAL. */
int line_event_name(struct line *line, const char *text, struct event_name *event);

/* Cut "%return" off @text, in the current word. Returns 1 if it was there, 0 or -EINVAL. */
int line_cut_return(struct line *line, char *text);

#endif
