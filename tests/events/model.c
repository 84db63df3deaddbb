/*
 * Drives a machine with calls chosen by a stream of bytes, and checks it against a plain model.
 *
 * Witnesses are events whose exact counts the model keeps. Strangers have any attr and suffer any
 * call; they must keep the general rules, and must not disturb the witnesses.
 */
#include "tests/events/model.h"
#include "sim/compiler.h"

#include <errno.h>
#include <perfsim/perfsim.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

PERFSIM_TRACEPOINT(model, step, NULL, PERFSIM_INT(uint32_t, value));

enum {
	CPUS = 3,
	MAX_TASKS = 12,
	WITNESSES = 6,
	STRANGERS = 12,
};

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define require(condition) ((condition) ? (void)0 : broken(#condition, __LINE__))

/* A witness has one copy for each task that it watches. A CPU-wide one has only the first. */
struct witness {
	struct perfsim_event *event;
	struct perf_event_attr attr;
	int cpu;
	bool is_cpu_wide;
	struct {
		bool exists, enabled, enable_on_exec;
	} copies[MAX_TASKS];
	int first_task;
	uint64_t count;
};

struct stranger {
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
	bool is_writable, is_shared, was_reset;
};

static struct world {
	const uint8_t *choices;
	size_t left;
	struct model_totals *totals;
	struct perfsim_machine *machine;
	struct perfsim_task *tasks[MAX_TASKS];
	bool has_exited[MAX_TASKS];
	int task_count;
	struct witness witnesses[WITNESSES];
	struct stranger strangers[STRANGERS];
	struct perfsim_event *instructions[CPUS]; /* pinned, and first, so they always count */
	uint64_t ran[CPUS], ran_in_all;
} world;

__attribute__((noreturn)) static void broken(const char *property, int line)
{
	fprintf(stderr, "model.c:%d: %s (last error: %s)\n", line, property, perfsim_error());
	abort();
}

static uint64_t choose(uint64_t among)
{
	uint64_t value = 0;

	for (uint64_t range = among - 1; range && world.left; range >>= 8, world.left--)
		value = value << 8 | *world.choices++;
	return value % among;
}

static bool one_in(uint64_t among)
{
	return choose(among) == among - 1;
}

static int current_task(void)
{
	for (int i = 0; i < world.task_count; i++)
		if (world.tasks[i] == perfsim_current_task())
			return i;
	return -1;
}

static void count_instructions_on(int cpu)
{
	world.ran[cpu] = 0;
	require(!perfsim_event_open(world.machine,
				    PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = 1),
				    -1, cpu, NULL, 0, &world.instructions[cpu]));
}

static void check_witness(const struct witness *witness)
{
	if (witness->event)
		require(perfsim_event_count(witness->event) == (int64_t)witness->count);
}

/* A dead leader's id passes to the thread that execs. */
static int holder_of_id(int task)
{
	for (int i = 0; i < world.task_count; i++)
		if (!world.has_exited[i] &&
		    perfsim_task_tid(world.tasks[i]) == perfsim_task_tid(world.tasks[task]))
			return i;
	return task;
}

static void replace_witness(void)
{
	struct witness *witness = &world.witnesses[choose(WITNESSES)];
	const int task = one_in(3) ? -1 : holder_of_id((int)choose(world.task_count));

	check_witness(witness);
	require(!perfsim_event_close(witness->event));
	*witness = (struct witness){ .is_cpu_wide = task < 0, .first_task = task < 0 ? 0 : task };
	witness->cpu = task < 0 || one_in(3) ? (int)choose(CPUS) : -1;
	witness->attr = *PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 1);
	witness->attr.disabled = one_in(3);
	witness->attr.inherit = one_in(2);
	witness->attr.inherit_thread = witness->attr.inherit && one_in(3);
	witness->attr.enable_on_exec = one_in(3);
	/* Exec clears that bit in one task's copy. This keeps the copy from being traded away. */
	if (witness->attr.enable_on_exec)
		witness->attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	witness->attr.remove_on_exec = !witness->attr.enable_on_exec && one_in(4);

	const int error = perfsim_event_open(world.machine, &witness->attr,
					     task < 0 ? -1 : perfsim_task_tid(world.tasks[task]),
					     witness->cpu, NULL, 0, &witness->event);

	require(!error || error == (task < 0 ? -ENODEV : -ESRCH));
	witness->copies[witness->first_task].exists = !error;
	witness->copies[witness->first_task].enabled = !witness->attr.disabled;
	witness->copies[witness->first_task].enable_on_exec = witness->attr.enable_on_exec;
}

