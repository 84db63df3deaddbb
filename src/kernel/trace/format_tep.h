/*
 * The one way in to libtraceevent, whose parser keeps its state in globals.
 */
#ifndef KERNEL_TRACE_FORMAT_TEP_H
#define KERNEL_TRACE_FORMAT_TEP_H

#include <event-parse.h>

/**
 * Parse @text, a whole format file in the kernel's own spacing, and call @use with the result.
 * @text may be changed.
 * The event lasts for that call. Its print fmt may have failed: see TEP_EVENT_FL_FAILED.
 *
 * @return what @use does, -EINVAL or -ENOMEM.
 */
int format_with_tep(char *text, int (*use)(struct tep_event *event, void *data), void *data);

#endif
