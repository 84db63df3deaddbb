/*
 * PAPI as it is installed, counting a machine's work.
 */
#include "tests/intercept/plain.h"

#ifdef HAVE_CONSUMER
#include <papi.h>
#include <stdlib.h>

static int overflows;

static int start_papi(void)
{
	int set = PAPI_NULL;

	/* Its libpfm takes the event codes from CPUID, which is the host's. */
	test_setenv("LIBPFM_FORCE_PMU", "skl");
	/* PAPI does not put back the actions of the signals that it uses. */
	test_sigaction(SIGRTMIN + 2, &(struct sigaction){ .sa_handler = SIG_DFL });
	test_sigaction(SIGPROF, &(struct sigaction){ .sa_handler = SIG_DFL });
	RIG();
	ck_assert_int_eq(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	ck_assert_int_eq(PAPI_create_eventset(&set), PAPI_OK);
	ck_assert_int_eq(PAPI_add_event(set, PAPI_TOT_INS), PAPI_OK);
	return set;
}

static void end_papi(int set)
{
	ck_assert_int_eq(PAPI_cleanup_eventset(set), PAPI_OK);
	ck_assert_int_eq(PAPI_destroy_eventset(&set), PAPI_OK);
	PAPI_shutdown();
}

TEST(papi_reads_exactly_what_ran)
{
	const int set = start_papi();
	long long values[2];

	ck_assert_int_eq(PAPI_add_event(set, PAPI_TOT_CYC), PAPI_OK);
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 999)));
	ck_assert_int_eq(PAPI_start(set), PAPI_OK);
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 1234567, .cycles = 1000000)));
	ck_assert_int_eq(PAPI_read(set, values), PAPI_OK);
	ck_assert_int_eq(values[0], 1234567);
	ck_assert_int_eq(values[1], 1000000);
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 3)));
	ck_assert_int_eq(PAPI_stop(set, values), PAPI_OK);
	ck_assert_int_eq(values[0], 1234570);
	end_papi(set);
}

static void on_overflow(int set UNUSED, void *address, long long vector UNUSED,
			void *context UNUSED)
{
	overflows += (uintptr_t)address == 0x401000;
}

TEST(papi_calls_its_overflow_handler_at_each_threshold)
{
	const int set = start_papi();
	long long instructions;

	ck_assert_int_eq(PAPI_overflow(set, PAPI_TOT_INS, 100000, 0, on_overflow), PAPI_OK);
	ck_assert_int_eq(PAPI_start(set), PAPI_OK);
	assert_ok(perfsim_run(PERFSIM_OPTIONS(work, .instructions = 750000,
					      .frame = PERFSIM_OPTIONS(frame, .ip = 0x401000))));
	ck_assert_int_eq(PAPI_stop(set, &instructions), PAPI_OK);
	ck_assert_int_eq(overflows, 7);
	ck_assert_int_eq(instructions, 750000);
	ck_assert_int_eq(PAPI_overflow(set, PAPI_TOT_INS, 0, 0, on_overflow), PAPI_OK);
	end_papi(set);
}
#else
TEST(papi_reads_exactly_what_ran)
{
	test_skip("PAPI is not installed (libpapi-dev)");
}
#endif
