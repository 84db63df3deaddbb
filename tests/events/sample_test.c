/*
 * The fields of a sample, and the records that are not samples.
 */
#include "tests/support/rig.h"

#include <sys/mman.h>

#define PID PERFSIM_FIRST_PID
#define TRAILER                                                                        \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static const uint64_t user_callers[] = { 0x401100, 0x401200 }, kernel_callers[] = { -0x100ULL };
static const uint64_t registers[] = { 10, 11, 12 };
static const char stack[] = "twelve bytes";

static void enter_kernel_from_user(void)
{
	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(
		frame, .ip = 0x401000, .callers = user_callers, .caller_count = 2,
		.regs = registers, .reg_count = 3, .stack = stack, .stack_size = 12)));
	assert_ok(perfsim_task_set_frame(PERFSIM_OPTIONS(frame, .ip = -0x200ULL, .kernel = true,
							 .callers = kernel_callers,
							 .caller_count = 1)));
}

static struct perfsim_sample sample_a_fault(struct perf_event_attr *attr)
{
	attr->sample_period = 1;

	struct perf_event_mmap_page *page = map_pages(open_on(attr, -1, perfsim_current_cpu()), 32);

	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 5, 0x7000));
	return take_record(page, attr);
}

TEST(every_field_at_once)
{
	RIG(.cpus = 2);
	assert_ok(perfsim_task_migrate(1));
	enter_kernel_from_user();

	const struct perfsim_sample sample = sample_a_fault(SOFTWARE(
		PAGE_FAULTS,
		.sample_type = (PERF_SAMPLE_WEIGHT_STRUCT - 1) & ~PERF_SAMPLE_BRANCH_STACK,
		.sample_regs_user = 0x106, .sample_regs_intr = 0x101, .sample_stack_user = 16));
	const uint64_t chain[] = { PERF_CONTEXT_KERNEL,
				   -0x200ULL,
				   -0x100ULL,
				   PERF_CONTEXT_USER,
				   0x401000,
				   0x401100,
				   0x401200 };

	ck_assert_uint_eq(sample.header.misc, PERF_RECORD_MISC_KERNEL);
	ck_assert_uint_eq(sample.ip, -0x200ULL);
	ck_assert_uint_eq(sample.tid, PID);
	ck_assert_uint_eq(sample.time, PERFSIM_BOOT_TIME);
	ck_assert_uint_eq(sample.addr, 0x7000);
	ck_assert_uint_eq(sample.id, 1);
	ck_assert_uint_eq(sample.stream_id, 1);
	ck_assert_uint_eq(sample.cpu, 1);
	ck_assert_uint_eq(sample.period, 5);
	ck_assert_uint_eq(perfsim_counts_at(&sample.read, 0).value, 5);
	ck_assert_uint_eq(sample.callchain_count, ARRAY_SIZE(chain));
	ck_assert_mem_eq(sample.callchain, chain, sizeof(chain));
	ck_assert_uint_eq(sample.raw_size, 4);
	ck_assert_mem_eq(sample.regs_user.values, ((uint64_t[]){ 11, 12, 0x401000 }), 24);
	ck_assert_mem_eq(sample.regs_intr.values, ((uint64_t[]){ 0, -0x200ULL }), 16);
	ck_assert_uint_eq(sample.stack_size, 16);
	ck_assert_uint_eq(sample.stack_used, 12);
	ck_assert_mem_eq(sample.stack, stack, 12);
	ck_assert_uint_eq(sample.data_src, 0x1e05080021);
	ck_assert_uint_eq(sample.cgroup, PERFSIM_ROOT_CGROUP);
	ck_assert_uint_eq(sample.data_page_size, 4096);
}

