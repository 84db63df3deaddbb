/*
 * Making an instruction do in the cache what it did at its own address.
 */
#ifndef RUN_TRANSLATE_COPY_H
#define RUN_TRANSLATE_COPY_H

#include "src/run/translate/links.h"

/* Emit @instruction. Returns false if control never comes out at its end; or else is at now.ip. */
bool copy_instruction(struct emitter *emitter, const struct instruction *instruction);

/*
 * In these @bytes of @instruction, put a spare register in place of rip. Returns the number of that
 * register, which must hold the operand's address.
 */
int copy_rebase(const struct instruction *instruction, uint8_t *bytes);

#endif
