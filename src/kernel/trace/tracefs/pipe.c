/*
 * trace_pipe and trace_pipe_raw, which use up what they give, and wait for more.
 * Linux: tracing_read_pipe(), tracing_buffers_read() and tracing_buffers_splice_read().
 */
#include "src/kernel/trace/tracefs/pipe.h"
#include "sim/alloc.h"
#include "src/kernel/trace/tracefs/file.h"
#include "src/kernel/trace/tracefs/print.h"

#include <fcntl.h>
#include <string.h>

/* What a struct trace_seq holds, and so the most that one read of trace_pipe gives. */
#define TEXT_SIZE 8156

struct pipe {
	int cpu;

	/* Under the machine's wake lock. */
	struct cds_list_head node;
	struct fs_file *file;
	bool is_awaited;
	unsigned int percent; /* how full the ring must be to end that wait */

	bool has_given, is_flushed;
	size_t given, length; /* of what has been taken from the buffer */
	union {
		char bytes[TEXT_SIZE];
		struct ftrace_page page;
	};
};

/* Linux lets only one trace_pipe read a CPU, since two would each miss what the other took. */
static bool is_exclusive(const struct fs_file *file)
{
	return file->node.kind->stream == &text_stream;
}

static int open_pipe(struct instance *instance, struct fs_file *file)
{
	struct kernel *kernel = instance->kernel;
	const int cpu = cpu_of_node(&file->node);

	for_each_cpu_of(each, instance, cpu)
		if (is_exclusive(file) && instance->cpus[each].has_pipe)
			return refuse(EBUSY, "another trace_pipe is open");

	struct pipe *pipe = file->state = sim_alloc(sizeof(*pipe));

	if (!pipe)
		return -ENOMEM;
	pipe->cpu = cpu;
	pipe->file = file;
	for_each_cpu_of(each, instance, cpu)
		instance->cpus[each].has_pipe |= is_exclusive(file);
	/* A forked child's copy of the machine must not make its parent's descriptor ready. */
	__atomic_add_fetch(&kernel->sim.shared, 1, __ATOMIC_RELAXED);

	const uint8_t flags = spin_lock_irqsave(&kernel->wake_lock);

	list_append(&pipe->node, &instance->pipes);
	spin_unlock_irqrestore(&kernel->wake_lock, flags);
	return 0;
}

static void release_pipe(struct instance *instance, struct fs_file *file)
{
	struct kernel *kernel = instance->kernel;
	struct pipe *pipe = file->state;
	const uint8_t flags = spin_lock_irqsave(&kernel->wake_lock);

	list_remove(&pipe->node);
	spin_unlock_irqrestore(&kernel->wake_lock, flags);
	__atomic_sub_fetch(&kernel->sim.shared, 1, __ATOMIC_RELAXED);
	for_each_cpu_of(each, instance, pipe->cpu)
		instance->cpus[each].has_pipe &= !is_exclusive(file);
	sim_free(pipe);
}

const struct instance_file pipe_file = { .open = open_pipe, .release = release_pipe };

void pipes_free(struct instance *instance)
{
	struct pipe *pipe, *next;

	cds_list_for_each_entry_safe(pipe, next, &instance->pipes, node)
		sim_free(pipe);
}

/* Needs the wake lock. A ring that is not ready calls pipes_wake() once it may be. */
static bool look(struct instance *instance, struct pipe *pipe, bool has_some)
{
	const bool is_ready = has_some || ftrace_poll(instance->buffer, pipe->cpu, pipe->percent);

	pipe->is_awaited = !is_ready;
	pipe->file->show(pipe->file, is_ready);
	return is_ready;
}

void pipes_wake(int cpu, void *data)
{
	struct instance *instance = data;
	const uint8_t flags = spin_lock_irqsave(&instance->kernel->wake_lock);
	struct pipe *pipe;

	cds_list_for_each_entry(pipe, &instance->pipes, node)
		if (pipe->is_awaited && (pipe->cpu == cpu || pipe->cpu == FTRACE_ALL_CPUS))
			look(instance, pipe, false);
	spin_unlock_irqrestore(&instance->kernel->wake_lock, flags);
}

/* One event ends a read(). poll() and splice() wait until the ring is buffer_percent full. */
static bool is_ready(struct fs_file *file, enum fs_wait wait)
{
	struct pipe *pipe = file->state;
	struct instance *instance;

	if (instance_enter(&file->node, &instance))
		return true;

	const uint8_t flags = spin_lock_irqsave(&instance->kernel->wake_lock);
	const bool has_some = wait == FS_WAIT_TO_POLL
				      ? instance->options & OPTION_BLOCK
				      : pipe->is_flushed || (wait == FS_WAIT_TO_READ &&
							     pipe->given < pipe->length);

	pipe->percent = wait == FS_WAIT_TO_READ ? 0 : instance->wake_percent;

	const bool result = look(instance, pipe, has_some);

	spin_unlock_irqrestore(&instance->kernel->wake_lock, flags);
	return instance_leave(instance, result);
}

