/*
 * A machine with one tracepoint, and short ways to open, fire and read.
 */
#include "tests/support/rig.h"
#include "sim/text.h"

#include <sys/mman.h>

static struct perfsim_machine *machine;
static struct perfsim_reader reader;

static void stop(void)
{
	assert_ok(perfsim_machine_destroy(machine));
	machine = NULL;
}

struct perfsim_machine *rig_start(const struct perfsim_machine_options *options)
{
	stop();
	assert_ok(perfsim_machine_create(options, &machine));
	assert_ok(perfsim_tracepoint_register_as(machine, &tracepoint_test_mark, MARK_ID));
	test_at_end(stop);
	return machine;
}

struct perfsim_event *open_on(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	struct perfsim_event *event;

	assert_ok(perfsim_event_open(machine, attr, pid, cpu, NULL, 0, &event));
	return event;
}

struct perfsim_event *open_self(struct perf_event_attr *attr)
{
	return open_on(attr, 0, -1);
}

struct perfsim_event *open_sibling(struct perf_event_attr *attr, struct perfsim_event *leader)
{
	const struct perfsim_hw_event *hw = perfsim_event_hw(leader);
	struct perfsim_event *event;

	assert_ok(perfsim_event_open(machine, attr, hw->task ? perfsim_task_tid(hw->task) : -1,
				     hw->cpu, leader, 0, &event));
	return event;
}

int try_open(struct perf_event_attr *attr, pid_t pid, int cpu, struct perfsim_event *group,
	     unsigned long flags)
{
	struct perfsim_event *event;

	return perfsim_event_open(machine, attr, pid, cpu, group, flags, &event)
		       ?: perfsim_event_close(event);
}

struct perf_event_mmap_page *map_pages(struct perfsim_event *event, size_t data_pages)
{
	struct perf_event_mmap_page *page;

	assert_ok(perfsim_event_map(event, data_pages, &page));
	return page;
}

struct perf_event_mmap_page *map_read_only(struct perfsim_event *event, size_t data_pages)
{
	void *page;

	assert_ok(perfsim_event_mmap(event, (data_pages + 1) * PERFSIM_PAGE_SIZE, PROT_READ,
				     MAP_SHARED, 0, &page));
	return page;
}

static struct perfsim_task *fork_task(const char *comm, bool thread)
{
	struct perfsim_task *task;

	assert_ok(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .comm = comm, .thread = thread),
				    &task));
	return task;
}

struct perfsim_task *fork_process(const char *comm)
{
	return fork_task(comm, false);
}

struct perfsim_task *fork_thread(const char *comm)
{
	return fork_task(comm, true);
}

void keep_contexts_apart(void)
{
	open_self(SOFTWARE(DUMMY));
}

uint64_t id_of(struct perfsim_event *event)
{
	uint64_t id;

	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_ID, (uintptr_t)&id));
	return id;
}

struct perfsim_hits hits_of(const struct perfsim_event *event, int cpu)
{
	struct perfsim_hits hits;

	assert_ok(perfsim_event_hits(event, cpu, &hits));
	return hits;
}

uint64_t read_word(struct perfsim_event *event, size_t index)
{
	uint64_t words[64];
	const size_t size = assert_ok(perfsim_event_read(event, words, sizeof(words)));

	assert_that(index < size / sizeof(words[0]));
	return words[index];
}

void mark_range(uint32_t first, uint32_t last)
{
	for (uint32_t value = first; value <= last; value++)
		trace_test_mark(value);
}

uint32_t mark_value(const struct perfsim_sample *sample)
{
	return ((const struct trace_test_mark_record *)sample->raw)->value;
}

static bool next_record(const struct perf_event_attr *attr, struct perfsim_sample *sample)
{
	const struct perf_event_header *record;

	if (!assert_ok(perfsim_reader_next(&reader, &record)))
		return false;
	assert_ok(perfsim_record_decode(attr, record, sample));
	return true;
}

struct perfsim_sample take_record(struct perf_event_mmap_page *page,
				  const struct perf_event_attr *attr)
{
	struct perfsim_sample sample = { 0 };

	assert_ok(perfsim_reader_init(&reader, page, attr, 0));
	ck_assert_msg(next_record(attr, &sample), "the ring is empty");
	return sample;
}

static void describe_other(struct text *text, const struct perfsim_sample *record)
{
	static const char *const names[] = {
		"?",	      "MMAP",	  "LOST",	"COMM",
		"EXIT",	      "THROTTLE", "UNTHROTTLE", "FORK",
		"READ",	      "SAMPLE",	  "MMAP2",	"AUX",
		"ITRACE",     "DROPPED",  "SWITCH",	"SWITCH_CPU_WIDE",
		"NAMESPACES", "KSYMBOL",  "BPF",	"CGROUP",
	};

	text_printf(text, " %s", names[record->header.type % ARRAY_SIZE(names)]);
	if (record->header.type == PERF_RECORD_LOST)
		text_printf(text, "(%lu)", ((const uint64_t *)record->body)[1]);
}

const char *drain(struct perf_event_mmap_page *page, const struct perf_event_attr *attr)
{
	static char buffer[8192];
	struct text text = text_start(buffer, sizeof(buffer));
	struct perfsim_sample sample;
	uint32_t first = 0, run = 0; /* of values that follow each other */

	assert_ok(perfsim_reader_init(&reader, page, attr, 0));
	for (bool more = true; more;) {
		more = next_record(attr, &sample);

		const bool is_mark =
			more && sample.raw_size >= sizeof(struct trace_test_mark_record);

		if (is_mark && run && mark_value(&sample) == first + run) {
			run++;
			continue;
		}
		if (run > 1)
			text_printf(&text, "..%u", first + run - 1);
		run = is_mark;
		if (is_mark)
			text_printf(&text, " %u", first = mark_value(&sample));
		else if (more)
			describe_other(&text, &sample);
	}
	return text.length ? buffer + 1 : "";
}
