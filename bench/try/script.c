/*
 * The steps of a script, and what it prints after each. A call that is refused is a result too.
 */
#include "bench/try/script.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#define STEPS 500
#define HANG_SECONDS 30
#define WHO_AND_WHEN (PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define PERF_RECORDS (WHO_AND_WHEN | PERF_SAMPLE_IP | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define ONE_WORD_FIELDS                                                              \
	(PERF_RECORDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

struct script script;

static void say(long result)
{
	printf(" it returns %ld\n", result);
}

static void note_wakeup(struct perfsim_event *event UNUSED, void *slot)
{
	((struct slot *)slot)->wakeups++;
}

static void note_signal(struct perfsim_event *event UNUSED, const struct perfsim_signal *signal,
			void *slot)
{
	((struct slot *)slot)->signals += signal->code;
}

static void note_misuse(const struct perfsim_misuse *misuse, void *data UNUSED)
{
	printf(" misuse %s\n", misuse->name);
}

static uint64_t pick_sample_type(void)
{
	const uint64_t any = bench_random(&script.seed);

	return PICK_FROM(PERF_SAMPLE_RAW, WHO_AND_WHEN, PERF_RECORDS,
			 PERF_RECORDS | PERF_SAMPLE_IDENTIFIER, any & ONE_WORD_FIELDS,
			 (any & ONE_WORD_FIELDS) | PERF_SAMPLE_RAW,
			 any & (ONE_WORD_FIELDS | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN));
}

/* One choice to a statement, since C leaves the order of an initializer's to the compiler. */
static void pick_attr(struct perf_event_attr *attr)
{
	const bool is_software = !pick(6);

	*attr = *PERFSIM_ATTR(.type = is_software ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
			      .read_format = PERF_FORMAT_LOST);
	attr->config = is_software ? PERF_COUNT_SW_PAGE_FAULTS : script.ids[pick_tracepoint()];
	if (!is_software && !pick(8))
		attr->config = pick(2) ? script.kprobe_id : script.syscall_id;
	attr->sample_period = PICK_FROM(0, 1, 1, 1, 1, 3);
	attr->sample_type = pick_sample_type();
	attr->disabled = !pick(10);
	attr->exclude_kernel = !pick(16);
	attr->write_backward = !pick(4);
	attr->sample_id_all = pick(2);
	attr->context_switch = !pick(8);
	attr->inherit = !pick(4);
	attr->watermark = !pick(3);
	attr->wakeup_events = attr->watermark ? PICK_FROM(1, 128, 1024) : pick(4);
}

static void map(struct slot *slot)
{
	const size_t pages = PICK_FROM(0, 1, 1, 1, 1, 1, 2, 4);
	const int prot = pick(3) ? PROT_READ | PROT_WRITE : PROT_READ;
	void *page = NULL;

	say(perfsim_event_mmap(slot->event, (1 + pages) * PERFSIM_PAGE_SIZE, prot, MAP_SHARED, 0,
			       &page));
	slot->page = page;
}

static void unmap(struct slot *slot)
{
	say(perfsim_event_munmap(slot->event, slot->page));
	slot->page = NULL;
}

static void redirect(struct slot *slot)
{
	say(perfsim_event_set_output(slot->event, script.slots[pick(SCRIPT_EVENTS)].event));
}

static void open_event(struct slot *slot)
{
	const pid_t pid = pick(4) ? -1 : perfsim_task_tid(script.tasks[pick(SCRIPT_TASKS)]);
	const int cpu = pid >= 0 && pick(2) ? -1 : !pick(4);

	pick_attr(&slot->attr);
	printf("open it: type %u, config %llu, period %llu, sample_type %#llx, pid %d, cpu %d\n",
	       slot->attr.type, slot->attr.config, slot->attr.sample_period, slot->attr.sample_type,
	       pid, cpu);
	say(perfsim_event_open(script.machine, &slot->attr, pid, cpu,
			       pick(4) ? NULL : script.slots[pick(SCRIPT_EVENTS)].event, 0,
			       &slot->event));
	if (!slot->event)
		return;
	perfsim_event_on_wakeup(slot->event, note_wakeup, slot);
	perfsim_event_on_signal(slot->event, note_signal, slot);
	(pick(4) ? map : redirect)(slot);
}

static void close_event(struct slot *slot)
{
	if (slot->page && pick(2))
		unmap(slot);
	say(perfsim_event_close(slot->event));
	if (slot->page)
		unmap(slot);
	*slot = (struct slot){ 0 };
}

static void toggle_mapping(struct slot *slot)
{
	(slot->page ? unmap : map)(slot);
}

/* The kernel does not care whether the tail stops between records. */
static void move_tail(struct slot *slot)
{
	const uint64_t unread = pick(2) ? 0 : 8 * pick(PERFSIM_PAGE_SIZE / 8);

	if (slot->page)
		slot->page->data_tail =
			slot->page->data_head + (slot->attr.write_backward ? unread : -unread);
}

static void poll_event(struct slot *slot)
{
	say(perfsim_event_poll(slot->event, 0));
}

static void control(struct slot *slot)
{
	const unsigned long request = PICK_FROM(
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE,
		PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH,
		PERF_EVENT_IOC_PAUSE_OUTPUT, PERF_EVENT_IOC_PAUSE_OUTPUT, PERF_EVENT_IOC_PERIOD);
	const uint64_t value = pick(3);

	printf(" ioctl %#lx with %d\n", request, (int)value);
	say(perfsim_event_ioctl(slot->event, request,
				request == PERF_EVENT_IOC_PERIOD    ? (uintptr_t)&value
				: request == PERF_EVENT_IOC_REFRESH ? value
								    : value == 1));
}

static void set_filter(struct slot *slot)
{
	static const char *const filters[] = {
		"value < 700",
		"value & 1 || text ~ \"*e*\"",
		"!(value < 200 && text ~ \"?*\") && CPU == 0",
		"common_preempt_count < 3 || comm == \"main\"",
		"nonsense",
	};

	say(perfsim_event_set_filter(slot->event, filters[pick(ARRAY_SIZE(filters))]));
}

static void use_event(void)
{
	static const struct {
		const char *name;
		void (*run)(struct slot *slot);
	} uses[] = {
		{ "close it", close_event },	{ "map or unmap it", toggle_mapping },
		{ "redirect it", redirect },	{ "move its tail", move_tail },
		{ "move its tail", move_tail }, { "move its tail", move_tail },
		{ "poll it", poll_event },	{ "control it", control },
		{ "control it", control },	{ "filter it", set_filter },
	};
	const uint32_t number = pick(SCRIPT_EVENTS), use = pick(ARRAY_SIZE(uses));
	struct slot *slot = &script.slots[number];

	printf("take event %u, and ", number);
	if (!slot->event) {
		open_event(slot);
		return;
	}
	puts(uses[use].name);
	uses[use].run(slot);
}

static void move_on(void)
{
	const uint32_t task = pick(SCRIPT_TASKS), cpu = !pick(4);

	printf("enter CPU %u, and switch to task %u\n", cpu, task);
	say(perfsim_cpu_enter(script.machine, (int)cpu));
	say(perfsim_task_switch(script.tasks[task]));
}

static void fork_child(void)
{
	struct perfsim_task *parent = perfsim_current_task(), *child;

	printf("fork a child, which is to ");
	if (!perfsim_task_tid(parent) || perfsim_task_fork(NULL, &child) ||
	    perfsim_task_switch(child)) {
		puts("fail");
		return;
	}
	script_fire();
	say(perfsim_task_exit());
	say(perfsim_task_switch(parent));
}

/* With no event left, the next one to open sets the tracepoint up afresh. */
static void close_all(void)
{
	struct perfsim_tracepoint *tracepoint = script.tracepoints[pick_tracepoint()];
	const uint32_t first = pick(SCRIPT_EVENTS);

	printf("close every event, and register %s again\n", tracepoint->format->name);
	for (uint32_t i = first; i < first + SCRIPT_EVENTS; i++)
		if (script.slots[i % SCRIPT_EVENTS].event)
			close_event(&script.slots[i % SCRIPT_EVENTS]);
	if (!perfsim_tracepoint_unregister(script.machine, tracepoint))
		say(perfsim_tracepoint_register(script.machine, tracepoint));
}

uint64_t script_hash(const void *bytes, size_t size)
{
	uint64_t hash = 0, word;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, (const char *)bytes + at, sizeof(word));
		hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
	}
	return hash;
}

