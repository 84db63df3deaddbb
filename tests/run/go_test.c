/*
 * perfsim run on a Go program, which has its own threads, small stacks, and no libc.
 */
#include "tests/run/stage.h"

#include <stdlib.h>

TEST(a_go_program_counts_in_each_of_its_threads)
{
	if (system("go version >/dev/null 2>&1") != 0)
		test_skip("go is not installed");
	stage_enter();
	test_shell(0, "GOCACHE=$PWD/cache go build -o count '%s' && chmod a+rx count",
		   SOURCE_DIR "/tests/run/programs/count.go");
	ck_assert_str_eq(test_shell(0, RUN "./count"), "[0 10 20 30 40 50 60 70]\n");
}
