/*
 * The tracepoints that a machine fires by itself. tests/linux/abi-more/task-sched-tracepoints.c
 * compares some of this with Linux.
 */
#include "tests/support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACEPOINTS 15
#define TICK_NS 4000000

static struct perfsim_machine *machine;
static char lines[8192];

static void start(int cpus)
{
	machine = RIG(.cpus = cpus);
	assert_ok(perfsim_kernel_tracepoints_register(machine));
}

static int id_named(const char *name)
{
	return (int)assert_ok(perfsim_tracepoint_find(machine, name));
}

#define NAMED(name, ...) \
	PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id_named(name), __VA_ARGS__)

static void note(const struct perfsim_tracepoint *tracepoint, const void *record, size_t size,
		 void *data UNUSED)
{
	const size_t used = strlen(lines);
	char text[256];

	assert_ok(
		perfsim_format_print_record(tracepoint->format, record, size, text, sizeof(text)));
	snprintf(lines + used, sizeof(lines) - used, "%d@%d %s: %s\n",
		 perfsim_task_tid(perfsim_current_task()), perfsim_current_cpu(),
		 tracepoint->format->name, text);
}

/* Note each hit of the tracepoints whose names are in @names. */
static void watch(const char *names)
{
	struct perfsim_tracepoint *tracepoint;
	char word[64];

	for (int id = MARK_ID; (id = perfsim_tracepoint_next(machine, id, &tracepoint));) {
		snprintf(word, sizeof(word), "%s ", tracepoint->format->name);
		if (strstr(names, word))
			assert_ok(perfsim_probe_add(machine, tracepoint, note, NULL));
	}
}

#define assert_noted(text)                     \
	do {                                   \
		ck_assert_str_eq(lines, text); \
		*lines = '\0';                 \
	} while (0)

#define MAIN_TO_CHILD(state)                                                                \
	"1000@0 sched_switch: prev_comm=main prev_pid=1000 prev_prio=120 prev_state=" state \
	" ==> next_comm=child next_pid=1001 next_prio=120\n"

TEST(a_machine_has_none_until_it_asks)
{
	machine = RIG();
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "sched:sched_switch"), -ENOENT);
	assert_ok(perfsim_kernel_tracepoints_register(machine));
	assert_ok(perfsim_kernel_tracepoints_register(machine));
	ck_assert_int_eq(id_named("sched:sched_switch"), MARK_ID + 1);
	ck_assert_int_eq(id_named("nmi:nmi_handler"), MARK_ID + TRACEPOINTS);
	ck_assert_int_eq(perfsim_kernel_tracepoints_register(NULL), -EINVAL);
}

PERFSIM_TRACEPOINT(irq, softirq_exit, NULL, PERFSIM_INT(int, own));

TEST(a_name_that_is_taken_registers_none)
{
	machine = RIG();
	assert_ok(perfsim_tracepoint_register(machine, &tracepoint_irq_softirq_exit));
	ck_assert_int_eq(perfsim_kernel_tracepoints_register(machine), -EEXIST);
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "sched:sched_switch"), -ENOENT);
}

static int register_on_new_machine(void)
{
	struct perfsim_machine *created = NULL;
	const int error = perfsim_machine_create(NULL, &created)
				  ?: perfsim_kernel_tracepoints_register(created);

	perfsim_machine_destroy(created);
	return error;
}

TEST(any_allocation_can_fail)
{
	test_fail_each_allocation(register_on_new_machine);
}

TEST(the_life_of_a_task)
{
	start(1);

	struct perfsim_task *main_task = perfsim_current_task();

	watch("sched_switch sched_waking sched_wakeup sched_wakeup_new sched_process_fork "
	      "sched_process_exec sched_process_exit sched_migrate_task ");
	assert_ok(perfsim_task_block(fork_process("child")));
	assert_noted(
		"1000@0 sched_process_fork: comm=main pid=1000 child_comm=child child_pid=1001\n"
		"1000@0 sched_wakeup_new: comm=child pid=1001 prio=120 target_cpu=000\n" MAIN_TO_CHILD(
			"S"));
	assert_ok(perfsim_task_exec("/bin/true"));
	assert_ok(perfsim_task_exit());
	assert_noted("1001@0 sched_process_exec: filename=/bin/true pid=1001 old_pid=1001\n"
		     "1001@0 sched_process_exit: comm=true pid=1001 prio=120\n"
		     "1001@0 sched_switch: prev_comm=true prev_pid=1001 prev_prio=120 prev_state=Z"
		     " ==> next_comm=swapper/0 next_pid=0 next_prio=120\n");
	assert_ok(perfsim_task_switch(main_task));
	assert_noted("0@0 sched_waking: comm=main pid=1000 prio=120 target_cpu=000\n"
		     "0@0 sched_wakeup: comm=main pid=1000 prio=120 target_cpu=000\n"
		     "0@0 sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R"
		     " ==> next_comm=main next_pid=1000 next_prio=120\n");
}

