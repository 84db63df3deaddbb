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
	setenv("LD_LIBRARY_PATH", folder, 1);
	setenv("HOME", folder, 1);
	setenv("LC_ALL", "C", 1);
	unsetenv("DEBUGINFOD_URLS");
}
