/*
 * Keeping translations true to an address space, as its mappings come and go.
 */
#include "src/run/translate/space.h"
#include "src/run/probes/probes.h"
#include "src/run/translate/links.h"
#include "src/run/translate/rewrites.h"
#include "src/run/translate/translator.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct space *space_of(struct tracee *tracee)
{
	if (!tracee->translation.space) {
		tracee->translation.space =
			run_allocated(calloc(1, sizeof(*tracee->translation.space)));
		tracee->translation.space->users = 1;
	}
	return tracee->translation.space;
}

bool space_has_papi(const struct tracee *tracee)
{
	return tracee->translation.space && tracee->translation.space->has_papi;
}

static bool shares_memory(const struct tracee *parent)
{
	const struct call *call = &parent->call;
	uint64_t flags = call->args[0];

	if (call->number == SYS_clone3)
		tracee_read(parent, call->args[0], &flags, sizeof(flags));
	return call->number == SYS_vfork || (call->number != SYS_fork && (flags & CLONE_VM));
}

void space_fork(struct tracee *parent, struct tracee *child)
{
	if (child->process == parent->process || (parent->call.native && shares_memory(parent))) {
		child->translation.space = space_of(parent);
		child->translation.space->users++;
	}
	if (space_has_papi(parent))
		space_of(child)->has_papi = true;
}

static void drop_cache(struct space *space)
{
	links_free(space->cache);
	cache_destroy(space->cache);
	space->cache = NULL;
}

void space_leave(struct tracee *tracee)
{
	struct space *space = tracee->translation.space;

	tracee->translation.space = NULL;
	if (!space || --space->users)
		return;
	if (space->cache)
		drop_cache(space);
	sites_free(space->sites);
	source_free(&space->source);
	free(space);
}

static bool is_in_same_cache(const struct tracee *other, const struct tracee *tracee)
{
	return other->translation.slot && other->translation.space == tracee->translation.space;
}

void space_hold_others(struct tracee *tracee)
{
	if (tracee->translation.space->users > 1)
		supervise_hold(tracee, is_in_same_cache);
}

void space_code_changed(struct tracee *tracee, uint64_t start, uint64_t end)
{
	struct space *space = tracee->translation.space;

	if (!space)
		return;
	source_forget(&space->source, start, end);
	if (space->cache)
		links_close(space->cache, start, end);
}

void space_set_stop(struct tracee *tracee, uint64_t address, bool is_wanted)
{
	source_set_stop(&space_of(tracee)->source, address, is_wanted);
	space_code_changed(tracee, address, address + 1);
}

/* The program does not know of the cache, and may use its addresses. Then we make another. */
static void make_way(struct tracee *tracee, uint64_t start, uint64_t length)
{
	const struct cache *cache =
		tracee->translation.space ? tracee->translation.space->cache : NULL;

	if (!cache || start >= cache->base + CACHE_SIZE || start + length <= cache->base)
		return;
	space_hold_others(tracee);
	drop_cache(tracee->translation.space);
}

static void remapped(struct tracee *tracee, uint64_t start, uint64_t length)
{
	space_code_changed(tracee, start, round_up(start + length, PAGE_SIZE));
}

/* Most of these calls begin with an address and a length. One that fails may have done a part. */
static void enter_range(struct tracee *tracee)
{
	make_way(tracee, tracee->call.args[0], tracee->call.args[1]);
}

static void leave_range(struct tracee *tracee)
{
	remapped(tracee, tracee->call.args[0], tracee->call.args[1]);
}

static void enter_mmap(struct tracee *tracee)
{
	if (tracee->call.args[3] & MAP_FIXED)
		enter_range(tracee);
}

static bool is_papi(const struct tracee *tracee, int fd)
{
	char link[PROC_PATH_SIZE], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", tracee->tid, fd);
	return readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, "/libpapi.so");
}

