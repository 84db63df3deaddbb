/*
 * Declared memory and kernel symbols. Linux: the page tables as mm/maccess.c sees them, and
 * kallsyms. Each list only grows, at its tail, so readers need neither a lock nor a grace period.
 */
#include "sim/memory.h"

#include "sim/alloc.h"

#include <inttypes.h>
#include <string.h>

struct region {
	struct region *next;
	struct memory_symbol span; /* with no name, for readable memory */
	const char *bytes;
	char name[];
};

struct perfsim_memory {
	struct region *readable[PERFSIM_SPACE_USER + 1];
	struct region *symbols;
	perfsim_read_user_fn *read_user;
	void *read_user_data;
};

int perfsim_memory_create(struct perfsim_memory **memory)
{
	if (!memory)
		return refuse(EINVAL, "there is nowhere to put the new address space");
	*memory = sim_alloc(sizeof(**memory));
	return *memory ? 0 : -ENOMEM;
}

static void free_regions(struct region *region)
{
	while (region) {
		struct region *next = region->next;

		sim_free(region);
		region = next;
	}
}

void perfsim_memory_destroy(struct perfsim_memory *memory)
{
	if (!memory)
		return;
	free_regions(memory->readable[PERFSIM_SPACE_KERNEL]);
	free_regions(memory->readable[PERFSIM_SPACE_USER]);
	free_regions(memory->symbols);
	sim_free(memory);
}

static bool covers(const struct memory_symbol *span, uint64_t address)
{
	return address - span->start < span->size;
}

static int check_conflict(const struct memory_symbol *old, const struct memory_symbol *added)
{
	if (added->name && !strcmp(old->name, added->name))
		return refuse(EEXIST, "there is already a symbol called %s", old->name);
	if (added->name && old->start == added->start && old->size == added->size)
		return 0;
	if (covers(old, added->start) || covers(added, old->start))
		return refuse(EEXIST, "the range at %#" PRIx64 " overlaps %s at %#" PRIx64,
			      added->start, old->name ? old->name : "the one", old->start);
	return 0;
}

static int append(struct region **link, struct memory_symbol span, const void *bytes)
{
	const size_t name_size = span.name ? strlen(span.name) + 1 : 0;
	struct region *added;

	if (!span.start || !span.size || span.size - 1 > UINT64_MAX - span.start)
		return refuse(EINVAL,
			      "%" PRIu64 " bytes at %#" PRIx64
			      ": a range must not be empty, include address 0 or wrap around",
			      span.size, span.start);
	added = sim_alloc(sizeof(*added) + name_size);
	if (!added)
		return -ENOMEM;
	if (span.name)
		span.name = memcpy(added->name, span.name, name_size);
	added->span = span;
	added->bytes = bytes;

	for (;;) {
		struct region *old = load_acquire(*link);
		int error;

		/* Pairs with load_acquire() in every walk. The loser of a race checks on. */
		if (!old && __atomic_compare_exchange_n(link, &old, added, false, __ATOMIC_ACQ_REL,
							__ATOMIC_ACQUIRE))
			return 0;
		error = check_conflict(&old->span, &span);
		if (error) {
			sim_free(added);
			return error;
		}
		link = &old->next;
	}
}

int perfsim_memory_declare(struct perfsim_memory *memory, enum perfsim_space space,
			   uint64_t address, const void *bytes, size_t size)
{
	if (!memory || !bytes)
		return refuse(EINVAL, "a range needs an address space and bytes to back it");
	if (space != PERFSIM_SPACE_KERNEL && space != PERFSIM_SPACE_USER)
		return refuse(EINVAL, "space %d is neither the kernel's nor the user's", space);
	return append(&memory->readable[space],
		      (struct memory_symbol){ .start = address, .size = size }, bytes);
}

int perfsim_memory_on_user_read(struct perfsim_memory *memory, perfsim_read_user_fn *read,
				void *data)
{
	if (!memory)
		return refuse_null("the address space");
	memory->read_user = read;
	memory->read_user_data = data;
	return 0;
}

int perfsim_memory_add_symbol(struct perfsim_memory *memory, const char *name, uint64_t start,
			      uint64_t size)
{
	if (!memory || !name || !*name)
		return refuse(EINVAL, "a symbol needs an address space and a name");
	return append(&memory->symbols, (struct memory_symbol){ name, start, size }, NULL);
}

static const struct region *region_at(struct region *const *list, uint64_t address)
{
	const struct region *region = load_acquire(*list);

	while (region && !covers(&region->span, address))
		region = load_acquire(region->next);
	return region;
}

/* Copy from one range, or what the caller supplies. Returns how many bytes that was. */
static size_t copy_piece(const struct perfsim_memory *memory, enum perfsim_space space,
			 uint64_t address, char *to, size_t size, bool stop_at_nul)
{
	const struct region *region = region_at(&memory->readable[space], address);

	if (!region)
		return space == PERFSIM_SPACE_USER && memory->read_user
			       ? memory->read_user(address, to, size, memory->read_user_data)
			       : 0;

	const size_t skip = address - region->span.start;

	size = min_u64(size, region->span.size - skip);
	if (stop_at_nul)
		size = min_u64(size, strnlen(region->bytes + skip, size) + 1);
	memcpy(to, region->bytes + skip, size);
	return size;
}

/* Copies across neighbouring ranges. Returns the number of bytes before the NUL, or @size. */
static ssize_t copy_out(const struct perfsim_memory *memory, enum perfsim_space space,
			uint64_t address, char *to, size_t size, bool stop_at_nul)
{
	size_t done = 0;

	while (done < size) {
		const size_t piece = memory ? copy_piece(memory, space, address + done, to + done,
							 size - done, stop_at_nul)
					    : 0;
		const size_t length = stop_at_nul ? strnlen(to + done, piece) : piece;

		if (!piece)
			return -EFAULT;
		done += length;
		if (length < piece)
			break;
	}
	return done;
}

int memory_read(const struct perfsim_memory *memory, enum perfsim_space space, uint64_t address,
		void *to, size_t size)
{
	return copy_out(memory, space, address, to, size, false) < 0 ? -EFAULT : 0;
}

ssize_t memory_read_string(const struct perfsim_memory *memory, enum perfsim_space space,
			   uint64_t address, char *to, size_t size)
{
	ssize_t length = copy_out(memory, space, address, to, size, true);

	if (length < 0)
		return length;
	length = min_u64(length, size - 1);
	to[length] = '\0';
	return length;
}

const struct memory_symbol *memory_symbol_named(const struct perfsim_memory *memory,
						const char *name, size_t length)
{
	const struct region *region = memory ? load_acquire(memory->symbols) : NULL;

	for (; region; region = load_acquire(region->next))
		if (strlen(region->name) == length && !memcmp(region->name, name, length))
			return &region->span;
	return NULL;
}

const struct memory_symbol *memory_symbol_at(const struct perfsim_memory *memory, uint64_t address)
{
	const struct region *region = memory ? region_at(&memory->symbols, address) : NULL;

	return region ? &region->span : NULL;
}
