/*
 * The scene for a test of perfsim run. The build's folder may be closed to the user that runs it.
 */
#include "tests/run/stage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void stage_enter(void)
{
	char folder[256];

	test_enter_scratch_folder();

	const char *trouble = test_shell(0, "perfsim run true || true");

	if (strstr(trouble, "not allowed") || strstr(trouble, "needs"))
		test_skip(trouble);
	test_shell(0,
		   "cp -P '%1$s'/perfsim '%1$s'/libperfsim*.so.* '%1$s'/tests/programs/* . && "
		   "chmod -R a+rwX .",
		   BUILD_DIR);
	ck_assert(getcwd(folder, sizeof(folder)));
	test_setenv("LD_LIBRARY_PATH", folder);
	test_setenv("HOME", folder);
	test_setenv("LC_ALL", "C");
	test_setenv("DEBUGINFOD_URLS", NULL);
}
