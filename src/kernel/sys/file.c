/*
 * An open file's life. Linux: fs/file_table.c.
 *
 * Its descriptors are real ones, which the front end makes, so the host numbers them, copies them
 * and sleeps on them. All that the host knows of the file is whether it is shown as ready.
 */
#include "src/kernel/sys/file.h"
#include "sim/frontend.h"
#include "src/kernel/events/wakeup.h"
#include "src/kernel/sys/node.h"
#include "src/kernel/sys/poll.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t handovers;
static sigset_t holder_mask;

/* ThreadSanitizer ignores a mutex inside poll() and its like, but it does see the atomics. */
void perfsim_private_lock(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_mutex_lock(&lock);
	__atomic_add_fetch(&handovers, 1, __ATOMIC_ACQUIRE);
	holder_mask = before;
}

void perfsim_private_unlock(void)
{
	const sigset_t before = holder_mask;

	__atomic_add_fetch(&handovers, 1, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&lock);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct sys_file *file_create(const struct sys_call *call, struct sys_machine *machine,
			     const char *path)
{
	struct sys_file *file = calloc(1, sizeof(*file) + strlen(path) + 1);

	if (!file)
		return NULL;
	file->front = call->front;
	file->machine = machine;
	file->references = 1;
	file->cpu = -1;
	CDS_INIT_LIST_HEAD(&file->watches);
	stpcpy(file->path, path);
	return file;
}

/* Only a change is shown, since each is an edge to epoll. */
static void show(void *data, bool is_ready)
{
	struct sys_file *file = data;

	if (file->is_shown != is_ready)
		file->front->show(file, is_ready);
	file->is_shown = is_ready;
}

static void show_stream(struct fs_file *file, bool is_ready)
{
	show(container_of(file, struct open_node, file)->owner, is_ready);
}

int file_open_node(struct sys_file *file, const struct fs_node *node, int flags)
{
	struct open_node *opened = malloc(sizeof(*opened));

	if (!opened)
		return refuse(ENOMEM, "out of memory");
	*opened =
		(struct open_node){ { .node = *node, .flags = flags, .show = show_stream }, file };

	const int error = fs_open(&opened->file);

	if (error)
		free(opened);
	else
		file->opened = opened;
	return error;
}

int file_check_opened(const struct sys_file *file)
{
	if (READ_ONCE(file->flags) & O_PATH)
		return refuse(EBADF, "the descriptor was opened with O_PATH");
	return 0;
}

int file_check_mode(const struct sys_file *file, bool writes)
{
	const int mode = READ_ONCE(file->flags) & O_ACCMODE;

	if (mode != O_RDWR && mode != (writes ? O_WRONLY : O_RDONLY))
		return refuse(EBADF, "the file is not open for %s", writes ? "writing" : "reading");
	return file_check_opened(file);
}

long file_install(struct sys_call *call, struct sys_file *file, bool close_on_exec)
{
	const long fd = call->front->install(call, file, close_on_exec);

	file->is_installed = fd >= 0;
	if (fd >= 0 && file->event)
		event_on_ready(file->event, show, file);
	if (fd >= 0 && !file->event) {
		__atomic_add_fetch(&kernel_of(file->machine->machine)->open_nodes, 1,
				   __ATOMIC_RELAXED);
		if (file_can_wait(file))
			fs_poll(&file->opened->file);
		else
			show(file, true);
	}
	return fd;
}

struct sys_file *file_get(const struct sys_call *call, uint64_t fd)
{
	return (int)fd < 0 ? NULL : call->front->lookup(call, call->tid, (int)fd);
}

int file_pin(const struct sys_file *file)
{
	return file->front->pin(file)
		       ? 0
		       : refuse(ENODEV,
				"the descriptor's machine is destroyed, or is the parent's");
}

void file_unpin(const struct sys_file *file)
{
	file->front->unpin(file->machine);
}

static int close_event(struct perfsim_event *event)
{
	const int error =
		event_on_ready(event, NULL, NULL) ?: perfsim_event_on_signal(event, NULL, NULL);

	return error ?: perfsim_event_close(event);
}

/* Returns false after a misuse: then the event lives on, and still refers to the file. */
static bool close_on_machine(const struct sys_file *file)
{
	int error = 0;

	if (!file->front->pin(file))
		return true;
	if (file->event)
		error = close_event(file->event);
	else if (file->is_installed)
		__atomic_sub_fetch(&kernel_of(file->machine->machine)->open_nodes, 1,
				   __ATOMIC_RELAXED);
	if (file->opened)
		fs_release(&file->opened->file);
	file_unpin(file);
	return !error;
}

void perfsim_private_put(struct sys_file *file)
{
	if (!file || __atomic_sub_fetch(&file->references, 1, __ATOMIC_ACQ_REL))
		return;
	epoll_forget(file);
	if (!close_on_machine(file))
		return;
	if (file->backing)
		file->front->release(file);
	free(file->opened);
	free(file->text);
	free(file->unfinished);
	free(file);
}

int file_poll(struct sys_file *file)
{
	if (file_pin(file))
		return POLLHUP | POLLERR;

	const int ready = file->event ? event_poll_now(file->event) : node_poll(file);

	file_unpin(file);
	return ready < 0 ? POLLERR : ready;
}

int file_should_fail(const struct sys_file *file, enum failing_call call)
{
	if (!file->front->pin(file))
		return 0;

	const int error =
		inject_into(file->machine->machine, call, file->event ? NULL : file->path);

	file_unpin(file);
	return error;
}

ssize_t caller_link(const struct sys_call *call, int fd, char *name, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), fd == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d",
		 caller_tid(call), fd);
	frontend_use_host(true);

	const ssize_t length = readlink(path, name, size - 1);

	frontend_use_host(false);
	name[length < 0 ? 0 : length] = '\0';
	return length;
}

/* The host gives out the lowest numbers first, so the highest is nearly always spare. */
bool caller_has_spare_fd(const struct sys_call *call)
{
	struct rlimit limit;
	char name[2];

	if (prlimit(call->tid, RLIMIT_NOFILE, NULL, &limit))
		return true;
	for (int fd = (int)min_u64(limit.rlim_cur, INT_MAX); fd--;)
		if (caller_link(call, fd, name, sizeof(name)) < 0)
			return true;
	return false;
}
