/*
 * The samples of a recording that a filter would have kept, for perfsim filter --data.
 */
#ifndef CLI_SIFT_H
#define CLI_SIFT_H

#include "src/cli/played.h"

/* Whether the filter @text reads a string through a pointer, of which a recording has no copy. */
bool sift_would_guess(const struct perfsim_format *format, const char *text,
		      const struct perfsim_filter_options *options);

/* Print each sample that @filter keeps, and then how many they were. */
void sift_recording(const struct played *played, const struct perfsim_filter *filter);

#endif
