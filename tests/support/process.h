/*
 * The state of a process that a test can change, and must put back.
 */
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

/* The state of this process and thread, one fact a line. The caller frees it. */
char *process_describe(void);

/**
 * Compare the state with @before, a result of process_describe().
 *
 * @return NULL if they are the same, or else a fact that has come or gone, until the next call.
 */
const char *process_change(const char *before);

#endif
