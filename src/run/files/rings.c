/*
 * Mapping a ring into the program. Its memory is a memfd, which the supervisor maps too.
 */
#include "src/run/files/files.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct ring_file {
	void *memory;
	int fd;
	LIST_ENTRY(ring_file) node;
};

static LIST_HEAD(, ring_file) ring_files;

/* The thread that is mapping a ring, and its descriptor for that new ring, or an errno. */
static struct tracee *mapper;
static long fresh;

/* The thread makes the file, since it may have lost the right to open one of ours. */
void *rings_allocate(size_t length, void *unused UNUSED)
{
	const uint64_t name = tracee_lend(mapper, SYS_EVENT_NAME, sizeof(SYS_EVENT_NAME));
	int own;

	fresh = call_share_file(mapper, INJECT(mapper, memfd_create, name, MFD_CLOEXEC), O_RDWR,
				&own);
	if (fresh < 0)
		return NULL;

	struct ring_file *file = malloc(sizeof(*file));
	void *memory = !file || ftruncate(own, (off_t)length)
			       ? MAP_FAILED
			       : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);

	if (memory == MAP_FAILED) {
		close(own);
		free(file);
		return NULL;
	}
	*file = (struct ring_file){ .memory = memory, .fd = own };
	LIST_INSERT_HEAD(&ring_files, file, node);
	return memory;
}

static struct ring_file *file_of(const void *memory)
{
	struct ring_file *file = LIST_FIRST(&ring_files);

	while (file->memory != memory)
		file = LIST_NEXT(file, node);
	return file;
}

void rings_release(void *memory, size_t length, void *unused UNUSED)
{
	struct ring_file *file = file_of(memory);

	munmap(memory, length);
	close(file->fd);
	LIST_REMOVE(file, node);
	free(file);
}

/* The machine has one limit for all processes, so it takes that of whichever is mapping. */
static void adopt_lock_limit(const struct tracee *tracee)
{
	char limits[PAGE_SIZE];
	uint64_t bytes = UINT64_MAX;

	tracee_read_file(tracee, "limits", limits, sizeof(limits));
	sscanf(strstr(limits, "Max locked") ?: "", "Max locked memory %" SCNu64, &bytes);
	run_check(perfsim_machine_set(run_machine, PERFSIM_MEMLOCK_KB,
				      (int)min_u64(bytes / 1024, INT_MAX)));
}

long rings_map(struct sys_call *call, struct perfsim_event *event, uint64_t address, void **memory)
{
	const uint64_t *args = call->args;

	mapper = tracee_of(call);
	fresh = -ENOENT;
	adopt_lock_limit(mapper);

	const int error =
		perfsim_event_mmap(event, args[1], (int)args[2], (int)args[3], args[5], memory);
	const long fd = error || fresh >= 0 ? fresh
					    : call_inject_open(mapper, file_of(*memory)->fd,
							       O_RDWR | O_CLOEXEC);
	const long result = error
				    ?: fd < 0 ? fd
					      : INJECT(mapper, mmap, address, args[1], args[2],
						       MAP_SHARED | MAP_FIXED, fd, 0);

	if (fd >= 0)
		INJECT(mapper, close, fd);
	if (!error && sys_is_error(result))
		perfsim_event_munmap(event, *memory);
	return fd == -EMFILE ? fd : result;
}

bool rings_correct_mapping(const struct process *process, struct perfsim_mapping *mapping)
{
	const struct sys_view *view = sys_view_at(&process->sys, mapping->start);

	if (!view)
		return true;
	mapping->length = view->end - view->start;
	mapping->path = SYS_EVENT_NAME;
	return mapping->start == view->start;
}

static bool blocks_or_ignores(const struct tracee *tracee, int signal)
{
	return (tracee_status(tracee, "SigBlk", 16) | tracee_status(tracee, "SigIgn", 16)) &
	       SIGNAL_BIT(signal);
}

/* We cannot force a signal, and a thread that did not take this one would fault for ever. */
bool rings_take_fault(const struct tracee *tracee, siginfo_t *info)
{
	if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR)
		return false;

	const struct sys_view *view = sys_view_at(&tracee->process->sys, (uintptr_t)info->si_addr);

	if (!view || !(view->prot & PROT_WRITE) || blocks_or_ignores(tracee, SIGBUS))
		return false;
	info->si_signo = SIGBUS;
	info->si_code = BUS_ADRERR;
	return true;
}
