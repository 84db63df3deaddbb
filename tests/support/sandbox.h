/*
 * Making the host refuse a system call, as a sandbox or an odd file system would.
 */
#ifndef TESTS_SUPPORT_SANDBOX_H
#define TESTS_SUPPORT_SANDBOX_H

#include <stdint.h>

/**
 * For the rest of this test, @call fails with @error if its argument number @nth has all of @bits,
 * which may be none. The test is skipped where that cannot be arranged.
 */
void test_refuse_call(int call, int nth, uint32_t bits, int error);

#endif