static uint64_t hash_ring(const struct perf_event_mmap_page *page)
{
	return script_hash((const char *)page + page->data_offset, page->data_size);
}

static void show_slot(struct slot *slot)
{
	uint64_t values[2] = { 0 };
	struct perfsim_hits hits;
	char now[sizeof(slot->shown)];

	cli_check(perfsim_event_hits(slot->event, -1, &hits));
	perfsim_event_read(slot->event, values, sizeof(values));
	snprintf(now, sizeof(now),
		 "state %d, count %" PRIu64 " of %" PRIu64 ", filtered %" PRIu64
		 ", recursion %" PRIu64 ", too large %" PRIu64 ", skipped %" PRIu64
		 ", lost %" PRIu64 " of %" PRIu64 ", wakeups %" PRIu64 ", signals %" PRIu64
		 ", head %" PRId64 ", bytes %016" PRIx64,
		 perfsim_event_get_state(slot->event), values[0], hits.counted, hits.filtered,
		 hits.recursion, hits.too_large, hits.stopped + hits.unsampled, values[1],
		 hits.lost, slot->wakeups, slot->signals,
		 slot->page ? (int64_t)slot->page->data_head : 0,
		 slot->page ? hash_ring(slot->page) : 0);
	if (strcmp(now, slot->shown) != 0)
		printf(" event %d: %s\n", (int)(slot - script.slots), now);
	memcpy(slot->shown, now, sizeof(now));
}

