/*
 * The driver of the counters: which events open, where they go, and what their samples hold.
 */
#include "tests/support/counters.h"

#define CACHE(cache, op, result)                                          \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define BRANCHES(filter, ...)                                                \
	CYCLES(.sample_period = 10, .sample_type = PERF_SAMPLE_BRANCH_STACK, \
	       .branch_sample_type = (filter), __VA_ARGS__)

enum {
	NONE = -ENOENT
};

/* What each event counts of the work below on x86 and on Arm, or its errno. */
static const struct {
	uint32_t type;
	uint64_t config;
	int x86, arm;
} events[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 2, 2 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 1, 1 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 3, 3 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 4, 4 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, 5, 9 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 6, 11 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, 7, 7 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 8, 8 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, 2, 2 },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, 2, NONE },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX, -EINVAL, -EINVAL },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, READ, ACCESS), 9, 9 },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, WRITE, ACCESS), 10, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, READ, MISS), 11, 11 },
	{ PERF_TYPE_HW_CACHE, CACHE(L1I, READ, MISS), 12, 12 },
	{ PERF_TYPE_HW_CACHE, CACHE(LL, READ, ACCESS), 13, 13 },
	{ PERF_TYPE_HW_CACHE, CACHE(LL, READ, MISS), 14, 14 },
	{ PERF_TYPE_HW_CACHE, CACHE(LL, WRITE, ACCESS), 15, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(LL, WRITE, MISS), 16, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(DTLB, READ, MISS), 17, 17 },
	{ PERF_TYPE_HW_CACHE, CACHE(DTLB, WRITE, MISS), 18, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(ITLB, READ, MISS), 19, 19 },
	{ PERF_TYPE_HW_CACHE, CACHE(ITLB, READ, ACCESS), 0, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(NODE, READ, ACCESS), 14, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(NODE, READ, MISS), 0, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(NODE, WRITE, ACCESS), 16, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(NODE, WRITE, MISS), 0, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(BPU, READ, MISS), 4, 4 },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, PREFETCH, MISS), NONE, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(L1I, WRITE, MISS), -EINVAL, NONE },
	{ PERF_TYPE_HW_CACHE, CACHE(MAX, READ, MISS), -EINVAL, -EINVAL },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, MAX, MISS), -EINVAL, -EINVAL },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, READ, MAX), -EINVAL, -EINVAL },
	{ PERF_TYPE_RAW, 0xc0, 1, 0 },
	{ PERF_TYPE_RAW, 0x3c, 2, 0 },
	{ PERF_TYPE_RAW, 0x5300c0, 1, 0 }, /* libpfm also sets the bits that the kernel owns */
	{ PERF_TYPE_RAW, 0x08, 0, 1 },
	{ PERF_TYPE_RAW, 0x11, 0, 2 },
	{ PERF_TYPE_RAW, 0x1234, 20, 20 },
	{ PERF_TYPE_RAW, 0, 0, 0 },
};

static int64_t count_or_errno(struct perf_event_attr *attr)
{
	struct perfsim_event *event;
	int64_t result =
		perfsim_event_open(perfsim_current_machine(), attr, 0, -1, NULL, 0, &event);

	if (result)
		return result;
	RUN(.instructions = 1, .cycles = 2, .branches = 3, .branch_misses = 4,
	    .cache_references = 5, .cache_misses = 6, .frontend_stalls = 7, .backend_stalls = 8,
	    .loads = 9, .stores = 10, .l1d_load_misses = 11, .l1i_misses = 12, .llc_loads = 13,
	    .llc_load_misses = 14, .llc_stores = 15, .llc_store_misses = 16, .dtlb_load_misses = 17,
	    .dtlb_store_misses = 18, .itlb_misses = 19,
	    .raw = &(struct perfsim_raw_count){ 0x1234, 20 }, .raw_count = 1);
	result = perfsim_event_count(event);
	assert_ok(perfsim_event_close(event));
	return result;
}

TEST_LOOP(each_event_counts_its_part_of_the_work, 3)
{
	static const enum perfsim_profile profiles[] = { PERFSIM_PROFILE_DEFAULT,
							 PERFSIM_PROFILE_ARM,
							 PERFSIM_PROFILE_NO_PMU };

	RIG(.profile = profiles[_i]);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		const int expected[] = { events[i].x86, events[i].arm, NONE };
		const int64_t got =
			count_or_errno(COUNTER(.type = events[i].type, .config = events[i].config));

		ck_assert_msg(got == expected[_i], "row %zu gave %ld", i, got);
	}
}

