/*
 * Decoding each form of instruction only once.
 */
#ifndef RUN_TRANSLATE_FORMS_H
#define RUN_TRANSLATE_FORMS_H

#include "src/run/translate/instruction.h"

/* As instruction_decode(), but quicker, and without @instruction->decoded. */
void forms_decode(struct instruction *instruction, uint64_t ip, size_t size);

#endif
