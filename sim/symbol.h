/*
 * Naming the host function that holds an address. Linux: sprint_symbol().
 */
#ifndef SIM_SYMBOL_H
#define SIM_SYMBOL_H

#include "sim/text.h"

/* Print "function+0x1c (file+0x12bc)", as far as it is known. addr2line takes the last part. */
void symbol_print(struct text *text, uintptr_t address);

#endif
