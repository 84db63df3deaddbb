/*
 * The side before a change may be as old as perfsim 0.1.0, which lacks these. Only a side that has
 * them calls them.
 */
#pragma weak perfsim_private_write_file

struct perfsim_machine;
int perfsim_file_write(struct perfsim_machine *machine, const char *path, const char *text)
	__attribute__((weak));
int perfsim_kernel_tracepoints_register(struct perfsim_machine *machine) __attribute__((weak));
