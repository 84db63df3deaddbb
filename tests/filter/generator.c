/*
 * Makes random filters: every kind of field and value, at the edges of each, in any logic.
 */
#include "tests/filter/generator.h"

#include "sim/text.h"
#include "src/kernel/filter/syntax.h"

#include <inttypes.h>
#include <string.h>

#define PICK(generator, ...)                              \
	((const char *[]){ __VA_ARGS__ }[generator_below( \
		generator, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))])

/* Which fields a filter draws on. Narrow choices make the blocks and names of the optimiser. */
enum theme {
	ANY_FIELD,
	NUMBERS,
	STRINGS,
	ONE_FIELD,
	THEMES
};

struct draft {
	struct generator *generator;
	struct text out;
	enum theme theme;
	const char *last_name;
};

uint32_t generator_below(struct generator *generator, uint32_t limit)
{
	generator->state = generator->state * 6364136223846793005 + 1442695040888963407;
	return (generator->state >> 32) * limit >> 32;
}

static bool one_in(struct generator *generator, uint32_t times)
{
	return !generator_below(generator, times);
}

static void put(struct draft *draft, const char *text)
{
	text_printf(&draft->out, "%s", text);
}

static void put_spaced(struct draft *draft, const char *token)
{
	struct generator *g = draft->generator;
	const char *gap = one_in(g, 20) ? PICK(g, "\t", "\n", "  ", "\240", "\r\n", "\v")
					: PICK(g, " ", " ", "");

	text_printf(&draft->out, "%s%s%s", gap, token, gap);
}

static const struct corpus_record *any_record(struct generator *g)
{
	return &g->corpus->records[generator_below(g, g->corpus->record_count)];
}

