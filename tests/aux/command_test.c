/*
 * perfsim record with each trace unit: what stock perf decodes must be what the workload did.
 */
#include "src/cli/workloads/branchy.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	UNITS = 4,
	MAX_STEPS = 1 << 17,
	SPE_INTERVAL = 256,
	SNAPSHOTS = BRANCHY_TURNS / BRANCHY_SNAPSHOT_TURNS,
};

/* A taken branch and its target, or for SPE a sampled op and its data address. */
struct step {
	uint64_t ip, to;
};

struct steps {
	struct step all[MAX_STEPS];
	size_t count;
};

static struct branchy program;
static struct steps done, decoded;
static size_t done_at_snapshot[SNAPSHOTS];

static void run_program(enum perfsim_trace_unit unit)
{
	assert_ok(branchy_load(&program, perfsim_trace_unit_at(unit)->arch));
	for (size_t ops = 1; program.turns < BRANCHY_TURNS; ops++) {
		const size_t snapshot = program.turns / BRANCHY_SNAPSHOT_TURNS;
		const struct perfsim_op op = branchy_step(&program);
		const bool is_access = op.kind == PERFSIM_OP_LOAD || op.kind == PERFSIM_OP_STORE;

		if (unit == PERFSIM_ARM_SPE && ops % SPE_INTERVAL == 0)
			done.all[done.count++] = (struct step){ op.ip, is_access ? op.target : 0 };
		else if (unit != PERFSIM_ARM_SPE && op.kind >= PERFSIM_OP_CONDITIONAL &&
			 !(op.flags & PERFSIM_OP_NOT_TAKEN))
			done.all[done.count++] = (struct step){ op.ip, op.target };
		done_at_snapshot[snapshot] = done.count;
	}
}

static const char *function_at(uint64_t ip)
{
	size_t i = 0;

	while (i + 1 < BRANCHY_FUNCTIONS && program.symbols[i + 1].address <= ip)
		i++;
	return program.symbols[i].name;
}

/* Where tracing starts or stops, perf shows a branch from or to 0. Those are left out. */
static void decode(enum perfsim_trace_unit unit)
{
	const bool is_spe = unit == PERFSIM_ARM_SPE;
	char line[256], name[64];
	struct step step;

	test_shell(0, "perf script --itrace=%s >decoded",
		   is_spe ? "i1ie -F addr,ip,sym" : "be -F ip,sym,addr");

	FILE *file = fopen("decoded", "r");

	while (fgets(line, sizeof(line), file)) {
		const int fields =
			is_spe ? sscanf(line, "%lx %lx %63s", &step.to, &step.ip, name)
			       : sscanf(line, "%lx %63s => %lx", &step.ip, name, &step.to);

		if (fields != 3 || decoded.count == MAX_STEPS)
			ck_abort_msg("perf script printed: %s", line);
		if (!step.ip || (!step.to && !is_spe))
			continue;
		assert_that(strcmp(name, function_at(step.ip)) == 0);
		decoded.all[decoded.count++] = step;
	}
	fclose(file);
}

static const char *record(enum perfsim_trace_unit unit, const char *options)
{
	static const char *const events[UNITS] = { "intel_bts//", "intel_pt//", "arm_spe//",
						   "cs_etm//" };

	return test_shell(0, "TMPDIR=$PWD perfsim record -e %s %s branches", events[unit], options);
}

static const char *record_and_decode(enum perfsim_trace_unit unit, const char *options)
{
	static char messages[1024];

	test_need_perf();
	test_enter_scratch_folder();
	run_program(unit);
	snprintf(messages, sizeof(messages), "%s", record(unit, options));
	decode(unit);
	return messages;
}

/* Take the longest run of decoded steps that ends with the one before @end. Returns its length. */
static size_t take_run_before(size_t end)
{
	size_t length = 0;

	for (; decoded.count && length < end; decoded.count--, length++)
		if (memcmp(&decoded.all[decoded.count - 1], &done.all[end - length - 1],
			   sizeof(struct step)) != 0)
			break;
	return length;
}

TEST_LOOP(full_mode_decodes_to_all_that_was_done, 2 * UNITS)
{
	const int unit = _i % UNITS;
	/* The small areas are drained many times; CoreSight's gets its trace all at once. */
	const char *messages = record_and_decode(unit, _i < UNITS		? ""
						       : unit == PERFSIM_CS_ETM ? "-m 8,32"
										: "-m 8,4");
	/* An ETM decoder knows of a branch's target only when that has been traced too. */
	const size_t all = done.count - (unit == PERFSIM_CS_ETM);

	ck_assert_ptr_null(strstr(messages, "lost"));
	ck_assert_uint_eq(decoded.count, all);
	ck_assert_uint_eq(take_run_before(all), all);
}

