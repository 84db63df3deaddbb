/*
 * Failing with a reason, and reporting misuse. Linux: WARN_ON().
 */
#ifndef SIM_ERROR_H
#define SIM_ERROR_H

#include "sim/compiler.h"

#include <errno.h>
#include <perfsim/base.h>

void error_explain(const char *format, ...) PRINTF(1, 2) COLD;
void error_report_misuse(const char *name, const char *format, ...) PRINTF(2, 3) COLD;

/* A number that changes whenever this thread gives a reason for a failure. */
uint32_t error_mark(void);

/* Evaluates to -@error, having set perfsim_error(), which may be among the arguments. */
#define refuse(error, ...) (error_explain(__VA_ARGS__), -(error))

/* The answer to NULL where a call needs @what, as in "the machine". */
#define refuse_null(what) refuse(EINVAL, "%s is NULL", what)

/* As refuse(), but it also calls the misuse handler, with @name. */
#define misuse(error, name, ...) (error_report_misuse(name, __VA_ARGS__), -(error))

#endif
