/*
 * Profiles, a machine's files, and the scheduler.
 */
#include "tests/support/counters.h"

#include <string.h>

#define PMUS "/sys/bus/event_source/devices/"
#define TRACEFS "/sys/kernel/tracing/"

PERFSIM_TRACEPOINT(net, rx, NULL, PERFSIM_INT(uint32_t, len));

TEST(profiles_have_names)
{
	int profile = 0;

	for (; perfsim_profile_name(profile); profile++)
		ck_assert_int_eq(perfsim_profile_find(perfsim_profile_name(profile)), profile);
	ck_assert_int_eq(profile, 5);
	ck_assert_int_eq(perfsim_profile_find("no-pmu"), PERFSIM_PROFILE_NO_PMU);
	ck_assert_int_eq(perfsim_profile_find("vax"), -ENOENT);
	ck_assert_ptr_null(perfsim_profile_name(-1));
}

TEST(impossible_hardware_is_refused)
{
	struct perfsim_machine *machine;
	struct perfsim_machine_options refused[] = {
		{ .profile = 5 },
		{ .mhz = -1 },
		{ .counters = 17 },
		{ .counters = PERFSIM_NONE },
		{ .counter_bits = 7 },
		{ .skid = -2 },
		{ .small_cpus = 1, .cpus = 2 },
		{ .constraint_count = 1 },
		{ .profile = PERFSIM_PROFILE_NO_PMU, .counters = 2 },
		{ .profile = PERFSIM_PROFILE_ARM, .branch_depth = 8 },
		{ .profile = PERFSIM_PROFILE_HYBRID, .cpus = 1 },
		{ .profile = PERFSIM_PROFILE_HYBRID, .small_cpus = 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		refused[i].size = sizeof(refused[i]);
		ck_assert_msg(perfsim_machine_create(&refused[i], &machine) == -EINVAL, "row %zu",
			      i);
	}
}

TEST(files_show_the_machine_as_it_is_now)
{
	RIG(.cpus = 4, .max_precise = 2);
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/offline"), "\n");
	assert_ok(perfsim_cpu_set_online(perfsim_current_machine(), 1, false));
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/online"), "0,2-3\n");
	ck_assert_str_eq(file_text("/sys/devices/system/cpu/offline"), "1\n");
	assert_ok(perfsim_machine_set(perfsim_current_machine(), PERFSIM_PARANOID, -1));
	ck_assert_str_eq(file_text("/proc/sys/kernel/perf_event_paranoid"), "-1\n");
	ck_assert_str_eq(file_text(PMUS "software/type"), "1\n");
	ck_assert_str_eq(file_text(PMUS "cpu/caps/max_precise"), "2\n");
	ck_assert_str_eq(file_text(PMUS "cpu/format/umask"), "config:8-15\n");
	ck_assert_ptr_null(file_text(PMUS "cpu/cpus"));
	ck_assert_ptr_null(file_text(PMUS "cpu/typ"));
}

TEST(tracefs_has_each_tracepoint)
{
	char cut[5];

	RIG();
	assert_ok(
		perfsim_tracepoint_register_as(perfsim_current_machine(), &tracepoint_net_rx, 321));
	ck_assert_str_eq(file_text(TRACEFS "available_events"), "test:mark\nnet:rx\n");
	ck_assert_str_eq(file_text(TRACEFS "events/net/rx/id"), "321\n");
	ck_assert_ptr_nonnull(strstr(file_text(TRACEFS "events/net/rx/format"), "ID: 321\n"));
	ck_assert_int_eq(perfsim_file_read(perfsim_current_machine(),
					   TRACEFS "events/net/rx/format", cut, sizeof(cut)),
			 strlen(file_text(TRACEFS "events/net/rx/format")));
	ck_assert_str_eq(cut, "name");
}

TEST(using_an_offline_cpu_rightly_keeps_the_last_error)
{
	struct perfsim_machine *machine = RIG(.profile = PERFSIM_PROFILE_SPARSE);
	struct perfsim_masking masking;

	ck_assert_int_eq(perfsim_cpu_set_online(machine, 0, false), -EPERM);
	assert_ok(perfsim_machine_masking(machine, 2, &masking));
	hits_of(open_on(MARKS(), 0, 2), 2);
	assert_ok(perfsim_cpu_set_online(machine, 2, true));
	ck_assert_str_eq(perfsim_error(), "CPU 0 cannot go offline");
}

static int read_again(const char *path, const char *text, void *count)
{
	ck_assert_pstr_eq(file_text(path), text);
	++*(int *)count;
	return 0;
}

TEST_LOOP(every_file_of_a_walk_can_be_read, 5)
{
	int all = 0, of_software = 0;

	RIG(.profile = _i);
	assert_ok(perfsim_tracepoint_register(perfsim_current_machine(), &tracepoint_net_rx));
	assert_ok(perfsim_file_walk(perfsim_current_machine(), NULL, read_again, &all));
	assert_ok(perfsim_file_walk(perfsim_current_machine(), PMUS "software/", read_again,
				    &of_software));
	ck_assert_int_gt(all, 20);
	ck_assert_int_eq(of_software, 2);
}

static int add_kprobe(struct perfsim_machine *machine)
{
	assert_ok(perfsim_memory_add_symbol(perfsim_machine_memory(machine), "f", 0x1000, 16));
	return (int)assert_ok(
		perfsim_kprobe_add(machine, PERFSIM_OPTIONS(kprobe_options, .symbol = "f")));
}

/* At the kprobe's format file, do what another thread may do at any moment. */
static int remove_kprobe(const char *path, const char *text, void *id)
{
	if (*(int *)id) {
		assert_ok(perfsim_kprobe_remove(perfsim_current_machine(), *(int *)id));
		*(int *)id = 0;
		return 0;
	}
	ck_assert_str_eq(path, TRACEFS "events/kprobes/p_f_0/id");
	ck_assert_str_eq(text, "2\n");
	return 1;
}

TEST(a_walk_outlasts_a_tracepoint_that_goes)
{
	struct perfsim_machine *machine = RIG();
	int id = add_kprobe(machine);

	ck_assert_int_eq(perfsim_file_walk(machine, TRACEFS "events/kprobes/", remove_kprobe, &id),
			 1);
}

static int walk_a_new_machine(void)
{
	struct perfsim_machine *machine = NULL;
	int result = perfsim_machine_create(NULL, &machine);
	char text[8];

	if (!result)
		result = perfsim_tracepoint_register(machine, &tracepoint_net_rx);
	if (result > 0)
		result = (int)perfsim_file_read(machine, TRACEFS "events/net/rx/format", text,
						sizeof(text));
	assert_ok(perfsim_machine_destroy(machine));
	return result < 0 ? result : 0;
}

TEST(a_walk_survives_each_failed_allocation)
{
	test_fail_each_allocation(walk_a_new_machine);
}

/* Runs a millisecond at each step, and notes which task did so on which CPU. */
struct script {
	int steps;
	enum perfsim_step between;
};

static char trail[128];

static int take_step(struct perfsim_job *job)
{
	struct script *script = job->data;
	const size_t length = strlen(trail);

	RUN(.ns = 1000000);
	trail[length] = (char)('a' + perfsim_task_tid(job->task) - PERFSIM_FIRST_PID - 1);
	trail[length + 1] = (char)('0' + perfsim_current_cpu());
	return --script->steps ? (int)script->between : PERFSIM_STEP_EXIT;
}

#define JOB(steps, between, ...)                                            \
	PERFSIM_OPTIONS(job, .task = fork_process(NULL), .step = take_step, \
			.data = &(struct script){ steps, PERFSIM_STEP_##between }, __VA_ARGS__)

TEST(a_job_that_is_missing_or_cut_short_is_refused)
{
	RIG();
	struct perfsim_job *jobs[] = { JOB(1, CONTINUE), NULL };

	ck_assert_int_eq(perfsim_schedule(jobs, 2, 0), -EINVAL);
	jobs[0]->size = offsetof(struct perfsim_job, cpu);
	ck_assert_int_eq(perfsim_schedule(jobs, 1, 0), -EINVAL);
	ck_assert_str_eq(trail, "");
}

TEST(a_task_has_only_one_job)
{
	RIG();
	struct perfsim_job *jobs[] = { JOB(1, CONTINUE), JOB(1, CONTINUE), JOB(1, CONTINUE) };

	jobs[2]->task = jobs[0]->task;
	ck_assert_int_eq(perfsim_schedule(jobs, 3, 0), -EINVAL);
	ck_assert_str_eq(trail, "");
}

TEST(jobs_take_slices_in_turn)
{
	RIG();
	struct perfsim_task *self = perfsim_current_task();
	struct perfsim_event *switches = open_self(SOFTWARE(CONTEXT_SWITCHES, .inherit = 1));
	struct perfsim_event *cycles = open_self(CYCLES(.inherit = 1));
	struct perfsim_job *first = JOB(5, CONTINUE), *second = JOB(3, CONTINUE);

	assert_ok(perfsim_schedule((struct perfsim_job *[]){ first, second }, 2, 2000000));
	ck_assert_str_eq(trail, "a0a0b0b0a0a0b0a0");
	assert_count(switches, 1 + 3); /* the caller's sleep, and three preemptions */
	assert_count(cycles, 8000000);
	ck_assert_ptr_eq(perfsim_current_task(), self);
}

TEST(three_jobs_on_two_cpus_migrate)
{
	RIG(.cpus = 2);
	struct perfsim_event *migrations = open_self(SOFTWARE(CPU_MIGRATIONS, .inherit = 1));
	struct perfsim_job *first = JOB(2, YIELD), *second = JOB(2, YIELD), *third = JOB(2, YIELD);

	assert_ok(perfsim_schedule((struct perfsim_job *[]){ first, second, third }, 3, 0));
	ck_assert_str_eq(trail, "a0b1c0a1b0c1");
	assert_count(migrations, 3);
	ck_assert_uint_eq(perfsim_now(), PERFSIM_BOOT_TIME + 3000000);
}

TEST(a_sleeper_wakes_on_time_and_where_it_is_bound)
{
	RIG(.profile = PERFSIM_PROFILE_SPARSE);
	struct perfsim_job *job = JOB(3, SLEEP, .sleep_ns = 500, .bound = true, .cpu = 2);

	ck_assert_int_eq(perfsim_schedule(&job, 1, 0), -ENODEV);
	job->cpu = 4;
	assert_ok(perfsim_schedule(&job, 1, 0));
	ck_assert_str_eq(trail, "a4a4a4");
	ck_assert_uint_eq(perfsim_now(), PERFSIM_BOOT_TIME + 3001000);
	ck_assert_int_eq(perfsim_current_cpu(), 0);
	ck_assert_int_eq(perfsim_schedule(&job, 1, 0), -ESRCH);
}

static int fault_and_fail(struct perfsim_job *job UNUSED)
{
	return perfsim_page_fault(0x1000, false) ?: perfsim_page_fault(0x2000, true) ?: -EIO;
}

TEST(a_failing_step_stops_the_scheduler_and_its_faults_count)
{
	RIG(.cpus = 2);
	struct perfsim_task *self = perfsim_current_task();
	struct perfsim_event *all = open_self(SOFTWARE(PAGE_FAULTS, .inherit = 1));
	struct perfsim_event *major = open_self(SOFTWARE(PAGE_FAULTS_MAJ, .inherit = 1));
	struct perfsim_job *job = PERFSIM_OPTIONS(job, .task = fork_process(NULL),
						  .step = fault_and_fail, .bound = true, .cpu = 1);

	ck_assert_int_eq(perfsim_schedule(&job, 1, 0), -EIO);
	assert_count(all, 2);
	assert_count(major, 1);
	ck_assert_ptr_eq(perfsim_current_task(), self);
	ck_assert_int_eq(perfsim_task_cpu(job->task), -1);
}
