/*
 * Reading the program's code, as the CPU would fetch it.
 */
#include "src/run/translate/source.h"
#include "src/run/translate/forms.h"
#include "src/run/translate/rewrites.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#define KEPT_PAGES 256

/* The pages that were read last. One that can change is good only until the next source_open(). */
static struct page_tag {
	const struct source *source; /* or NULL */
	uint64_t address, opening;
	bool can_change;
} tags[KEPT_PAGES];
static uint8_t pages[KEPT_PAGES][PAGE_SIZE];

static const struct tracee *reader;
static uint64_t openings;

/* The inodes of the files that any process has opened for writing. */
static void *written;

static int compare_inodes(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

bool source_note_written(ino_t inode)
{
	const bool is_new = !tfind((void *)inode, &written, compare_inodes);

	run_allocated(tsearch((void *)inode, &written, compare_inodes));
	return is_new;
}

/*
 * A private mapping shows what is written to its file, and a file with no name, such as a memfd, is
 * there to be written. Linux lets nobody write to the @program that is running.
 */
static enum code classify(const char *modes, ino_t inode, ino_t program, const char *line)
{
	if (modes[0] != 'r')
		return CODE_HIDDEN;
	if (modes[1] == 'w' || modes[3] == 's')
		return CODE_CHANGING;
	if (!inode || inode == program)
		return CODE_STABLE;

	const char *path = strchr(line, '/');

	return !path || strstr(path, " (deleted)") ||
			       tfind((void *)inode, &written, compare_inodes) ||
			       !rewrites_watch(path, inode)
		       ? CODE_CHANGING
		       : CODE_STABLE;
}

static ino_t inode_of_program(const struct tracee *tracee)
{
	char path[PROC_PATH_SIZE];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/exe", tracee->tid);
	return stat(path, &status) ? 0 : status.st_ino;
}

static void read_regions(struct source *source, const struct tracee *tracee)
{
	const int fd = tracee_open(tracee, O_RDONLY, "maps");
	const ino_t program = inode_of_program(tracee);
	char *line = NULL;
	size_t size = 0;

	source->region_count = 0;
	source->is_outdated = false;
	if (fd < 0)
		return;

	FILE *file = run_allocated(fdopen(fd, "r"));

	while (getline(&line, &size, file) > 0) {
		const char *modes = strchr(line, ' ') + 1;
		struct region region;

		if (modes[2] != 'x' || sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %*s %*s %" SCNu64,
					      &region.start, &region.end, &region.inode) != 3)
			continue;
		line[strcspn(line, "\n")] = '\0';
		region.code = classify(modes, region.inode, program, line);
		source->regions = run_grown(source->regions, source->region_count, sizeof(region));
		source->regions[source->region_count++] = region;
	}
	free(line);
	fclose(file);
}

/* The first region that ends after @address, or NULL. */
static const struct region *region_from(const struct source *source, uint64_t address)
{
	size_t low = 0, high = source->region_count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (source->regions[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < source->region_count ? &source->regions[low] : NULL;
}

enum code source_code_at(const struct source *source, uint64_t address)
{
	const struct region *region = region_from(source, address);

	if (!region || region->start > address)
		return CODE_NONE;
	return region->code == CODE_STABLE && source->is_patched ? CODE_CHANGING : region->code;
}

enum code source_open(struct source *source, const struct tracee *tracee, uint64_t ip)
{
	reader = tracee;
	openings++;
	if (source->is_outdated || !source_code_at(source, ip) ||
	    !source_code_at(source, ip + ZYDIS_MAX_INSTRUCTION_LENGTH - 1))
		read_regions(source, tracee);
	return source_code_at(source, ip);
}

static struct page_tag *tag_of(uint64_t address)
{
	return &tags[address / PAGE_SIZE % KEPT_PAGES];
}

static void drop_pages(const struct source *source, uint64_t start, uint64_t end)
{
	for (struct page_tag *tag = tags; tag < tags + KEPT_PAGES; tag++)
		if (tag->source == source && tag->address < end && tag->address + PAGE_SIZE > start)
			tag->source = NULL;
}

/* Copy bytes that lie in one page. Returns how many: all, or none. */
static size_t copy_code(const struct source *source, uint64_t address, uint8_t *to, size_t size)
{
	const uint64_t page = address & -PAGE_SIZE;
	struct page_tag *tag = tag_of(page);

	if (tag->source != source || tag->address != page ||
	    (tag->can_change && tag->opening != openings)) {
		const enum code code = source_code_at(source, page);

		tag->source = NULL;
		if (code < CODE_STABLE || tracee_read(reader, page, pages[tag - tags], PAGE_SIZE))
			return 0;
		*tag = (struct page_tag){ source, page, openings, code == CODE_CHANGING };
	}
	memcpy(to, &pages[tag - tags][address - page], size);
	return size;
}

static uint64_t *find_stop(const struct source *source, uint64_t address)
{
	for (size_t i = 0; i < source->stop_count; i++)
		if (source->stops[i] == address)
			return &source->stops[i];
	return NULL;
}

bool source_fetch(const struct source *source, uint64_t ip, struct instruction *instruction)
{
	const size_t most = sizeof(instruction->bytes);
	size_t size = copy_code(source, ip, instruction->bytes,
				min_u64(most, PAGE_SIZE - ip % PAGE_SIZE));

	if (size && size < most)
		size += copy_code(source, ip + size, instruction->bytes + size, most - size);
	forms_decode(instruction, ip, size);
	if (find_stop(source, ip))
		instruction->handling = HANDLE_STEP;
	return tag_of(ip)->can_change || tag_of(instruction_end(instruction) - 1)->can_change;
}

void source_forget(struct source *source, uint64_t start, uint64_t end)
{
	const struct region *region = region_from(source, start);

	if (region && region->start < end)
		source->is_outdated = true;
	drop_pages(source, start, end);
}

bool source_has_file(const struct source *source, ino_t inode)
{
	for (size_t i = 0; i < source->region_count; i++)
		if (source->regions[i].inode == inode)
			return true;
	return false;
}

void source_set_stop(struct source *source, uint64_t address, bool is_wanted)
{
	uint64_t *stop = find_stop(source, address);

	if (is_wanted) {
		source->stops = run_grown(source->stops, source->stop_count, sizeof(address));
		source->stops[source->stop_count++] = address;
	} else if (stop) {
		*stop = source->stops[--source->stop_count];
	}
}

void source_free(struct source *source)
{
	drop_pages(source, 0, UINT64_MAX);
	free(source->regions);
	free(source->stops);
}
