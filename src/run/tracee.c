/*
 * The table of traced threads, and reaching into one: its memory, and its folder in /proc.
 */
#include "src/run/tracee.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define RED_ZONE 128

struct tracee_list tracees, running_tracees;
size_t tracee_count;
static void *by_tid;

static int compare_tids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

struct tracee *tracee_add(pid_t tid, struct process *process)
{
	struct tracee *tracee = run_allocated(calloc(1, sizeof(*tracee)));

	if (!process) {
		process = run_allocated(calloc(1, sizeof(*process)));
		process->pid = tid;
	}
	process->threads++;
	tracee->tid = tid;
	tracee->process = process;
	tracee->cpu = tracee->usage.fd = -1;
	run_allocated(tsearch(tracee, &by_tid, compare_tids));
	LIST_INSERT_HEAD(&tracees, tracee, node);
	tracee_count++;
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
	tracee_count--;
	tracee_set_user_mode(tracee, false);
	if (!--tracee->process->threads)
		free(tracee->process);
	if (tracee->usage.fd >= 0)
		close(tracee->usage.fd);
	free(tracee->here.callers);
	free(tracee->here.stack);
	free(tracee->sampled.callers);
	free(tracee->sampled.stack);
	free(tracee->here.branches);
	free(tracee->sampled.branches);
	free(tracee->history);
	free(tracee);
}

void tracee_renumber(struct tracee *tracee, pid_t tid)
{
	tdelete(tracee, &by_tid, compare_tids);
	tracee->tid = tid;
	run_allocated(tsearch(tracee, &by_tid, compare_tids));
	if (tracee->usage.fd >= 0)
		close(tracee->usage.fd);
	tracee->usage.fd = -1;
}

void tracee_set_user_mode(struct tracee *tracee, bool in_user_mode)
{
	if (tracee->in_user_mode)
		LIST_REMOVE(tracee, running_node);
	if (in_user_mode)
		LIST_INSERT_HEAD(&running_tracees, tracee, running_node);
	tracee->in_user_mode = in_user_mode;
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

/* A signal handler would use the same bytes. */
uint64_t tracee_lend(const struct tracee *tracee, const void *bytes, size_t size)
{
	uint64_t words[SYS_MAX_LENT / sizeof(uint64_t)] = { 0 };
	const uint64_t address = (tracee->call.entry.rsp - RED_ZONE - size) & -sizeof(*words);

	if (size > sizeof(words))
		return 0;
	memcpy(words, bytes, size);
	for (size_t i = 0; i * sizeof(*words) < size; i++)
		if (!thread_poke(tracee->tid, address + i * sizeof(*words), words[i]))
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

/* The fields follow the thread's name, which is in brackets and can hold any character. */
bool tracee_read_stat(const struct tracee *tracee, struct tracee_stat *stat)
{
	char text[512];

	*stat = (struct tracee_stat){ 0 };
	tracee_read_file(tracee, "stat", text, sizeof(text));
	return sscanf(strrchr(text, ')') ?: "",
		      ") %c %*s %*s %*s %*s %*s %*s %" SCNu64 " %*s %" SCNu64 " %*s %" SCNu64
		      " %" SCNu64 " %*s %*s %d",
		      &stat->state, &stat->minor_faults, &stat->major_faults, &stat->user_ticks,
		      &stat->kernel_ticks, &stat->priority) == 6;
}

uint64_t tracee_status(const struct tracee *tracee, const char *name, int base)
{
	char status[8192], label[PROC_PATH_SIZE];
	const int length = snprintf(label, sizeof(label), "\n%s:", name);

	tracee_read_file(tracee, "status", status, sizeof(status));

	const char *line = strstr(status, label);

	return line ? strtoull(line + length, NULL, base) : 0;
}

void tracee_name_of_fd(const struct tracee *tracee, int fd, char name[PROC_PATH_SIZE])
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tracee->tid, fd);

	const ssize_t length = readlink(path, name, PROC_PATH_SIZE - 1);

	name[length < 0 ? 0 : length] = '\0';
}
