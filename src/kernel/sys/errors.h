/*
 * Injected errors: which calls fail, and with what.
 */
#ifndef KERNEL_SYS_ERRORS_H
#define KERNEL_SYS_ERRORS_H

#include "src/kernel/events/failure.h"
#include "src/kernel/sys/front.h"

#include <limits.h>

/* The "when" of the injection by which a sweep counts calls. */
#define WHEN_NEVER UINT32_MAX

/* One "SET:error=ERRNO:when=FIRST..LAST+STEP:path=PREFIX". */
struct error_rule {
	uint32_t set;
	int error; /* 0 if it gives none */
	bool has_when;
	uint64_t first, last, step;
	char path[NAME_MAX + 1];
	uint64_t calls[SYS_INJECTABLE]; /* of each member of the set, so far */
};

/* Returns 0 or -EINVAL. */
int error_rule_parse(const char *text, struct error_rule *injection);

/* The name of @member of a set, and the errno that it most often fails with on Linux. */
const char *injection_name(unsigned int member);
int injection_usual_error(unsigned int member);

/* should_fail(), for a caller that does not hold the events lock. */
int inject_into(struct perfsim_machine *machine, enum failing_call call, const char *path);

/* Whether any error is injected on @machine. It takes no lock. */
static inline bool is_injecting(struct perfsim_machine *machine)
{
	return READ_ONCE(kernel_of(machine)->should_fail) != NULL;
}

void error_rules_free(struct kernel *kernel);

#endif
