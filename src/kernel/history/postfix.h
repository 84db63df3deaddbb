/*
 * The filter evaluator of 2009.
 */
#ifndef KERNEL_HISTORY_POSTFIX_H
#define KERNEL_HISTORY_POSTFIX_H

#include <perfsim/filter.h>

/* Have @filter evaluated as it was in 2009. Returns 0 or -ENOMEM. */
int postfix_adopt(struct perfsim_filter *filter);

#endif