static void toggle_witness(void)
{
	struct witness *witness = &world.witnesses[choose(WITNESSES)];
	const bool enabled = !one_in(3);

	if (!witness->event)
		return;
	require(!(enabled ? perfsim_event_enable : perfsim_event_disable)(witness->event));
	for (int i = 0; i < MAX_TASKS; i++)
		witness->copies[i].enabled = enabled;
}

static void hit(void *unused UNUSED)
{
	const int task = current_task();

	trace_model_step(choose(256));
	for (struct witness *each = world.witnesses; each < world.witnesses + WITNESSES; each++) {
		const int copy = each->is_cpu_wide ? 0 : task;

		if (copy >= 0 && each->copies[copy].exists && each->copies[copy].enabled &&
		    (each->cpu < 0 || each->cpu == perfsim_current_cpu())) {
			each->count++;
			world.totals->counted++;
		}
	}
}

static void fire(void)
{
	for (uint64_t left = 1 + choose(8); left; left--)
		require(!perfsim_interrupt(choose(4), hit, NULL));
	require(!perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, choose(200), 0x1000));
}

static void work(void)
{
	const uint64_t instructions = 1 + choose(1 << 23);

	require(!perfsim_run(
		PERFSIM_OPTIONS(work, .instructions = instructions, .branches = instructions / 5)));
	world.ran[perfsim_current_cpu()] += instructions;
	world.ran_in_all += instructions;
	if (one_in(4))
		require(!perfsim_machine_advance(world.machine, choose(1 << 22)));
}

static void move(void)
{
	const int kind = (int)choose(4), cpu = (int)choose(CPUS);
	const int result = kind == 0   ? perfsim_cpu_enter(world.machine, cpu)
			   : kind == 1 ? perfsim_task_migrate(cpu)
				       : perfsim_task_switch(world.tasks[choose(world.task_count)]);

	require(!result || result == -EBUSY || result == -ESRCH || result == -ENODEV);
}

static void fork_task(void)
{
	const int parent = current_task(), child = world.task_count;
	const bool is_thread = parent >= 0 && one_in(2);

	if (child == MAX_TASKS)
		return;
	require(!perfsim_task_fork(PERFSIM_OPTIONS(task_options, .thread = is_thread),
				   &world.tasks[world.task_count++]));
	world.totals->forks++;
	for (struct witness *each = world.witnesses; each < world.witnesses + WITNESSES; each++) {
		if (parent < 0 || each->is_cpu_wide || !each->attr.inherit ||
		    (each->attr.inherit_thread && !is_thread))
			continue;
		/* The state comes from the parent's copy, and the attr from the original. */
		each->copies[child] = each->copies[parent];
		each->copies[child].enable_on_exec = each->copies[each->first_task].enable_on_exec;
	}
}

static void exec_or_exit(void)
{
	const int task = current_task();
	const bool exits = one_in(4);

	require((exits ? perfsim_task_exit() : perfsim_task_exec("program")) ==
		(task < 0 ? -ESRCH : 0));
	if (task < 0)
		return;
	world.totals->exits += exits;
	world.has_exited[task] = exits;
	for (struct witness *each = world.witnesses; each < world.witnesses + WITNESSES; each++) {
		if (each->is_cpu_wide || !each->copies[task].exists)
			continue;
		each->copies[task].exists = !exits && !each->attr.remove_on_exec;
		if (!exits) {
			each->copies[task].enabled |= each->copies[task].enable_on_exec;
			each->copies[task].enable_on_exec = false;
		}
	}
}

static void plug(void)
{
	const int cpu = 1 + (int)choose(CPUS - 1);
	const bool online = !perfsim_cpu_is_online(world.machine, cpu);

	if (cpu == perfsim_current_cpu())
		return;
	require(!perfsim_cpu_set_online(world.machine, cpu, online));
	require(perfsim_event_count(world.instructions[cpu]) == (int64_t)world.ran[cpu]);
	if (online) {
		require(!perfsim_event_close(world.instructions[cpu]));
		count_instructions_on(cpu);
	}
	for (struct witness *each = world.witnesses; each < world.witnesses + WITNESSES; each++)
		if (each->is_cpu_wide && each->cpu == cpu)
			each->copies[0].exists = false;
}