TEST(a_preempted_task_is_not_woken_and_an_ended_thread_is_dead)
{
	start(1);

	struct perfsim_task *main_task = perfsim_current_task(), *child = fork_thread("child");

	watch("sched_switch sched_waking ");
	assert_ok(perfsim_task_switch(child));
	assert_noted(MAIN_TO_CHILD("R"));
	assert_ok(perfsim_task_switch(main_task));
	ck_assert_ptr_null(strstr(lines, "waking"));
	*lines = '\0';
	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = -4096ULL, .kernel = true)));
	assert_ok(perfsim_task_switch(child));
	assert_noted(MAIN_TO_CHILD("R+"));
	assert_ok(perfsim_task_exit());
	ck_assert_ptr_nonnull(strstr(lines, "prev_state=X"));
}

TEST(a_move_is_traced_once_and_comes_inside_a_wakeup)
{
	start(2);

	struct perfsim_task *main_task = perfsim_current_task();

	watch("sched_waking sched_wakeup sched_migrate_task ");
	assert_ok(perfsim_task_migrate(1));
	assert_noted("0@0 sched_migrate_task: comm=main pid=1000 prio=120 orig_cpu=0 dest_cpu=1\n");
	assert_ok(perfsim_task_block(NULL));
	assert_ok(perfsim_cpu_enter(machine, 0));
	assert_ok(perfsim_task_switch(main_task));
	assert_noted("0@0 sched_waking: comm=main pid=1000 prio=120 target_cpu=001\n"
		     "0@0 sched_migrate_task: comm=main pid=1000 prio=120 orig_cpu=1 dest_cpu=0\n"
		     "0@0 sched_wakeup: comm=main pid=1000 prio=120 target_cpu=000\n");
}

TEST(a_switch_is_sampled_as_the_task_that_leaves_with_interrupts_masked)
{
	start(1);

	struct perf_event_attr *attr =
		NAMED("sched:sched_switch", .sample_period = 1, .sample_type = PERF_SAMPLE_RAW);
	struct perf_event_mmap_page *page = map_pages(open_self(attr), 1);
	struct perfsim_trace_header header;

	assert_ok(perfsim_task_block(NULL));
	memcpy(&header, take_record(page, attr).raw, sizeof(header));
	ck_assert_int_eq(header.common_pid, PERFSIM_FIRST_PID);
	ck_assert_int_eq(header.common_flags, 1);
	ck_assert_int_eq(header.common_preempt_count, 3);
}

TEST(a_wakeup_counts_for_the_woken_tasks_events_on_that_cpu)
{
	start(2);

	struct perfsim_task *main_task = perfsim_current_task();
	struct perf_event_attr *attr =
		NAMED("sched:sched_wakeup", .sample_period = 1, .sample_type = PERF_SAMPLE_RAW);
	struct perfsim_event *here = open_on(attr, 0, 0), *elsewhere = open_on(attr, 0, 1);
	struct perfsim_event *anywhere = open_self(attr), *filtered = open_on(attr, 0, 0);
	struct perf_event_mmap_page *page = map_pages(here, 1);

	assert_ok(perfsim_event_ioctl(filtered, PERF_EVENT_IOC_SET_FILTER, (uintptr_t) "pid == 1"));
	assert_ok(perfsim_task_block(NULL));
	assert_ok(perfsim_task_switch(main_task));
	assert_count(here, 1);
	assert_count(elsewhere, 0);
	assert_count(anywhere, 0);
	assert_count(filtered, 0);
	assert_drains(page, "");
	ck_assert_uint_eq(hits_of(here, 0).unsampled, 1);
}

TEST(runtime_is_counted_in_nanoseconds_at_each_tick_and_switch)
{
	start(1);
	assert_ok(perfsim_delay(TICK_NS - 1000));

	struct perfsim_event *event = open_on(NAMED("sched:sched_stat_runtime"), -1, 0);

	watch("sched_stat_runtime ");
	assert_ok(perfsim_delay(TICK_NS + 1500));
	assert_ok(perfsim_task_block(NULL));
	assert_ok(perfsim_delay(10ULL * TICK_NS));
	assert_noted("1000@0 sched_stat_runtime: comm=main pid=1000 runtime=1000 [ns]\n"
		     "1000@0 sched_stat_runtime: comm=main pid=1000 runtime=4000000 [ns]\n"
		     "1000@0 sched_stat_runtime: comm=main pid=1000 runtime=500 [ns]\n");
	assert_count(event, TICK_NS + 1500);
}

/* It would take years if there were a tick. */
TEST(there_is_no_tick_once_nobody_wants_the_runtime)
{
	start(1);
	assert_ok(perfsim_event_close(open_self(NAMED("sched:sched_stat_runtime"))));
	assert_ok(perfsim_delay(1ULL << 62));
}

