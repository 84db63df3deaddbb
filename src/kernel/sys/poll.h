/*
 * poll(), select() and epoll. Linux: fs/select.c and fs/eventpoll.c.
 *
 * The host does the waiting, on descriptors that are readable while their file has anything to
 * say. Then each file is asked, which uses up an event's wakeup, and the host's answer is
 * corrected. If nothing is left of it, the call is made again.
 */
#ifndef KERNEL_SYS_POLL_H
#define KERNEL_SYS_POLL_H

#include "src/kernel/sys/file.h"

call_rule sys_poll, sys_ppoll, sys_select, sys_epoll_ctl, sys_epoll_wait, sys_epoll_pwait2;

/* Give the caller @ready in place of the host's result. */
void wait_correct(struct sys_call *call, long ready);

/* How much of a timeout of @ns is left, since the first of the calls that this one repeats. */
uint64_t wait_time_left(struct sys_call *call, uint64_t ns);

/* The same for the argument @index, which is in milliseconds. */
void wait_shorten_ms(struct sys_call *call, int index);

/* Free the epoll watches of @file, which is closing. */
void epoll_forget(struct sys_file *file);

#endif
