/*
 * The interpreter: each step makes its calls, and notes what they gave.
 */
#include "world.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CLOSED_FD 999
#define UNUSED_PID 0x3ffffff0
#define BAD_ADDRESS 8UL
#define WAKEUP_SIGNAL 40 /* a real-time one, so that each is queued */

static const char *const filters[] = {
	"offset & 1",
	"offset > 6",
	"offset < 4 || offset > 12",
	"ret < 0",
	"common_pid != 0",
	"comm ~ \"a*\"",
	"CPU == 1",
	"!(offset & 2)",
	"fd == 999 && whence == 1",
	"offset > > 1",
	"no_such_field == 1",
	"",
	"0",
};

static int fd_of(int event)
{
	switch (event) {
	case NONE:
		return -1;
	case NOT_OPEN:
		return CLOSED_FD;
	case NOT_AN_EVENT:
		return WORLD_FD;
	default:
		return this_process()->fds[event] == NONE ? CLOSED_FD : this_process()->fds[event];
	}
}

static pid_t pid_of(int task)
{
	if (task >= 0)
		return world->tasks[task].tid ?: UNUSED_PID;
	return task == NONE ? -1 : task == CALLER ? 0 : UNUSED_PID;
}

/*
 * Linux may sleep for a grace period before it gives an event its second ring. A switch can show,
 * so make sure of one.
 */
static void after_attaching(int event)
{
	if (world->progress.had_ring[event])
		task_sleep();
	world->progress.had_ring[event] = true;
}

static void note_opening(const struct opening *opening)
{
	static const char *const flags[] = {
		"disabled",	  "inherit",
		"pinned",	  "exclusive",
		"exclude_user",	  "exclude_kernel",
		"exclude_hv",	  "exclude_idle",
		"mmap",		  "comm",
		"freq",		  "inherit_stat",
		"enable_on_exec", "task",
		"watermark",	  "precise_ip_1",
		"precise_ip_2",	  "mmap_data",
		"sample_id_all",  "exclude_host",
		"exclude_guest",  "no_kernel_chain",
		"no_user_chain",  "mmap2",
		"comm_exec",	  "use_clockid",
		"context_switch", "write_backward",
		"namespaces",	  "ksymbol",
		"bpf_event",	  "aux_output",
		"cgroup",	  "text_poke",
		"build_id",	  "inherit_thread",
		"remove_on_exec", "sigtrap",
	};
	const struct perf_event_attr *attr = &opening->whole.attr;

	note("type", attr->type);
	note("config", attr->config);
	if (attr->config1)
		note_hex("config1", attr->config1);
	note("period", attr->sample_period);
	note_hex("sample_type", attr->sample_type);
	note_hex("read_format", attr->read_format);
	note("wakeup", attr->wakeup_events);
	for (size_t bit = 0; bit < LENGTH(flags); bit++)
		if (opening->whole.words[FLAGS_WORD] >> bit & 1)
			note(flags[bit], 1);
	if (opening->task != CALLER)
		note("on_task", opening->task);
	if (opening->cpu != NONE)
		note("on_cpu", opening->cpu);
	if (opening->group != NONE)
		note("group", opening->group);
	if (opening->flags)
		note_hex("flags", opening->flags);
}

static union attr attr_of(int event)
{
	union attr whole = world->sequence.events[event].whole;

	if (whole.attr.type == PERF_TYPE_TRACEPOINT && whole.attr.config < TRACEPOINT_COUNT)
		whole.attr.config = world->tracepoint_ids[whole.attr.config];
	return whole;
}

