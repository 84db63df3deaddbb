/*
 * Fetching a probe's arguments from registers and memory, any of which may be unreadable.
 * Linux: process_fetch_insn() and store_trace_args().
 */
#include "src/kernel/trace/dynamic/fetch.h"
#include "sim/memory.h"
#include "src/kernel/trace/registry.h"

#include <string.h>

#define MAX_STRING_SIZE 4096
#define MAX_UPROBE_DATA 4096 /* bytes of all its fetches together */
#define WORD sizeof(uint64_t)

/* Linux's TASK_SIZE: an address below it is a user's. */
#define USER_END 0x7ffffffff000ULL

const struct convention *fetch_convention(const struct perfsim_machine *machine)
{
	static const char *const x86_names[] = {
		"ax",	 "bx",	"cx",  "dx",  "si",  "di",  "bp",      "sp", "ip",
		"flags", "cs",	"ss",  "",    "",    "",    "",	       "r8", "r9",
		"r10",	 "r11", "r12", "r13", "r14", "r15", "orig_ax", NULL,
	};
	static const char *const arm_names[] = {
		"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	    "x7",  "x8",
		"x9",  "x10", "x11", "x12", "x13", "x14", "x15",    "x16", "x17",
		"x18", "x19", "x20", "x21", "x22", "x23", "x24",    "x25", "x26",
		"x27", "x28", "x29", "x30", "sp",  "pc",  "pstate", NULL,
	};
	static const struct convention x86 = { .arguments = { 5, 4, 3, 2, 16, 17 },
					       .argument_count = 6,
					       .ip = 8,
					       .sp = 7,
					       .register_count = 24,
					       .breakpoint_size = 1,
					       .has_stack_arguments = true,
					       .names = x86_names };
	static const struct convention arm = { .arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
					       .argument_count = 8,
					       .ip = 32,
					       .sp = 31,
					       .register_count = 33,
					       .names = arm_names };

	/* Real programs are the host's, whatever PMU they are shown. */
	return machine->options.profile == PERFSIM_PROFILE_ARM &&
			       !kernel_of(machine)->registry->probe_host
		       ? &arm
		       : &x86;
}

struct fetcher {
	const struct fetch_state *state;
	const struct perfsim_memory *memory;
	const struct convention *convention;
	bool is_user;
	char string[PERFSIM_MAX_RECORD_SIZE + 1]; /* the last that was fetched */
};

/* Kernel memory can be declared at any address, so it is tried before the user's. */
static enum perfsim_space space_of(const struct fetcher *fetcher, uint64_t address, bool is_user)
{
	char byte;

	return is_user || fetcher->is_user ||
			       (address < USER_END &&
				memory_read(fetcher->memory, PERFSIM_SPACE_KERNEL, address, &byte,
					    1))
		       ? PERFSIM_SPACE_USER
		       : PERFSIM_SPACE_KERNEL;
}

static uint64_t stack_pointer(const struct fetcher *fetcher)
{
	return fetcher->state->frame->regs[fetcher->convention->sp];
}

/* Both of our hosts are little-endian, so a number's first bytes are its low ones. */
static bool read_number(const struct fetcher *fetcher, uint64_t address, bool is_user, size_t size,
			uint64_t *number)
{
	const struct perfsim_frame *frame = fetcher->state->frame;
	const uint64_t in_stack = address - stack_pointer(fetcher);

	*number = 0;
	if (in_stack < frame->stack_size && size <= frame->stack_size - in_stack &&
	    (fetcher->is_user || !is_user)) {
		memcpy(number, (const char *)frame->stack + in_stack, size);
		return true;
	}
	if (!memory_read(fetcher->memory, space_of(fetcher, address, is_user), address, number,
			 size))
		return true;
	*number = 0;
	return false;
}

static uint64_t stack_word(const struct fetcher *fetcher, uint64_t number)
{
	uint64_t word;

	read_number(fetcher, stack_pointer(fetcher) + number * WORD, false, WORD, &word);
	return word;
}

