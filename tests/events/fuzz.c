/*
 * libFuzzer chooses the calls and the attrs, and model.c checks what they do.
 */
#include "tests/events/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	model_run(data, size, &(struct model_totals){ 0 });
	return 0;
}
