/*
 * The one way in to libtraceevent, whose parser keeps its state in globals.
 */
#ifndef KERNEL_TRACE_FORMAT_TEP_H
#define KERNEL_TRACE_FORMAT_TEP_H

#include <event-parse.h>
#include <perfsim/format.h>

/**
 * The same layout as a checked @format, in declarations that libtraceevent can read, each with a
 * name of its own. It points into @format. Release it with sim_free().
 *
 * @return it, or NULL if there is no memory.
 */
struct perfsim_format *format_simplify(const struct perfsim_format *format);

/**
 * Parse @text, the file of such a format. The *@event has a handle to itself: release it with
 * tep_free(event->tep). Its print fmt may have failed: see TEP_EVENT_FL_FAILED.
 *
 * @return 0, -EINVAL or -ENOMEM.
 */
int format_parse_with_tep(const char *text, struct tep_event **event);

#endif