/* perf's BTS decoder also misses the last branch of a snapshot. */
static size_t unseen_at_snapshot(enum perfsim_trace_unit unit)
{
	return unit == PERFSIM_CS_ETM || unit == PERFSIM_INTEL_BTS;
}

TEST_LOOP(unwrapped_snapshots_decode_to_all_that_was_done, UNITS)
{
	assert_contains(record_and_decode(_i, "-S"), "taken as unwrapped, really unwrapped");
	ck_assert_uint_eq(decoded.count, done.count - SNAPSHOTS * unseen_at_snapshot(_i));
	for (int i = SNAPSHOTS - 1; i >= 0; i--)
		take_run_before(done_at_snapshot[i] - unseen_at_snapshot(_i));
	ck_assert_uint_eq(decoded.count, 0);
}

TEST_LOOP(wrapped_snapshots_decode_to_what_was_done_last, UNITS)
{
	static const size_t least[UNITS] = { 340, 8000, 170, 3000 };

	assert_contains(record_and_decode(_i, "-S -m ,2"), "taken as wrapped, really wrapped");
	ck_assert_uint_lt(decoded.count, done.count / 2 + 1);
	for (int i = SNAPSHOTS - 1; i >= 0; i--)
		ck_assert_uint_ge(take_run_before(done_at_snapshot[i] - unseen_at_snapshot(_i)),
				  least[_i]);
	ck_assert_uint_eq(decoded.count, 0);
}

TEST_LOOP(the_bytes_repeat, UNITS)
{
	test_enter_scratch_folder();
	record(_i, "-S -m ,4 -o first");
	record(_i, "-S -m ,4 -o second");
	test_shell(0, "cmp first second");
}

TEST(lost_trace_is_reported)
{
	test_need_perf();
	test_enter_scratch_folder();
	assert_contains(record(PERFSIM_INTEL_PT, "-m ,2"), "lost trace to a full AUX area");
	assert_contains(test_shell(0, "perf script 2>&1 >/dev/null"), "AUX data lost");
}

TEST(samples_lost_beside_the_trace_are_all_in_the_file)
{
	char message[64];

	test_need_perf();
	test_enter_scratch_folder();
	test_shell(
		0,
		"TMPDIR=$PWD perfsim record -e intel_pt// -e instructions:pp -c 1 -m 1 branches 2>said");
	snprintf(message, sizeof(message), "lost %ld records",
		 strtol(test_shell(0, "perf script --itrace=e --show-lost-events 2>/dev/null | "
				      "awk '/RECORD_LOST/ { n += $NF } END { print n + 0 }'"),
			NULL, 10));
	assert_contains(test_shell(0, "cat said"), message);
}

TEST(a_period_that_spe_cannot_keep_is_reported)
{
	test_enter_scratch_folder();
	assert_contains(record(PERFSIM_ARM_SPE, "-c 1000"), "rounds its period down");
	ck_assert_ptr_null(strstr(record(PERFSIM_ARM_SPE, "-c 1024"), "rounds"));
}

TEST(what_cannot_be_traced_is_refused)
{
	static const struct {
		int status;
		const char *arguments, *message;
	} cases[] = {
		{ 2, "-S branches", "need a trace unit" },
		{ 2, "-m 8,8 branches", "need a trace unit" },
		{ 2, "-e intel_pt// -m 8, branches", "-m needs" },
		{ 2, "-e intel_pt// -a branches", "-a and -C do not apply" },
		{ 2, "-e intel_pt// demo", "no instructions to trace" },
		{ 2, "-e intel_pt//,cs_etm// branches", "one trace unit at a time" },
		{ 2, "-e arm_spe// -F 100 branches", "no other event for -F" },
		{ 2, "-e intel_pt// -c 100 branches", "no other event for -c" },
		{ 1, "-e intel_pt/cyc/ branches", "not simulated" },
		{ 1, "-e arm_spe// -m ,1 branches", "at least 2 pages" },
	};

	test_enter_scratch_folder();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(test_shell(cases[i].status, "TMPDIR=$PWD perfsim record %s",
					   cases[i].arguments),
				cases[i].message);
	test_shell(1, "test -e perf.data");
}
