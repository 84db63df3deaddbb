/*
 * The machines of this process, the way in and out of a call to one, and the lock of all our
 * tables. Our memory comes from malloc(): it outlives machines, so it is not the library's.
 */
#ifndef INTERCEPT_GUEST_H
#define INTERCEPT_GUEST_H

#include "sim/frontend.h"
#include "sim/list.h"
#include "src/user/intercept/libc.h"

/* Stands for a machine for as long as any descriptor does. */
struct guest {
	struct perfsim_machine *machine;
	uint32_t references;
	uint32_t calls; /* in progress; the machine's end waits for them */
	bool has_ended;
	struct cds_list_head node;
};

extern const struct frontend_services *services;

/*
 * The lock blocks signals, since their handlers make our calls too. Its holder calls neither the
 * simulator nor malloc().
 */
void tables_lock(void);
void tables_unlock(void);

/* Start a call to this thread's machine. Returns NULL if it has none: the call is the host's. */
struct guest *guest_enter_current(void);

/* Start a call to the machine of @guest. Returns false if that has been destroyed. */
bool guest_enter(struct guest *guest);

/* End the call, and deliver the signals that it caused. */
void guest_leave(struct guest *guest);

void guest_get(struct guest *guest);
void guest_put(struct guest *guest);

/* The pid of the process that our tables describe: not that of a vfork() child, which has none. */
pid_t tables_pid(void);

/* Set perfsim_error(), and return -@error. */
static inline int decline(int error, const char *reason)
{
	services->explain(reason);
	return -error;
}

#endif
