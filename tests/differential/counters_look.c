/*
 * The family of sequences for counters: what it compares. At the end of every slot it looks at each
 * event and each ring, and notes all that does not depend on how many instructions ran.
 */
#include "counters.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	HZ = 250,
	MOMENT_NS = 100000, /* longer than a call, and shorter than the rest of its slot */
	FEW = 100000, /* more than the kernel's part of a few calls, and less than a slot's work */
};

struct times {
	uint64_t enabled, running;
};

/* What the last look saw. */
static struct sighting {
	bool is_known;
	struct times times;
	uint64_t count;
	bool has_run, has_stood_still; /* in this slot */
	bool shares_page;
} seen[MAX_EVENTS];

static int64_t samples_per_tick;
static uint64_t exact_facts; /* of this look */
static bool is_leaving;
static bool is_after_reset; /* when a count may well be the same as at the last look */

static const struct perf_event_attr *attr_of(int event)
{
	return &world->sequence.events[event].whole.attr;
}

/*
 * Linux's calls take time, and perfsim's do not. An event can run for a moment between two parts of
 * one, such as an ioctl on a whole group. What that can change is noted twice: roughly, which must
 * agree, and exactly, under a listed difference.
 */
static void note_exactly(bool holds)
{
	exact_facts = exact_facts * 3 + holds;
}

/* A count of the kernel alone is never much more than such a moment's, so it has no rough form. */
static void note_size(const char *label, int event, uint64_t count)
{
	const struct perf_event_attr *attr = attr_of(event);

	if (attr->type != PERF_TYPE_SOFTWARE && attr->exclude_kernel) {
		note_opaque(label, count);
		return;
	}
	if (attr->type == PERF_TYPE_SOFTWARE || !attr->exclude_user)
		note_opaque(label, count >= FEW);
	note_exactly(count);
}

static void note_times(int event, const uint64_t *enabled, const uint64_t *running)
{
	struct sighting *last = &seen[event];
	const struct times times = { *enabled, *running };
	const int64_t ran = (int64_t)(times.running - last->times.running);

	if (last->is_known) {
		note("+enabled", in_slots((int64_t)(times.enabled - last->times.enabled)));
		note("+running", in_slots(ran));
	}
	note_word("ran", !in_slots((int64_t)times.running)		      ? "never"
			 : in_slots((int64_t)(times.enabled - times.running)) ? "part"
									      : "always");
	note_exactly(times.running);
	note_exactly(times.enabled != times.running);
	last->has_run = last->is_known && in_slots(ran);
	last->has_stood_still = last->is_known && !ran;
	last->times = times;
}

/* The event that is being read, unless the times are its leader's. */
static int read_alone = NONE;

static void note_count(int event, uint64_t count)
{
	if (event == NONE)
		return;
	note_size("count", event, count);
	if (event != read_alone)
		return;

	struct sighting *last = &seen[event];

	if (last->has_run && !is_after_reset)
		note("counts", count != last->count);
	/* A clock runs from when it is added to when it is taken back because its group does not
	 * fit. */
	if (last->has_stood_still && attr_of(event)->type == PERF_TYPE_SOFTWARE)
		note_exactly(count > last->count);
	else if (last->has_stood_still && count > last->count)
		note_word("counts", "without running");
	last->count = count;
}

static void look_at_event(int event)
{
	uint64_t words[3 + 3 * MAX_EVENTS] = { 0 };
	const long size = read(this_process()->fds[event], words, sizeof(words));

	note_line("    event");
	note("number", event);
	read_alone = attr_of(event)->read_format & PERF_FORMAT_GROUP ? NONE : event;
	if (note_call(size) && size)
		note_reading(event, words);
	seen[event].is_known = size > 0;
}

/* The guest allows fewer samples in a tick, so a run that ends in THROTTLE is told by what it
 * lacks. */
static void note_run(int64_t samples, bool is_throttled)
{
	if (is_throttled)
		note("samples_short_of_limit", samples_per_tick - 1 - samples);
	else if (samples)
		note("samples", samples);
}

/* Returns how many samples came from the ring's own event: each comes with a write of the page. */
static uint32_t note_new_records(struct ring *ring)
{
	const uint64_t *data = (const uint64_t *)((const char *)ring->page + PAGE);
	const uint64_t mask = (ring->pages - 1) * PAGE / sizeof(uint64_t) - 1;
	const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t words[5], first[LENGTH(words)];
	struct perf_event_header header;
	uint32_t own_samples = 0;
	int64_t run = 0;

	for (; ring->seen < head; ring->seen += header.size) {
		for (size_t i = 0; i < LENGTH(words); i++)
			words[i] = data[(ring->seen / sizeof(uint64_t) + i) & mask];
		memcpy(&header, words, sizeof(header));
		if (header.type != PERF_RECORD_SAMPLE) {
			note_run(run, header.type == PERF_RECORD_THROTTLE);
			run = 0;
			note("record", header.type);
			note("size", header.size);
			note_id("id", words[2]);
			note("inherited", words[2] != words[3]);
			continue;
		}
		own_samples += words[2] == words[3];
		if (run++ && !memcmp(first + 1, words + 1, sizeof(words) - sizeof(words[0])))
			continue;
		memcpy(first, words, sizeof(words));
		note_task("tid", words[1] >> 32);
		note_id("id", words[2]);
		note("inherited", words[2] != words[3]);
		note("period", words[4]);
	}
	note_run(run, false);
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	return own_samples;
}