TEST(what_the_hardware_lacks_is_refused)
{
	RIG(.max_precise = 1, .branch_depth = PERFSIM_NONE);
	ck_assert_int_eq(count_or_errno(CYCLES(.sample_period = 9, .precise_ip = 1)), 2);
	ck_assert_int_eq(count_or_errno(CYCLES(.sample_period = 9, .precise_ip = 2)), -EOPNOTSUPP);
	ck_assert_int_eq(count_or_errno(CYCLES(.precise_ip = 1)), -EINVAL);
	ck_assert_int_eq(count_or_errno(BRANCHES(PERF_SAMPLE_BRANCH_ANY)), -EOPNOTSUPP);
	ck_assert_int_eq(count_or_errno(COUNTER(.config = 99ULL << 32)),
			 2); /* any PMU may take it */
}

TEST(fixed_counters_take_only_their_own_events)
{
	RIG(.counters = 1, .fixed_counters = 3);
	struct perfsim_event *leader = open_self(CYCLES());
	struct perf_event_attr *reference = COUNTER(.config = PERF_COUNT_HW_REF_CPU_CYCLES);

	open_sibling(INSTRUCTIONS(), leader);
	open_sibling(reference, leader);
	ck_assert_int_eq(try_open(reference, 0, -1, leader, 0), -EINVAL);
	open_sibling(RAW(0xc4), leader);
	ck_assert_int_eq(try_open(CYCLES(), 0, -1, leader, 0), -EINVAL);
	RUN(.cycles = 50);
	assert_reading(leader, 50, 50, 50);
}

TEST(events_move_aside_for_a_constrained_one)
{
	struct perfsim_constraint constraints[] = { { 0xc4, 1 }, { 0xc5, 1 << 9 } };

	RIG(.counters = 2, .constraints = constraints, .constraint_count = 2);
	constraints[0].counters = 3; /* the machine has a copy */
	struct perfsim_event *mover = open_sampler(CYCLES(.sample_period = 100, .pinned = 1));

	RUN(.cycles = 70);
	struct perfsim_event *picky = open_self(RAW(0xc4));

	RUN(.cycles = 30, .branches = 9);
	assert_reading(mover, 100, 100, 100);
	assert_reading(picky, 9, 30, 30);
	ck_assert_uint_eq(count_records(PERF_RECORD_SAMPLE), 1);
	ck_assert_int_eq(try_open(RAW(0xc4), 0, -1, picky, 0), -EINVAL);
	ck_assert_int_eq(try_open(RAW(0xc5), 0, -1, NULL, 0), -EINVAL);
}

TEST(software_members_and_disabled_siblings_need_no_counter)
{
	RIG(.counters = 2);
	struct perfsim_event *leader = open_self(COUNTER(.type = PERF_TYPE_SOFTWARE));
	struct perfsim_event *late = open_sibling(CYCLES(.disabled = 1), leader);
	struct perfsim_event *counting = open_sibling(CYCLES(), leader);

	open_sibling(CYCLES(), leader);
	RUN(.cycles = 10);
	assert_ok(perfsim_event_enable(late)); /* and now the group never fits */
	RUN(.cycles = 3 * TICK_NS);
	assert_reading(counting, 10, 10 + 3 * TICK_NS, 10);
}

TEST(on_arm_a_disabled_leader_hides_a_group_that_is_too_large)
{
	RIG(.profile = PERFSIM_PROFILE_ARM);
	struct perfsim_event *leader = open_self(INSTRUCTIONS(.disabled = 1));

	for (int i = 0; i < 6; i++)
		open_sibling(INSTRUCTIONS(), leader);
	ck_assert_int_eq(try_open(INSTRUCTIONS(), 0, -1, leader, 0), -EINVAL);
	assert_ok(perfsim_event_enable(leader));
	RUN(.instructions = 10);
	assert_reading(leader, 0, 10, 0);
}