TEST(a_callchain_has_a_limit_that_its_markers_do_not_use_up)
{
	RIG();
	enter_kernel_from_user();
	ck_assert_uint_eq(sample_a_fault(SOFTWARE(PAGE_FAULTS, .sample_type = PERF_SAMPLE_CALLCHAIN,
						  .sample_max_stack = 3))
				  .callchain_count,
			  5);
	ck_assert_uint_eq(sample_a_fault(SOFTWARE(PAGE_FAULTS, .sample_type = PERF_SAMPLE_CALLCHAIN,
						  .exclude_callchain_kernel = 1))
				  .callchain[0],
			  PERF_CONTEXT_USER);
}

TEST(the_idle_task_has_no_user_state)
{
	RIG();
	assert_ok(perfsim_task_block(NULL));

	const struct perfsim_sample sample = sample_a_fault(
		SOFTWARE(PAGE_FAULTS, .sample_regs_user = 1, .sample_stack_user = 64,
			 .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
					PERF_SAMPLE_STACK_USER));

	ck_assert_uint_eq(sample.callchain_count, 2);
	ck_assert_uint_eq(sample.regs_user.abi, PERF_SAMPLE_REGS_ABI_NONE);
	ck_assert_uint_eq(sample.stack_size, 0);
}

TEST(the_user_stack_gives_way_so_that_the_size_fits)
{
	RIG();

	const struct perfsim_sample sample =
		sample_a_fault(SOFTWARE(PAGE_FAULTS, .sample_stack_user = 65528,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_STACK_USER));

	ck_assert_uint_eq(sample.header.size, 65528);
	ck_assert_uint_eq(sample.stack_size, 65528 - 32);
}

/* The plain path has a writer of its own for some layouts. */
TEST(both_paths_write_the_same_bytes)
{
	const uint64_t common = PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	const uint64_t of_perf = common | PERF_SAMPLE_IP | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	const uint64_t types[] = { PERF_SAMPLE_RAW, common, of_perf,
				   of_perf | PERF_SAMPLE_IDENTIFIER };
	static char rings[2][8192];

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		for (int points = 0; points < 2; points++) {
			RIG(.points = points);

			const void *page = map_read_only(
				open_self(MARKS(.sample_period = 1, .sample_type = types[i])), 1);

			mark_range(1, 300);
			memcpy(rings[points], page, sizeof(rings[0]));
		}
		ck_assert_uint_gt(((const struct perf_event_mmap_page *)rings[0])->data_head, 4096);
		ck_assert_mem_eq(rings[0], rings[1], sizeof(rings[0]));
	}
}

TEST(a_sample_reads_its_group_as_the_hit_has_left_it_so_far)
{
	RIG();

	struct perf_event_attr *attr = MARKS(.sample_period = 1, .sample_type = PERF_SAMPLE_READ,
					     .read_format = PERF_FORMAT_GROUP);
	struct perfsim_event *leader = open_self(MARKS());
	struct perf_event_mmap_page *page = map_pages(open_sibling(attr, leader), 1);

	open_sibling(SOFTWARE(TASK_CLOCK), leader);
	assert_ok(perfsim_event_disable(leader)); /* the clock starts only with its group */
	assert_ok(perfsim_event_enable(leader));
	assert_ok(perfsim_delay(77));
	trace_test_mark(1);
	ck_assert_mem_eq(take_record(page, attr).read.words, ((uint64_t[]){ 3, 0, 1, 77 }), 32);
}

TEST(exclusion_goes_by_mode_and_a_tracepoint_is_in_the_kernel)
{
	RIG();

	struct perfsim_event *user = open_self(SOFTWARE(PAGE_FAULTS, .exclude_kernel = 1));
	struct perfsim_event *kernel = open_self(SOFTWARE(PAGE_FAULTS, .exclude_user = 1));
	struct perfsim_event *user_marks = open_self(MARKS(.exclude_kernel = 1));
	struct perfsim_event *kernel_marks = open_self(MARKS(.exclude_user = 1));

	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0));
	trace_test_mark(0);
	enter_kernel_from_user();
	assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 20, 0));
	assert_count(user, 1);
	assert_count(kernel, 20);
	assert_count(user_marks, 0);
	assert_count(kernel_marks, 1);
}