static void leave_mmap(struct tracee *tracee)
{
	const struct call *call = &tracee->call;

	if (sys_is_error(call->result))
		return;
	remapped(tracee, call->result, call->args[1]);
	if ((call->args[2] & PROT_EXEC) && !(call->args[3] & MAP_ANONYMOUS) &&
	    is_papi(tracee, (int)call->args[4]))
		space_of(tracee)->has_papi = true;
}

static void enter_mremap(struct tracee *tracee)
{
	enter_range(tracee);
	if (tracee->call.args[3] & MREMAP_FIXED)
		make_way(tracee, tracee->call.args[4], tracee->call.args[2]);
}

static void leave_mremap(struct tracee *tracee)
{
	leave_range(tracee);
	if (!sys_is_error(tracee->call.result))
		remapped(tracee, tracee->call.result, tracee->call.args[2]);
}

/* These do not say how long the segment is. */
static void leave_segment(struct tracee *tracee)
{
	space_code_changed(tracee, 0, UINT64_MAX);
}

/* A write to /proc/PID/mem needs no permission from the mapping. */
static void note_memory_file(const struct tracee *opener)
{
	char name[PROC_PATH_SIZE];
	pid_t pid;

	tracee_name_of_fd(opener, (int)opener->call.result, name);

	const bool is_memory =
		sscanf(name, "/proc/%d/", &pid) == 1 && strcmp(strrchr(name, '/'), "/mem") == 0;
	struct tracee *tracee = is_memory ? tracee_find(pid) : NULL;

	if (tracee) {
		space_of(tracee)->source.is_patched = true;
		space_code_changed(tracee, 0, UINT64_MAX);
	}
}

static void note_written_file(ino_t inode)
{
	struct tracee *tracee;

	if (!source_note_written(inode))
		return;
	LIST_FOREACH(tracee, &tracees, node)
		if (tracee->translation.space && source_has_file(&space_of(tracee)->source, inode))
			space_code_changed(tracee, 0, UINT64_MAX);
}

void space_notice_rewrites(void)
{
	for (ino_t inode; rewrites_next(&inode);)
		note_written_file(inode);
}

static void note_open(struct tracee *tracee, uint64_t flags)
{
	char path[PROC_PATH_SIZE];
	struct stat status;

	if (tracee->call.result < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return;
	snprintf(path, sizeof(path), "/proc/%d/fd/%ld", tracee->tid, tracee->call.result);
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	note_memory_file(tracee);
	note_written_file(status.st_ino);
}

static void leave_open(struct tracee *tracee)
{
	note_open(tracee, tracee->call.args[1]);
}

static void leave_openat(struct tracee *tracee)
{
	note_open(tracee, tracee->call.args[2]);
}

static void leave_openat2(struct tracee *tracee)
{
	uint64_t flags;

	if (!tracee_read(tracee, tracee->call.args[2], &flags, sizeof(flags)))
		note_open(tracee, flags);
}

static void leave_creat(struct tracee *tracee)
{
	note_open(tracee, O_WRONLY);
}

/* The host would not know that a thread in the cache is in a restartable sequence. */
static void enter_rseq(struct tracee *tracee)
{
	call_answer(tracee, -ENOSYS);
}

const struct hook space_hooks[] = {
	{ SYS_mmap, enter_mmap, leave_mmap },
	{ SYS_munmap, enter_range, leave_range },
	{ SYS_mprotect, enter_range, leave_range },
	{ SYS_pkey_mprotect, enter_range, leave_range },
	{ SYS_madvise, enter_range, leave_range },
	{ SYS_mremap, enter_mremap, leave_mremap },
	{ SYS_shmat, NULL, leave_segment },
	{ SYS_shmdt, NULL, leave_segment },
	{ SYS_open, NULL, leave_open },
	{ SYS_openat, NULL, leave_openat },
	{ SYS_openat2, NULL, leave_openat2 },
	{ SYS_creat, NULL, leave_creat },
	{ SYS_rseq, enter_rseq, NULL },
	{ 0 },
};
