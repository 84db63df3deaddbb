/*
 * The program's own code: which addresses can be executed, and the bytes that are there.
 */
#ifndef RUN_TRANSLATE_SOURCE_H
#define RUN_TRANSLATE_SOURCE_H

#include "src/run/tracee.h"
#include "src/run/translate/instruction.h"

enum code {
	CODE_NONE,
	CODE_HIDDEN, /* it can be executed, but not read */
	CODE_STABLE, /* only a system call can change it */
	CODE_CHANGING,
};

struct region {
	uint64_t start, end, inode;
	enum code code;
};

/* Of one address space. It starts zeroed. */
struct source {
	struct region *regions; /* the executable mappings, in order, as far as they are known */
	size_t region_count;
	bool is_outdated;
	bool is_patched; /* someone can write even to its read-only pages */
	uint64_t *stops; /* the addresses of instructions that must run where they are */
	size_t stop_count;
};

/* Begin to read the code of @tracee at @ip. Code that can change is read afresh. */
enum code source_open(struct source *source, const struct tracee *tracee, uint64_t ip);

enum code source_code_at(const struct source *source, uint64_t address);

/* Decode the instruction at @ip, after source_open(). Returns whether its bytes can change. */
bool source_fetch(const struct source *source, uint64_t ip, struct instruction *instruction);

/* The mappings in a range have changed. */
void source_forget(struct source *source, uint64_t start, uint64_t end);

/* A file has been opened for writing. Returns whether that is the first time. */
bool source_note_written(ino_t inode);
bool source_has_file(const struct source *source, ino_t inode);

/* Add one stop at @address, or take one away. */
void source_set_stop(struct source *source, uint64_t address, bool is_wanted);

void source_free(struct source *source);

#endif