static void assert_body(const struct perfsim_sample *record, uint32_t type, uint16_t misc,
			const void *body, size_t size)
{
	ck_assert_uint_eq(record->header.type, type);
	ck_assert_uint_eq(record->header.misc, misc);
	ck_assert_uint_eq(record->body_size, size);
	ck_assert_int_eq(memcmp(record->body, body, size), 0);
}

TEST(fork_comm_exec_and_exit)
{
	RIG();

	struct perf_event_attr *attr = SOFTWARE(DUMMY, .comm = 1, .inherit = 1, .sample_id_all = 1,
						.sample_type = TRAILER);
	struct perf_event_mmap_page *page = map_pages(open_on(attr, 0, 0), 1);
	struct {
		uint32_t ids[4];
		uint64_t time;
	} task = { { PID + 1, PID, PID + 1, PID }, PERFSIM_BOOT_TIME };
	struct {
		uint32_t ids[2];
		char comm[16];
	} comm = { { PID + 1, PID + 1 }, "a-name-that-is-" };

	keep_contexts_apart();
	assert_ok(perfsim_task_switch(fork_process(NULL)));
	assert_ok(perfsim_task_set_comm("a-name-that-is-too-long"));
	assert_ok(perfsim_task_exec("/bin/ls"));
	assert_ok(perfsim_task_exit());

	struct perfsim_sample record = take_record(page, attr);

	assert_body(&record, PERF_RECORD_FORK, 0, &task, sizeof(task));
	ck_assert_uint_eq(record.tid, PID);
	record = take_record(page, attr);
	assert_body(&record, PERF_RECORD_COMM, 0, &comm, 24);
	ck_assert(record.tid == PID + 1 && record.id == 1 && record.stream_id == 3);
	record = take_record(page, attr);
	memcpy(comm.comm, "ls\0\0\0\0\0", 8);
	assert_body(&record, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &comm, 16);
	record = take_record(page, attr);
	assert_body(&record, PERF_RECORD_EXIT, 0, &task, sizeof(task));
}

TEST(mmap_records_in_both_forms)
{
	RIG();

	struct perf_event_attr *attr = SOFTWARE(DUMMY, .mmap = 1);
	struct perf_event_mmap_page *code = map_pages(open_self(attr), 1);
	struct perf_event_mmap_page *all =
		map_pages(open_self(SOFTWARE(DUMMY, .mmap2 = 1, .mmap_data = 1, .build_id = 1)), 1);
	const uint64_t ids = (uint64_t)PID << 32 | PID;

	assert_ok(perfsim_task_mmap(
		PERFSIM_OPTIONS(mapping, .start = 0x1000, .length = 0x2000, .offset = 0x30,
				.path = "/a", .build_id_size = 2, .build_id = { 0xab, 0xcd })));
	assert_ok(perfsim_task_mmap(PERFSIM_OPTIONS(mapping, .start = 0x9000, .length = 0x1000,
						    .prot = PROT_READ, .major = 8, .inode = 5)));
	ck_assert_int_eq(perfsim_task_mmap(PERFSIM_OPTIONS(mapping, .start = 1)), -EINVAL);

	struct perfsim_sample record = take_record(code, attr);

	assert_body(&record, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
		    (uint64_t[]){ ids, 0x1000, 0x2000, 0x30, 0x612f }, 40);
	ck_assert_str_eq(drain(code, attr), "");
	record = take_record(all, attr);
	assert_body(&record, PERF_RECORD_MMAP2,
		    PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID,
		    (uint64_t[]){ ids, 0x1000, 0x2000, 0x30, 0xcdab00000002, 0, 0, 0x200000005,
				  0x612f },
		    72);
	record = take_record(all, attr);
	assert_body(&record, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
		    (uint64_t[]){ ids, 0x9000, 0x1000, 0, 8, 5, 0, 0x200000001, 0x6e6f6e612f2f },
		    72);
}

