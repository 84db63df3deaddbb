/*
 * Fetching a probe's arguments from registers and memory, any of which may be unreadable.
 * Linux: process_fetch_insn() and store_trace_args().
 */
#include "src/kernel/trace/fetch.h"
#include "sim/memory.h"

#include <string.h>

#define MAX_STRING_SIZE 4096

/* Linux's TASK_SIZE: an address below it is a user's. */
#define USER_END 0x7ffffffff000ULL

const struct convention *fetch_convention(const struct perfsim_machine *machine)
{
	static const struct convention x86 = { .arguments = { 5, 4, 3, 2, 16, 17 },
					       .ip = 8,
					       .register_count = 24,
					       .breakpoint_size = 1 };
	static const struct convention arm = { .arguments = { 0, 1, 2, 3, 4, 5 },
					       .ip = 32,
					       .register_count = 33 };

	return machine->options.profile == PERFSIM_PROFILE_ARM ? &arm : &x86;
}

/* Kernel memory can be declared at any address, so it is tried before the user's. */
static enum perfsim_space space_of(const struct perfsim_memory *memory, uint64_t address)
{
	char byte;

	return address < USER_END && memory_read(memory, PERFSIM_SPACE_KERNEL, address, &byte, 1)
		       ? PERFSIM_SPACE_USER
		       : PERFSIM_SPACE_KERNEL;
}

/* Both of our hosts are little-endian, so a number's first bytes are its low ones. */
static bool read_number(const struct perfsim_memory *memory, uint64_t address, size_t size,
			uint64_t *number)
{
	*number = 0;
	return !memory_read(memory, space_of(memory, address), address, number, size);
}

static uint64_t first_value(const struct perfsim_fetch *fetch, const struct fetch_state *state)
{
	switch (fetch->source) {
	case PERFSIM_FETCH_ARGUMENT:
		return state->arguments[fetch->value - 1];
	case PERFSIM_FETCH_REGISTER:
		return state->regs[fetch->value];
	case PERFSIM_FETCH_RETURN_VALUE:
		return state->regs[fetch_convention(state->task->machine)->result];
	default:
		return fetch->value;
	}
}

/* Follow the pointers, up to the address of the last read; with no depth, to the value itself. */
static bool follow(const struct perfsim_fetch *fetch, const struct fetch_state *state,
		   uint64_t *value)
{
	*value = first_value(fetch, state);
	for (unsigned int level = 0; level < fetch->depth; level++) {
		if (level &&
		    !read_number(state->task->machine->memory, *value, sizeof(*value), value))
			return false;
		*value += fetch->offsets[level];
	}
	return true;
}

static uint64_t fetch_number(const struct fetch *fetch, const struct fetch_state *state)
{
	uint64_t value;

	if (!follow(&fetch->given, state, &value) ||
	    (fetch->given.depth &&
	     !read_number(state->task->machine->memory, value, fetch->type->size, &value)))
		return 0;
	return value;
}

struct string {
	char text[PERFSIM_MAX_RECORD_SIZE + 1];
	size_t room;   /* that the record sets aside for it */
	size_t length; /* that it would take, with its terminator */
	bool is_reached;
};

/*
 * Linux stops measuring a string at MAX_STRING_SIZE, but copies as much as the record has room for.
 * So a longer one takes the room of those after it.
 */
static void fetch_string(const struct fetch *fetch, const struct fetch_state *state,
			 struct string *string, size_t limit)
{
	const struct perfsim_memory *memory = state->task->machine->memory;
	enum perfsim_space space = PERFSIM_SPACE_KERNEL;
	ssize_t length = -EFAULT;
	uint64_t address;

	string->is_reached = follow(&fetch->given, state, &address);
	if (fetch->given.source == PERFSIM_FETCH_COMM) {
		length = (ssize_t)strlen(state->task->comm);
		memcpy(string->text, state->task->comm, length + 1);
	} else if (string->is_reached && limit) {
		space = fetch->type->is_user ? PERFSIM_SPACE_USER : space_of(memory, address);
		length = memory_read_string(memory, space, address, string->text, limit);
	}

	const size_t size = length < 0 ? 0 : length + 1;

	string->room = min_u64(size, MAX_STRING_SIZE + (space == PERFSIM_SPACE_USER));
	/* Linux's copy from user memory does not count the terminator of an empty string. */
	string->length = !length && space == PERFSIM_SPACE_USER ? 0 : size;
}

static void store_location(char *field, size_t offset, size_t length)
{
	const uint32_t location = length << 16 | offset;

	memcpy(field, &location, sizeof(location));
}

static size_t measure(const struct fetch *fetches, size_t count, const struct fetch_state *state,
		      struct string *string)
{
	size_t size = 0;

	for (const struct fetch *fetch = fetches; fetch < fetches + count; fetch++) {
		if (fetch->type->is_string) {
			fetch_string(fetch, state, string, MAX_STRING_SIZE + 1);
			size += string->room;
		}
	}
	return size;
}

size_t fetch_store(const struct fetch *fetches, size_t count, const struct fetch_state *state,
		   char *record, size_t fixed_size)
{
	struct string string;
	const size_t end = min_u64(fixed_size + measure(fetches, count, state, &string),
				   PERFSIM_MAX_RECORD_SIZE + 1);
	size_t used = fixed_size;

	memset(record + fixed_size, 0, end - fixed_size);
	for (const struct fetch *fetch = fetches; fetch < fetches + count; fetch++) {
		if (!fetch->type->is_string) {
			const uint64_t number = fetch_number(fetch, state);

			memcpy(record + fetch->offset, &number, fetch->type->size);
			continue;
		}
		fetch_string(fetch, state, &string, end - used);

		/* It may have grown since it was measured. */
		const size_t length = min_u64(string.length, end - used);

		if (length)
			memcpy(record + used, string.text, length - 1);
		/* Linux gives a string whose pointer was unreadable all the room left. */
		store_location(record + fetch->offset, used,
			       string.is_reached ? length : end - used);
		used += length;
	}
	return end;
}
