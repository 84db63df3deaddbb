/*
 * Modules, which own tracepoints.
 */
#ifndef KERNEL_TRACE_MODULE_H
#define KERNEL_TRACE_MODULE_H

struct registry;

/* For registry_free(), once it has removed their tracepoints. */
void modules_free(struct registry *registry);

#endif
