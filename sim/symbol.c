/*
 * Naming the host function that holds an address. dladdr() knows only exported names, and a test's
 * functions are static, so read the file's own symbol table. Linux: sprint_symbol().
 */
#include "sim/symbol.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
	const char *bytes;
	size_t size;
};

static bool holds(struct image image, uint64_t offset, uint64_t size)
{
	return offset <= image.size && size <= image.size - offset;
}

static bool print_from_table(struct text *text, struct image image, const Elf64_Shdr *table,
			     const Elf64_Shdr *names, uintptr_t offset)
{
	if (!holds(image, table->sh_offset, table->sh_size) ||
	    !holds(image, names->sh_offset, names->sh_size))
		return false;

	const Elf64_Sym *symbol = (const Elf64_Sym *)(image.bytes + table->sh_offset);

	for (size_t left = table->sh_size / sizeof(*symbol); left; left--, symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
		    offset - symbol->st_value >= symbol->st_size ||
		    symbol->st_name >= names->sh_size)
			continue;
		text_printf(text, "%.*s+0x%zx ",
			    (int)min_u64(names->sh_size - symbol->st_name, 100),
			    image.bytes + names->sh_offset + symbol->st_name,
			    (size_t)(offset - symbol->st_value));
		return true;
	}
	return false;
}

static void print_from_image(struct text *text, struct image image, uintptr_t offset)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)image.bytes;

	if (!holds(image, 0, sizeof(*header)) ||
	    !holds(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
		return;

	const Elf64_Shdr *sections = (const Elf64_Shdr *)(image.bytes + header->e_shoff);

	for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++)
		if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) &&
		    table->sh_link < header->e_shnum &&
		    print_from_table(text, image, table, &sections[table->sh_link], offset))
			return;
}

static void print_from_file(struct text *text, const char *path, uintptr_t offset)
{
	const int file = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (file < 0)
		return;

	void *bytes = fstat(file, &status)
			      ? MAP_FAILED
			      : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);

	close(file);
	if (bytes == MAP_FAILED)
		return;
	print_from_image(text, (struct image){ bytes, status.st_size }, offset);
	munmap(bytes, status.st_size);
}

void symbol_print(struct text *text, uintptr_t address)
{
	struct link_map *object;
	Dl_info info;

	if (!dladdr1((const void *)address, &info, (void **)&object, RTLD_DL_LINKMAP)) {
		text_printf(text, "code that no file holds");
		return;
	}

	const uintptr_t offset = address - object->l_addr;

	print_from_file(text, *object->l_name ? object->l_name : "/proc/self/exe", offset);
	text_printf(text, "(%s+0x%zx)", basename(info.dli_fname), (size_t)offset);
}