static void put_number(struct draft *draft, const struct filter_field *field)
{
	struct generator *g = draft->generator;
	const struct corpus_record *record = any_record(g);
	const unsigned int size = field->size && field->size < 8 ? field->size : 8;
	uint64_t value = record->cpu;

	if (field->size) {
		value = 0;
		memcpy(&value, record->raw + field->offset, size);
	}
	if (field->is_signed)
		value = (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
	if (one_in(g, 6))
		value ^= UINT64_C(1) << generator_below(g, 64);
	if (one_in(g, 3))
		value += generator_below(g, 2) ? 1 : -1;

	if (field->is_signed && (int64_t)value < 0) {
		put(draft, "-");
		value = -value;
	}
	text_printf(&draft->out,
		    PICK(g, "%" PRIu64, "%" PRIu64, "0x%" PRIx64, "0X%" PRIX64, "0%" PRIo64),
		    value);
}

static void put_cpus(struct draft *draft)
{
	struct generator *g = draft->generator;

	put_spaced(draft, PICK(g, "&", "&", "==", "!="));
	put(draft, "CPUS{");
	do {
		put(draft,
		    PICK(g, "0", "1", "2", "3", "N", "01", "0-1", "1-2", "2-N", "3-3", "all", "ALL",
			 "0-3:1/2", "all:2/3", "1-N:0/1", "0-N:1/N", "all:1/4294967295", ""));
		put(draft, PICK(g, ",", ",", ",", " ", ", ", "\n", " \n"));
	} while (one_in(g, 2));
	if (!one_in(g, 4))
		draft->out.length--;
	put(draft, one_in(g, 30) ? PICK(g, "\n)}", "\n(}", "\n\"}", "\n||}", "\n'('}") : "}");
}

static void put_function(struct draft *draft)
{
	struct generator *g = draft->generator;
	const struct corpus_symbol *symbol =
		&g->corpus->symbols[generator_below(g, g->corpus->symbol_count)];

	put(draft, ".function");
	put_spaced(draft, PICK(g, "==", "!="));
	if (one_in(g, 2))
		text_printf(&draft->out, "%s ", symbol->name);
	else
		text_printf(&draft->out, "%#" PRIx64,
			    symbol->start + generator_below(g, symbol->size));
}

/* What @field holds in some record, so that the term may match. */
static struct filter_span sample_string(struct generator *g, const struct filter_field *field)
{
	const struct corpus_record *record = any_record(g);
	const char *start = (const char *)record->raw + field->offset;
	size_t room = field->size ? field->size : record->size - field->offset;
	uint16_t word[2];

	if (field->kind == FIELD_COMM) {
		start = record->comm;
	} else if (field->kind == FIELD_POINTER) {
		start = record->pointees[generator_below(g, 2)].text;
		start = start ? start : "";
		room = SIZE_MAX;
	} else if (field->is_dynamic) {
		memcpy(word, start, sizeof(word));
		start = (field->kind == FIELD_REL_LOC ? start + 4 : (const char *)record->raw) +
			word[0];
		room = word[1];
	}
	room = strnlen(start, min_u64(room, 2000));
	if (room > 20 && !one_in(g, 8))
		return (struct filter_span){ start + room - 6, 6 };
	return (struct filter_span){ start, min_u64(room, FILTER_MAX_STRING) };
}

static void put_wildcard(struct draft *draft, char byte)
{
	struct generator *g = draft->generator;

	text_printf(&draft->out,
		    PICK(g, "*", "*", "?", "?", "*%c", "*%c", "**", "*?", "?*", "\\%c", "[%c]",
			 "[!%c]", "[]%c]", "[%c-]", "[%c-z]", "[ -%c]", "[^%c]", "[%c", "[a-c0-9]",
			 "[!]-a]", "%c\\", ""),
		    byte);
}

static void put_string(struct draft *draft, const struct filter_field *field)
{
	struct generator *g = draft->generator;
	struct filter_span text = sample_string(g, field);
	const char *quote = memchr(text.start, '"', text.length)    ? "'"
			    : memchr(text.start, '\'', text.length) ? "\""
								    : PICK(g, "\"", "\"", "'");
	const bool glob = !one_in(g, 3), wild = glob && text.length < 40 && one_in(g, 2);
	const bool open_start = glob && one_in(g, 3), open_end = glob && one_in(g, 3);
	const int first = open_start ? generator_below(g, text.length + 1) : 0;

	if (open_end || one_in(g, 8))
		text.length -= generator_below(g, text.length - first + 1);
	if (one_in(g, field->kind == FIELD_POINTER ? 2 : 30))
		put(draft, ".ustring");
	put_spaced(draft, glob ? "~" : PICK(g, "==", "!="));
	text_printf(&draft->out, "%s%s%s", quote, one_in(g, 8) ? "!" : "", open_start ? "*" : "");
	for (int i = first; i < text.length; i++) {
		if (wild && one_in(g, 3))
			put_wildcard(draft, text.start[i]);
		else
			text_printf(&draft->out, "%c", text.start[i]);
	}
	text_printf(&draft->out, "%s%s", open_end ? "*" : "", quote);
}

static const char *pick_field(struct draft *draft, struct filter_field *field)
{
	const struct perfsim_format *format = draft->generator->format;

	for (;;) {
		const char *name =
			draft->theme == ONE_FIELD && draft->last_name
				? draft->last_name
				: filter_field_name(format, generator_below(draft->generator, 64));

		if (!name)
			continue;
		filter_find_field(format, (struct filter_span){ name, strlen(name) }, field);
		if ((draft->theme != NUMBERS || field->kind == FIELD_NUMBER) &&
		    (draft->theme != STRINGS || filter_is_string(field)))
			return draft->last_name = name;
	}
}

static void put_term(struct draft *draft)
{
	struct generator *g = draft->generator;
	const bool plain = draft->theme == NUMBERS;
	struct filter_field field;

	put(draft, pick_field(draft, &field));
	if (field.size == sizeof(uint64_t) && one_in(g, 5)) {
		put_function(draft);
	} else if (filter_is_string(&field)) {
		put_string(draft, &field);
	} else if (field.kind == FIELD_CPUMASK
			   ? !one_in(g, 8)
			   : !plain && field.kind != FIELD_STACK && one_in(g, 4)) {
		put_cpus(draft);
	} else {
		put_spaced(draft, PICK(g, "==", "!=", "<", "<=", ">", ">=", "&"));
		put_number(draft, &field);
	}
}

static void put_logic(struct draft *draft, int terms, bool bracket)
{
	struct generator *g = draft->generator;

	while (one_in(g, 6)) {
		put_spaced(draft, "!");
		bracket |= one_in(g, 2);
	}
	put(draft, bracket ? "(" : "");
	if (terms == 1) {
		put_term(draft);
	} else {
		const int left = 1 + generator_below(g, terms - 1);

		put_logic(draft, left, one_in(g, left > 1 ? 2 : 10));
		put_spaced(draft, PICK(g, "&&", "||"));
		put_logic(draft, terms - left, one_in(g, terms - left > 1 ? 2 : 10));
	}
	put(draft, bracket ? ")" : "");
}

void generate_filter(struct generator *generator, char text[GENERATED_SIZE])
{
	static const int most_terms[] = { 1, 1, 1, 2, 3, 4, 6, 8, 16, 60 };
	struct draft draft = { generator, text_start(text, GENERATED_SIZE),
			       generator_below(generator, THEMES), NULL };
	const int most = most_terms[generator_below(generator, ARRAY_SIZE(most_terms))];

	put_logic(&draft, 1 + generator_below(generator, most), one_in(generator, 10));
}

void generate_damage(struct generator *g, char text[GENERATED_SIZE])
{
	do {
		const size_t length = strlen(text), at = generator_below(g, length + 1);
		const size_t cut = one_in(g, 12)  ? length
				   : one_in(g, 2) ? 0
						  : 1 + generator_below(g, 3);
		const char byte[] = { 1 + generator_below(g, 255), '\0' };
		char damaged[GENERATED_SIZE];

		snprintf(damaged, sizeof(damaged), "%.*s%s%s", (int)at, text,
			 cut && one_in(g, 2)
				 ? ""
				 : PICK(g, byte, byte, byte, "(", ")", "()", ")(", "\"", "'",
					"\"'\"", "!", "!~", "=", "~", "<", "&", "|", "&&", "||",
					" ", "\n", "-", "0", "9", "0x", "99999999999999999999", "{",
					"}", "CPUS", "CPUS{", ":", "/", ",", "*", "[", "\\",
					".function", ".ustring", " and ", "\351", "\327", "\u201c"),
			 text + min_u64(at + cut, length));
		memcpy(text, damaged, sizeof(damaged));
	} while (one_in(g, 3));
}