static void step(int number)
{
	const uint32_t choice = pick(200);

	printf("step %d: ", number);
	if (choice < 85)
		script_fire();
	else if (choice < 175)
		use_event();
	else if (choice < 189)
		move_on();
	else if (choice < 193)
		script_toggle_probe();
	else if (choice < 195)
		script_toggle_tracefs();
	else if (choice < 199)
		fork_child();
	else
		close_all();
	for (struct slot *slot = script.slots; slot < script.slots + SCRIPT_EVENTS; slot++)
		if (slot->event)
			show_slot(slot);
}

/* A quarter of the scripts pass named points, and one runs on each of the older designs. */
static void create_machine(int number)
{
	struct perfsim_machine_options *options =
		PERFSIM_OPTIONS(machine_options, .cpus = SCRIPT_CPUS, .points = number % 4 == 3);

	if (number % 10 == 4 && perfsim_design_name(number / 10))
		options->design = number / 10;
	cli_check(perfsim_machine_create(options, &script.machine));
}

/* So that a ring whose pages are not given back soon shows. */
static void limit_locked_memory(void)
{
	cli_check(perfsim_machine_set(script.machine, PERFSIM_PARANOID, 0));
	cli_check(perfsim_machine_set(script.machine, PERFSIM_MLOCK_KB, 0));
	cli_check(perfsim_machine_set(script.machine, PERFSIM_MEMLOCK_KB, 64));
	cli_check(perfsim_task_set_credentials(script.tasks[0], 0,
					       PERFSIM_CAP_ALL & ~PERFSIM_CAP_IPC_LOCK));
}

static void play(int number)
{
	script.seed = number;
	create_machine(number);
	script_define_tracepoints();
	script.tasks[0] = perfsim_current_task();
	if (number % 8 == 1)
		limit_locked_memory();
	for (int i = 1; i < SCRIPT_TASKS; i++)
		cli_check(perfsim_task_fork(NULL, &script.tasks[i]));
	for (int i = 1; i <= STEPS; i++)
		step(i);
	puts("the end: destroy the machine");
	say(perfsim_machine_destroy(script.machine));
	script_free_tracepoints();
	printf(" %zu blocks are leaked\n", perfsim_live_blocks());
}

void script_play(int number)
{
	setlinebuf(stdout); /* so that a crash shows the step that it was in */
	alarm(HANG_SECONDS);
	perfsim_set_misuse_handler(note_misuse, NULL);
	if (number == SCRIPT_COUNT - 1) {
		script_hold_hits();
		script_check_periods();
	} else {
		play(number);
	}
}