static void read_ring(const struct stranger *stranger)
{
	static struct perfsim_reader reader;
	const struct perf_event_attr *attr = perfsim_event_hw(stranger->event)->attr;
	const struct perf_event_header *record;
	struct perfsim_sample sample;
	int result;

	if (!stranger->page || !stranger->is_writable || !stranger->page->data_size)
		return;
	require(!perfsim_reader_init(&reader, stranger->page, attr, 0));
	while ((result = perfsim_reader_next(&reader, &record)) > 0) {
		require(stranger->is_shared || !perfsim_record_decode(attr, record, &sample));
		world.totals->records++;
	}
	require(result == 0 && stranger->page->data_tail == stranger->page->data_head);
}

static void check_stranger(const struct stranger *stranger)
{
	const struct perf_event_attr *attr = perfsim_event_hw(stranger->event)->attr;
	uint64_t words[4 * STRANGERS];
	const ssize_t size = perfsim_event_read(stranger->event, words, sizeof(words));
	const int64_t count = perfsim_event_count(stranger->event);
	struct perfsim_counts counts;
	struct perfsim_hits hits;

	read_ring(stranger);
	require(size >= 0 || size == -ECHILD);
	if (size <= 0)
		return;
	require(perfsim_counts_decode(attr->read_format, words, size, &counts) == size);
	if ((attr->read_format & TIMES) == TIMES) {
		require(counts.time_running <= counts.time_enabled);
		require(counts.time_enabled < 1ULL << 50);
		world.totals->multiplexed += attr->type == PERF_TYPE_HARDWARE &&
					     counts.time_running &&
					     counts.time_running < counts.time_enabled;
	}
	require(!perfsim_event_hits(stranger->event, -1, &hits));
	if (attr->type == PERF_TYPE_TRACEPOINT && !stranger->was_reset)
		require(count == (int64_t)hits.counted);
	if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_INSTRUCTIONS)
		require((uint64_t)count <= world.ran_in_all);
}

/* Mostly one that the kernel accepts, then with some bytes at random. */
static void choose_attr(struct perf_event_attr *attr)
{
	static const uint32_t types[] = { PERF_TYPE_HARDWARE, PERF_TYPE_HARDWARE,
					  PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT };

	*attr = *PERFSIM_ATTR(.type = types[choose(4)], .sample_regs_user = 0x1ff,
			      .sample_regs_intr = 0x103, .sample_stack_user = 24);
	attr->config = attr->type == PERF_TYPE_TRACEPOINT ? 1 : choose(5);
	attr->read_format = choose(32) | (one_in(4) ? 0 : TIMES);
	attr->sample_type = choose(PERF_SAMPLE_WEIGHT_STRUCT) & ~PERF_SAMPLE_BRANCH_STACK;
	attr->sample_period = one_in(3) ? 0 : 1ULL << choose(20);
	attr->freq = one_in(6);
	attr->disabled = one_in(5);
	attr->inherit = one_in(3);
	attr->inherit_stat = attr->sample_id_all = one_in(2);
	attr->pinned = one_in(8);
	attr->exclusive = one_in(16);
	attr->comm = attr->context_switch = one_in(3);
	attr->write_backward = one_in(8);
	attr->wakeup_events = choose(3);
	while (one_in(4))
		((uint8_t *)attr)[choose(PERF_ATTR_SIZE_VER7)] = choose(256);
}

static void unmap(struct stranger *stranger)
{
	if (stranger->page)
		require(!perfsim_event_munmap(stranger->event, stranger->page));
	stranger->page = NULL;
}

static void map(struct stranger *stranger)
{
	void *page;

	unmap(stranger);
	/* A redirected event would map another's ring, which may be of any kind. */
	require(!perfsim_event_set_output(stranger->event, NULL));
	stranger->is_writable = !one_in(4);
	stranger->is_shared = false;
	if (!perfsim_event_mmap(stranger->event, (1 + choose(3)) * PERFSIM_PAGE_SIZE,
				stranger->is_writable ? PROT_READ | PROT_WRITE : PROT_READ,
				MAP_SHARED, 0, &page))
		stranger->page = page;
}

