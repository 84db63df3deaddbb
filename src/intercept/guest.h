/*
 * The machines of this process. Our memory comes from malloc(), since it outlives them.
 */
#ifndef INTERCEPT_GUEST_H
#define INTERCEPT_GUEST_H

#include "src/kernel/sys/front.h"

/* For struct sys_front. The machine's end waits for each pin to go. */
struct sys_machine *guest_pin(const struct sys_file *file);
struct sys_machine *guest_pin_again(struct sys_machine *machine);
void guest_unpin(struct sys_machine *machine);

/* A reference keeps the handle, but not the machine. */
void guest_get(struct sys_machine *machine);
void guest_put(struct sys_machine *machine);

/* The pid of the process that our tables describe: not that of a vfork() child, which has none. */
pid_t tables_pid(void);

#endif
