/*
 * The checker of lab 5, a filter evaluator. The answer and the kernel's filter engine are given the
 * same filters and records: single tests, then whole trees, and then two of those at once.
 */
#include "src/cli/lab/check.h"
#include "src/cli/lab/lab5_tree.h"

#include <string.h>

enum {
	RULE_LOGIC = 1,
	RULE_NUMBERS,
	RULE_STRING_END,
	RULE_MATCHING,
	RULE_SIZES,
	RULE_MEMORY,
	RULE_AT_ONCE,
};

enum {
	MAX_DEPTH = 32,
	RANDOM_TREES = 32,
};

/* What the attacks in progress test, and so what a wrong result is put down to. */
static struct topic {
	const char *story;
	void (*cases)(void); /* calls compare() for each of its filters */
	int rule;
	const char *hint;
	enum field_id field;
	bool ends_at_field; /* the record has nothing after that field */
	const char *junk;   /* what follows a string's NUL */
} topic;

static bool answer_passes(const struct node *tree, const struct record *record)
{
	const struct field last = field_at(topic.field);

	lab_lend("the record", record,
		 topic.ends_at_field ? last.offset + last.size : sizeof(*record), 0, RULE_MEMORY);

	const bool passes = ANSWER(filter_match, tree, record);

	lab_note("It returns %s, where %s.", passes ? "true" : "false", record_text(record, tree));
	lab_take_back(record);
	return passes;
}

static bool is_misjudged(const struct node *tree, const struct record *record)
{
	struct perfsim_filter *filter = tree_compile(tree);
	const bool expected = kernel_passes(filter, record);

	perfsim_filter_free(filter);
	lab_note("A part of it is tried alone: `%s`.", tree_text(tree));
	return answer_passes(tree, record) != expected;
}

static const struct node *smallest_misjudged(const struct node *tree, const struct record *record)
{
	if (tree->left && is_misjudged(tree->left, record))
		return smallest_misjudged(tree->left, record);
	if (tree->right && is_misjudged(tree->right, record))
		return smallest_misjudged(tree->right, record);
	return tree;
}

static void explain(const struct node *tree, const struct record *record, bool passes)
{
	lab_fail(topic.rule, "When %s, the kernel finds `%s` %s, but filter_match() returns %s. %s",
		 record_text(record, tree), tree_text(tree), passes ? "false" : "true",
		 passes ? "true" : "false", topic.hint);
}

static void compare_tree(const struct node *tree, const struct record *records, size_t count)
{
	struct perfsim_filter *filter = tree_compile(tree);

	lab_note("The filter is `%s`.", tree_text(tree));
	for (const struct record *record = records; record < records + count; record++) {
		const bool passes = answer_passes(tree, record);

		if (passes == kernel_passes(filter, record))
			continue;

		const struct node *part = smallest_misjudged(tree, record);

		explain(part, record, part == tree ? passes : answer_passes(part, record));
	}
	perfsim_filter_free(filter);
}

/* One attack: each tree meets each record. A machine for each tree would take most of the time. */
struct batch {
	const struct node *trees[64];
	struct record records[32];
	size_t tree_count, record_count;
};

static void run_batch(void *data)
{
	const struct batch *batch = data;

	trees_lend(RULE_MEMORY);
	for (size_t i = 0; i < batch->tree_count; i++)
		compare_tree(batch->trees[i], batch->records, batch->record_count);
}

/* Compare the answer with the kernel, and then forget the trees. */
static void compare(struct batch *batch)
{
	attack_run(&(struct attack){ .story = topic.story,
				     .scenario = { .bodies = { run_batch }, .data = batch },
				     .rule_against_allocating = RULE_MEMORY });
	trees_reset();
}

static void try(struct topic next)
{
	topic = next;
	topic.cases();
}

/* Numbers. */

static void compare_numbers(const uint64_t *numbers, size_t count)
{
	struct batch batch = { .record_count = count };

	for (size_t i = 0; i < count; i++) {
		batch.records[i] = record_of_junk();
		record_set_number(&batch.records[i], topic.field, numbers[i]);
		for (enum op op = OP_EQ; op <= OP_BITS; op++)
			batch.trees[batch.tree_count++] = tree_number(topic.field, op, numbers[i]);
	}
	compare(&batch);
}

static void small_numbers(void)
{
	static const uint64_t numbers[] = { 1, 0, 2, 3, 6 };

	compare_numbers(numbers, ARRAY_SIZE(numbers));
}

static void extreme_numbers(void)
{
	const size_t bits = 8 * field_at(topic.field).size;
	const uint64_t top = 1ULL << (bits - 1);
	const uint64_t numbers[] = { 1, -1ULL, 0, -2ULL, top, top - 1, top - 2, 1ULL << bits / 2 };

	compare_numbers(numbers, ARRAY_SIZE(numbers));
}