/* The CPU whose next @event is the earliest, or -1 if none has one. */
static int peek(const struct instance *instance, const struct pipe *pipe,
		struct ftrace_event *event)
{
	struct ftrace_event candidate;
	int best = -1;

	for_each_cpu_of(cpu, instance, pipe->cpu) {
		if (ftrace_peek(instance->buffer, cpu, &candidate) &&
		    (best < 0 || candidate.time < event->time)) {
			*event = candidate;
			best = cpu;
		}
	}
	return best;
}

/* Print lines until there are @wanted bytes. A brief reader gets only lines that fit in that. */
static int fill_text(struct instance *instance, struct pipe *pipe, size_t wanted)
{
	const size_t room = pipe->file->is_brief ? min_u64(wanted + 1, TEXT_SIZE) : TEXT_SIZE;
	struct text text = text_start(pipe->bytes, room);
	struct ftrace_event event;
	int cpu;

	while (text.length < wanted && (cpu = peek(instance, pipe, &event)) >= 0) {
		print_loss(&text, cpu, &event);

		int error = print_event(instance, &text, cpu, &event);

		if (!error && text.length >= TEXT_SIZE && !pipe->length) {
			text.length = 0;
			text_printf(&text, "[LINE TOO BIG]\n");
		}
		if (!error && text.length >= room)
			error = refuse(EMSGSIZE, "the next line has more than %zu bytes", wanted);
		if (error)
			return pipe->length ? 0 : error;
		ftrace_consume(instance->buffer, cpu, &event);
		pipe->length = text.length;
		pipe->has_given = true;
	}
	/* Whoever has had something sees the end of the file once tracing is off. */
	return pipe->length || (pipe->has_given && !instance->is_on &&
				!(READ_ONCE(pipe->file->flags) & O_NONBLOCK))
		       ? 0
		       : -EAGAIN;
}

static int fill_page(struct instance *instance, struct pipe *pipe, size_t wanted)
{
	if (pipe->file->is_brief && wanted < sizeof(pipe->page))
		return refuse(EMSGSIZE, "a page has %zu bytes", sizeof(pipe->page));
	if (!ftrace_read_page(instance->buffer, pipe->cpu, &pipe->page, wanted, false))
		return wanted < sizeof(pipe->page) &&
				       ftrace_stats(instance->buffer, pipe->cpu).entries
			       ? 0
			       : -EAGAIN;
	pipe->length = sizeof(pipe->page);
	return 0;
}

/* What one read has no room for is kept for the next. */
static ssize_t take(struct fs_file *file, char *to, size_t size,
		    int (*fill)(struct instance *instance, struct pipe *pipe, size_t wanted))
{
	struct pipe *pipe = file->state;
	struct instance *instance;
	int error = instance_enter(&file->node, &instance);

	if (error)
		return error;
	if (pipe->given == pipe->length) {
		pipe->given = pipe->length = 0;
		error = fill(instance, pipe, size);
	}
	size = min_u64(size, pipe->length - pipe->given);
	memcpy(to, pipe->bytes + pipe->given, size);
	pipe->given += size;
	return instance_leave(instance, error ?: (int)size);
}

static ssize_t take_text(struct fs_file *file, char *to, size_t size)
{
	return take(file, to, size, fill_text);
}

static ssize_t take_page(struct fs_file *file, char *to, size_t size)
{
	const struct pipe *pipe = file->state;
	const ssize_t length = take(file, to, size, fill_page);

	return length == -EAGAIN && READ_ONCE(pipe->is_flushed) ? 0 : length;
}

/* Closing a copy of the descriptor is how a tool wakes its reader, which then never waits again. */
static void flush_pages(struct fs_file *file)
{
	struct pipe *pipe = file->state;
	struct instance *instance;

	if (instance_enter(&file->node, &instance))
		return;
	WRITE_ONCE(pipe->is_flushed, true);
	instance_leave(instance, 0);
	is_ready(file, FS_WAIT_TO_READ);
}

/* The page that the writer is still on is left for read(). */
static ssize_t take_full_pages(struct fs_file *file, char *to, size_t size)
{
	const struct pipe *pipe = file->state;
	struct instance *instance;
	struct ftrace_page page;
	size_t length = 0;
	const int error = instance_enter(&file->node, &instance);

	if (error)
		return error;
	if (size < sizeof(page) && ftrace_stats(instance->buffer, pipe->cpu).entries)
		return instance_leave(instance, refuse(EINVAL, "splice() moves whole pages"));
	for (; length + sizeof(page) <= size &&
	       ftrace_read_page(instance->buffer, pipe->cpu, &page, sizeof(page), true);
	     length += sizeof(page))
		memcpy(to + length, &page, sizeof(page));
	return instance_leave(instance, length ? (int)length : -EAGAIN);
}

const struct fs_stream text_stream = { .take = take_text, .is_ready = is_ready };
const struct fs_stream page_stream = { take_page, is_ready, take_full_pages, flush_pages };
