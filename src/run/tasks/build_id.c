/*
 * The build id of a mapped file, for its MMAP2 record. Linux: lib/buildid.c.
 */
#include "src/run/tasks/tasks.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#define NOTE_ALIGNMENT 4

static bool read_at(int fd, uint64_t offset, void *to, size_t size)
{
	return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

static bool search_notes(int fd, const Elf64_Phdr *segment, struct perfsim_mapping *mapping)
{
	struct {
		Elf64_Nhdr header;
		char name[sizeof(ELF_NOTE_GNU)];
	} note;

	for (uint64_t at = segment->p_offset;
	     at - segment->p_offset < segment->p_filesz && read_at(fd, at, &note, sizeof(note));) {
		const uint32_t size = note.header.n_descsz;

		at += sizeof(note.header) +
		      round_up((uint64_t)note.header.n_namesz, NOTE_ALIGNMENT);
		if (note.header.n_type == NT_GNU_BUILD_ID &&
		    memcmp(note.name, ELF_NOTE_GNU, sizeof(note.name)) == 0 &&
		    size <= sizeof(mapping->build_id) && read_at(fd, at, mapping->build_id, size)) {
			mapping->build_id_size = size;
			return true;
		}
		at += round_up((uint64_t)size, NOTE_ALIGNMENT);
	}
	return false;
}

void build_id_read(int fd, struct perfsim_mapping *mapping)
{
	Elf64_Ehdr file;
	Elf64_Phdr segment;

	if (!read_at(fd, 0, &file, sizeof(file)) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
	    file.e_ident[EI_CLASS] != ELFCLASS64)
		return;
	for (size_t i = 0; i < file.e_phnum; i++)
		if (!read_at(fd, file.e_phoff + i * sizeof(segment), &segment, sizeof(segment)) ||
		    (segment.p_type == PT_NOTE && search_notes(fd, &segment, mapping)))
			return;
}