TEST(arm_has_its_own_registers_and_rules)
{
	const uint64_t regs[31] = { [8] = 88, [30] = 0x3030 },
		       wanted = 1 << 8 | 1 << 30 | 1ULL << 32;

	RIG(.profile = PERFSIM_PROFILE_ARM);
	open_sampler(CYCLES(.sample_period = 5, .sample_type = PERF_SAMPLE_REGS_USER,
			    .sample_regs_user = wanted, .precise_ip = 3));
	RUN(.cycles = 5,
	    .frame = PERFSIM_OPTIONS(frame, .ip = 0x1234, .regs = regs, .reg_count = 31));
	const struct perfsim_sample *sample = next_record();

	ck_assert_uint_eq(sample->header.misc, PERF_RECORD_MISC_USER);
	ck_assert_mem_eq(sample->regs_user.values, ((uint64_t[]){ 88, 0x3030, 0x1234 }), 24);
	ck_assert_int_eq(count_or_errno(CYCLES(.sample_type = PERF_SAMPLE_REGS_USER,
					       .sample_regs_user = 1ULL << 33)),
			 -EINVAL);
	ck_assert_int_eq(count_or_errno(CYCLES(.exclude_idle = 1)), -EOPNOTSUPP);
	ck_assert_int_eq(count_or_errno(BRANCHES(PERF_SAMPLE_BRANCH_ANY)), -EOPNOTSUPP);
}

TEST(hybrid_cores_have_their_own_counters_and_groups)
{
	RIG(.profile = PERFSIM_PROFILE_HYBRID, .cpus = 3, .small_cpus = 2, .small_counters = 1);
	struct perf_event_attr *small =
		COUNTER(.type = assert_ok(perfsim_pmu_find(perfsim_current_machine(), "cpu_atom")),
			.config = 0xc4);

	ck_assert_int_eq(try_open(small, 0, -1, open_self(small), 0), -EINVAL);
	ck_assert_int_eq(try_open(small, 0, -1, open_self(CYCLES()), 0), -EINVAL);
	ck_assert_int_eq(try_open(small, -1, 1, NULL, 0), 0);
	ck_assert_int_eq(try_open(CYCLES(), -1, 1, NULL, 0), -ENOENT);
}

TEST_LOOP(only_a_precise_sample_knows_the_access, 2)
{
	const struct perfsim_access access = { .addr = 0x7000, .weight = 300, .data_src = 0x142 };

	RIG();
	open_sampler(
		RAW(0x81d0, .sample_period = 3, .precise_ip = _i,
		    .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC));
	RUN(.instructions = 10, .loads = 3, .access = &access);
	const struct perfsim_sample *sample = next_record();

	ck_assert_uint_eq(sample->addr, _i ? 0x7000 : 0);
	ck_assert_uint_eq(sample->weight, _i ? 300 : 0);
	ck_assert_int_eq(sample->data_src == 0x142, _i);
}

/* Which of the frame's branches @filter selects, as one digit for each. */
static uint64_t branches_for(uint64_t filter, unsigned int *first_type)
{
	const uint64_t kernel = 0xffffffff81000000;
	const struct perf_branch_entry taken[] = {
		{ .from = 1, .to = 9, .type = PERF_BR_COND },
		{ .from = 2, .to = 9, .type = PERF_BR_CALL },
		{ .from = 3, .to = 9, .type = PERF_BR_IND_CALL, .in_tx = 1 },
		{ .from = kernel + 4, .to = 9, .type = PERF_BR_SYSRET },
		{ .from = 5, .to = kernel, .type = PERF_BR_SYSCALL },
		{ .from = 6, .to = 9, .type = PERF_BR_RET },
		{ .from = 7, .to = 9, .type = PERF_BR_IND },
	};
	struct perfsim_event *event = open_sampler(BRANCHES(filter));
	uint64_t digits = 0;

	RUN(.cycles = 10, .frame = PERFSIM_OPTIONS(frame, .branches = taken, .branch_count = 7));
	const struct perfsim_sample *sample = next_record();

	for (size_t i = 0; i < sample->branch_count; i++)
		digits = digits * 10 + sample->branches[i].from % 16;
	*first_type = sample->branches[0].type;
	assert_ok(perfsim_event_disable(event));
	return digits;
}

