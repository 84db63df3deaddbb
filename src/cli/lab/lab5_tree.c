/*
 * The filters and records of lab 5. A tree is printed in the kernel's syntax, and the real filter
 * engine compiles that text.
 */
#include "src/cli/lab/lab5_tree.h"

#include "src/cli/lab/check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum {
	MAX_NODES = 256,
	TEXT_SLOT = 48,	  /* wide enough that an overrun does not reach the next text */
	SHOWN_TEXT = 160, /* of a filter, in a message */
};

static const struct perfsim_field kernel_fields[FIELD_COUNT] = {
	[FIELD_NAME] = { "char[16]", "name", 8, 16, 16, false },
	[FIELD_TAG] = { "char[4]", "tag", 24, 4, 4, true },
	[FIELD_U8] = { "u8", "u8", 28, 1, 0, false },
	[FIELD_S8] = { "s8", "s8", 29, 1, 0, true },
	[FIELD_U16] = { "u16", "u16", 30, 2, 0, false },
	[FIELD_S16] = { "s16", "s16", 34, 2, 0, true },
	[FIELD_U32] = { "u32", "u32", 36, 4, 0, false },
	[FIELD_S32] = { "s32", "s32", 40, 4, 0, true },
	[FIELD_U64] = { "u64", "u64", 48, 8, 0, false },
	[FIELD_S64] = { "s64", "s64", 56, 8, 0, true },
};

static const struct perfsim_format format = { "lab", "record", kernel_fields, FIELD_COUNT, NULL };

static const char *const operators[] = {
	[OP_AND] = "&&", [OP_OR] = "||", [OP_EQ] = "==", [OP_NE] = "!=",  [OP_LT] = "<",
	[OP_LE] = "<=",	 [OP_GT] = ">",	 [OP_GE] = ">=", [OP_BITS] = "&", [OP_GLOB] = "~",
};

static struct node nodes[MAX_NODES];
static char texts[MAX_NODES][TEXT_SLOT];
static enum field_id ids[MAX_NODES];
static size_t node_count;

struct field field_at(enum field_id id)
{
	const struct perfsim_field *field = &kernel_fields[id];

	return (struct field){ field->offset, field->size, field->is_signed, field->length != 0 };
}

struct record record_of_junk(void)
{
	struct record record;

	memset(record.bytes, 0xa5, sizeof(record.bytes));
	return record;
}

void record_set_number(struct record *record, enum field_id id, uint64_t number)
{
	memcpy(record->bytes + kernel_fields[id].offset, &number, kernel_fields[id].size);
}

static uint64_t number_in(const struct record *record, enum field_id id)
{
	uint64_t number = 0;

	memcpy(&number, record->bytes + kernel_fields[id].offset, kernel_fields[id].size);
	return number_for(id, number);
}

uint64_t number_for(enum field_id id, uint64_t bits)
{
	const unsigned int spare = 64 - 8 * kernel_fields[id].size;

	bits <<= spare;
	return kernel_fields[id].is_signed ? (uint64_t)((int64_t)bits >> spare) : bits >> spare;
}

void record_set_string(struct record *record, enum field_id id, const char *text, const char *junk)
{
	char *array = record->bytes + kernel_fields[id].offset;
	const size_t size = kernel_fields[id].size, length = strnlen(text, size);

	memset(array, 0, size);
	memcpy(array, text, length);
	for (size_t i = length + 1; i < size && *junk; i++)
		array[i] = junk[(i - length - 1) % strlen(junk)];
}

void trees_reset(void)
{
	node_count = 0;
}

static const struct node *add_node(struct node node, enum field_id id)
{
	PERFSIM_EXPECT(node_count < MAX_NODES);
	if (node.text) {
		snprintf(texts[node_count], TEXT_SLOT, "%s", node.text);
		node.text = texts[node_count];
	}
	ids[node_count] = id;
	nodes[node_count] = node;
	return &nodes[node_count++];
}

const struct node *tree_number(enum field_id id, enum op op, uint64_t number)
{
	return add_node(
		(struct node){ .op = op, .field = field_at(id), .number = number_for(id, number) },
		id);
}

const struct node *tree_string(enum field_id id, enum op op, const char *text)
{
	return add_node((struct node){ .op = op, .field = field_at(id), .text = text }, id);
}

