/*
 * An instruction's form is its bytes up to any displacement or immediate. Those two change nothing
 * of how it is decoded, and a program of a million instructions has only thousands of forms. So we
 * keep each form, in a trie.
 */
#include "src/run/translate/forms.h"

#include <string.h>

enum {
	MAX_NODES = 1 << 13,
	MAX_FORMS = 1 << 12,
	IS_FORM = 1 << 15,
};

/*
 * A tree of instruction bytes, whose root is node 0. For each next byte, a node holds 0, the
 * number of another node, or IS_FORM with the number of a form.
 */
static uint16_t nodes[MAX_NODES][256];
static struct form forms[MAX_FORMS];
static size_t node_count = 1, form_count;

static const struct form *find(const uint8_t *bytes, size_t size)
{
	uint16_t next = 0;

	for (size_t i = 0; i < size && (next = nodes[next][bytes[i]]); i++)
		if (next & IS_FORM)
			return &forms[next - IS_FORM];
	return NULL;
}

/* The immediate of int decides how it is handled, and 3DNow! has its opcode after the operands. */
static bool can_keep(const struct instruction *instruction)
{
	return instruction->handling < HANDLE_SYSTEM_CALL &&
	       instruction->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW;
}

/* Most forms mean the same as another. Each meaning is held once, to fit the CPU's cache. */
static size_t number_of(const struct form *form)
{
	size_t number = 0;

	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): at worst, one is held twice. */
	while (number < form_count && memcmp(&forms[number], form, sizeof(*form)) != 0)
		number++;
	if (number == form_count)
		memcpy(&forms[form_count++], form, sizeof(*form));
	return number;
}

static void keep(const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	const size_t value_bits =
		decoded->raw.disp.size + decoded->raw.imm[0].size + decoded->raw.imm[1].size;
	const size_t length = decoded->length - value_bits / 8;
	uint16_t *next = &nodes[0][instruction->bytes[0]];

	if (form_count == MAX_FORMS || node_count + length > MAX_NODES) {
		memset(nodes, 0, node_count * sizeof(*nodes));
		node_count = 1;
		form_count = 0;
	}
	for (size_t i = 1; i < length; i++) {
		*next = *next ?: node_count++;
		next = &nodes[*next][instruction->bytes[i]];
	}
	*next = IS_FORM | number_of(&instruction->form);
}

void forms_decode(struct instruction *instruction, uint64_t ip, size_t size)
{
	const struct form *form = find(instruction->bytes, size);

	if (form && form->length <= size) {
		instruction->form = *form;
		instruction_place(instruction, ip);
	} else {
		instruction_decode(instruction, ip, size);
		if (can_keep(instruction))
			keep(instruction);
	}
}