TEST(branch_stacks_are_filtered_and_cut_to_the_depth)
{
	static const uint64_t cases[][2] = {
		{ PERF_SAMPLE_BRANCH_ANY, 123456 },
		{ PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER, 12367 },
		{ PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL, 5 },
		{ PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_IN_TX, 3 },
		{ PERF_SAMPLE_BRANCH_ANY_CALL, 235 },
		{ PERF_SAMPLE_BRANCH_ANY_RETURN, 46 },
		{ PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_IND_JUMP, 27 },
		{ PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_HW_INDEX, 3 },
	};
	unsigned int type;

	RIG(.branch_depth = 6);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ck_assert_uint_eq(branches_for(cases[i][0], &type), cases[i][1]);
		ck_assert_uint_eq(type, PERF_BR_UNKNOWN);
	}
	branches_for(PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_TYPE_SAVE, &type);
	ck_assert_uint_eq(type, PERF_BR_COND);
	ck_assert_int_eq(count_or_errno(BRANCHES(PERF_SAMPLE_BRANCH_CALL_STACK)), -EOPNOTSUPP);
}

/* The protocol that <linux/perf_event.h> describes. */
static int64_t read_through_page(const struct perf_event_mmap_page *page)
{
	const int shift = 64 - page->pmc_width;
	uint64_t value = 0;

	assert_that(page->cap_user_rdpmc && page->lock % 2 == 0);
	if (page->index)
		assert_ok(perfsim_rdpmc(page->index - 1, &value));
	return page->offset + ((int64_t)(value << shift) >> shift);
}

TEST_LOOP(rdpmc_and_the_page_give_the_count, 4)
{
	struct perf_event_mmap_page *page;

	RIG(.counter_bits = _i & 1 ? 12 : 48, .fixed_counters = _i & 2);
	struct perfsim_event *event = open_self(INSTRUCTIONS(.sample_period = _i == 1 ? 777 : 0));

	assert_ok(perfsim_event_map(event, 0, &page));
	ck_assert_uint_eq(page->index, _i & 2 ? (1 << 30) + 1 : 1);
	for (int64_t i = 1; i <= 20; i++) {
		RUN(.instructions = 1001);
		ck_assert_int_eq(read_through_page(page), 1001 * i);
		if (i % 3 == 0)
			assert_count(event, 1001 * i);
	}
	assert_ok(perfsim_event_disable(event));
	ck_assert_uint_eq(page->index, 0);
	ck_assert_int_eq(read_through_page(page), 20020);
}

TEST(rdpmc_faults_where_it_is_not_offered)
{
	struct perf_event_mmap_page *page;
	uint64_t value;

	RIG(.no_rdpmc = true);
	assert_ok(perfsim_event_map(open_self(CYCLES()), 0, &page));
	ck_assert(!page->cap_user_rdpmc && !page->index);
	ck_assert_int_eq(perfsim_rdpmc(0, &value), -EPERM);
}

TEST(rdpmc_faults_on_a_counter_that_is_not_there)
{
	uint64_t value;

	RIG();
	ck_assert_int_eq(perfsim_rdpmc(3, &value), 0);
	ck_assert_int_eq(perfsim_rdpmc(4, &value), -EINVAL);
	ck_assert_int_eq(perfsim_rdpmc(1 << 30, &value), -EINVAL);
}

static int boot_and_open(void)
{
	struct perfsim_machine *machine;
	struct perfsim_event *event;
	int error = perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .profile = PERFSIM_PROFILE_HYBRID), &machine);

	if (error)
		return error;
	error = perfsim_event_open(machine, CYCLES(), 0, -1, NULL, 0, &event);
	assert_ok(perfsim_machine_destroy(machine));
	return error;
}

TEST(running_out_of_memory_leaks_nothing)
{
	test_fail_each_allocation(boot_and_open);
}

TEST(counters_are_in_use_while_their_events_are_scheduled_in)
{
	RIG();
	ck_assert_int_eq(perfsim_counters_in_use(), 0);

	struct perfsim_event *cycles = open_self(PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE));

	open_self(PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE));
	open_self(SOFTWARE(TASK_CLOCK));
	ck_assert_int_eq(perfsim_counters_in_use(), 2);
	assert_ok(perfsim_event_disable(cycles));
	ck_assert_int_eq(perfsim_counters_in_use(), 1);
	assert_ok(perfsim_task_switch(NULL));
	ck_assert_int_eq(perfsim_counters_in_use(), 0);
}

TEST(an_event_for_guests_alone_counts_nothing)
{
	RIG();

	struct perfsim_event *guest = open_self(CYCLES(.exclude_host = 1));
	struct perfsim_event *host = open_self(CYCLES(.exclude_guest = 1));

	RUN(.cycles = 100);
	assert_reading(guest, 0, 100, 100);
	assert_reading(host, 100, 100, 100);
}