static void try_numbers(void)
{
	try((struct topic){ "Each operator compares a field of 4 bytes with small numbers.",
			    small_numbers, RULE_NUMBERS,
			    "Neither a sign nor a size matters here, only the operator.",
			    .field = FIELD_U32 });
	for (enum field_id id = FIELD_U8; id <= FIELD_S64; id++)
		try((struct topic){ "Fields of each size are compared with small numbers.",
				    small_numbers, RULE_NUMBERS,
				    "The field has as many bits as its name says, and the bytes "
				    "around it are not zero.",
				    .field = id });
	for (enum field_id id = FIELD_U8; id <= FIELD_S64; id++)
		try((struct topic){
			"Each field is compared with the ends of its range.", extreme_numbers,
			RULE_NUMBERS,
			field_at(id).is_signed
				? "The field is signed, so its top bit makes it negative, "
				  "whatever its size. The node's number has 64 bits."
				: "The field is unsigned, so its top bit does not make it "
				  "negative. All 64 bits of the node's number count.",
			.field = id });
}

/* Strings. */

/* Try each of @texts on each of @strings. Both end with NULL. */
static void compare_strings(enum op op, const char *const *texts, const char *const *strings)
{
	struct batch batch = { 0 };

	for (; *strings; strings++) {
		struct record *record = &batch.records[batch.record_count++];

		*record = record_of_junk();
		record_set_string(record, topic.field, *strings, topic.junk ?: "");
	}
	for (; *texts; texts++)
		batch.trees[batch.tree_count++] = tree_string(topic.field, op, *texts);
	compare(&batch);
}

static const char *const words[] = {
	"bash", "bas", "bashrc", "ash", "Bash", "", "b*", "b?sh", NULL
};

static void whole_words(void)
{
	compare_strings(OP_EQ, words, words);
	compare_strings(OP_NE, words, words);
}

static void simple_patterns(void)
{
	static const char *const patterns[] = { "bash", "b*",	"*sh",	 "*as*", "b*h", "bash*",
						"*",	"b?sh", "bash?", "?",	 "",	NULL };

	compare_strings(OP_GLOB, patterns, words);
}

static void patterns_that_go_back(void)
{
	static const char *const patterns[] = { "*ab",	"a*b",	   "*ab*c", "*a?c",
						"a*ab", "a*b*c*d", NULL };
	static const char *const strings[] = { "aab",	"abab",	    "abb", "aabc", "ab",
					       "abcbd", "axbxcxdd", "a*b", "*aab", NULL };

	compare_strings(OP_GLOB, patterns, strings);
}

/* Text number @n of those that are made of @letters, shortest first. */
static const char *nth_text(char *text, size_t n, const char *letters)
{
	size_t length = 0;

	for (; n; n = (n - 1) / strlen(letters))
		text[length++] = letters[(n - 1) % strlen(letters)];
	text[length] = '\0';
	return text;
}

static void all_short_patterns(void)
{
	enum {
		STRINGS = 1 + 2 + 4 + 8 + 16,
		PATTERNS = 1 + 4 + 16 + 64 + 256,
		AT_A_TIME = 11, /* which divides that */
	};
	char storage[STRINGS + AT_A_TIME][8];
	const char *strings[STRINGS + 1] = { NULL }, *patterns[AT_A_TIME + 1] = { NULL };

	for (size_t i = 0; i < STRINGS; i++)
		strings[i] = nth_text(storage[i], i, "ab");
	for (size_t first = 0; first < PATTERNS; first += AT_A_TIME) {
		for (size_t i = 0; i < AT_A_TIME; i++)
			patterns[i] = nth_text(storage[STRINGS + i], first + i, "ab*?");
		compare_strings(OP_GLOB, patterns, strings);
	}
}

static void words_and_patterns(void)
{
	whole_words();
	simple_patterns();
}

static void full_arrays(void)
{
	static const char *const strings[] = { "systemd-journald", "systemd-journal",
					       "systemd-journalx", "sys", NULL };
	static const char *const texts[] = { "systemd-journald",
					     "systemd-journal",
					     "syst",
					     "syste",
					     "sys*",
					     "*ald",
					     "*st",
					     "*x*",
					     "????",
					     "?????",
					     "????????????????",
					     NULL };

	compare_strings(OP_EQ, texts, strings);
	compare_strings(OP_NE, texts, strings);
	compare_strings(OP_GLOB, texts, strings);
}

