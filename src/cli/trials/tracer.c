/*
 * A watcher that is tracefs, with the smallest ring that it allows. Its pages are decoded here from
 * what events/header_event says, so that a patch to the kernel's own readers cannot hide a fault.
 */
#include "src/cli/trials/stage.h"

#include <inttypes.h>
#include <stdlib.h>

#define TRACEFS "/sys/kernel/tracing/"
#define RING_PAGES 2
#define MISSED_EVENTS (1U << 31)
#define MISSED_STORED (1U << 30)
#define DELTA_BITS 27

enum {
	MOST_WORDS = 28,
	PADDING,
	TIME_EXTEND,
	TIME_STAMP
};

struct raw_page {
	uint64_t time, commit;
	uint32_t words[(PERFSIM_PAGE_SIZE - 2 * sizeof(uint64_t)) / sizeof(uint32_t)];
};

static void put(const char *path, const char *text)
{
	PERFSIM_EXPECT_OK(perfsim_file_write(perfsim_current_machine(), path, text));
}

void tracer_change(const struct stage *stage, enum verb verb)
{
	if (verb == OPEN) {
		put(TRACEFS "buffer_size_kb", "1");
		put(TRACEFS "options/overwrite", stage->trial->overwrite ? "1" : "0");
	}
	if (verb == FILTER)
		put(TRACEFS "events/trial/mark/filter", MARK_FILTER);
	else if (verb == RESIZE)
		put(TRACEFS "buffer_size_kb", "11");
	else
		put(TRACEFS "events/trial/mark/enable", verb == OPEN || verb == ENABLE ? "1" : "0");
}

uint64_t tracer_figure(const char *name)
{
	char stats[512] = "\n";

	PERFSIM_EXPECT_OK(perfsim_file_read(perfsim_current_machine(), TRACEFS "per_cpu/cpu0/stats",
					    stats + 1, sizeof(stats) - 1));

	const char *line = strstr(stats, name);

	PERFSIM_EXPECT(line);
	return line ? strtoull(line + strlen(name), NULL, 10) : 0;
}

/* Each page starts with a time extension, so that its last event is followed by padding. */
void tracer_prepare(struct stage *stage, enum ring_start start)
{
	stage_interrupt(stage);

	const uint64_t size = tracer_figure("\nbytes:");
	const uint64_t in_a_page =
		(sizeof(((struct raw_page *)NULL)->words) - sizeof(uint64_t)) / (size ?: 1);

	for (uint64_t i = 1; i < in_a_page * (start == RING_FULL ? RING_PAGES : 1); i++) {
		if (i % in_a_page == 1)
			PERFSIM_EXPECT_OK(perfsim_delay(1U << DELTA_BITS));
		stage_interrupt(stage);
	}
}

static void take_event(struct stage *stage, struct watcher_state *watcher, const uint32_t *entry,
		       uint32_t words, uint64_t time)
{
	const uint32_t serial = audit_sample(
		stage, watcher,
		&(struct perfsim_sample){ .raw = entry + 1, .raw_size = words * sizeof(*entry) });
	const struct hit *hit = &stage->hits[serial];

	if (time < hit->earliest || time > hit->latest || time < watcher->time)
		perfsim_fail("hit %u was fired at %" PRIu64 " ns, and its event says %" PRIu64,
			     serial, hit->earliest, time);
	watcher->time = time;
}

static void take_page(struct stage *stage, struct watcher_state *watcher,
		      const struct raw_page *page)
{
	const uint32_t *end = page->words + page->commit % MISSED_STORED / sizeof(*end);
	uint64_t time = page->time;

	if (end > page->words + ARRAY_SIZE(page->words))
		perfsim_fail("a page says that it has more bytes than fit in it");
	else if (page->commit & MISSED_EVENTS)
		watcher->reported_lost += page->commit & MISSED_STORED ? *end : 0;
	for (const uint32_t *entry = page->words; entry < end;) {
		const uint32_t type = entry[0] % (1U << (32 - DELTA_BITS));
		const uint32_t words = type >= TIME_EXTEND ? 1
				       : type == PADDING   ? entry[1] / sizeof(*entry)
							   : type;

		if (!words || words >= end - entry)
			perfsim_fail("a page has an entry that was never written");
		time = (type == TIME_STAMP ? 0 : time) + (entry[0] >> (32 - DELTA_BITS)) +
		       (type >= TIME_EXTEND ? (uint64_t)entry[1] << DELTA_BITS : 0);
		if (type <= MOST_WORDS)
			take_event(stage, watcher, entry, words, time);
		entry += 1 + words;
	}
}

void tracer_read(struct stage *stage, struct watcher_state *watcher)
{
	struct raw_page page[2]; /* with room for a terminator */
	ssize_t size;

	while ((size = perfsim_file_read(perfsim_current_machine(),
					 TRACEFS "per_cpu/cpu0/trace_pipe_raw", (char *)page,
					 sizeof(*page) + 1)) > 0)
		take_page(stage, watcher, page);
	PERFSIM_EXPECT_OK(size);
}
