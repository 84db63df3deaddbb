/*
 * The side before a change may be as old as perfsim 0.1.0, which lacks this. Only the copy that
 * compares the sides calls it, and that is the one from after the change.
 */
#pragma weak perfsim_private_write_file
