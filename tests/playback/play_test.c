/*
 * What the events of a machine see when it plays a recording.
 */
#include "tests/playback/recordings.h"
#include "tests/support/rig.h"
#include "tests/support/shell.h"

#include <poll.h>

#define FIELDS                                                                      \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_CALLCHAIN)
#define CLOCK(...) \
	SOFTWARE(CPU_CLOCK, .freq = 1, .sample_freq = 99, .sample_type = FIELDS, __VA_ARGS__)

static struct perfsim_reader reader;

static void play_all(struct perfsim_machine *machine)
{
	ck_assert_int_gt(perfsim_playback_play(machine, SIZE_MAX), 0);
	ck_assert_int_eq(perfsim_playback_play(machine, SIZE_MAX), 0);
}

static struct perfsim_sample first_of_helper(struct perf_event_attr *attr)
{
	struct perfsim_machine *machine = RIG(.recording = WIDE);
	struct perfsim_sample sample;

	assert_ok(perfsim_reader_init(&reader, map_pages(open_on(attr, -1, 0), 16), attr, 0));
	play_all(machine);
	do
		ck_assert_int_eq(perfsim_reader_next_sample(&reader, &sample), 1);
	while (sample.tid != WIDE_HELPER);
	return sample;
}

TEST(a_sample_has_its_recorded_task_time_period_and_callchain)
{
	const struct perfsim_sample sample = first_of_helper(CLOCK());
	const uint64_t chain[] = { PERF_CONTEXT_KERNEL,
				   WIDE_HELPER_IP,
				   0xffffffff81e0164a,
				   PERF_CONTEXT_USER,
				   0x40166a,
				   0x401763,
				   0x41232c };

	ck_assert_uint_eq(sample.header.misc, PERF_RECORD_MISC_KERNEL);
	ck_assert_uint_eq(sample.pid, WIDE_WORKLOAD);
	ck_assert_uint_eq(sample.time, WIDE_HELPER_TIME);
	ck_assert_uint_eq(sample.ip, WIDE_HELPER_IP);
	ck_assert_uint_eq(sample.period, 4000000);
	ck_assert_uint_eq(sample.callchain_count, ARRAY_SIZE(chain));
	ck_assert_mem_eq(sample.callchain, chain, sizeof(chain));
}

TEST(the_attr_limits_the_callchain)
{
	const struct perfsim_sample sample =
		first_of_helper(CLOCK(.exclude_callchain_kernel = 1, .sample_max_stack = 2));
	const uint64_t chain[] = { PERF_CONTEXT_USER, 0x40166a, 0x401763 };

	ck_assert_uint_eq(sample.callchain_count, ARRAY_SIZE(chain));
	ck_assert_mem_eq(sample.callchain, chain, sizeof(chain));
}

TEST(an_event_sees_its_own_tasks_modes_and_filter)
{
	struct perfsim_machine *machine = RIG(.recording = WIDE);
	const int id = (int)assert_ok(perfsim_tracepoint_find(machine, "sched:sched_switch"));
	struct perfsim_event *family =
		open_on(SOFTWARE(CPU_CLOCK, .inherit = 1), WIDE_WORKLOAD, -1);
	struct perfsim_event *switches[WIDE_CPUS], *modes[WIDE_CPUS][2];
	int64_t kept = 0, filtered = 0, user = 0, kernel = 0;

	ck_assert_int_eq(perfsim_machine_cpus(machine), WIDE_CPUS);
	for (int cpu = 0; cpu < WIDE_CPUS; cpu++) {
		switches[cpu] =
			open_on(PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id), -1, cpu);
		assert_ok(perfsim_event_set_filter(switches[cpu], "next_comm == \"helper\""));
		modes[cpu][0] = open_on(CLOCK(.exclude_kernel = 1), -1, cpu);
		modes[cpu][1] = open_on(CLOCK(.exclude_user = 1), -1, cpu);
	}
	play_all(machine);
	for (int cpu = 0; cpu < WIDE_CPUS; cpu++) {
		kept += perfsim_event_count(switches[cpu]);
		filtered += (int64_t)hits_of(switches[cpu], -1).filtered;
		user += (int64_t)hits_of(modes[cpu][0], -1).counted;
		kernel += (int64_t)hits_of(modes[cpu][1], -1).counted;
	}
	assert_count(family, WIDE_WORKLOAD_CLOCKS * 4000000L);
	ck_assert_int_eq(kept, WIDE_SWITCHES_TO_HELPER);
	ck_assert_int_eq(kept + filtered, WIDE_SWITCHES);
	ck_assert(user && kernel);
	ck_assert_int_eq(user + kernel, WIDE_CLOCKS);
	ck_assert_int_eq(perfsim_event_poll(family, 0), POLLHUP);
}

TEST(the_caller_is_put_back_and_an_offline_cpu_stops_the_play)
{
	struct perfsim_machine *machine = RIG(.recording = WIDE);
	struct perfsim_task *self = perfsim_current_task();

	ck_assert_int_eq(perfsim_task_pid(self), PERFSIM_FIRST_PID);
	ck_assert_int_eq(perfsim_playback_play(machine, 0), 0);
	ck_assert_int_eq(perfsim_playback_play(machine, 5), 5);
	ck_assert_ptr_eq(perfsim_current_task(), self);

	assert_ok(perfsim_cpu_set_online(machine, 2, false));
	ck_assert_int_gt(perfsim_playback_play(machine, SIZE_MAX), 0);
	ck_assert_int_eq(perfsim_playback_play(machine, SIZE_MAX), -ENODEV);
	assert_ok(perfsim_cpu_set_online(machine, 2, true));

	assert_ok(perfsim_preempt_disable());
	assert_misuse("sleep-in-atomic", perfsim_playback_play(machine, 1));
	assert_ok(perfsim_preempt_enable());
	assert_ok(perfsim_cpu_leave());
	play_all(machine);
	ck_assert_int_eq(perfsim_current_cpu(), -1);
	assert_ok(perfsim_cpu_enter(machine, 1));
	ck_assert_uint_eq(perfsim_now(), WIDE_LAST_SAMPLE_TIME);
}

