/*
 * The table of traced threads, and reaching into one: its memory, and its folder in /proc.
 * Linux: copy_from_user() and its neighbours.
 */
#include "src/cli/run/tracee.h"

#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#define RED_ZONE 128

struct tracee_list tracees;
static void *by_tid;

static int compare_tids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

struct tracee *tracee_add(pid_t tid, struct process *process)
{
	struct tracee *tracee = cli_allocated(calloc(1, sizeof(*tracee)));

	if (!process) {
		process = cli_allocated(calloc(1, sizeof(*process)));
		process->pid = tid;
	}
	process->threads++;
	tracee->tid = tid;
	tracee->process = process;
	tracee->cpu = tracee->usage.fd = -1;
	cli_allocated(tsearch(tracee, &by_tid, compare_tids));
	LIST_INSERT_HEAD(&tracees, tracee, node);
	return tracee;
}

struct tracee *tracee_find(pid_t tid)
{
	struct tracee **found = tfind(&tid, &by_tid, compare_tids);

	return found ? *found : NULL;
}

void tracee_remove(struct tracee *tracee)
{
	tdelete(tracee, &by_tid, compare_tids);
	LIST_REMOVE(tracee, node);
	if (!--tracee->process->threads)
		free(tracee->process);
	if (tracee->usage.fd >= 0)
		close(tracee->usage.fd);
	free(tracee->call.saved);
	free(tracee->here.callers);
	free(tracee->here.stack);
	free(tracee->sampled.callers);
	free(tracee->sampled.stack);
	free(tracee);
}

void tracee_renumber(struct tracee *tracee, pid_t tid)
{
	tdelete(tracee, &by_tid, compare_tids);
	tracee->tid = tid;
	cli_allocated(tsearch(tracee, &by_tid, compare_tids));
	if (tracee->usage.fd >= 0)
		close(tracee->usage.fd);
	tracee->usage.fd = -1;
}

size_t tracee_read_some(const struct tracee *tracee, uint64_t address, void *to, size_t size)
{
	const struct iovec local = { to, size }, remote = { (void *)address, size };
	const ssize_t done = process_vm_readv(tracee->tid, &local, 1, &remote, 1, 0);

	return done < 0 ? 0 : done;
}

int tracee_read(const struct tracee *tracee, uint64_t address, void *to, size_t size)
{
	return tracee_read_some(tracee, address, to, size) == size ? 0 : -EFAULT;
}

int tracee_write(const struct tracee *tracee, uint64_t address, const void *from, size_t size)
{
	const struct iovec local = { (void *)from, size }, remote = { (void *)address, size };
	const ssize_t done = process_vm_writev(tracee->tid, &local, 1, &remote, 1, 0);

	return done == (ssize_t)size ? 0 : -EFAULT;
}

ssize_t tracee_read_string(const struct tracee *tracee, uint64_t address, char *to, size_t size)
{
	/* A page at a time, since most strings end long before @size. */
	for (size_t done = 0; done < size;) {
		const size_t piece = min_u64(size - done, PAGE_SIZE - (address + done) % PAGE_SIZE);

		if (tracee_read(tracee, address + done, to + done, piece))
			return -EFAULT;
		if (memchr(to + done, 0, piece))
			return (ssize_t)strlen(to);
		done += piece;
	}
	return (ssize_t)size;
}

/* A signal handler would use the same bytes. Unlike process_vm_writev(), ptrace grows the stack. */
uint64_t tracee_lend(const struct tracee *tracee, const void *bytes, size_t size)
{
	uint64_t words[MAX_LENT / sizeof(uint64_t)] = { 0 };
	const uint64_t address = (tracee->call.entry.rsp - RED_ZONE - size) & -sizeof(*words);

	if (size > sizeof(words))
		return 0;
	memcpy(words, bytes, size);
	for (size_t i = 0; i * sizeof(*words) < size; i++)
		if (ptrace(PTRACE_POKEDATA, tracee->tid, address + i * sizeof(*words), words[i]))
			return 0;
	return address;
}

int tracee_open(const struct tracee *tracee, int flags, const char *format, ...)
{
	char path[2 * PROC_PATH_SIZE];
	const int length = snprintf(path, sizeof(path), "/proc/%d/", tracee->tid);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path + length, sizeof(path) - length, format, arguments);
	va_end(arguments);

	const int fd = open(path, flags);

	return fd < 0 ? -errno : fd;
}

void tracee_read_file(const struct tracee *tracee, const char *name, char *to, size_t size)
{
	const int fd = tracee_open(tracee, O_RDONLY, "task/%d/%s", tracee->tid, name);
	const ssize_t length = fd < 0 ? 0 : read(fd, to, size - 1);

	to[length > 0 ? length : 0] = '\0';
	if (fd >= 0)
		close(fd);
}

bool tracee_stat_fd(const struct tracee *tracee, int fd, struct stat *status)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tracee->tid, fd);
	return fd >= 0 && stat(path, status) == 0;
}

bool tracee_path_of_fd(const struct tracee *tracee, int fd, char *to, size_t size)
{
	char path[PROC_PATH_SIZE];

	if (fd == AT_FDCWD)
		snprintf(path, sizeof(path), "/proc/%d/cwd", tracee->tid);
	else
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", tracee->tid, fd);

	const ssize_t length = readlink(path, to, size);

	if (length <= 0 || (size_t)length == size)
		return false;
	to[length] = '\0';
	return *to == '/';
}