static void open_event(const struct step *step)
{
	const struct opening *opening = &world->sequence.events[step->event];
	struct progress *progress = &world->progress;
	union attr whole = attr_of(step->event);

	note_opening(opening);

	const long fd = syscall(SYS_perf_event_open, &whole, pid_of(opening->task), opening->cpu,
				fd_of(opening->group), opening->flags);

	if (!note_call(fd < 0 ? fd : 0)) {
		note("attr_size", whole.attr.size);
		return;
	}
	this_process()->fds[step->event] = (int)fd;
	note_call(ioctl((int)fd, PERF_EVENT_IOC_ID, &progress->ids[step->event]));
	progress->first_id = progress->first_id ?: progress->ids[step->event];
	progress->had_ring[step->event] = opening->flags & PERF_FLAG_FD_OUTPUT;
}

static void close_event(const struct step *step)
{
	note_call(close(fd_of(step->event)));
	this_process()->fds[step->event] = NONE;
}

static void read_event(const struct step *step)
{
	uint64_t words[64] = { 0 };
	const long size = read(fd_of(step->event), words, step->value ?: sizeof(words));

	if (note_call(size) && size)
		note_reading(step->event, words);
}

static void poll_event(const struct step *step)
{
	struct pollfd polled = { fd_of(step->event), POLLIN | POLLOUT | POLLRDNORM, 0 };

	note_call(poll(&polled, 1, 0));
	note_hex("revents", polled.revents);
}

static bool control_with(const struct step *step, unsigned long request, uintptr_t argument)
{
	return note_call(ioctl(fd_of(step->event), request, argument));
}

static void control(const struct step *step)
{
	static const unsigned long requests[] = {
		[ENABLE] = PERF_EVENT_IOC_ENABLE,      [DISABLE] = PERF_EVENT_IOC_DISABLE,
		[RESET] = PERF_EVENT_IOC_RESET,	       [REFRESH] = PERF_EVENT_IOC_REFRESH,
		[PAUSE] = PERF_EVENT_IOC_PAUSE_OUTPUT,
	};

	control_with(step, requests[step->action], step->value);
}

static void set_period(const struct step *step)
{
	control_with(step, PERF_EVENT_IOC_PERIOD, (uintptr_t)&step->value);
}

static void set_output(const struct step *step)
{
	if (control_with(step, PERF_EVENT_IOC_SET_OUTPUT, fd_of(step->other)) &&
	    step->other != NONE)
		after_attaching(step->event);
}

static void set_filter(const struct step *step)
{
	const char *filter = filters[step->value % LENGTH(filters)];

	note_word("filter", filter);
	control_with(step, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)filter);
}

static void modify(const struct step *step)
{
	union attr whole = attr_of(step->other);

	control_with(step, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, (uintptr_t)&whole);
}

static void bad_ioctl(const struct step *step)
{
	control_with(step, step->value, BAD_ADDRESS);
}

static void set_async(const struct step *step)
{
	const struct f_owner_ex owner = { F_OWNER_TID, pid_of(world->current) };
	const int fd = fd_of(step->event);

	if (step->value) {
		note_call(fcntl(fd, F_SETOWN_EX, &owner));
		note_call(fcntl(fd, F_SETSIG, WAKEUP_SIGNAL));
	}
	note_call(fcntl(fd, F_SETFL, step->value ? O_ASYNC : 0));
	world->progress.has_async = true;
}

static void take_signals(const struct step *step __attribute__((unused)))
{
	siginfo_t info;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, WAKEUP_SIGNAL);
	while (world->progress.has_async &&
	       sigtimedwait(&set, &info, &(struct timespec){ 0 }) > 0) {
		note("code", info.si_code);
		note("fd", info.si_fd);
	}
}

static void map(const struct step *step)
{
	struct ring *ring = &this_process()->rings[step->other];
	const bool is_writable = !(step->flags & READ_ONLY);

	if (ring->page)
		return;

	void *page = mmap(NULL, step->value * PAGE, PROT_READ | (is_writable ? PROT_WRITE : 0),
			  step->flags & PRIVATE ? MAP_PRIVATE : MAP_SHARED, fd_of(step->event),
			  step->flags & AT_OFFSET ? 2 * PAGE : 0);

	note("flags", step->flags);
	if (!note_call(page == MAP_FAILED ? -1 : 0))
		return;
	*ring = (struct ring){ .page = page,
			       .pages = step->value,
			       .event = step->event,
			       .is_writable = is_writable,
			       .hand_overs = world->hand_overs };
	ring->lock = ring->page->lock;
	after_attaching(step->event);
}

