/*
 * The answer in memory: loading it, putting its variables back, and finding its parts.
 */
#include "src/cli/lab/answer.h"
#include "src/cli/lab/run.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static struct {
	void *handle;
	char *base;
	size_t size;
	char *data, *first_data; /* the writable segment, and a copy */
	size_t data_size;
} library;

static int find_segments(struct dl_phdr_info *object, size_t size UNUSED, void *path)
{
	if (strcmp(object->dlpi_name, path) != 0)
		return 0;
	library.base = (char *)object->dlpi_addr;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type != PT_LOAD)
			continue;
		library.size = segment->p_vaddr + segment->p_memsz;
		if (segment->p_flags & PF_W) {
			library.data = library.base + segment->p_vaddr;
			library.data_size = segment->p_memsz;
		}
	}
	return 1;
}

bool answer_load(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", answer.library);
	library.handle = dlopen(path, RTLD_NOW);
	if (!library.handle) {
		const char *error = dlerror(), *missing = strstr(error, "undefined symbol: ");

		if (missing)
			return verdict_give("compile-error",
					    "Your file uses %s, which nothing defines.",
					    strrchr(missing, ' ') + 1);
		return verdict_give("error", "Cannot load the answer: %s.", error);
	}
	dl_iterate_phdr(find_segments, path);
	library.first_data = cli_allocated(malloc(library.data_size));
	memcpy(library.first_data, library.data, library.data_size);
	return true;
}

void answer_reset(void)
{
	memcpy(library.data, library.first_data, library.data_size);
}

bool answer_holds(const void *start, size_t size)
{
	return is_within(start, size, library.base, library.size);
}

const struct answer_symbol *answer_variable(const void *address, size_t *offset)
{
	for (size_t i = 0; i < answer.symbol_count; i++) {
		const struct answer_symbol *symbol = &answer.symbols[i];

		*offset = (uintptr_t)address - (uintptr_t)library.base - symbol->start;
		if (symbol->is_variable && *offset < symbol->size)
			return symbol;
	}
	return NULL;
}

size_t answer_code_offset(const void *address)
{
	return (uintptr_t)address - (uintptr_t)library.base - answer.code_start;
}

void *answer_function(const char *name)
{
	for (size_t i = 0; i < answer.symbol_count; i++)
		if (!answer.symbols[i].is_variable && strcmp(answer.symbols[i].name, name) == 0)
			return library.base + answer.symbols[i].start;
	verdict_give("compile-error", "Your file does not define %s().", name);
	*verdict->story = '\0';
	process_end();
}
