/*
 * The memory of the rings that mmap() makes. It is a memfd that the library and the program each
 * map, so the program's mapping has its own protection, and outlasts the machine.
 */
#include "src/intercept/rings.h"
#include "src/intercept/call.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct area {
	void *memory;
	size_t length;
	struct cds_list_head node;
};

static CDS_LIST_HEAD(areas);

/* The file of the ring that this thread has just made, or -1. */
static __thread long fresh = -1;

void *rings_supply(size_t length)
{
	struct area *area = call_is_in(SYS_mmap) ? malloc(sizeof(*area)) : NULL;

	if (!area)
		return NULL;
	fresh = memfd_create(SYS_EVENT_NAME, MFD_CLOEXEC);
	area->length = length;
	area->memory =
		ftruncate((int)fresh, (off_t)length)
			? MAP_FAILED
			: mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fresh, 0);
	if (area->memory == MAP_FAILED) {
		free(area);
		return NULL;
	}
	perfsim_private_lock();
	cds_list_add(&area->node, &areas);
	perfsim_private_unlock();
	return area->memory;
}

static struct area *find(const void *memory, bool takes)
{
	struct area *area, *found = NULL;

	perfsim_private_lock();
	cds_list_for_each_entry(area, &areas, node)
		if (area->memory == memory) {
			found = area;
			break;
		}
	if (found && takes)
		list_remove(&found->node);
	perfsim_private_unlock();
	return found;
}

bool rings_release(const void *memory)
{
	struct area *area = find(memory, true);

	if (!area)
		return false;
	munmap(area->memory, area->length);
	free(area);
	return true;
}

/* The file is not kept open, so a later mapping is made as a copy of the library's. */
static long share(const uint64_t *args, void *memory, uint64_t address)
{
	const size_t length = round_up(args[1], SIM_PAGE_SIZE);

	if (!find(memory, false))
		return (long)memory;
	if (fresh >= 0)
		return kernel_result(
			REAL(mmap, address, length, args[2], MAP_SHARED | MAP_FIXED, fresh, 0L));
	if (REAL(mremap, memory, 0L, length, MREMAP_MAYMOVE | MREMAP_FIXED, address) == -1)
		return -errno;
	return (int)REAL(mprotect, address, length, args[2]) ? -errno : (long)address;
}

long rings_map(struct sys_call *call, struct perfsim_event *event, uint64_t address, void **memory)
{
	const uint64_t *args = call->args;
	const int error =
		perfsim_event_mmap(event, args[1], (int)args[2], (int)args[3], args[5], memory);
	const long result = error ?: share(args, *memory, address);

	if (fresh >= 0)
		close((int)fresh);
	fresh = -1;
	if (!error && sys_is_error(result))
		perfsim_event_munmap(event, *memory);
	return result;
}
