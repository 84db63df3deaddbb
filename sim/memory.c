/*
 * Declared memory and kernel symbols. Linux: the page tables as mm/maccess.c sees them, and
 * kallsyms. Nothing is ever removed, so readers need neither a lock nor a grace period.
 */
#include "sim/memory.h"

#include "sim/alloc.h"
#include "sim/cancel.h"

#include <inttypes.h>
#include <string.h>

struct region {
	struct memory_symbol span; /* with no name, for readable memory */
	const char *bytes;
	struct index_node by_end; /* under its last address */
};

struct symbol {
	struct region region;
	struct index_node by_name;
	char name[];
};

int perfsim_memory_create(struct perfsim_memory **memory)
{
	if (!memory)
		return refuse(EINVAL, "there is nowhere to put the new address space");
	*memory = sim_alloc(sizeof(**memory));
	if (!*memory)
		return -ENOMEM;
	pthread_mutex_init(&(*memory)->adding, NULL);
	return 0;
}

static void free_regions(const struct index *regions)
{
	index_for_each_safe(region, regions, struct region, by_end)
		sim_free(region);
}

void perfsim_memory_destroy(struct perfsim_memory *memory)
{
	if (!memory)
		return;
	free_regions(&memory->readable[PERFSIM_SPACE_KERNEL]);
	free_regions(&memory->readable[PERFSIM_SPACE_USER]);
	free_regions(&memory->symbols);
	pthread_mutex_destroy(&memory->adding);
	sim_free(memory);
}

/* Of the regions that end at @address or later, the first. */
static const struct region *region_from(const struct index *regions, uint64_t address)
{
	return index_entry(index_from(regions, address), struct region, by_end);
}

static const struct region *region_at(const struct index *regions, uint64_t address)
{
	const struct region *region = region_from(regions, address);

	return region && region->span.start <= address ? region : NULL;
}

static uint64_t last_address(const struct memory_symbol *span)
{
	return span->start + span->size - 1;
}

static int check_span(const struct index *regions, const struct memory_symbol *span)
{
	if (!span->start || !span->size || span->size - 1 > UINT64_MAX - span->start)
		return refuse(EINVAL,
			      "%" PRIu64 " bytes at %#" PRIx64
			      ": a range must not be empty, include address 0 or wrap around",
			      span->size, span->start);
	if (regions->count == PERFSIM_MAX_RANGES)
		return refuse(ENOSPC, "there are at most %d %s", PERFSIM_MAX_RANGES,
			      span->name ? "symbols" : "ranges in a space");

	const struct region *next = region_from(regions, span->start);

	if (!next || next->span.start > last_address(span))
		return 0;
	if (span->name && next->span.start == span->start && next->span.size == span->size)
		return 0; /* an alias */
	return refuse(EEXIST, "the range at %#" PRIx64 " overlaps %s at %#" PRIx64, span->start,
		      next->span.name ?: "the one", next->span.start);
}

static int add_readable(struct index *regions, struct memory_symbol span, const void *bytes)
{
	const int error = check_span(regions, &span);

	if (error)
		return error;

	struct region *region = sim_alloc(sizeof(*region));

	if (!region)
		return -ENOMEM;
	region->span = span;
	region->bytes = bytes;
	index_add(regions, &region->by_end, last_address(&span));
	return 0;
}

static int add_symbol(struct perfsim_memory *memory, struct memory_symbol span)
{
	const size_t length = strlen(span.name);
	const int error = check_span(&memory->symbols, &span);

	if (error)
		return error;
	if (memory_symbol_named(memory, span.name, length))
		return refuse(EEXIST, "there is already a symbol called %s", span.name);

	struct symbol *symbol = sim_alloc(sizeof(*symbol) + length + 1);

	if (!symbol)
		return -ENOMEM;
	span.name = memcpy(symbol->name, span.name, length + 1);
	symbol->region.span = span;
	index_add(&memory->symbols, &symbol->region.by_end, last_address(&span));
	index_add(&memory->names, &symbol->by_name, index_hash(0, span.name, length));
	return 0;
}

int perfsim_memory_declare(struct perfsim_memory *memory, enum perfsim_space space,
			   uint64_t address, const void *bytes, size_t size)
{
	if (!memory || !bytes)
		return refuse(EINVAL, "a range needs an address space and bytes to back it");
	if (space != PERFSIM_SPACE_KERNEL && space != PERFSIM_SPACE_USER)
		return refuse(EINVAL, "space %d is neither the kernel's nor the user's", space);

	CANCEL_HELD();
	pthread_mutex_lock(&memory->adding);

	const int error = add_readable(&memory->readable[space],
				       (struct memory_symbol){ NULL, address, size }, bytes);

	pthread_mutex_unlock(&memory->adding);
	return error;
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

	CANCEL_HELD();
	pthread_mutex_lock(&memory->adding);

	const int error = add_symbol(memory, (struct memory_symbol){ name, start, size });

	pthread_mutex_unlock(&memory->adding);
	return error;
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
	if (!memory)
		return NULL;
	index_for_each_with(symbol, &memory->names, index_hash(0, name, length), struct symbol,
			    by_name)
		if (strlen(symbol->name) == length && !memcmp(symbol->name, name, length))
			return &symbol->region.span;
	return NULL;
}

const struct memory_symbol *memory_symbol_at(const struct perfsim_memory *memory, uint64_t address)
{
	const struct region *region = memory ? region_at(&memory->symbols, address) : NULL;

	return region ? &region->span : NULL;
}

const struct memory_symbol *memory_symbol_after(const struct perfsim_memory *memory,
						const struct memory_symbol *symbol)
{
	const struct index_node *node =
		symbol	 ? index_next(&container_of(symbol, struct region, span)->by_end)
		: memory ? index_first(&memory->symbols)
			 : NULL;

	return node ? &index_entry(node, struct region, by_end)->span : NULL;
}
