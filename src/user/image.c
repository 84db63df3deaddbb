/*
 * The smallest ELF file from which perf takes symbols and instructions: one loadable segment,
 * .text and a symbol table. Linux: tools/perf/util/genelf.c.
 */
#include "sim/options.h"
#include "src/user/output.h"

#include <elf.h>
#include <perfsim/perf_data.h>
#include <string.h>

#define MAX_CODE_SIZE (1UL << 30)

enum {
	SECTION_TEXT = 1,
	SECTION_SYMBOLS,
	SECTION_STRINGS, /* the names of the sections, then of the symbols */
	SECTIONS
};

static const char *const section_names[SECTIONS] = { "", ".text", ".symtab", ".strtab" };

static int check_image(const struct perfsim_image *image)
{
	if ((unsigned int)image->arch > PERFSIM_ARCH_AARCH64)
		return refuse(EINVAL, "unknown architecture %d", image->arch);
	if (image->address % SIM_PAGE_SIZE)
		return refuse(EINVAL, "an image's address must be a multiple of 4096");
	if (!image->code_size || image->code_size > MAX_CODE_SIZE ||
	    image->address + image->code_size < image->address)
		return refuse(EINVAL, "an image needs from 1 byte to 1 GiB of code, below 2^64");
	if (image->symbol_count && !image->symbols)
		return refuse(EINVAL, "the image has a count of symbols, but no table");
	for (size_t i = 0; i < image->symbol_count; i++) {
		const struct perfsim_symbol *symbol = &image->symbols[i];
		const uint64_t offset = symbol->address - image->address;

		if (!symbol->name || !*symbol->name)
			return refuse(EINVAL, "symbol %zu has no name", i);
		if (offset >= image->code_size || symbol->length > image->code_size - offset)
			return refuse(EINVAL, "symbol %s lies outside the code", symbol->name);
	}
	return 0;
}

static void write_code(struct output *out, const struct perfsim_image *image, Elf64_Shdr *section)
{
	*section = (Elf64_Shdr){
		.sh_type = SHT_PROGBITS,
		.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		.sh_addr = image->address,
		.sh_offset = out->size,
		.sh_size = image->code_size,
		.sh_addralign = 16,
	};
	if (image->code)
		output_bytes(out, image->code, image->code_size);
	else
		output_zeros(out, image->code_size);
}

static void align(struct output *out)
{
	output_zeros(out, round_up(out->size, sizeof(uint64_t)) - out->size);
}

/* Returns where the symbols' names start in the table. */
static uint32_t write_strings(struct output *out, const struct perfsim_image *image,
			      Elf64_Shdr *sections)
{
	const uint64_t start = out->size;

	sections[SECTION_STRINGS] =
		(Elf64_Shdr){ .sh_type = SHT_STRTAB, .sh_offset = start, .sh_addralign = 1 };
	for (size_t i = 0; i < SECTIONS; i++) {
		sections[i].sh_name = out->size - start;
		output_string(out, section_names[i]);
	}

	const uint32_t first_symbol = out->size - start;

	for (size_t i = 0; i < image->symbol_count; i++)
		output_string(out, image->symbols[i].name);
	sections[SECTION_STRINGS].sh_size = out->size - start;
	return first_symbol;
}

static void write_symbols(struct output *out, const struct perfsim_image *image, uint32_t name,
			  Elf64_Shdr *section)
{
	section->sh_type = SHT_SYMTAB;
	section->sh_offset = out->size;
	section->sh_size = (image->symbol_count + 1) * sizeof(Elf64_Sym);
	section->sh_link = SECTION_STRINGS;
	section->sh_info = 1; /* the first global symbol, after the null one */
	section->sh_addralign = sizeof(uint64_t);
	section->sh_entsize = sizeof(Elf64_Sym);

	output_zeros(out, sizeof(Elf64_Sym));
	for (size_t i = 0; i < image->symbol_count; i++) {
		const Elf64_Sym symbol = {
			.st_name = name,
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = SECTION_TEXT,
			.st_value = image->symbols[i].address,
			.st_size = image->symbols[i].length,
		};

		output_bytes(out, &symbol, sizeof(symbol));
		name += strlen(image->symbols[i].name) + 1;
	}
}

static void write_headers(struct output *out, const struct perfsim_image *image,
			  const Elf64_Shdr *sections)
{
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = image->arch == PERFSIM_ARCH_AARCH64 ? EM_AARCH64 : EM_X86_64,
		.e_version = EV_CURRENT,
		.e_entry = image->address,
		.e_phoff = sizeof(header),
		.e_shoff = out->size,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTIONS,
		.e_shstrndx = SECTION_STRINGS,
	};
	const Elf64_Phdr segment = {
		.p_type = PT_LOAD,
		.p_flags = PF_R | PF_X,
		.p_offset = PERFSIM_IMAGE_CODE_OFFSET,
		.p_vaddr = image->address,
		.p_paddr = image->address,
		.p_filesz = image->code_size,
		.p_memsz = image->code_size,
		.p_align = SIM_PAGE_SIZE,
	};

	output_bytes(out, sections, SECTIONS * sizeof(*sections));
	output_patch(out, 0, &header, sizeof(header));
	output_patch(out, header.e_phoff, &segment, sizeof(segment));
}

int perfsim_image_write(const char *path, const struct perfsim_image *image)
{
	Elf64_Shdr sections[SECTIONS] = { 0 };
	struct perfsim_image copy;
	struct output out;
	int error = options_copy(&copy, sizeof(copy), image) ?: check_image(&copy);

	error = error ?: output_open(&out, path, 0666);
	if (error)
		return error;
	output_zeros(&out, PERFSIM_IMAGE_CODE_OFFSET);
	write_code(&out, &copy, &sections[SECTION_TEXT]);

	const uint32_t first_name = write_strings(&out, &copy, sections);

	align(&out);
	write_symbols(&out, &copy, first_name, &sections[SECTION_SYMBOLS]);
	write_headers(&out, &copy, sections);
	return output_commit(&out);
}