static void drain(const struct step *step)
{
	struct ring *ring = &this_process()->rings[step->other];

	note_ring(ring);
	if (step->value && ring->is_writable)
		__atomic_store_n(&ring->page->data_tail, ring->seen, __ATOMIC_RELEASE);
}

static void unmap(const struct step *step)
{
	struct ring *ring = &this_process()->rings[step->other];
	void *page = ring->page;

	if (!the_family()->after)
		note_ring(ring);
	ring->page = NULL;
	note_call(munmap(page, ring->pages * PAGE));
}

static void hit(const struct step *step)
{
	for (uint64_t i = 0; i < step->value; i++) {
		if (step->action == LSEEK)
			syscall(SYS_lseek, (long)CLOSED_FD, ++world->progress.hits, (long)SEEK_SET);
		else
			syscall(SYS_getppid);
	}
	world->transcript.calls += step->value;
}

static void control_task(const struct step *step)
{
	note_call(prctl(step->value ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE));
}

static void rename_task(const struct step *step)
{
	char name[32] = "abcdefghijklmnopqrstuvwxyz";

	name[step->value % sizeof(name)] = '\0';
	note_call(prctl(PR_SET_NAME, name));
	world->progress.is_renamed = true;
}

/* Far from any other mapping, with which it might be merged. */
static void map_memory(const struct step *step)
{
	void *memory = mmap((void *)0x2000000000, PAGE, (int)step->value,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (note_call(memory == MAP_FAILED ? -1 : 0))
		note_call(munmap(memory, PAGE));
}

static void change_tasks(const struct step *step)
{
	if (step->action == FORK)
		task_fork(step->other, step->value);
	else if (step->action == SWITCH)
		task_switch(step->other);
	else if (step->action == EXEC)
		task_exec();
	else if (step->action == EXIT)
		task_exit();
	else if (step->action == MIGRATE)
		task_migrate((int)step->value);
	else
		task_sleep();
}

static void custom(const struct step *step)
{
	the_family()->perform(step);
}

enum operands {
	EVENT = 1,
	OPEN_EVENT = 2 | EVENT,
	OTHER = 4,
	MAPPED_RING = 8 | OTHER,
	VALUE = 16,
};

static const struct {
	const char *name;
	void (*perform)(const struct step *step);
	unsigned int operands;
} actions[ACTION_COUNT] = {
	[OPEN] = { "open", open_event, EVENT },
	[CLOSE] = { "close", close_event, OPEN_EVENT },
	[READ] = { "read", read_event, OPEN_EVENT | VALUE },
	[POLL] = { "poll", poll_event, OPEN_EVENT },
	[ENABLE] = { "enable", control, OPEN_EVENT | VALUE },
	[DISABLE] = { "disable", control, OPEN_EVENT | VALUE },
	[RESET] = { "reset", control, OPEN_EVENT | VALUE },
	[REFRESH] = { "refresh", control, OPEN_EVENT | VALUE },
	[PERIOD] = { "period", set_period, OPEN_EVENT | VALUE },
	[PAUSE] = { "pause", control, OPEN_EVENT | VALUE },
	[SET_OUTPUT] = { "set-output", set_output, OPEN_EVENT | OTHER },
	[SET_FILTER] = { "set-filter", set_filter, OPEN_EVENT },
	[MODIFY] = { "modify", modify, OPEN_EVENT | OTHER },
	[BAD_IOCTL] = { "bad-ioctl", bad_ioctl, OPEN_EVENT | VALUE },
	[ASYNC] = { "async", set_async, OPEN_EVENT | VALUE },
	[SIGNALS] = { "signals", take_signals, 0 },
	[MAP] = { "map", map, OPEN_EVENT | OTHER | VALUE },
	[UNMAP] = { "unmap", unmap, MAPPED_RING },
	[DRAIN] = { "drain", drain, MAPPED_RING | VALUE },
	[LSEEK] = { "lseek", hit, VALUE },
	[GETPPID] = { "getppid", hit, VALUE },
	[PRCTL] = { "prctl", control_task, VALUE },
	[RENAME] = { "rename", rename_task, VALUE },
	[MAP_MEMORY] = { "map-memory", map_memory, VALUE },
	[FORK] = { "fork", change_tasks, OTHER | VALUE },
	[SWITCH] = { "switch", change_tasks, OTHER },
	[EXEC] = { "exec", change_tasks, 0 },
	[EXIT] = { "exit", change_tasks, 0 },
	[MIGRATE] = { "migrate", change_tasks, VALUE },
	[SLEEP] = { "sleep", change_tasks, 0 },
	[CUSTOM] = { "custom", custom, EVENT | OTHER | VALUE },
};

void steps_perform(const struct step *step)
{
	const unsigned int operands = actions[step->action].operands;

	if (((operands & OPEN_EVENT) == OPEN_EVENT && this_process()->fds[step->event] == NONE) ||
	    ((operands & MAPPED_RING) == MAPPED_RING && !this_process()->rings[step->other].page))
		return;
	note_line(actions[step->action].name);
	if (operands & EVENT)
		note("event", step->event);
	if (operands & OTHER)
		note("other", step->other);
	if (operands & VALUE)
		note("value", step->value);
	if (the_family()->before)
		the_family()->before(step);
	actions[step->action].perform(step);
	if (the_family()->after)
		the_family()->after(step);
}

void steps_look_around(void)
{
	if (world->progress.has_async)
		steps_perform(&(struct step){ .action = SIGNALS });
	for (int ring = 0; ring < MAX_RINGS; ring++)
		steps_perform(&(struct step){ .action = DRAIN, .other = ring });
}

void steps_run(void)
{
	/* So that a sample finds as much stack as it asks for, in pages that are present. */
	volatile char margin[2 * PAGE + 1];

	for (size_t at = 0; at < sizeof(margin); at += PAGE)
		margin[at] = 0;
	while (world->progress.next_step < world->sequence.length)
		steps_perform(&world->sequence.steps[world->progress.next_step++]);
	tasks_unwind();
	note_line("end");
	if (the_family()->end) {
		the_family()->end();
		return;
	}
	for (int event = 0; event < MAX_EVENTS; event++) {
		steps_perform(&(struct step){ .action = READ, .event = event });
		if (world->progress.had_ring[event])
			steps_perform(&(struct step){ .action = POLL, .event = event });
	}
	for (int ring = 0; ring < MAX_RINGS; ring++)
		steps_perform(&(struct step){ .action = UNMAP, .other = ring });
	for (int event = 0; event < MAX_EVENTS; event++)
		steps_perform(&(struct step){ .action = CLOSE, .event = event });
	steps_look_around();
}

/* It comes on the way out of a hit, so it is this task's turn. */
static void on_trap(int number __attribute__((unused)), siginfo_t *info,
		    void *context __attribute__((unused)))
{
	struct {
		void *address;
		uint64_t data;
		uint32_t type, flags;
	} fields; /* which libc does not name */

	memcpy(&fields, &info->si_addr, sizeof(fields));
	note("trap", info->si_code);
	note("sig_data", fields.data);
	note("type", fields.type);
	note("flags", fields.flags);
}

/* Under a tracer, even a SIGCHLD that is ignored would wake a task out of turn. */
void steps_catch_signals(void)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, WAKEUP_SIGNAL);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO },
		  NULL);
}
