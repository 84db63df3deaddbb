/*
 * What writers promise each other, as their named points show it: each has its own bytes of a ring
 * and its own buffer, and each is inside a read section.
 */
#include "src/kernel/invariants/watch.h"

#include <inttypes.h>
#include <string.h>

static const char *const context_names[] = { "task", "softirq", "IRQ", "NMI" };

static bool overlap(const struct holding *a, const struct holding *b)
{
	return a->object == b->object &&
	       (a->start - b->start < b->size || b->start - a->start < a->size);
}

/* Positions in ftrace's ring come again after a reset. In perf's they never do. */
static void forget_reservations(struct writers *writers, const void *ring)
{
	for (size_t i = 0; i < RECENT_RESERVATIONS; i++)
		if (writers->reservations[i].object == ring)
			writers->reservations[i].object = NULL;
}

static void reserve(struct run *run, struct writers *writers, const struct holding *wanted)
{
	for (size_t i = 0; i < min_u64(writers->reservation_count, RECENT_RESERVATIONS); i++) {
		const struct holding *other = &writers->reservations[i];

		if (overlap(wanted, other))
			run_fail(run, "shared-bytes",
				 "the %s on CPU %d reserved %" PRIu64 " bytes at %" PRId64
				 ", and the %s on CPU %d had %" PRIu64 " at %" PRId64,
				 context_names[wanted->context], wanted->cpu, wanted->size,
				 (int64_t)wanted->start, context_names[other->context], other->cpu,
				 other->size, (int64_t)other->start);
	}
	writers->reservations[writers->reservation_count++ % RECENT_RESERVATIONS] = *wanted;
}

static void take_buffer(struct run *run, struct writers *writers, const struct holding *wanted)
{
	struct holding *unused = NULL;

	for (struct holding *other = writers->buffers; other < writers->buffers + MAX_BUILDERS;
	     other++) {
		if (!other->size)
			unused = other;
		else if (overlap(wanted, other))
			run_fail(run, "shared-buffer",
				 "the %s on CPU %d builds its record in the buffer that the %s on "
				 "CPU %d is using",
				 context_names[wanted->context], wanted->cpu,
				 context_names[other->context], other->cpu);
	}
	if (unused)
		*unused = *wanted;
}

static void release_buffer(struct writers *writers, const struct perfsim_point *point)
{
	for (size_t i = 0; i < MAX_BUILDERS; i++)
		if (writers->buffers[i].cpu == point->cpu &&
		    writers->buffers[i].context == point->context)
			writers->buffers[i].size = 0;
}

/* These touch what a close or a resize frees after a grace period. */
static bool needs_read_section(const char *name)
{
	static const char *const names[] = { "hit.probe",	"hit.list",	   "record.begun",
					     "record.filled",	"event.visited",   "event.counted",
					     "ftrace.reserved", "ftrace.committed" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

void watch_writers(struct run *run, struct writers *writers, const struct perfsim_point *point)
{
	if (strcmp(point->name, "ring.reserved") == 0 ||
	    strcmp(point->name, "ftrace.reserved") == 0)
		reserve(run, writers,
			&(struct holding){ point->object, point->a, point->b, point->cpu,
					   point->context });
	else if (strcmp(point->name, "ftrace.reset") == 0)
		forget_reservations(writers, point->object);
	else if (strcmp(point->name, "record.begun") == 0)
		take_buffer(run, writers,
			    &(struct holding){ NULL, (uintptr_t)point->object, point->b, point->cpu,
					       point->context });
	else if (strcmp(point->name, "recursion.released") == 0)
		release_buffer(writers, point);
	if (!checker_in_read_section() && needs_read_section(point->name))
		run_fail(run, "unprotected",
			 "%s is outside any read section, so no grace period waits for it",
			 point->name);
}
