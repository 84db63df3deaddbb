/*
 * mmap() and munmap() of a ring or an AUX area. The pages are ours and not the simulator's, so that
 * a reader can go on using them after the machine is destroyed. Linux: perf_mmap_vmops.
 */
#include "src/user/intercept/mapping.h"
#include "src/user/intercept/file.h"

#include <stdlib.h>

/* Pages, with a reference for the simulator and one for each mapping. */
struct area {
	void *memory;
	size_t length;
	uint32_t references;
	struct cds_list_head node;
};

struct mapping {
	char *address;
	size_t length;
	struct file *file;
	struct area *area; /* NULL if the test had mapped the ring before, through the library */
	struct cds_list_head node;
};

static CDS_LIST_HEAD(areas);
static CDS_LIST_HEAD(mappings);
static uint32_t mapping_count;
static __thread bool is_mapping;

void *mapping_supply_ring(size_t length)
{
	struct area *area = is_mapping ? malloc(sizeof(*area)) : NULL;

	if (!area)
		return NULL;

	void *memory = REAL(mmap)(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);

	if (memory == MAP_FAILED) {
		free(area);
		return NULL;
	}
	*area = (struct area){ .memory = memory, .length = length, .references = 1 };
	tables_lock();
	list_append(&area->node, &areas);
	tables_unlock();
	return memory;
}

/* Needs the lock. */
static struct area *find_area(const void *memory)
{
	struct area *area;

	cds_list_for_each_entry(area, &areas, node)
		if (area->memory == memory)
			return area;
	return NULL;
}

static void put_area(struct area *area)
{
	tables_lock();

	const bool is_last = !--area->references;

	if (is_last)
		list_remove(&area->node);
	tables_unlock();
	if (is_last) {
		REAL(munmap)(area->memory, area->length);
		free(area);
	}
}

bool mapping_release_ring(const void *memory)
{
	tables_lock();

	struct area *area = find_area(memory);

	tables_unlock();
	if (area)
		put_area(area);
	return area != NULL;
}

static void add_mapping(struct mapping *mapping)
{
	file_hold(mapping->file);
	tables_lock();
	mapping->area = find_area(mapping->address);
	if (mapping->area)
		mapping->area->references++;
	cds_list_add(&mapping->node, &mappings);
	WRITE_ONCE(mapping_count, mapping_count + 1);
	tables_unlock();
}

static int map(struct file *file, size_t length, int prot, int flags, off_t offset, void **address)
{
	if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))
		return decline(EOPNOTSUPP, "a ring cannot be mapped at a fixed address");

	struct mapping *mapping = malloc(sizeof(*mapping));
	int error = mapping ? file_enter(file) : decline(ENOMEM, "out of memory");

	if (!error) {
		is_mapping = true;
		error = perfsim_event_mmap(file->event, length, prot, flags, offset, address);
		is_mapping = false;
		if (!error) {
			*mapping = (struct mapping){ .address = *address,
						     .length = round_up(length, PERFSIM_PAGE_SIZE),
						     .file = file };
			add_mapping(mapping);
		}
		file_leave(file);
	}
	if (error)
		free(mapping);
	return error;
}

INTERCEPT(void *, mmap, void *address, size_t length, int prot, int flags, int fd, off_t offset)
{
	struct file *file = flags & MAP_ANONYMOUS ? NULL : file_get(fd);

	if (!file)
		return REAL(mmap)(address, length, prot, flags, fd, offset);

	const int error = map(file, length, prot, flags, offset, &address);

	file_put(file);
	return libc_result(error) ? MAP_FAILED : address;
}
ALIAS(mmap64, mmap);

/* Take the mapping of exactly that range out of the list, if there is one. Returns 0 or -EINVAL. */
static int take_mapping(uintptr_t start, size_t length, struct mapping **taken)
{
	struct mapping *mapping;
	int error = 0;

	tables_lock();
	cds_list_for_each_entry(mapping, &mappings, node) {
		const uintptr_t ours = (uintptr_t)mapping->address;

		if (start >= ours + mapping->length || ours >= start + length)
			continue;
		if (start == ours && length == mapping->length) {
			list_remove(&mapping->node);
			WRITE_ONCE(mapping_count, mapping_count - 1);
			*taken = mapping;
		} else {
			error = -EINVAL;
		}
		break;
	}
	tables_unlock();
	return error ? decline(EINVAL, "a ring is unmapped whole, and by itself") : 0;
}

INTERCEPT(int, munmap, void *address, size_t length)
{
	struct mapping *mapping = NULL;

	if (READ_ONCE(mapping_count) &&
	    libc_result(take_mapping((uintptr_t)address, round_up(length, PERFSIM_PAGE_SIZE),
				     &mapping)))
		return -1;
	if (!mapping)
		return REAL(munmap)(address, length);

	if (!file_enter(mapping->file)) {
		perfsim_event_munmap(mapping->file->event, address);
		file_leave(mapping->file);
	}
	if (mapping->area)
		put_area(mapping->area);
	file_put(mapping->file);
	free(mapping);
	return 0;
}