const struct node *tree_logic(enum op op, const struct node *left, const struct node *right)
{
	return add_node((struct node){ .op = op, .left = left, .right = right }, FIELD_COUNT);
}

void trees_lend(int rule)
{
	lab_lend("the tree", nodes, node_count * sizeof(*nodes), 0, rule);
	for (size_t i = 0; i < node_count; i++)
		if (nodes[i].text)
			lab_lend("a node's text", texts[i], strlen(texts[i]) + 1, 0, rule);
}

struct phrase {
	size_t length;
	char text[PERFSIM_MAX_FILTER_LENGTH + 1];
};

static PRINTF(2, 3) void add(struct phrase *phrase, const char *text, ...)
{
	const size_t room = sizeof(phrase->text) - phrase->length;
	va_list arguments;

	va_start(arguments, text);

	const int length = vsnprintf(phrase->text + phrase->length, room, text, arguments);

	va_end(arguments);
	PERFSIM_EXPECT((size_t)length < room);
	phrase->length += length;
}

static void add_number(struct phrase *phrase, enum field_id id, uint64_t number)
{
	if (kernel_fields[id].is_signed)
		add(phrase, "%" PRId64, (int64_t)number);
	else
		add(phrase, "%" PRIu64, number);
}

static void add_tree(struct phrase *phrase, const struct node *tree, bool is_inside)
{
	const enum field_id id = ids[tree - nodes];

	if (tree->op == OP_NOT) {
		add(phrase, "!(");
		add_tree(phrase, tree->left, false);
		add(phrase, ")");
	} else if (tree->left) {
		add(phrase, "%s", is_inside ? "(" : "");
		add_tree(phrase, tree->left, true);
		add(phrase, " %s ", operators[tree->op]);
		add_tree(phrase, tree->right, true);
		add(phrase, "%s", is_inside ? ")" : "");
	} else {
		add(phrase, "%s %s ", kernel_fields[id].name, operators[tree->op]);
		if (tree->text)
			add(phrase, "\"%s\"", tree->text);
		else
			add_number(phrase, id, tree->number);
	}
}

static char *whole_text(const struct node *tree)
{
	static struct phrase phrase;

	phrase.length = 0;
	add_tree(&phrase, tree, false);
	return phrase.text;
}

const char *tree_text(const struct node *tree)
{
	char *text = whole_text(tree);

	if (strlen(text) > SHOWN_TEXT)
		memcpy(text + SHOWN_TEXT - 3, "...", 4);
	return text;
}

struct perfsim_filter *tree_compile(const struct node *tree)
{
	struct perfsim_filter *filter = NULL;

	PERFSIM_EXPECT_OK(perfsim_filter_compile(&format, whole_text(tree), NULL, &filter, NULL));
	return filter;
}

/* Linux searches a whole array for "*text*", past its NUL. The task leaves that oddity out. */
bool kernel_passes(const struct perfsim_filter *filter, const struct record *record)
{
	struct record clean = *record;

	for (enum field_id id = FIELD_NAME; id <= FIELD_TAG; id++)
		record_set_string(&clean, id, record->bytes + kernel_fields[id].offset, "");
	return perfsim_filter_match(filter, clean.bytes, sizeof(clean.bytes), NULL) == 1;
}

static bool tree_names(const struct node *tree, enum field_id id)
{
	return tree && (ids[tree - nodes] == id || tree_names(tree->left, id) ||
			tree_names(tree->right, id));
}

static void add_string(struct phrase *phrase, const char *array, size_t size)
{
	const size_t length = strnlen(array, size);

	add(phrase, "\"%.*s\"", (int)length, array);
	if (length == size)
		add(phrase, " (which fills its array)");
	else if (length + 1 < size && array[length + 1])
		add(phrase, " (with \"%.*s\" after its NUL)", (int)(size - length - 1),
		    array + length + 1);
}

const char *record_text(const struct record *record, const struct node *tree)
{
	static struct phrase phrase;

	phrase.length = 0;
	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		const struct perfsim_field *field = &kernel_fields[id];

		if (!tree_names(tree, id))
			continue;
		add(&phrase, "%s%s is ", phrase.length ? ", " : "", field->name);
		if (field->length)
			add_string(&phrase, record->bytes + field->offset, field->size);
		else
			add_number(&phrase, id, number_in(record, id));
	}
	return phrase.text;
}
