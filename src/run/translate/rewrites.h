/*
 * Noticing that a file of code is written to by a process that the supervisor does not trace.
 */
#ifndef RUN_TRANSLATE_REWRITES_H
#define RUN_TRANSLATE_REWRITES_H

#include "src/run/supervisor.h"

#include <sys/stat.h>

/* Due before code is read from the file. Returns false if a write to it would go unnoticed. */
bool rewrites_watch(const char *path, ino_t inode);

/* Returns whether one more of those files has been written to. */
bool rewrites_next(ino_t *inode);

#endif
