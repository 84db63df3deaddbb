/*
 * The memory that an answer may touch: its variables, its stack, its blocks, and what the checker
 * lends it. Anything else fails the run before it is touched. Linux: KASAN.
 */
#include "src/cli/lab/answer.h"
#include "src/cli/lab/run.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum {
	MAX_LOANS = 256,
	MAX_BLOCKS = 100000,
	MAX_HEAP = 256 << 20,
	MARGIN = 64, /* an access this near to a loan or a block is taken as meant for it */
};

struct loan {
	const char *name;
	const char *start;
	size_t size;
	unsigned int flags;
	int rule;
};

/* It stays until the run ends, so that a late use is seen for what it is. */
struct block {
	char *start;
	size_t size;
	int allocated_at, freed_at; /* lines */
	int freed_by;
	bool is_freed;
};

static struct loan loans[MAX_LOANS];
static struct block blocks[MAX_BLOCKS];
static size_t loan_count, block_count, heap_size;

void memory_reset(void)
{
	while (block_count)
		free(blocks[--block_count].start - MARGIN);
	loan_count = heap_size = 0;
}

static void end_loans(const void *start, size_t size, bool of_any_size)
{
	size_t kept = 0;

	for (size_t i = 0; i < loan_count; i++)
		if (loans[i].start != start || (!of_any_size && loans[i].size != size))
			loans[kept++] = loans[i];
	loan_count = kept;
}

void lab_lend(const char *name, const void *start, size_t size, unsigned int flags, int rule)
{
	end_loans(start, size, false);
	if (loan_count == MAX_LOANS) {
		verdict_give("error", "The checker has more than %d loans.", MAX_LOANS);
		process_end();
	}
	loans[loan_count++] = (struct loan){ name, start, size, flags, rule };
}

void lab_take_back(const void *start)
{
	end_loans(start, 0, true);
}

static const struct loan *find_loan(const void *start, size_t size)
{
	for (size_t i = loan_count; i--;)
		if (is_within(start, size, loans[i].start, loans[i].size))
			return &loans[i];
	return NULL;
}

static bool is_near(const void *address, const char *start, size_t size)
{
	return (uintptr_t)address - ((uintptr_t)start - MARGIN) < size + 2 * MARGIN;
}

static struct block *block_near(const void *address)
{
	for (size_t i = block_count; i--;)
		if (is_near(address, blocks[i].start, blocks[i].size))
			return &blocks[i];
	return NULL;
}

static struct words name_of_block(const struct block *block)
{
	struct words name;

	snprintf(name.text, sizeof(name.text), "block %td", block - blocks + 1);
	return name;
}

static struct words name_of_part(const char *whole, size_t whole_size, size_t offset, size_t size)
{
	struct words name;

	if (offset || (size && size < whole_size))
		snprintf(name.text, sizeof(name.text), "byte %zu of %.120s", offset, whole);
	else
		snprintf(name.text, sizeof(name.text), "%.120s", whole);
	return name;
}

struct words memory_name(const void *address, size_t size)
{
	const struct loan *loan = find_loan(address, size ?: 1);
	const struct block *block = block_near(address);
	const char *byte = address;
	size_t offset;
	const struct answer_symbol *variable = answer_variable(address, &offset);

	if (loan)
		return name_of_part(loan->name, loan->size, byte - loan->start, size);
	if (variable)
		return name_of_part(variable->name, variable->size, offset, size);
	if (block && byte >= block->start)
		return name_of_part(name_of_block(block).text, block->size, byte - block->start,
				    size);
	return calls_have_on_stack(address, size) ? (struct words){ "a local variable" }
						  : (struct words){ "" };
}

static const char *verb_of(const struct access *access)
{
	return access->writes ? "writes" : "reads";
}

static void __attribute__((noreturn)) fail_outside(const struct access *access, const char *name,
						   const void *start, size_t size, int rule)
{
	fail_at_line("bad-access", rule, "%s outside %s: %zu byte%s at offset %td, and it has %zu.",
		     verb_of(access), name, access->size, access->size == 1 ? "" : "s",
		     (const char *)access->address - (const char *)start, size);
}

static void __attribute__((noreturn)) fail_freed(const char *verb, const struct block *block)
{
	fail_at_line("use-after-free", 0,
		     "%s %s, which line %d allocated and CPU %d has freed at line %d.", verb,
		     name_of_block(block).text, block->allocated_at, block->freed_by,
		     block->freed_at);
}

static void check_block(const struct access *access, const struct block *block)
{
	if (block->is_freed)
		fail_freed(verb_of(access), block);
	if (!is_within(access->address, access->size, block->start, block->size))
		fail_outside(access, name_of_block(block).text, block->start, block->size, 0);
}

