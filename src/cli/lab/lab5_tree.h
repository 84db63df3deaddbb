/*
 * The filters and records of lab 5: as trees for the answer, and as text for the kernel.
 */
#ifndef CLI_LAB_LAB5_TREE_H
#define CLI_LAB_LAB5_TREE_H

#include "labs/lab5.h"
#include "src/cli/cli.h"

enum field_id {
	FIELD_NAME, /* char[16] */
	FIELD_TAG,  /* char[4] */
	FIELD_U8,
	FIELD_S8,
	FIELD_U16,
	FIELD_S16,
	FIELD_U32,
	FIELD_S32,
	FIELD_U64,
	FIELD_S64,
	FIELD_COUNT,
};

struct record {
	_Alignas(uint64_t) char bytes[64];
};

struct field field_at(enum field_id id);

/* The number that the field holds if it is given the low bits of @bits. */
uint64_t number_for(enum field_id id, uint64_t bits);

/* A record in which no byte is zero. */
struct record record_of_junk(void);

void record_set_number(struct record *record, enum field_id id, uint64_t number);

/* Store @text, then a NUL if there is room, and then @junk, or zeros if that is empty. */
void record_set_string(struct record *record, enum field_id id, const char *text, const char *junk);

/* Forget every node. At most 256 can be made before the next call. */
void trees_reset(void);

const struct node *tree_number(enum field_id id, enum op op, uint64_t number);
const struct node *tree_string(enum field_id id, enum op op, const char *text);
const struct node *tree_logic(enum op op, const struct node *left, const struct node *right);

/* Lend the answer every node and text. A misuse of them breaks @rule. */
void trees_lend(int rule);

/* The kernel's filter for @tree, which the caller frees. Not from an interrupt. */
struct perfsim_filter *tree_compile(const struct node *tree);

/* The kernel's answer. */
bool kernel_passes(const struct perfsim_filter *filter, const struct record *record);

/* Words for a message. They last until the next call of the same function. */
const char *tree_text(const struct node *tree);
const char *record_text(const struct record *record, const struct node *tree);

#endif
