/*
 * A filter as it was written: its terms, and the logic that joins them in postfix order.
 * Linux: struct filter_pred and the parsing half of kernel/trace/trace_events_filter.c.
 */
#ifndef KERNEL_FILTER_SYNTAX_H
#define KERNEL_FILTER_SYNTAX_H

#include "src/kernel/filter/pool.h"

#include <perfsim/filter.h>

#define FILTER_MAX_CPUS 8192
#define FILTER_MAX_STRING 255	  /* between quotes */
#define FILTER_MAX_NUMBER 23	  /* characters */
#define FILTER_POINTER_BYTES 1024 /* read through a pointer field, terminator included */
#define FILTER_COMM_SIZE 16

enum field_kind {
	FIELD_NUMBER,	/* and whatever is not below */
	FIELD_CPUMASK,	/* __data_loc cpumask_t */
	FIELD_CPU,	/* generic: the CPU of the hit */
	FIELD_STACK,	/* generic: it has no value */
	FIELD_COMM,	/* generic: the task's name. From here on they are strings. */
	FIELD_ARRAY,	/* char[N] */
	FIELD_DATA_LOC, /* a word of length and offset from the record's start */
	FIELD_REL_LOC,	/* the same, from the word's end */
	FIELD_POINTER,	/* char * */
};

struct filter_field {
	enum field_kind kind;
	uint32_t offset;
	uint32_t size;
	bool is_signed;
	bool is_array; /* of any kind */
	bool is_dynamic;
	bool is_argument; /* of a system call, so any pointer in it is the user's */
};

enum filter_op {
	OP_GLOB,
	OP_NE,
	OP_EQ,
	OP_LE,
	OP_LT,
	OP_GE,
	OP_GT,
	OP_AND
};
enum operand_kind {
	OPERAND_NUMBER,
	OPERAND_STRING,
	OPERAND_CPUS,
	OPERAND_FUNCTION
};

/* A piece of the filter's text. */
struct filter_span {
	const char *start;
	int length;
};

struct filter_term {
	struct filter_span text;  /* all of it */
	struct filter_span name;  /* the field's */
	struct filter_span value; /* without its quotes */
	struct filter_field field;
	bool user; /* .ustring */
	enum filter_op op;
	enum operand_kind operand;
	uint64_t number; /* all 64 bits of it, or a function's first address */
	uint64_t function_size;
	const uint8_t *cpus; /* a bit for each possible CPU */
};

enum filter_logic {
	LOGIC_TERM,
	LOGIC_NOT,
	LOGIC_AND,
	LOGIC_OR
};

struct filter_syntax {
	const char *text;
	const struct linux_version *version;
	int cpus;
	struct filter_term *terms;
	int term_count;
	uint8_t *postfix; /* of enum filter_logic; each LOGIC_TERM is the next of the terms */
	int postfix_length;
};

/* Linux's complaints. parse.c has their words. */
enum filter_fault {
	FAULT_NONE, /* any failure is ours */
	FAULT_UNNAMED,
	FAULT_OPERATOR,
	FAULT_UNCLOSED,
	FAULT_UNOPENED,
	FAULT_QUOTE,
	FAULT_OPEN_BRACE,
	FAULT_CLOSE_BRACE,
	FAULT_TOO_LONG,
	FAULT_IS_STRING,
	FAULT_IS_NUMBER,
	FAULT_FIELD_OP,
	FAULT_NO_FIELD,
	FAULT_INTEGER,
	FAULT_LEFTOVER,
	FAULT_INCOMPLETE,
	FAULT_CPU_LIST,
	FAULT_VALUE,
	FAULT_NO_FUNCTION,
	FAULT_NO_TERM,
};

struct filter_parser {
	const struct perfsim_format *format;
	const struct perfsim_memory *memory;
	struct filter_pool *pool;
	struct filter_syntax *syntax;
	const char *at;

	/* Once it has failed: */
	enum filter_fault fault;
	const char *place;	 /* of the caret; it may be one past the terminator */
	struct filter_term term; /* as much as was read of the last term */
};

/* The kernel classes characters as Latin-1, whatever the locale. */
static inline bool filter_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r') || (uint8_t)c == 0xa0;
}

static inline bool filter_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool filter_is_alnum(char c)
{
	const uint8_t lower = (uint8_t)c | 0x20;

	return filter_is_digit(c) || (lower >= 'a' && lower <= 'z') ||
	       (lower >= 0xe0 && lower != 0xf7);
}

static inline const char *filter_skip_spaces(const char *at)
{
	while (filter_is_space(*at))
		at++;
	return at;
}

static inline bool filter_has_cpu(const uint8_t *cpus, uint32_t cpu)
{
	return cpus[cpu / 8] >> cpu % 8 & 1;
}

static inline bool filter_is_string(const struct filter_field *field)
{
	return field->kind >= FIELD_COMM;
}

/* parse.c: fill parser->syntax from its text. Returns Linux's errno. */
int filter_parse(struct filter_parser *parser);
const char *filter_fault_message(enum filter_fault fault);

/* term.c: read parser->term from parser->at. */
int filter_parse_term(struct filter_parser *parser);

/* literal.c: both return false for what the kernel would refuse. @cpus starts zeroed. */
bool filter_parse_number(struct filter_span text, bool is_signed, uint64_t *number);
bool filter_parse_cpus(struct filter_span text, int possible, uint8_t *cpus);

/* field.c */
int filter_check_format(const struct perfsim_format *format, size_t *fixed_size);
bool filter_find_field(const struct perfsim_format *format, struct filter_span name,
		       struct filter_field *field);
/* Each name that a filter may use in turn, and then NULL. */
const char *filter_field_name(const struct perfsim_format *format, size_t index);

/* hint.c: guess why @parser failed. */
void filter_hint(const struct filter_parser *parser, char *buffer, size_t size);

#endif
