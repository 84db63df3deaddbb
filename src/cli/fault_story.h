/*
 * Telling one fault of the gallery: its mistake, the steps of a run that shows it, and its mend.
 */
#ifndef CLI_FAULT_STORY_H
#define CLI_FAULT_STORY_H

#include "src/cli/cli.h"

/* Its name, its mistake and its scenario. */
void fault_print_opening(const struct perfsim_fault *fault);

/* Repeat the run of @token, and tell it. Unless @html is NULL, also write it there as a page. */
void fault_print_run(const struct perfsim_fault *fault, const char *token, const char *html);

#endif
