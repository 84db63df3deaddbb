/*
 * The scene for a test of perfsim run.
 */
#ifndef TESTS_RUN_STAGE_H
#define TESTS_RUN_STAGE_H

#include "tests/support/shell.h"
#include "tests/support/test.h"

/* perfsim run, as a user who is not root, where perf_event_open() fails as in a container. */
#define RUN "./confine refuse ./perfsim run "

/**
 * Enter a scratch folder that any user can use, with the command and the programs of programs/ in
 * it. The test is skipped if a program cannot be traced.
 */
void stage_enter(void);

#endif
