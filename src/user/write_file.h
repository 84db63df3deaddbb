/*
 * The library's way of writing a file, for the command and the benchmark. It is no part of the
 * public API: they are built together with the library.
 */
#ifndef USER_WRITE_FILE_H
#define USER_WRITE_FILE_H

#include <perfsim/base.h>

/**
 * Make @path hold @bytes, or with @append add them to its end, whole or not at all. An earlier
 * file keeps its mode. A pipe, a device or a name such as /dev/stdout is written as it is.
 *
 * @return 0 or a negative errno.
 */
PERFSIM_API int perfsim_private_write_file(const char *path, const void *bytes, size_t size,
					   bool append);

#endif
