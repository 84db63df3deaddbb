/*
 * The examples in Go, Rust and Python, run as their first lines say. Rust and Python are the
 * system's, since a test has neither the user's home folder nor, under RUN, the user's rights.
 */
#include "tests/run/stage.h"

#include <stdlib.h>

#define EXAMPLES SOURCE_DIR "/examples/"

TEST(go_sees_a_cpu_come_online)
{
	if (system("go version >/dev/null 2>&1") != 0)
		test_skip("go is not installed");
	stage_enter();
	test_shell(
		0,
		"cp '%s' . && GOCACHE=$PWD/cache go test -vet=off -c -o cpus cpus_test.go && chmod a+rx cpus",
		EXAMPLES "cpus_test.go");
	assert_contains(test_shell(0, RUN "--cpus 4 --offline 2 -- ./cpus -test.v"), "--- PASS");
	assert_contains(test_shell(1, RUN "--cpus 4 -- ./cpus"), "opened [0 1 2 3]");
}

TEST(rust_tries_a_busy_pmu_again)
{
	if (system("/usr/bin/rustc --version >/dev/null 2>&1") != 0)
		test_skip("rustc is not installed in /usr/bin");
	stage_enter();
	test_shell(0, "/usr/bin/rustc -D warnings --test '%s' && chmod a+rx busy",
		   EXAMPLES "busy.rs");
	assert_contains(
		test_shell(
			0, RUN
			"--counts fixed --inject perf_event_open:error=EBUSY:when=1..2 -- ./busy"),
		"1 passed");
	assert_contains(test_shell(101, RUN "--counts fixed -- ./busy"), "1 failed");
}

TEST(python_reads_a_ring_that_overflowed)
{
	if (system("/usr/bin/python3 -c 'import ctypes, unittest' 2>/dev/null") != 0)
		test_skip("python3 is not installed in /usr/bin");
	stage_enter();
	test_shell(0, "install -m 644 '%s' .", EXAMPLES "ring.py");
	assert_contains(test_shell(0, RUN "-- /usr/bin/python3 ring.py"), "Ran 1 test");
}