TEST(the_events_are_described)
{
	struct perfsim_machine *machine = RIG(.recording = RECORDINGS "task.pipe");
	const struct perfsim_data_event *event;

	ck_assert_int_eq(perfsim_playback_event(machine, 0, &event), 1);
	ck_assert_str_eq(event->name, "cpu-clock/period=4000000/");
	ck_assert_ptr_null(event->format);
	ck_assert_int_eq(perfsim_playback_event(machine, 2, &event), 1);
	ck_assert_str_eq(event->format->name, "sched_stat_runtime");
	ck_assert_uint_eq(event->id_count, WIDE_CPUS);
	ck_assert_int_eq(perfsim_playback_event(machine, 3, &event), 0);
	ck_assert_int_eq(perfsim_playback_event(machine, 0, NULL), -EINVAL);
}

TEST(a_machine_without_a_recording_has_nothing_to_play)
{
	const struct perfsim_data_event *event;

	ck_assert_int_eq(perfsim_playback_play(RIG(), 1), -ENOENT);
	ck_assert_int_eq(perfsim_playback_event(perfsim_current_machine(), 0, &event), -ENOENT);
	ck_assert_int_eq(perfsim_playback_play(NULL, 1), -EINVAL);
}

/* What the guest's recordings lack is made on one machine, and played on another. */
static const uint64_t regs[] = { 10, 11, 12, 13, 14, 15, 16, 17 };
static const struct perf_branch_entry branch = { .from = 0x1000, .to = 0x2000 };

#define RICH                                                                                  \
	PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE, .sample_period = 100, .sample_id_all = 1,    \
		     .sample_type = FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | \
				    PERF_SAMPLE_BRANCH_STACK,                                 \
		     .sample_regs_user = 0x1c2, .sample_stack_user = 1024,                    \
		     .branch_sample_type = PERF_SAMPLE_BRANCH_ANY)

/* Two pages hold six of the ten samples. An eleventh follows the loss. */
static void record_rich_samples(void)
{
	const struct perfsim_frame *frame = PERFSIM_OPTIONS(
		frame, .ip = 0x5000, .regs = regs, .reg_count = 8, .stack = "sixteen bytes ..",
		.stack_size = 16, .branches = &branch, .branch_count = 1);
	struct perfsim_machine *machine;
	struct perf_event_mmap_page *page;
	struct perfsim_event *event;
	struct perfsim_data *data;

	assert_ok(perfsim_machine_create(NULL, &machine));
	assert_ok(perfsim_event_open(machine, RICH, 0, -1, NULL, 0, &event));
	assert_ok(perfsim_event_map(event, 2, &page));
	assert_ok(perfsim_reader_init(&reader, page, RICH, 0));
	assert_ok(perfsim_data_create("rich.data", NULL, &data));
	assert_ok(perfsim_data_add_event(
		data, PERFSIM_OPTIONS(data_event, .attr = RICH, .name = "cycles")));
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 1000, .frame = frame)));
	ck_assert_int_eq(perfsim_data_drain(data, &reader), 6);
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 100, .frame = frame)));
	ck_assert_int_eq(perfsim_data_drain(data, &reader), 1);
	assert_ok(perfsim_data_commit(data));
	assert_ok(perfsim_machine_destroy(machine));
}

TEST(registers_stacks_branches_and_losses_are_played)
{
	test_enter_scratch_folder();
	record_rich_samples();

	struct perfsim_machine *machine =
		RIG(.recording = "rich.data", .profile = PERFSIM_PROFILE_NO_PMU);
	struct perf_event_mmap_page *page = map_pages(open_on(RICH, PERFSIM_FIRST_PID, -1), 4);
	const uint64_t asked[] = { 11, 16, 17, 0x5000 };
	char summary[64];

	ck_assert_int_eq(perfsim_task_pid(perfsim_current_task()), PERFSIM_FIRST_PID + 1);
	play_all(machine);
	assert_ok(perfsim_ring_summary(page, RICH, summary, sizeof(summary)));
	ck_assert_str_eq(summary, "SAMPLE*6 LOST(4) SAMPLE");

	const struct perfsim_sample sample = take_record(page, RICH);

	ck_assert_mem_eq(sample.regs_user.values, asked, sizeof(asked));
	ck_assert_uint_eq(sample.stack_used, 16);
	ck_assert_mem_eq(sample.stack, "sixteen bytes ..", 16);
	ck_assert_uint_eq(sample.branch_count, 1);
	ck_assert_uint_eq(sample.branches->to, branch.to);
}

static int create_and_play(void)
{
	struct perfsim_machine *machine = NULL;
	ssize_t result = perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .recording = RECORDINGS "task.pipe"), &machine);

	while (result >= 0 && (result = perfsim_playback_play(machine, 1)) > 0)
		continue;
	perfsim_machine_destroy(machine);
	return (int)result;
}

TEST(running_out_of_memory_leaks_nothing)
{
	test_fail_each_allocation(create_and_play);
}