/* How a time in a page compares with the one just read. */
static void note_lag(const char *label, uint64_t on_page, uint64_t read)
{
	note_word(label, on_page + MOMENT_NS < read   ? "behind"
			 : on_page > read + MOMENT_NS ? "ahead"
						      : "level");
}

static void look_at_ring(struct ring *ring)
{
	const struct perf_event_mmap_page *page = ring->page;

	note_line("    ring");
	note("event", ring->event);

	const struct sighting *sighting = &seen[ring->event];
	const uint32_t writes = (page->lock - ring->lock) / 2;
	const uint32_t own_samples = note_new_records(ring);

	note("other_writes", (int32_t)(writes - own_samples));
	ring->lock = page->lock;
	note("index", page->index);
	note("cap_user_rdpmc", page->cap_user_rdpmc);
	note("pmc_width", page->pmc_width);
	if (sighting->shares_page)
		return;
	note_size("offset", ring->event, page->offset);
	if (own_samples || !sighting->is_known || this_process()->fds[ring->event] == NONE ||
	    (attr_of(ring->event)->read_format & PERF_FORMAT_GROUP))
		return;
	note_lag("enabled", page->time_enabled, sighting->times.enabled);
	note_lag("running", page->time_running, sighting->times.running);
}

static void finish_slot(void)
{
	if (!slot_finish())
		note_line("LATE: the call took longer than its slot");
	for (int event = 0; event < MAX_EVENTS; event++)
		if (this_process()->fds[event] != NONE)
			look_at_event(event);
	for (int ring = 0; ring < MAX_RINGS; ring++)
		if (this_process()->rings[ring].page)
			look_at_ring(&this_process()->rings[ring]);
	note_under("kernel-code");
	note_hex("exactly", exact_facts);
	note_under(NULL);
	exact_facts = 0;
}

static void after(const struct step *step)
{
	if (is_leaving)
		return;
	/* A group's reading has its leader's times, and the leader may now be another event. */
	for (int event = 0; step->action == CLOSE && event < MAX_EVENTS; event++)
		seen[event].is_known &= !(attr_of(event)->read_format & PERF_FORMAT_GROUP);
	if (step->action == SET_OUTPUT && step->other >= 0)
		seen[step->other].shares_page = true;
	is_after_reset = step->action == RESET;
	finish_slot();
	is_after_reset = false;
	if (slot_has_tick()) {
		note_line("tick");
		finish_slot();
	}
}

static void await_tick(void)
{
	do
		slot_finish();
	while (!slot_has_tick());
}

static int run_child(void *unused __attribute__((unused)))
{
	struct progress *progress = &world->progress;

	world->tasks[world->current].tid = (pid_t)syscall(SYS_gettid);
	after(&(struct step){ .action = CUSTOM });
	while (!is_leaving && progress->next_step < world->sequence.length)
		steps_perform(&world->sequence.steps[progress->next_step++]);
	is_leaving = false;
	return 0;
}

static void enter_child(int child)
{
	const int parent = world->current;

	world->tasks[child] = (struct task){ .parent = parent };
	world->current = child;

	const int result = run_in_thread(run_child);

	world->current = parent;
	note_line("back");
	note_call(result);
}

static void perform(const struct step *step)
{
	if (step->value == ENTER_CHILD)
		enter_child(step->other);
	else if (step->value == LEAVE_CHILD)
		is_leaving = world->current != 0;
	else
		await_tick();
}

static void begin(void)
{
	static const char path[] = "/proc/sys/kernel/perf_event_max_sample_rate";

	if (!samples_per_tick) {
		FILE *file = fopen(path, "r");
		int rate;

		if (!file || fscanf(file, "%d", &rate) != 1)
			fail(path);
		fclose(file);
		samples_per_tick = (rate + HZ - 1) / HZ;
	}
	memset(seen, 0, sizeof(seen));
	slots_begin();
}

/* The last slot has looked at everything. */
static void end(void)
{
	struct process *process = this_process();

	for (struct ring *ring = process->rings; ring < process->rings + MAX_RINGS; ring++) {
		if (ring->page)
			munmap(ring->page, ring->pages * PAGE);
		ring->page = NULL;
	}
	for (int event = 0; event < MAX_EVENTS; event++) {
		if (process->fds[event] != NONE)
			close(process->fds[event]);
		process->fds[event] = NONE;
	}
}

const struct family counters_family = {
	.name = "counters",
	.cpus = 1,
	.generate = counters_generate,
	.note_count = note_count,
	.note_times = note_times,
	.perform = perform,
	.begin = begin,
	.after = after,
	.end = end,
};
