/*
 * Reading simulated memory and finding symbols. Linux: mm/maccess.c and kernel/kallsyms.c.
 * Every call takes no lock, is safe in NMI context, and treats a NULL @memory as an empty one.
 */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "sim/index.h"

#include <perfsim/memory.h>
#include <pthread.h>

/* The start of the kernel's text, where a task in kernel mode is until it is told otherwise. */
#define KERNEL_TEXT 0xffffffff81000000ULL

struct perfsim_memory {
	struct index readable[PERFSIM_SPACE_USER + 1];
	struct index symbols, names;
	pthread_mutex_t adding;
	perfsim_read_user_fn *read_user;
	void *read_user_data;
};

struct memory_symbol {
	const char *name;
	uint64_t start;
	uint64_t size;
};

/* Copy @size bytes from @address. Returns 0, or -EFAULT if any is not declared. */
int memory_read(const struct perfsim_memory *memory, enum perfsim_space space, uint64_t address,
		void *to, size_t size);

/*
 * Copy the string at @address, cut to @size - 1 bytes, and terminate it. @size is not 0.
 * Returns its length, or -EFAULT if declared memory ends before a NUL and before @size bytes.
 */
ssize_t memory_read_string(const struct perfsim_memory *memory, enum perfsim_space space,
			   uint64_t address, char *to, size_t size);

/* The symbol called by the @length bytes at @name, or NULL. It lasts as long as @memory. */
const struct memory_symbol *memory_symbol_named(const struct perfsim_memory *memory,
						const char *name, size_t length);

/* The symbol that covers @address, or NULL. Of aliases, the first that was added. */
const struct memory_symbol *memory_symbol_at(const struct perfsim_memory *memory, uint64_t address);

/* In order of address: the symbol after @symbol, or the first if that is NULL. Or NULL. */
const struct memory_symbol *memory_symbol_after(const struct perfsim_memory *memory,
						const struct memory_symbol *symbol);

#endif
