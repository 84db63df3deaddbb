/*
 * A libFuzzer target. The input is a filter and, after a NUL, bytes to lay over a record.
 * Nothing may crash, an error must be well formed, and the two evaluators must agree.
 */
#include "src/kernel/filter/filter.h"
#include "tests/filter/corpus.h"
#include "tests/filter/reference.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct corpus *corpus;

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void compare(const struct perfsim_filter *filter, const struct corpus_record *real,
		    const uint8_t *overlay, size_t overlay_size)
{
	const struct perfsim_filter_env env = { real->cpu, real->comm, corpus->memory };
	uint8_t *record = memcpy(malloc(real->size), real->raw, real->size);

	for (size_t i = 0; i < overlay_size && i < real->size; i++)
		record[i] ^= overlay[i];
	require(perfsim_filter_match(filter, record, real->size, &env) ==
		reference_match(filter, record, real->size, &env));
	free(record);
}

static void try_format(const struct perfsim_format *format, int cpus, const char *text,
		       const uint8_t *overlay, size_t overlay_size)
{
	const size_t length = strlen(text);
	struct perfsim_filter_error error;
	struct perfsim_filter *filter;
	char words[200];

	if (perfsim_filter_compile(
		    format, text,
		    PERFSIM_OPTIONS(filter_options, .memory = corpus->memory, .cpus = cpus),
		    &filter, &error)) {
		require(error.message || length > PERFSIM_MAX_FILTER_LENGTH);
		require(error.caret >= -1 && error.caret <= (int)length);
		return;
	}
	require(perfsim_filter_explain(filter, words, sizeof(words)));
	perfsim_filter_warnings(filter, words, sizeof(words));
	for (size_t i = 0; i < 4; i++)
		compare(filter, &corpus->records[(length + 9 * i) % corpus->record_count], overlay,
			i % 2 ? overlay_size : 0);
	perfsim_filter_free(filter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	const size_t used = min_u64(strlen(text) + 1, size);

	if (!corpus)
		corpus = corpus_load(CORPUS_DIR);
	try_format(corpus->format, CORPUS_CPUS, text, data + used, size - used);
	try_format(&odd_format, 70, text, data + used, size - used);
	free(text);
	return 0;
}