/* The return address is the stack's first word, and further arguments follow it. */
static uint64_t argument(const struct fetcher *fetcher, uint64_t number)
{
	const struct convention *convention = fetcher->convention;

	if (number <= PERFSIM_CALL_ARGUMENTS)
		return fetcher->state->arguments[number - 1];
	if (number <= convention->argument_count)
		return fetcher->state->frame->regs[convention->arguments[number - 1]];
	return convention->has_stack_arguments
		       ? stack_word(fetcher, number - convention->argument_count)
		       : 0;
}

static uint64_t first_value(const struct fetcher *fetcher, const struct fetch *fetch)
{
	const uint64_t *regs = fetcher->state->frame->regs;

	switch (fetch->source) {
	case FROM_REGISTER:
		/* After a user's trap, orig_ax says that it was no system call. */
		if (fetch->value == fetcher->convention->register_count)
			return fetcher->is_user ? UINT64_MAX : 0;
		return regs[fetch->value];
	case FROM_ARGUMENT:
		return argument(fetcher, fetch->value);
	case FROM_RESULT:
		return regs[fetcher->convention->result];
	case FROM_STACK_POINTER:
		return stack_pointer(fetcher);
	case FROM_STACK:
		return stack_word(fetcher, fetch->value);
	case FROM_FILE:
		return fetcher->state->file_start + fetch->value;
	default:
		return fetch->value;
	}
}

static bool is_user_level(const struct fetch *fetch, unsigned int depth)
{
	return depth && (fetch->user_levels >> (depth - 1) & 1);
}

/* Follow the pointers, up to the address of the last read; with no depth, to the value itself. */
static bool follow(const struct fetcher *fetcher, const struct fetch *fetch, uint64_t *value)
{
	*value = first_value(fetcher, fetch);
	for (unsigned int level = 0; level < fetch->depth; level++) {
		if (level &&
		    !read_number(fetcher, *value, is_user_level(fetch, level), WORD, value))
			return false;
		*value += fetch->offsets[level];
	}
	return true;
}

/* Make the last read too, of one @element of @size bytes. What cannot be read is 0. */
static bool fetch_number(const struct fetcher *fetcher, const struct fetch *fetch, size_t element,
			 size_t size, uint64_t *number)
{
	return follow(fetcher, fetch, number) &&
	       (!fetch->depth || read_number(fetcher, *number + element * size,
					     is_user_level(fetch, fetch->depth), size, number));
}

static void store_numbers(const struct fetcher *fetcher, const struct fetch *fetch, char *field)
{
	const size_t size = fetch->type->size;

	for (size_t element = 0; element < fetch_elements(fetch); element++) {
		uint64_t number;

		fetch_number(fetcher, fetch, element, size, &number);
		if (fetch->bit_width)
			number =
				number >> fetch->bit_offset & UINT64_MAX >> (64 - fetch->bit_width);
		memcpy(field + element * size, &number, size);
	}
}

struct string {
	size_t room;   /* that the record sets aside for it */
	size_t length; /* that it would take, with its terminator */
	bool is_reached;
};

/* A uprobe looks for a constant string in the user's memory, where it is not. */
static struct string own_string(struct fetcher *fetcher, const struct fetch *fetch, uint64_t value)
{
	struct text text = text_start(fetcher->string, sizeof(fetcher->string));

	if (fetch->source == FROM_COMM)
		text_printf(&text, "%s", fetcher->state->task->comm);
	else if (fetch->source != FROM_TEXT)
		fetch_print_symbol(&text, fetcher->memory, value);
	else if (!fetcher->is_user)
		text_append(&text, fetch->text + strlen("\\\""), fetch->value);
	else
		return (struct string){ .is_reached = true };

	const size_t size = min_u64(text.length + 1, sizeof(fetcher->string));

	return (struct string){ size, size, true };
}

