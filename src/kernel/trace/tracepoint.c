/*
 * A tracepoint's definition, which all machines of the process share.
 * Linux: struct tracepoint, and the dynamic events of kernel/trace/trace_dynevent.c.
 */
#include "src/kernel/trace/tracepoint.h"
#include "sim/alloc.h"
#include "sim/frontend.h"
#include "src/kernel/trace/format.h"
#include "src/kernel/trace/registry.h"

/* Slot 0 means "none yet", and is never handed out. */
static uint64_t used_slots[(PERFSIM_MAX_TRACEPOINTS + 1) / 64] = { 1 };

static uint32_t claim_slot(void)
{
	for (uint32_t word = 0; word < ARRAY_SIZE(used_slots); word++) {
		for (uint64_t used = READ_ONCE(used_slots[word]); ~used;) {
			const uint64_t lowest_free = ~used & (used + 1);

			used = __atomic_fetch_or(&used_slots[word], lowest_free, __ATOMIC_RELAXED);
			if (!(used & lowest_free))
				return word * 64 + __builtin_ctzll(lowest_free);
		}
	}
	return 0;
}

static void release_slot(uint32_t slot)
{
	if (slot)
		__atomic_and_fetch(&used_slots[slot / 64], ~(1ULL << slot % 64), __ATOMIC_RELAXED);
}

int tracepoint_take_slot(struct perfsim_tracepoint *tracepoint)
{
	if (READ_ONCE(tracepoint->slot))
		return 0;

	const uint32_t slot = claim_slot();
	uint32_t none = 0;

	if (!slot)
		return refuse(ENOSPC, "a process has at most %d tracepoints",
			      PERFSIM_MAX_TRACEPOINTS);
	/* Another machine may be registering it at the same moment. */
	if (!__atomic_compare_exchange_n(&tracepoint->slot, &none, slot, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		release_slot(slot);
	return 0;
}

void tracepoint_copy_fields(void *record, const void *given, size_t size)
{
	const size_t header = sizeof(struct perfsim_trace_header);

	memcpy((char *)record + header, (const char *)given + header, size - header);
}

static void give_up_slot(void *block)
{
	struct perfsim_tracepoint *tracepoint = block;

	release_slot(tracepoint->slot);
	tracepoint->slot = 0;
}

int tracepoint_define(const struct perfsim_format *format, struct perfsim_tracepoint **tracepoint)
{
	struct perfsim_format *copy;
	const int error = format_copy(format, &copy);

	if (error)
		return error;

	struct perfsim_tracepoint *defined = sim_alloc(sizeof(*defined));

	if (!defined) {
		perfsim_format_free(copy);
		return -ENOMEM;
	}
	defined->format = copy;
	defined->fill = tracepoint_copy_fields;
	defined->flags = TRACEPOINT_ALLOCATED;
	sim_if_abandoned(defined, give_up_slot);
	*tracepoint = defined;
	return 0;
}

int perfsim_tracepoint_define(const struct perfsim_format *format,
			      struct perfsim_tracepoint **tracepoint)
{
	if (!tracepoint)
		return refuse_null("the place for the tracepoint");
	return format_check(format) ?: tracepoint_define(format, tracepoint);
}

int perfsim_tracepoint_free(struct perfsim_tracepoint *tracepoint)
{
	if (!tracepoint)
		return 0;
	if (!(tracepoint->flags & TRACEPOINT_ALLOCATED))
		return refuse(EINVAL, "%s was not defined at run time", tracepoint->format->name);
	if (load_acquire(tracepoint->machines))
		return refuse(EBUSY, "%s is still registered", tracepoint->format->name);
	give_up_slot(tracepoint);
	perfsim_format_free((struct perfsim_format *)tracepoint->format);
	sim_free(tracepoint);
	return 0;
}

struct firing {
	const struct perfsim_tracepoint *tracepoint;
	const void *args;
	size_t size;
};

static void fire(void *data)
{
	const struct firing *firing = data;

	perfsim_tracepoint_hit(firing->tracepoint, firing->args, firing->size);
}

void tracepoint_hit_without_cpu(const struct perfsim_tracepoint *tracepoint, const void *args,
				size_t size)
{
	frontend_as_thread("firing a tracepoint", fire, &(struct firing){ tracepoint, args, size });
}
