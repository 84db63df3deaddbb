/*
 * An open event, and the descriptors that name it. Linux: struct file and struct fdtable.
 *
 * A descriptor is a duplicate of perfsim_event_fd(), so the host numbers it and waits on it.
 */
#ifndef INTERCEPT_FILE_H
#define INTERCEPT_FILE_H

#include "src/user/intercept/guest.h"

#include <perfsim/event.h>

struct file {
	struct guest *guest;
	struct perfsim_event *event; /* to be used between file_enter() and file_leave() */
	uint32_t references;	     /* descriptors, mappings and calls */
	pid_t opener;
	uint32_t attr_type;

	/* What fcntl() has set. An overflow reads them, on any thread. */
	int status_flags;
	int signal_number;
	int signal_fd;
	struct f_owner_ex owner;
};

/* Whether @fd names an event. It takes no lock, so that the host's descriptors pay nothing. */
bool file_is_ours(int fd);

/* A reference to the file of @fd, or NULL if the descriptor is the host's. */
struct file *file_get(int fd);

void file_hold(struct file *file);

/* Drop a reference. The last one closes the event. NULL is allowed, and errno is kept. */
void file_put(struct file *file);

/* Give @file the new descriptor @fd, and a reference. Returns @fd, or closes it: -EMFILE. */
int file_install(struct file *file, int fd);

/* The descriptors from @first to @last are being closed. */
void file_forget(unsigned int first, unsigned int last);

/* The host has made @copy from @fd, or has failed with -1. Returns what libc does. */
int file_note_copy(int fd, int copy);

/* Bracket a use of the event. Returns 0, or -ENODEV once it is out of reach. */
int file_enter(const struct file *file);
void file_leave(const struct file *file);

/* poll() the event without waiting. One that is out of reach has hung up, with an error. */
int file_poll(const struct file *file);

/* Forget the epoll watches of @file. */
void watches_forget(const struct file *file);

/* F_SETFL, as @fd. Returns 0 or a negative errno. */
int file_set_flags(struct file *file, int fd, int flags);

#endif