/*
 * Linux stops measuring a string at MAX_STRING_SIZE, but copies as much as the record has room for.
 * So a longer one takes the room of those after it.
 */
static struct string fetch_string(struct fetcher *fetcher, const struct fetch *fetch,
				  size_t element, size_t limit)
{
	const bool is_user = fetch->type->is_user || is_user_level(fetch, fetch->depth);
	uint64_t address;

	if (!(fetch->count || fetch->type->is_symbol
		      ? fetch_number(fetcher, fetch, element, WORD, &address)
		      : follow(fetcher, fetch, &address)))
		return (struct string){ 0 };
	if (fetch->source >= FROM_COMM || fetch->type->is_symbol)
		return own_string(fetcher, fetch, address);

	const enum perfsim_space space = space_of(fetcher, address, is_user);
	const ssize_t length =
		limit ? memory_read_string(fetcher->memory, space, address, fetcher->string, limit)
		      : -EFAULT;
	const size_t size = length < 0 ? 0 : length + 1;

	if (fetcher->is_user)
		return (struct string){ size > MAX_STRING_SIZE ? 0 : size, size, true };
	/* A kprobe's copy from user memory does not count the terminator of an empty string. */
	return (struct string){ min_u64(size, MAX_STRING_SIZE + (space == PERFSIM_SPACE_USER)),
				!length && space == PERFSIM_SPACE_USER ? 0 : size, true };
}

/* One pointer that cannot be read loses a whole array its room. */
static size_t measure(struct fetcher *fetcher, const struct fetch *fetch)
{
	size_t room = 0;

	for (size_t element = 0; fetch->type->is_string && element < fetch_elements(fetch);
	     element++) {
		const struct string string =
			fetch_string(fetcher, fetch, element, MAX_STRING_SIZE + 1);

		if (!string.is_reached)
			return 0;
		room += string.room;
	}
	return room;
}

/* Put the strings of @fetch in @record, from @start to @end at most. Returns where they end. */
static size_t store_strings(struct fetcher *fetcher, const struct fetch *fetch, char *record,
			    size_t start, size_t end)
{
	size_t used = start;

	for (size_t element = 0; element < fetch_elements(fetch); element++) {
		const struct string string = fetch_string(fetcher, fetch, element, end - used);
		/* It may have grown since it was measured. */
		const size_t length = min_u64(string.length, end - used);
		/* Linux gives a string whose pointer was unreadable all the room left. */
		const uint32_t location = (string.is_reached ? length : end - used) << 16 | used;

		memcpy(record + fetch->offset + element * sizeof(location), &location,
		       sizeof(location));
		if (!string.is_reached)
			return start;
		if (length)
			*(char *)mempcpy(record + used, fetcher->string, length - 1) = '\0';
		used += length;
	}
	return used;
}

size_t fetches_store(const struct fetches *fetches, const struct fetch_state *state, char *record)
{
	if (!fetches->count)
		return fetches->fixed_size;

	const struct fetch *const first = fetches->each, *const last = first + fetches->count;
	size_t used = fetches->fixed_size, end = used;
	struct fetcher fetcher;

	fetcher.state = state;
	fetcher.memory = state->task->machine->memory;
	fetcher.convention = fetch_convention(state->task->machine);
	fetcher.is_user = fetches->is_user;
	for (const struct fetch *fetch = first; fetch < last; fetch++)
		end += measure(&fetcher, fetch);
	end = min_u64(end, fetches->is_user ? first->offset + MAX_UPROBE_DATA
					    : PERFSIM_MAX_RECORD_SIZE + 1);

	memset(record + first->offset, 0, end - first->offset);
	for (const struct fetch *fetch = first; fetch < last; fetch++) {
		if (fetch->type->is_string)
			used = store_strings(&fetcher, fetch, record, used, end);
		else
			store_numbers(&fetcher, fetch, record + fetch->offset);
	}
	return end;
}
