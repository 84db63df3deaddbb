/*
 * The files that uprobes are in, and the places in them. Linux: the tree of struct uprobe.
 */
#include "src/run/probes/probes.h"
#include "src/run/tasks/tasks.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define ENOTSUPP 524 /* the kernel's own, which it lets out here */

/*
 * We keep each file mapped. That keeps its inode from being given to another, and shows what the
 * host calls it in a list of mappings, which on an overlay is not what stat() says.
 */
struct probed_file {
	struct stat status;
	dev_t device;
	ino_t inode;
	uint64_t address;
	struct probed_file *next;
};

struct index spots;
static struct probed_file *files;

/* The supervisor's own memory is read as a thread's is, since a file may have become shorter. */
static struct tracee *supervisor(void)
{
	static struct process process;
	static struct tracee self = { .process = &process };

	self.tid = getpid();
	return &self;
}

static void note_identity(struct tracee *tracee UNUSED, struct perfsim_mapping *mapping, void *data)
{
	struct probed_file *file = data;

	file->device = makedev(mapping->major, mapping->minor);
	file->inode = mapping->inode;
}

/* A file that we cannot map, such as an empty one, is in no process that we can read. */
static const struct probed_file *keep(const char *path, const struct stat *status)
{
	struct probed_file *file = files;

	while (file &&
	       (file->status.st_dev != status->st_dev || file->status.st_ino != status->st_ino ||
		file->status.st_size != status->st_size))
		file = file->next;
	if (file)
		return file;

	const int fd = open(path, O_RDONLY | O_NONBLOCK);
	const void *memory = mmap(NULL, status->st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (fd >= 0)
		close(fd);
	file = run_allocated(malloc(sizeof(*file)));
	*file = (struct probed_file){ *status, status->st_dev, status->st_ino, .next = files };
	if (memory != MAP_FAILED) {
		file->address = (uintptr_t)memory;
		maps_visit(supervisor(), file->address, 1, note_identity, file);
	}
	return files = file;
}

/* The path by which we reach what the current task calls @path. */
static void resolve(char *to, size_t size, const char *path)
{
	static const char *const own[][2] = { { "/proc/self/", "" },
					      { "/proc/thread-self/", "" },
					      { "/dev/fd/", "fd/" },
					      { "/", "root/" },
					      { "", "cwd/" } };
	size_t i = 0;

	while (strncmp(path, own[i][0], strlen(own[i][0])) != 0)
		i++;
	snprintf(to, size, "/proc/%d/%s%s", perfsim_task_tid(perfsim_current_task()), own[i][1],
		 path + strlen(own[i][0]));
}

static int find_file(const char *given, struct stat *status)
{
	char path[PATH_MAX + PROC_PATH_SIZE];

	resolve(path, sizeof(path), given);
	if (stat(path, status))
		return -errno;
	if (S_ISREG(status->st_mode)) {
		const struct probed_file *file = keep(path, status);

		status->st_dev = file->device;
		status->st_ino = file->inode;
	}
	return 0;
}

struct spot *spot_at(const struct uprobe_place *place)
{
	index_for_each_with(spot, &spots, place->offset, struct spot, by_offset)
		if (uprobe_places_match(&spot->place, place))
			return spot;
	return NULL;
}

bool spot_is_in(const struct spot *spot, const struct perfsim_mapping *mapping)
{
	return spot->place.device == makedev(mapping->major, mapping->minor) &&
	       spot->place.inode == mapping->inode;
}

static size_t read_file(const struct probed_file *file, uint64_t offset, void *to, size_t size)
{
	const uint64_t left = file->status.st_size - min_u64(offset, file->status.st_size);

	return file->address && left ? tracee_read_some(supervisor(), file->address + offset, to,
							min_u64(size, left))
				     : 0;
}

static bool has_32_bit_code(const struct probed_file *file)
{
	uint8_t start[EI_NIDENT] = { 0 };

	read_file(file, 0, start, sizeof(start));
	return !memcmp(start, ELFMAG, SELFMAG) && start[EI_CLASS] == ELFCLASS32;
}

/* Linux refuses a lock, and any segment that has no meaning in 64-bit code. */
static bool has_bad_prefix(const ZydisDecodedInstruction *decoded)
{
	for (size_t i = 0; i < decoded->raw.prefix_count; i++)
		if (strchr("\x26\x2e\x36\x3e\xf0", decoded->raw.prefixes[i].value))
			return true;
	return false;
}

/*
 * A system call cannot be probed: to inject a call, the supervisor has the thread run its last
 * syscall instruction again, and a breakpoint there would be in the way.
 */
const char *spot_decode(const struct spot *spot, uint64_t address, struct instruction *instruction)
{
	memset(instruction->bytes, 0, sizeof(instruction->bytes));
	instruction_decode(instruction, address,
			   read_file(spot->file, spot->place.offset, instruction->bytes,
				     sizeof(instruction->bytes)));
	if (has_32_bit_code(spot->file))
		return "the file has 32-bit code";
	if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_INVALID)
		return "there is no instruction there";
	if (instruction->handling == HANDLE_SYSTEM_CALL)
		return "it is on a system call";
	if (instruction->decoded.meta.category == ZYDIS_CATEGORY_INTERRUPT ||
	    instruction->decoded.mnemonic == ZYDIS_MNEMONIC_HLT ||
	    has_bad_prefix(&instruction->decoded))
		return "Linux cannot step over that instruction";
	return NULL;
}

struct search {
	const struct spot *spot;
	bool is_mapped;
};

static void note_mapping(struct tracee *tracee UNUSED, struct perfsim_mapping *mapping, void *data)
{
	struct search *search = data;

	search->is_mapped |= spot_is_in(search->spot, mapping) &&
			     search->spot->place.offset - mapping->offset < mapping->length;
}

/* Linux looks at the instruction only once some process has it. */
static int check_instruction(const struct spot *spot)
{
	struct search search = { spot, false };
	struct instruction instruction;
	struct tracee *tracee;

	if (!spot_decode(spot, 0, &instruction))
		return 0;
	LIST_FOREACH(tracee, &tracees, node)
		maps_visit(tracee, 0, INT64_MAX, note_mapping, &search);
	return search.is_mapped ? -ENOTSUPP : 0;
}

static int admit(const struct uprobe_place *place)
{
	struct spot *spot = spot_at(place);

	if (!spot && spots.count == MAX_SPOTS)
		return -ENOSPC;
	if (!spot) {
		spot = run_allocated(calloc(1, sizeof(*spot)));
		spot->number = spots.count;
		index_add(&spots, &spot->by_offset, place->offset);
	}
	spot->place = *place;
	for (spot->file = files;
	     spot->file->device != place->device || spot->file->inode != place->inode;)
		spot->file = spot->file->next;
	return check_instruction(spot);
}

struct probe_host probe_host = { .find_file = find_file,
				 .admit = admit,
				 .find_open_file = open_files_find };
