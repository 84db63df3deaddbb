/*
 * The seccomp filters that the program installs.
 */
#ifndef RUN_SECCOMP_H
#define RUN_SECCOMP_H

#include "src/run/calls.h"

extern const struct hook seccomp_hooks[];

/* Whether they let through the call that @tracee has entered, as the program made it. */
bool seccomp_allows(const struct tracee *tracee);

/* Give @tracee the @filter of another thread, or none, in place of its own. */
void seccomp_share(struct tracee *tracee, struct seccomp_filter *filter);

#endif
