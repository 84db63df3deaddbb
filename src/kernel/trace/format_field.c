/*
 * One field of a format: what its type says, and how its file spelled it.
 * Linux: struct ftrace_event_field.
 */
#include "src/kernel/trace/format_field.h"

#include <string.h>

/*
 * struct perfsim_field is released, and has no room for a spelling. So a packed field keeps it
 * between its two strings, behind a byte that no text in UTF-8 has. Only bytes between those
 * strings are ever looked at, and any values there give a valid line.
 */
struct note {
	uint8_t mark;
	struct spelling spelling;
} __attribute__((packed));

#define NOTE_MARK 0xff

bool field_spelling(const struct perfsim_field *field, struct spelling *spelling)
{
	const size_t length = strlen(field->type);
	struct note note;

	if ((uintptr_t)field->name - (uintptr_t)field->type != length + 1 + sizeof(note))
		return false;
	memcpy(&note, field->type + length + 1, sizeof(note));
	*spelling = note.spelling;
	return note.mark == NOTE_MARK && spelling->name_at <= length;
}

size_t field_packed_size(const struct perfsim_field *field)
{
	return strlen(field->type) + 1 + sizeof(struct note) + strlen(field->name) + 1;
}

char *field_pack(struct perfsim_field *field, const struct spelling *spelling, char *space)
{
	const struct note note =
		spelling ? (struct note){ NOTE_MARK, *spelling } : (struct note){ 0 };
	char *name = mempcpy(stpcpy(space, field->type) + 1, &note, sizeof(note));
	char *end = stpcpy(name, field->name) + 1;

	field->type = space;
	field->name = name;
	return end;
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool format_is_relative(const struct perfsim_field *field)
{
	return starts_with(field->type, "__rel_loc");
}

bool format_is_dynamic(const struct perfsim_field *field)
{
	return starts_with(field->type, "__data_loc") || format_is_relative(field);
}

/* Not isalnum(), whose answer depends on the program's locale. */
static bool in_word(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_';
}

size_t format_word_length(const char *text)
{
	size_t length = 0;

	while (in_word(text[length]))
		length++;
	return length;
}

const char *format_skip_words(const char *text, const char *punctuation)
{
	while (in_word(*text) || (*text && strchr(punctuation, *text)))
		text++;
	return text;
}

bool format_is_type(const char *type, size_t length)
{
	const char *const end = type + length;
	size_t depth = 0;

	if (!in_word(*type))
		return false;
	for (; (type = format_skip_words(type, " *")) < end; type++) {
		if (*type == '(' || *type == '[')
			depth++;
		else if (!depth || *type < ' ' || *type > '~')
			return false;
		else if (*type == ')' || *type == ']')
			depth--;
	}
	return !depth;
}