static int sleep_once_for_a_microsecond(struct perfsim_job *job)
{
	return job->sleep_ns ? PERFSIM_STEP_EXIT : (job->sleep_ns = 1000, PERFSIM_STEP_SLEEP);
}

static int work_for_a_while(struct perfsim_job *job)
{
	int *steps = job->data;

	assert_ok(perfsim_delay(600));
	snprintf(lines + strlen(lines), 16, "step\n");
	return ++*steps < 3 ? PERFSIM_STEP_CONTINUE : PERFSIM_STEP_EXIT;
}

TEST(the_scheduler_wakes_a_job_when_its_sleep_ends_though_it_must_wait)
{
	int steps = 0;

	start(1);

	struct perfsim_job *jobs[] = {
		PERFSIM_OPTIONS(job, .task = fork_process("sleeper"),
				.step = sleep_once_for_a_microsecond),
		PERFSIM_OPTIONS(job, .task = fork_process("worker"), .step = work_for_a_while,
				.data = &steps),
	};

	watch("sched_wakeup ");
	assert_ok(perfsim_schedule(jobs, ARRAY_SIZE(jobs), 0));
	assert_noted(
		"step\nstep\n1002@0 sched_wakeup: comm=sleeper pid=1001 prio=120 target_cpu=000\n"
		"step\n0@0 sched_wakeup: comm=main pid=1000 prio=120 target_cpu=000\n");
}

static void take_time(void *data UNUSED)
{
	assert_ok(perfsim_delay(70));
}

static void raise_the_others(void *data UNUSED)
{
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_SOFTIRQ, take_time, NULL), 1);
	assert_ok(perfsim_interrupt(PERFSIM_NMI, take_time, NULL));
}

#define INTERRUPTS \
	"irq_handler_entry irq_handler_exit softirq_raise softirq_entry softirq_exit nmi_handler "

TEST(handlers_are_traced_as_they_nest_and_wait)
{
	start(1);
	watch(INTERRUPTS);
	assert_ok(perfsim_irq_disable());
	ck_assert_int_eq(perfsim_interrupt(PERFSIM_HARDIRQ, raise_the_others, NULL), 1);
	assert_noted("");
	assert_ok(perfsim_irq_enable());
	assert_noted("1000@0 irq_handler_entry: irq=24 name=perfsim\n"
		     "1000@0 softirq_raise: vec=6 [action=TASKLET]\n"
		     "1000@0 nmi_handler: 0xffffffff810f0100() delta_ns: 70 handled: 1\n"
		     "1000@0 irq_handler_exit: irq=24 ret=handled\n"
		     "1000@0 softirq_entry: vec=6 [action=TASKLET]\n"
		     "1000@0 softirq_exit: vec=6 [action=TASKLET]\n");
}

/* A sample's wakeup is an interrupt too. If that were traced, it would make another sample. */
TEST_LOOP(an_overflow_is_an_nmi_or_on_arm_an_irq_and_timers_and_wakeups_are_neither, 2)
{
	machine = RIG(.profile = _i ? PERFSIM_PROFILE_ARM : PERFSIM_PROFILE_DEFAULT);
	assert_ok(perfsim_kernel_tracepoints_register(machine));

	struct perfsim_event *nmis = open_self(NAMED("nmi:nmi_handler"));
	struct perfsim_event *irqs = open_self(NAMED("irq:irq_handler_entry"));

	assert_ok(perfsim_event_ioctl(nmis, PERF_EVENT_IOC_SET_FILTER,
				      (uintptr_t) "handler.function == perf_event_nmi_handler"));
	map_pages(open_self(SOFTWARE(CPU_CLOCK, .sample_period = 100000, .wakeup_events = 1)), 1);
	map_pages(open_self(PERFSIM_ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS,
					 .sample_period = 300000, .wakeup_events = 1)),
		  1);
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 1000000)));
	assert_count(nmis, _i ? 0 : 3);
	assert_count(irqs, _i ? 3 : 0);
}

/* They are the kernel's text, so they are not kept here. */
TEST(the_format_files_are_linuxs)
{
	const char *folder = getenv("PERFSIM_LINUX_FORMATS");
	struct perfsim_tracepoint *tracepoint;
	char path[512], real[4096];

	if (!folder)
		test_skip("PERFSIM_LINUX_FORMATS does not name a copy of tracefs's events folder");
	start(1);
	for (int id = MARK_ID; (id = perfsim_tracepoint_next(machine, id, &tracepoint));) {
		const struct perfsim_format *format = tracepoint->format;

		snprintf(path, sizeof(path), "%s/%s/%s/format", folder, format->system,
			 format->name);

		FILE *file = fopen(path, "r");

		ck_assert_msg(file, "there is no %s", path);
		real[fread(real, 1, sizeof(real) - 1, file)] = '\0';
		fclose(file);
		assert_ok(perfsim_format_print(format, id, lines, sizeof(lines)));
		ck_assert_str_eq(strstr(lines, "format:"), strstr(real, "format:"));
	}
}
