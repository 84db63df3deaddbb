/*
 * /proc/kallsyms, and the build id that goes with it.
 */
#include "tests/support/rig.h"
#include "tests/support/shell.h"

static const char *symbols(void)
{
	static char text[1024];

	ck_assert_int_gt(
		perfsim_file_read(perfsim_current_machine(), "/proc/kallsyms", text, sizeof(text)),
		0);
	return text;
}

static void declare(const char *name, uint64_t start, uint64_t size)
{
	assert_ok(perfsim_memory_add_symbol(perfsim_machine_memory(perfsim_current_machine()), name,
					    start, size));
}

TEST(declared_symbols_and_the_machines_own_are_in_order_of_address)
{
	RIG();
	declare("late", 0xffffffffa0000000, 0x40);
	declare("two words\n", 0xffffffff81000400, 0x40);
	declare("alias", 0xffffffff81000400, 0x40);
	ck_assert_str_eq(symbols(), "ffffffff81000000 T _text\n"
				    "ffffffff81000000 T _stext\n"
				    "ffffffff81000000 T perfsim_kernel\n"
				    "ffffffff81000400 T two_words_\n"
				    "ffffffff81000400 T alias\n"
				    "ffffffff81100010 T trace_mark\n"
				    "ffffffffa0000000 T late\n"
				    "ffffffffa0000040 T _etext\n");
}

TEST(a_declared_symbol_keeps_its_name_and_its_bytes)
{
	RIG();
	declare("_stext", 0xffffffff81000000, 0x200000);
	ck_assert_str_eq(symbols(), "ffffffff81000000 T _stext\n"
				    "ffffffff81000000 T _text\n"
				    "ffffffff82000000 T _etext\n");
}

TEST(addresses_are_hidden_from_those_who_may_not_profile_the_kernel)
{
	struct perfsim_machine *machine = RIG();

	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, 2));
	assert_contains(symbols(), "ffffffff81000000 T _text\n");
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 1000, 0));
	assert_contains(symbols(), "0000000000000000 T _text\n");
	ck_assert(!strstr(symbols(), "ffff"));
	assert_ok(perfsim_machine_set(machine, PERFSIM_PARANOID, 1));
	assert_contains(symbols(), "ffffffff81000000 T _text\n");
}

TEST(the_build_id_changes_with_the_symbols)
{
	struct perfsim_machine *machine = RIG();
	char before[37], after[37];

	ck_assert_int_eq(perfsim_file_read(machine, "/sys/kernel/notes", before, 37), 36);
	ck_assert_mem_eq(before, "\4\0\0\0\24\0\0\0\3\0\0\0GNU", 16);
	declare("more", 0xffffffff81000400, 0x40);
	ck_assert_int_eq(perfsim_file_read(machine, "/sys/kernel/notes", after, 37), 36);
	ck_assert_mem_ne(before + 16, after + 16, 20);
}