static void try_strings(void)
{
	try((struct topic){ "A string is compared with texts that are nearly the same.",
			    whole_words, RULE_MATCHING,
			    "== and != compare all of both, and take no character as special.",
			    .field = FIELD_NAME });
	try((struct topic){ "A string is matched with simple patterns.", simple_patterns,
			    RULE_MATCHING,
			    "A pattern must match the whole string: * takes any characters or "
			    "none, and ? takes exactly one.",
			    .field = FIELD_NAME });
	try((struct topic){ "A string is matched with patterns that fit it in several places.",
			    patterns_that_go_back, RULE_MATCHING,
			    "The first place where the pattern goes on after a * may be the wrong "
			    "one, and a * in the string is an ordinary character.",
			    .field = FIELD_NAME });
	try((struct topic){ "Each pattern of up to four characters meets each string of as many.",
			    all_short_patterns, RULE_MATCHING,
			    "Wildcards can come in any number and order.", .field = FIELD_NAME });
	try((struct topic){
		"After a string's NUL, its array holds what is left of an older string.",
		words_and_patterns, RULE_STRING_END, "The string ends at its first NUL.",
		.field = FIELD_NAME, .junk = "ash" });
	for (enum field_id id = FIELD_NAME; id <= FIELD_TAG; id++)
		try((struct topic){
			"A string fills its array, and so has no NUL.", full_arrays,
			RULE_STRING_END,
			"A string can be as long as its array, and a text can be longer.",
			.field = id });
}

static void try_last_fields(void)
{
	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		const bool is_string = field_at(id).is_string;

		try((struct topic){ "The field that is tested is the last in its record.",
				    is_string ? full_arrays : small_numbers, RULE_MEMORY,
				    "Nothing follows the field.", id, .ends_at_field = true });
	}
}

/* Trees. Their leaves ask whether one of four fields is 1. */

static const enum field_id switches[] = { FIELD_U8, FIELD_S16, FIELD_U32, FIELD_S64 };

static const struct node *leaf(size_t n)
{
	return tree_number(switches[n % ARRAY_SIZE(switches)], OP_EQ, 1);
}

static void compare_every_setting(const struct node *tree)
{
	struct batch batch = { .trees = { tree },
			       .tree_count = 1,
			       .record_count = 1 << ARRAY_SIZE(switches) };

	for (size_t i = 0; i < batch.record_count; i++) {
		batch.records[i] = record_of_junk();
		for (size_t bit = 0; bit < ARRAY_SIZE(switches); bit++)
			record_set_number(&batch.records[i], switches[bit], i >> bit & 1);
	}
	compare(&batch);
}

static const struct node *random_tree(unsigned short *state, int depth)
{
	if (depth == 1 || nrand48(state) % 6 == 0)
		return leaf(nrand48(state));

	const enum op op = nrand48(state) % (OP_NOT + 1);
	const struct node *left = random_tree(state, depth - 1);

	return tree_logic(op, left, op == OP_NOT ? NULL : random_tree(state, depth - 1));
}

static void small_trees(void)
{
	unsigned short state[] = { 1, 2, 3 };

	for (enum op op = OP_AND; op <= OP_NOT; op++) {
		const struct node *left = leaf(0);

		compare_every_setting(tree_logic(op, left, op == OP_NOT ? NULL : leaf(1)));
	}
	for (int i = 0; i < RANDOM_TREES; i++)
		compare_every_setting(random_tree(state, 3 + 4 * i / RANDOM_TREES));
}

static const struct node *full_tree(int depth, size_t *leaves)
{
	if (depth == 1)
		return leaf((*leaves)++);

	const struct node *left = full_tree(depth - 1, leaves);

	return tree_logic(depth % 2 ? OP_AND : OP_OR, left, full_tree(depth - 1, leaves));
}

/* With the second field at 1 and the third at 0, the result of a chain is its deepest leaf's. */
static const struct node *chain(bool leans_left)
{
	const struct node *tree = leaf(0);

	for (int depth = 1; depth < MAX_DEPTH; depth++) {
		const enum op op = depth % 2 ? OP_AND : OP_OR;
		const struct node *other = leaf(op == OP_AND ? 1 : 2);

		tree = leans_left ? tree_logic(op, tree, other) : tree_logic(op, other, tree);
	}
	return tree;
}

static void large_trees(void)
{
	const struct node *tree = leaf(0);
	size_t leaves = 0;

	for (int depth = 1; depth < MAX_DEPTH; depth++)
		tree = tree_logic(OP_NOT, tree, NULL);
	compare_every_setting(tree);
	compare_every_setting(chain(true));
	compare_every_setting(chain(false));
	compare_every_setting(full_tree(8, &leaves));
}