/* What libc's macros touch: errno, the streams, and the tables of <ctype.h>. */
static bool is_of_libc(const struct access *access)
{
	const void *const variables[] = { &stdout, &stderr, __ctype_b_loc(), __ctype_tolower_loc(),
					  __ctype_toupper_loc() };
	const void *start = access->address;
	const size_t size = access->size;

	if (start == &errno)
		return true;
	if (access->writes)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (start == variables[i])
			return true;
	/* Each table has the entries -128 to 255. */
	return is_within(start, size, *__ctype_b_loc() - 128, 384 * sizeof(uint16_t)) ||
	       is_within(start, size, *__ctype_tolower_loc() - 128, 384 * sizeof(int32_t)) ||
	       is_within(start, size, *__ctype_toupper_loc() - 128, 384 * sizeof(int32_t));
}

/* The loan that @address is in, or else is closest to, if it is near one. */
static const struct loan *loan_near(const void *address)
{
	const struct loan *loan = find_loan(address, 1);

	for (size_t distance = 1; !loan && distance <= MARGIN; distance++)
		loan = find_loan((void *)((uintptr_t)address - distance), 1)
			       ?: find_loan((void *)((uintptr_t)address + distance), 1);
	return loan;
}

static void __attribute__((noreturn)) fail_astray(const struct access *access)
{
	const struct loan *loan = loan_near(access->address);

	if (loan)
		fail_outside(access, loan->name, loan->start, loan->size, loan->rule);
	if ((uintptr_t)access->address < PERFSIM_PAGE_SIZE)
		fail_at_line("crash", 0, "%s through a null pointer.", verb_of(access));
	fail_at_line(
		"bad-access", 0,
		"%s memory that is not yours. Is an index too big, or a pointer stale or not set?",
		verb_of(access));
}

bool memory_check(const struct access *access)
{
	const struct call *call = this_call();
	const void *start = access->address;
	const struct loan *loan = find_loan(start, access->size);
	const struct answer_symbol *variable;
	const struct block *block;
	size_t offset;

	if (access->size > PTRDIFF_MAX)
		fail_at_line("bad-access", 0, "%s %td bytes: that size is below zero.",
			     verb_of(access), (ptrdiff_t)access->size);
	if (loan && access->writes && !(loan->flags & LEND_WRITABLE))
		fail_at_line("bad-access", loan->rule,
			     "writes to %s, which is not yours to change.",
			     memory_name(start, access->size).text);
	if (loan)
		return loan->flags & LEND_SHARED;
	if (is_within(start, access->size, call->stack_bottom,
		      call->stack_top - call->stack_bottom))
		return false;
	if ((variable = answer_variable(start, &offset))) {
		if (access->size > variable->size - offset)
			fail_outside(access, variable->name, (const char *)start - offset,
				     variable->size, 0);
		return true;
	}
	if (!access->writes && answer_holds(start, access->size))
		return false; /* a constant */
	if ((block = block_near(start)))
		check_block(access, block);
	if (block || calls_have_on_stack(start, access->size))
		return true;
	if (!is_of_libc(access))
		fail_astray(access);
	return false;
}

bool lab_owns(const void *start, size_t size)
{
	const struct loan *loan = find_loan(start, size);
	const struct block *block = block_near(start);
	size_t offset;
	const struct answer_symbol *variable = answer_variable(start, &offset);

	if (loan)
		return loan->flags & LEND_WRITABLE;
	if (variable)
		return size <= variable->size - offset;
	return block && !block->is_freed && is_within(start, size, block->start, block->size);
}

void *memory_allocate(size_t size, int fill)
{
	const int rule = current_attack ? current_attack->rule_against_allocating : 0;

	if (rule)
		fail_at_line("rule", rule,
			     "allocates memory, which code that runs in a hit may not do.");
	kernel_might_sleep("an allocation");
	if (size > MAX_HEAP - heap_size || block_count == MAX_BLOCKS)
		fail_at_line("crash", 0,
			     "allocates too much: a run may have %d blocks, of %d MiB in all.",
			     MAX_BLOCKS, MAX_HEAP >> 20);

	struct block *block = &blocks[block_count++];

	*block = (struct block){ .start = (char *)cli_allocated(malloc(size + 2 * MARGIN)) + MARGIN,
				 .size = size,
				 .allocated_at = lab_line() };
	heap_size += size;
	attack_spend(size / 4096);
	lab_note("Line %d allocates block %zu, of %zu bytes.", lab_line(), block_count, size);
	return memset(block->start, fill, size);
}

static struct block *block_to_free(const void *start)
{
	struct block *block = block_near(start);

	if (!block || block->start != start)
		fail_at_line("bad-access", 0, "frees something that is not an allocated block.");
	if (block->is_freed)
		fail_freed("frees", block);
	return block;
}

size_t memory_size(const void *start)
{
	return block_to_free(start)->size;
}

void memory_free(const void *start)
{
	if (!start)
		return;
	call_step();

	struct block *block = block_to_free(start);

	block->is_freed = true;
	block->freed_at = lab_line();
	block->freed_by = perfsim_current_cpu();
	lab_note("Line %d frees %s.", lab_line(), name_of_block(block).text);
}

void lab_expect_all_freed(int rule)
{
	for (const struct block *block = blocks; block < blocks + block_count; block++)
		if (!block->is_freed)
			lab_fail(rule, "Nothing frees %s, which line %d allocated.",
				 name_of_block(block).text, block->allocated_at);
}
