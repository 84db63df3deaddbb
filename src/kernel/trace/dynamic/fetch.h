/*
 * A probe's fetched arguments: what each one is, their layout, and making a record from them.
 * Linux: struct probe_arg and struct fetch_insn.
 */
#ifndef KERNEL_TRACE_DYNAMIC_FETCH_H
#define KERNEL_TRACE_DYNAMIC_FETCH_H

#include "sim/machine.h"
#include "sim/text.h"

#include <perfsim/kprobe.h>
#include <perfsim/tracepoint.h>

#define MAX_REGISTERS 33
#define MAX_FETCH_NAME 32
#define MAX_FETCH_DEPTH 14
#define FETCH_TEXT_SIZE 208 /* for the longest that a struct perfsim_fetch can be spelt */

/* Registers, by their numbers in <asm/perf_regs.h>. */
struct convention {
	uint8_t arguments[8], argument_count;
	uint8_t result, ip, sp, register_count;
	uint8_t breakpoint_size; /* how far past its own address a kprobe finds the ip */
	bool has_stack_arguments;
	/* Up to a NULL. Only the kernel saves the last. Those that are "" have no name. */
	const char *const *names;
};

const struct convention *fetch_convention(const struct perfsim_machine *machine);

struct fetch_type {
	const char *name;	/* in a definition */
	const char *field_type; /* in the format file */
	const char *conversion; /* in its print fmt */
	uint8_t size;
	bool is_signed, is_string, is_user, is_symbol;
};

/* The type called @name, or NULL. */
const struct fetch_type *fetch_type_named(const char *name);

/* Where a fetch starts, and what its value is then. */
enum fetch_source {
	FROM_REGISTER, /* its number */
	FROM_ARGUMENT, /* its number, from 1. At a return it is as it was at entry. */
	FROM_RESULT,
	FROM_STACK_POINTER,
	FROM_STACK,    /* the number of a word, from 0 */
	FROM_CONSTANT, /* itself */
	FROM_FILE,     /* an offset in the probed file, which gives its address */
	FROM_COMM,
	FROM_TEXT, /* the length of the string that is quoted in the fetch's own text */
};

struct fetch {
	const struct fetch_type *type;
	enum fetch_source source;
	uint64_t value;
	/* Each level adds its offset and reads memory there. A string is read at the last. */
	unsigned int depth;
	int64_t offsets[MAX_FETCH_DEPTH];
	uint16_t user_levels; /* a bit for each that reads only the user's memory */
	uint8_t count;	      /* of an array's elements, or 0 */
	uint8_t bit_width, bit_offset;

	uint32_t offset; /* in the record */
	char name[MAX_FETCH_NAME + 1];
	char text[FETCH_TEXT_SIZE]; /* as its line has it, after the name */
};

/* All the fetches of one probe. */
struct fetches {
	struct fetch *each;
	size_t count;
	bool is_user, on_return; /* the kind of probe */
	uint32_t fixed_size;	 /* of a record, without its strings */
};

static inline size_t fetch_elements(const struct fetch *fetch)
{
	return fetch->count ?: 1;
}

static inline size_t fetch_size(const struct fetch *fetch)
{
	return fetch->type->size * fetch_elements(fetch);
}

/* Whether Linux keeps @name for a field of its own. */
bool fetch_name_is_reserved(const char *name);

/* Lay out @fetches in a record. */
void fetches_lay_out(struct fetches *fetches);

/* Define a tracepoint for them, whose format is not checked. Returns 0 or -ENOMEM. */
int fetches_define(const struct fetches *fetches, const char *system, const char *name,
		   struct perfsim_tracepoint **tracepoint);

/* What a probe can see when it fires. */
struct fetch_state {
	const struct perfsim_task *task;
	const struct perfsim_frame *frame; /* with every register */
	const uint64_t *arguments;	   /* of a kernel function, as they were at its entry */
	uint64_t file_start;		   /* where a uprobe's file would have its first byte */
};

/**
 * Store @fetches in @record. Any context.
 *
 * @return the record's size. One that is too large is cut to PERFSIM_MAX_RECORD_SIZE + 1, so that
 *         events drop it, and a probe can read all that it is given.
 */
size_t fetches_store(const struct fetches *fetches, const struct fetch_state *state, char *record);

/* Print a whole record as the file "trace" does, after the name of its event. */
void fetches_print(struct text *text, const struct fetches *fetches,
		   const struct perfsim_memory *memory, const char *record, size_t size);

/* Print a kernel address as "name+0x4/0xa0", or in hex if it has no symbol. */
void fetch_print_symbol(struct text *text, const struct perfsim_memory *memory, uint64_t address);

#endif
