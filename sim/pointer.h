/*
 * Asking the host whether a caller's pointer can be followed. Linux: what copy_from_user() finds.
 *
 * Each test is a system call, so it is for an address that came as an integer, where the compiler
 * could not tell the caller that it is none.
 */
#ifndef SIM_POINTER_H
#define SIM_POINTER_H

#include "sim/compiler.h"

/* Of @size bytes, which are at most a page. */
bool pointer_is_readable(const void *pointer, size_t size);
bool pointer_is_writable(void *pointer, size_t size);

/* Whether @text can be read as far as its NUL, or for @size bytes if that comes first. */
bool pointer_is_string(const char *text, size_t size);

#endif