TEST(switches_are_counted_and_recorded)
{
	RIG(.cpus = 2);

	struct perf_event_attr *attr = SOFTWARE(DUMMY, .context_switch = 1);
	struct perf_event_mmap_page *own = map_pages(open_self(attr), 1);
	struct perf_event_mmap_page *wide = map_pages(open_on(attr, -1, 0), 1);
	struct perfsim_event *switches = open_self(SOFTWARE(CONTEXT_SWITCHES));
	struct perfsim_event *migrations = open_self(SOFTWARE(CPU_MIGRATIONS));
	struct perfsim_task *task = perfsim_current_task();

	assert_ok(perfsim_task_block(fork_process("other")));
	assert_ok(perfsim_task_switch(task));
	assert_ok(perfsim_task_migrate(1));
	assert_count(switches, 2);
	assert_count(migrations, 1);

	ck_assert_uint_eq(take_record(own, attr).header.misc, PERF_RECORD_MISC_SWITCH_OUT);
	ck_assert_uint_eq(take_record(own, attr).header.misc, 0);
	ck_assert_uint_eq(take_record(own, attr).header.misc,
			  PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);

	struct perfsim_sample record = take_record(wide, attr);

	assert_body(&record, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT,
		    (uint32_t[]){ PID + 1, PID + 1 }, 8);
	record = take_record(wide, attr);
	assert_body(&record, PERF_RECORD_SWITCH_CPU_WIDE, 0, (uint32_t[]){ PID, PID }, 8);
}

TEST(cgroup_and_namespace_records)
{
	struct perfsim_machine *machine = RIG();
	struct perf_event_attr *attr = SOFTWARE(DUMMY, .cgroup = 1, .namespaces = 1);
	struct perf_event_mmap_page *page = map_pages(open_self(attr), 1);

	assert_ok(perfsim_cgroup_create(machine, PERFSIM_ROOT_CGROUP, "a"));
	fork_process(NULL);

	const struct perfsim_sample record = take_record(page, attr);

	assert_body(&record, PERF_RECORD_CGROUP, 0, (uint64_t[]){ 2, 0x612f }, 16);
	ck_assert_str_eq(drain(page, attr), "NAMESPACES");
}

TEST(the_samples_of_one_software_hit_carry_the_ids_of_the_first)
{
	RIG();

	struct perf_event_attr *attr =
		SOFTWARE(PAGE_FAULTS, .sample_period = 1,
			 .sample_type = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	struct perfsim_event *older = open_self(attr);
	struct perf_event_mmap_page *page = map_pages(older, 1);
	struct perfsim_event *newer =
		open_self(SOFTWARE(PAGE_FAULTS, .sample_period = 2, .sample_type = PERF_SAMPLE_ID));

	for (int i = 1; i <= 2; i++) {
		assert_ok(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0));

		const struct perfsim_sample sample = take_record(page, attr);

		ck_assert_uint_eq(sample.id, id_of(i == 2 ? newer : older));
		ck_assert_uint_eq(sample.stream_id, id_of(older));
	}
}

TEST(a_childs_record_after_a_loss_has_the_stream_id_of_its_parent)
{
	RIG();

	struct perf_event_attr *attr = MARKS(.inherit = 1, .sample_period = 1, .sample_id_all = 1,
					     .sample_type = PERF_SAMPLE_STREAM_ID);
	struct perfsim_event *event = open_on(attr, 0, 0);
	struct perf_event_mmap_page *page = map_pages(event, 1);

	keep_contexts_apart();
	assert_ok(perfsim_task_switch(fork_process("child")));
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	trace_test_mark(1);
	assert_ok(perfsim_event_ioctl(event, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	mark_range(2, 3);
	ck_assert_uint_eq(take_record(page, attr).header.type, PERF_RECORD_LOST);
	ck_assert_uint_eq(take_record(page, attr).stream_id, id_of(event));
	ck_assert_uint_ne(take_record(page, attr).stream_id, id_of(event));
}
