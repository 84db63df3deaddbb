/*
 * kprobes and kretprobes: tracepoints that are made at run time, on the entry or the return of a
 * simulated kernel function. A function is a symbol of the machine's memory (memory.h).
 *
 * A probe is defined by a table here, by a line in one of tracefs's files (files.h), or by an event
 * of the kprobe PMU. The last two ways also define uprobes. docs/probes.md describes them all.
 */
#ifndef PERFSIM_KPROBE_H
#define PERFSIM_KPROBE_H

#include <perfsim/task.h>

PERFSIM_BEGIN_DECLS

#define PERFSIM_CALL_ARGUMENTS 6

/** The most fields in a probe's record, and the most reads of memory for one of them. */
#define PERFSIM_MAX_FETCHES 128
#define PERFSIM_MAX_FETCH_DEPTH 8

/** The most kretprobes on one function, and the highest maxactive. */
#define PERFSIM_MAX_KRETPROBES 8
#define PERFSIM_MAX_KRETPROBE_CALLS 4096

/** Where a fetch starts, and how kprobe_events spells that. */
enum perfsim_fetch_source {
	PERFSIM_FETCH_ARGUMENT,	    /**< $argN: @value is 1 to PERFSIM_CALL_ARGUMENTS */
	PERFSIM_FETCH_REGISTER,	    /**< %REG: @value is its number in <asm/perf_regs.h> */
	PERFSIM_FETCH_RETURN_VALUE, /**< $retval, in a kretprobe */
	PERFSIM_FETCH_CONSTANT,	    /**< \IMM, or with a depth of 1, @ADDR: @value itself */
	PERFSIM_FETCH_COMM,	    /**< $comm: the task's name, as a string */
};

/**
 * One field of a probe's record. Linux's "mode=+8(+0($arg2)):u16" is
 *
 *     { "mode", "u16", PERFSIM_FETCH_ARGUMENT, 2, .depth = 2, .offsets = { 0, 8 } }
 *
 * Memory that cannot be read gives 0, or a string of length 0.
 */
struct perfsim_fetch {
	const char *name; /**< at most 32 bytes; NULL for "argN", as the Nth of its table */
	/** u8 to u64, s8 to s64, x8 to x64, char, symbol, string or ustring; NULL for x64. */
	const char *type;
	enum perfsim_fetch_source source;
	uint64_t value;
	/** How often to add an offset and read memory there. A string's address needs no depth. */
	unsigned int depth;
	int64_t offsets[PERFSIM_MAX_FETCH_DEPTH]; /**< innermost first */
};

struct perfsim_kprobe_options {
	size_t size;
	const char *symbol; /**< the function */
	bool on_return;	    /**< a kretprobe */
	const char *system; /**< at most 63 bytes; NULL for "kprobes" */
	const char *name;   /**< likewise; NULL for "p_SYMBOL_0", or on return, "r_SYMBOL_0" */
	const struct perfsim_fetch *fetches; /**< they are copied */
	size_t fetch_count;
	/** How many calls a kretprobe can wait for at once; 0 for two a CPU, but at least 10. */
	unsigned int maxactive;
};

/**
 * Put a probe on a function, and register its tracepoint. May sleep.
 *
 * @return the tracepoint's id; -ENOENT if there is no such symbol, -EEXIST if the name is taken,
 *         -EINVAL, -E2BIG or -ENOSPC past a limit above, or -ENOMEM.
 */
PERFSIM_API int perfsim_kprobe_add(struct perfsim_machine *machine,
				   const struct perfsim_kprobe_options *options);

/**
 * Remove the tracepoint @id and its probes, however they were defined. Calls may be in progress.
 * May sleep.
 *
 * @return 0, -ENOENT, or -EBUSY while anything uses the tracepoint.
 */
PERFSIM_API int perfsim_kprobe_remove(struct perfsim_machine *machine, int id);

/** What a probe met while its tracepoint was in use. kprobe_profile shows the misses as one sum. */
struct perfsim_kprobe_counts {
	uint64_t hits;
	uint64_t missed_recursion; /**< this CPU was inside a kprobe already, in any context */
	uint64_t missed_maxactive; /**< the kretprobe was waiting for maxactive calls already */
	uint64_t reserved[4];
};

/** May sleep. @return 0 or -ENOENT. */
PERFSIM_API int perfsim_kprobe_read(struct perfsim_machine *machine, int id,
				    struct perfsim_kprobe_counts *counts);

/** One call of a function. It belongs to the caller, and must last until the call has returned. */
struct perfsim_call {
	size_t size;
	uint64_t function; /**< its address */
	uint64_t arguments[PERFSIM_CALL_ARGUMENTS];
	/**
	 * Where it is called from, or NULL: the ip is the return address, and samples show the
	 * callers and registers. The arguments and the result replace their own registers.
	 */
	const struct perfsim_frame *from;
	uint64_t internal[PERFSIM_MAX_KRETPROBES]; /**< the library's */
	/**
	 * NULL for a function of the kernel. For one of the user's, the path of the host's file
	 * that has its code, at @offset. The call then fires uprobes, and is for task context only.
	 */
	const char *file;
	uint64_t offset;
};

/**
 * Enter a function on this CPU, and fire its probes. Any context.
 *
 * @return 0, -ENXIO, -EINVAL, -E2BIG, or the errno with which stat() does not find its file.
 */
PERFSIM_API int perfsim_call_enter(struct perfsim_call *call);

/**
 * Return @result from @call, and fire the return probes that saw its entry. The task may have slept
 * or migrated meanwhile. Any context.
 *
 * @return as perfsim_call_enter().
 */
PERFSIM_API int perfsim_call_return(struct perfsim_call *call, uint64_t result);

PERFSIM_END_DECLS

#endif