static void replace_stranger(void)
{
	struct stranger *stranger = &world.strangers[choose(STRANGERS)];
	static union {
		struct perf_event_attr attr;
		char page[4096];
	} given;

	if (stranger->event) {
		check_stranger(stranger);
		require(!perfsim_event_close(stranger->event));
		unmap(stranger);
	}
	*stranger = (struct stranger){ 0 };
	choose_attr(&given.attr);

	struct perfsim_event *group = one_in(3) ? world.strangers[choose(STRANGERS)].event : NULL;
	pid_t pid = one_in(4) ? -1 : one_in(2) ? 0 : PERFSIM_FIRST_PID + (int)choose(MAX_TASKS);
	int cpu = pid < 0 || one_in(3) ? (int)choose(CPUS) : -1;

	if (group && !one_in(8)) {
		const struct perfsim_hw_event *leader = perfsim_event_hw(group);

		pid = leader->task ? perfsim_task_tid(leader->task) : -1;
		cpu = leader->cpu;
		given.attr.inherit = leader->attr->inherit;
	}
	if (perfsim_event_open(world.machine, &given.attr, pid, cpu, group, 0, &stranger->event))
		return;
	world.totals->opened++;
	if (!one_in(3))
		map(stranger);
}

static void redirect(const struct stranger *stranger)
{
	struct stranger *target = &world.strangers[choose(STRANGERS)];

	if (target->page && !perfsim_event_set_output(stranger->event, target->event))
		target->is_shared = true;
}

static void control_stranger(void)
{
	static const unsigned long requests[] = { PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
						  PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH,
						  PERF_EVENT_IOC_PAUSE_OUTPUT };
	struct stranger *stranger = &world.strangers[choose(STRANGERS)];
	const uint64_t kind = choose(ARRAY_SIZE(requests) + 7), period = 1ULL << choose(64);

	if (!stranger->event)
		return;
	switch (kind) {
	case 0:
		return map(stranger);
	case 1:
		return unmap(stranger);
	case 2:
	case 3:
		return redirect(stranger);
	case 4:
		perfsim_event_ioctl(stranger->event, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
		break;
	case 5:
		perfsim_event_set_filter(stranger->event, "value < 100 || comm == \"program\"");
		break;
	case 6:
		require(perfsim_event_poll(stranger->event, 0) >= 0);
		break;
	default:
		perfsim_event_ioctl(stranger->event, requests[kind - 7], choose(3));
		for (int i = 0; i < STRANGERS; i++)
			world.strangers[i].was_reset |= requests[kind - 7] == PERF_EVENT_IOC_RESET;
	}
}

static void check_everything(void)
{
	for (int i = 0; i < WITNESSES; i++)
		check_witness(&world.witnesses[i]);
	for (int i = 0; i < STRANGERS; i++)
		if (world.strangers[i].event)
			check_stranger(&world.strangers[i]);
	for (int cpu = 0; cpu < CPUS; cpu++)
		require(perfsim_event_count(world.instructions[cpu]) == (int64_t)world.ran[cpu]);
}

void model_run(const uint8_t *choices, size_t size, struct model_totals *totals)
{
	static void (*const actions[])(void) = {
		fire,
		fire,
		work,
		work,
		move,
		move,
		move,
		fork_task,
		exec_or_exit,
		plug,
		replace_witness,
		toggle_witness,
		replace_stranger,
		replace_stranger,
		replace_stranger,
		control_stranger,
		control_stranger,
		control_stranger,
		check_everything,
	};
	const uint64_t misuses = perfsim_misuse_count();

	world = (struct world){ .choices = choices, .left = size, .totals = totals };
	require(!perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = CPUS,
							.counters = 3, .skid = (int)choose(3)),
					&world.machine));
	require(!perfsim_machine_set(world.machine, PERFSIM_MAX_SAMPLE_RATE, 5000));
	require(perfsim_tracepoint_register(world.machine, &tracepoint_model_step) == 1);
	world.tasks[world.task_count++] = perfsim_current_task();
	for (int cpu = 0; cpu < CPUS; cpu++)
		count_instructions_on(cpu);

	while (world.left)
		actions[choose(ARRAY_SIZE(actions))]();
	check_everything();
	require(!perfsim_machine_destroy(world.machine));
	require(!perfsim_live_blocks() && perfsim_misuse_count() == misuses);
}
