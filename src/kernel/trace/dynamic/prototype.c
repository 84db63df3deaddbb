/*
 * The parameters of the kernel functions that a machine under real programs has.
 * Linux: its BTF, for x86-64.
 */
#include "src/kernel/trace/dynamic/prototype.h"

#include <string.h>

/* clang-format off */
#define WORD(member, number) { member, "u64", .offset = (number) * 8 }
/* clang-format on */

static const struct variable pt_regs[] = {
	WORD("r15", 0),
	WORD("r14", 1),
	WORD("r13", 2),
	WORD("r12", 3),
	WORD("bp", 4),
	WORD("bx", 5),
	WORD("r11", 6),
	WORD("r10", 7),
	WORD("r9", 8),
	WORD("r8", 9),
	WORD("ax", 10),
	WORD("cx", 11),
	WORD("dx", 12),
	WORD("si", 13),
	WORD("di", 14),
	WORD("orig_ax", 15),
	WORD("ip", 16),
	WORD("csx", 17),
	WORD("flags", 18),
	WORD("sp", 19),
	WORD("ssx", 20),
	{ "cs", "u16", .offset = 136 },
	{ "ss", "u16", .offset = 160 },
	{ 0 },
};

static const struct variable open_how[] = {
	WORD("flags", 0),
	WORD("mode", 1),
	WORD("resolve", 2),
	{ 0 },
};

static const struct variable kernel_clone_args[] = { WORD("flags", 0), { 0 } };

static const struct variable unknown_members[] = { { 0 } };

/* clang-format off */
#define TRANSFER { { .type = "s64" }, {				\
	{ "file", "x64", .members = unknown_members },		\
	{ "buf", "x64", .points_to_chars = true },		\
	{ "count", .type = "u64" },				\
	{ "pos", .type = "x64" } } }
/* clang-format on */

static const struct {
	const char *name;
	bool is_prefix;
	struct prototype prototype;
} functions[] = {
	{ ENTRY_PREFIX, true, { { .type = "s64" }, { { "regs", "x64", .members = pt_regs } } } },
	{ PLAIN_ENTRY_PREFIX,
	  true,
	  { { .type = "s64" }, { { "__unused", "x64", .members = pt_regs } } } },
	{ "vfs_read", false, TRANSFER },
	{ "vfs_write", false, TRANSFER },
	{ "do_exit", false, { .parameters = { { "code", .type = "s64" } } } },
	{ "kernel_clone",
	  false,
	  { { .type = "s32" }, { { "args", "x64", .members = kernel_clone_args } } } },
	{ "do_sys_openat2",
	  false,
	  { { .type = "s64" },
	    { { "dfd", .type = "s32" },
	      { "filename", "x64", .points_to_chars = true },
	      { "how", "x64", .members = open_how } } } },
};

/* A function with two names is described only under the first. */
const struct prototype *prototype_of(const struct perfsim_memory *memory, const char *name)
{
	const struct memory_symbol *symbol = memory_symbol_named(memory, name, strlen(name));

	if (!symbol || memory_symbol_at(memory, symbol->start) != symbol)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strncmp(name, functions[i].name,
			     strlen(functions[i].name) + !functions[i].is_prefix))
			return &functions[i].prototype;
	return NULL;
}

const struct variable *variable_named(const struct variable *list, const char *name)
{
	while (list->name && strcmp(list->name, name) != 0)
		list++;
	return list->name ? list : NULL;
}