static void try_trees(void)
{
	try((struct topic){ "Tests are joined by &&, || and !.", small_trees, RULE_LOGIC,
			    "It is right about each part of that filter alone.",
			    .field = FIELD_U8 });
	try((struct topic){ "The trees are as deep as they may be, or have 255 nodes.", large_trees,
			    RULE_SIZES, "It is right about each smaller part of that tree.",
			    .field = FIELD_U8 });
}

/* Two at once. Every test is true of the first record, and false of the second. */

enum {
	KINDS_OF_TEST = 4,
	ALL_KINDS = KINDS_OF_TEST,
};

static struct match {
	int kind;	 /* of its one test, or ALL_KINDS joined by && */
	bool is_negated; /* the tree is the opposite, so that any one test can turn it to true */
	bool is_second;
	const struct node *tree;
	struct record record;
	bool passes; /* by the kernel */
} matches[2];

static const struct node *tree_of_kind(int kind, bool is_negated)
{
	const struct node *tests[KINDS_OF_TEST], *tree = NULL;

	tests[0] = tree_number(FIELD_S16, is_negated ? OP_GE : OP_LT, -5ULL);
	tests[1] = tree_string(FIELD_TAG, is_negated ? OP_NE : OP_EQ, "io");
	tests[2] = tree_number(FIELD_U64, is_negated ? OP_NE : OP_EQ, 7);
	tests[3] = tree_string(FIELD_NAME, OP_GLOB, "k*d");
	if (is_negated)
		tests[3] = tree_logic(OP_NOT, tests[3], NULL);
	if (kind != ALL_KINDS)
		return tests[kind];
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		tree = tree ? tree_logic(is_negated ? OP_OR : OP_AND, tree, tests[i]) : tests[i];
	return tree;
}

static void set_up_matches(void *data UNUSED)
{
	trees_reset();
	for (size_t i = 0; i < ARRAY_SIZE(matches); i++) {
		struct match *match = &matches[i];

		match->tree = tree_of_kind(match->kind, match->is_negated);
		match->record = record_of_junk();
		record_set_number(&match->record, FIELD_S16, match->is_second ? 9 : -9ULL);
		record_set_number(&match->record, FIELD_U64, match->is_second ? 8 : 7);
		record_set_string(&match->record, FIELD_TAG, match->is_second ? "net" : "io", "");
		record_set_string(&match->record, FIELD_NAME, match->is_second ? "sshd" : "ksmd",
				  "");
		lab_lend("the record", &match->record, sizeof(match->record), 0, RULE_MEMORY);

		struct perfsim_filter *filter = tree_compile(match->tree);

		match->passes = kernel_passes(filter, &match->record);
		perfsim_filter_free(filter);
	}
	trees_lend(RULE_MEMORY);
}

static void run_match(const struct match *match)
{
	if (ANSWER(filter_match, match->tree, &match->record) == match->passes) {
		lab_note("filter_match() rightly returns %s.", match->passes ? "true" : "false");
		return;
	}
	lab_fail(RULE_AT_ONCE,
		 "When %s, the kernel finds `%s` %s, but filter_match() returns %s. Another call "
		 "used the same variables: keep all that a call needs on its stack.",
		 record_text(&match->record, match->tree), tree_text(match->tree),
		 match->passes ? "true" : "false", match->passes ? "false" : "true");
}

static void first_match(void *data UNUSED)
{
	run_match(&matches[0]);
}

static void second_match(void *data UNUSED)
{
	run_match(&matches[1]);
}

static void try_at_once(const char *story, struct perfsim_scenario scenario)
{
	scenario.setup = set_up_matches;
	/* Single tests come first: in a tree, a record that fails one is not put to the others. */
	for (int kind = 0; kind <= ALL_KINDS; kind++) {
		for (unsigned int bits = 0; bits < (kind == ALL_KINDS ? 16 : 2); bits++) {
			const bool is_second = bits & 1;

			matches[0] = (struct match){ kind, bits & 8, .is_second = is_second };
			matches[1] = (struct match){ kind, bits & 4,
						     .is_second = is_second == !!(bits & 2) };
			attack_run(&(struct attack){ .story = story,
						     .scenario = scenario,
						     .preemptions = 1,
						     .rule_against_allocating = RULE_MEMORY });
		}
	}
}

void lab5_check(void)
{
	try_numbers();
	try_strings();
	try_trees();
	try_last_fields();
	try_at_once(
		"An NMI runs another filter before each step of the first in turn.",
		(struct perfsim_scenario){ .bodies = { first_match },
					   .interrupts = { { second_match, PERFSIM_NMI, 0 } } });
	try_at_once("Two CPUs run filters at the same time.",
		    (struct perfsim_scenario){ .bodies = { first_match, second_match } });
}
